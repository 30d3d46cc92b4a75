/* The wait goal in plain words. The facts must have a goal. */
#pragma once

#include "base/buf.h"
#include "knative/conditions.h"
#include "scaling/facts.h"

/* Appends why the goal asks for its pods, and what it has learned. */
void goal_put_reason(struct buf *out, const struct facts *facts);
/* The WaitGoalMet condition, which exists only while it is False. Static, or NULL. Any facts will do. */
const struct condition *goal_condition(const struct facts *facts);
