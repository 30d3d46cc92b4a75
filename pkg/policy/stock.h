/* Knative's own arithmetic: the load over the target, averaged over the stable window or, in a panic, over
 * the panic window. */
#pragma once

#include "policy/policy.h"

/* The policy's state. Signals embed one each. */
struct panic {
    bool on;
    msec renewed;
    int32_t pods, allowed; /* the most of each since it began */
};

extern const struct policy STOCK_POLICY;
