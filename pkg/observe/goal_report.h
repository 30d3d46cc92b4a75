/* What people see of a wait goal, beside its reason and its condition. */
#pragma once

#include "observe/notify.h"

/* Adds "waitGoal" to a revision's explanation, if it has a goal. */
void goal_explain(cJSON *revision, const struct facts *facts);
/* Says once that the goal is being missed, and once that it no longer is. */
void goal_notify(struct notifier *notifier, const struct snapshot *snapshot);
