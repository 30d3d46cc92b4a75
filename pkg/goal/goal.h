/* The wait goal as a policy: it finds the pods with which a share of requests waits no longer than a set
 * time. docs/wait-goal.md describes the method. */
#pragma once

#include "policy/policy.h"

extern const struct policy GOAL_POLICY;
