/* What is done just before pods are removed: a probe of the activator, and a look at every pod. */
#pragma once

#include "controller/awake.h"
#include "controller/view.h"

/* Ends whatever is running, and forgets all results. */
void last_checks_reset(struct awake *awake);
/* Starts the check that the plan waits for, if any. Returns when to call again, or NEVER. */
msec last_checks_run(const struct view *view);
/* Whether a scale-down has to wait for the busy pods to be marked. It never waits for long. Once it is the
 * write's turn, marks that grew old in line will do, or a busy writer would never get to scale down. */
bool last_checks_delay_scale_down(const struct view *view, bool its_turn);
