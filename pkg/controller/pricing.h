/* Sets the deletion cost of a revision's pods to their load, so that a scale-down takes the idle ones. */
#pragma once

#include "controller/state.h"

struct pricing;

/* Calls `done` within two seconds, whether or not the costs are set. `done` may free the pricing. */
struct pricing *pricing_new(struct entry *entry, void (*done)(void *arg), void *arg);
void pricing_free(struct pricing *pricing); /* accepts NULL */
/* Writes the costs that differ. It may call `done` before it returns. */
void pricing_apply(struct pricing *pricing, const struct pod_load *loads, size_t count);
