/* Creates and writes the two objects that a PodAutoscaler owns: its ServerlessService and its Metric. */
#pragma once

#include "controller/view.h"

/* Asks for a write of each that differs from the plan. */
void children_sync(const struct view *view);
