/* The Event and the log line about a wait goal that is missed. */
#pragma once

#include "observe/notify.h"

/* Says once that the goal is being missed, and once that it no longer is. */
void goal_notify(struct notifier *notifier, const struct snapshot *snapshot);
