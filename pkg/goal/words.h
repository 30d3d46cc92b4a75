/* The wait goal in plain words. */
#pragma once

#include "goal/choice.h"
#include "policy/policy.h"

/* As in struct policy. */
void goal_put_reason(const void *state, const struct view *view, const struct demand *demand,
                     struct buf *out);
void goal_explain(const void *state, const struct view *view, cJSON *revision);
/* The WaitGoalMet condition, which exists only while it is False. Static, or NULL. */
const struct condition *goal_condition(const struct goal_state *goal);
