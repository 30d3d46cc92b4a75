/* Writes a Deployment's replicas. */
#pragma once

#include "controller/view.h"

/* Asks for a write if the Deployment differs from the plan. */
void scale_sync(const struct view *view);
