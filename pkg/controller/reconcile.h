/* Plans a subject and sets in motion whatever the plan asks for. */
#pragma once

#include "controller/state.h"

/* Frees the subject if nothing refers to it any more. */
void reconcile(struct subject *subject);
void reconcile_entry(struct entry *entry);
