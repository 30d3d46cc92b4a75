/* The wait goal as a policy: it finds the pods with which a share of requests waits no longer than a set
 * time. docs/wait-goal.md describes the method. */
#pragma once

#include "scaling/goal_choice.h"
#include "scaling/policy.h"

/* Zeroed, it knows nothing. It owns no memory. */
struct goal_state {
    struct goal_model model;
    struct goal_choice choice;
};

/* Its state is a goal_state, which it borrows. */
extern const struct policy GOAL_POLICY;

/* When a sleeping revision must be tracked again, to have a pod ready for its next request; or NEVER. Accepts
 * NULL. */
msec goal_alarm(const struct goal_state *goal);
