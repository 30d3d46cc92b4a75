/* The arithmetic of Knative's own autoscaler: a target for each pod, two averages, and panic. */
#pragma once

#include "scaling/policy.h"

extern const struct policy STOCK_POLICY;
