/* Missing pods, and a maximum that holds a revision back, as the log, Events and `explain` show them. */
#pragma once

#include "observe/notify.h"

/* Tells of each new reason of the stored conditions, and of their end. */
void shortage_notify(struct notifier *notifier, const struct snapshot *snapshot);
/* Adds "limited" to a revision's explanation, if a maximum holds it below its demand. */
void shortage_explain(cJSON *json, const struct snapshot *snapshot);
