/* The StandbyReady condition, which a pipeline waits for before it moves traffic. */
#pragma once

#include "knative/conditions.h"
#include "plan/plan.h"

/* Returns the condition of `fresh`, or NULL while there is no standby. */
const struct condition *standby_condition(const struct facts *facts, const struct plan *plan,
                                          struct notice *fresh);
