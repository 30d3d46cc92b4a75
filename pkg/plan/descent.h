/* The way to zero, for a revision whose pods no other rule wants. Each step waits for the one before to be
 * stored, so a restart can resume at any point. */
#pragma once

#include "plan/bound.h"

/* Each takes for granted that those before it do not apply. */
rule_fn guard_activation, guard_stable_window, guard_activator, guard_retention, guard_keep_warm;
rule_fn guard_grace_period, guard_restart, guard_probe, guard_last_look;

/* Whether there are no pods that could have a request, and so nothing to guard. Sets `activity` if so. */
bool descent_is_over(const struct facts *facts, enum activity *activity);
/* Whether a stored Active=False is older than the last load, and must count from now. */
bool inactivity_is_stale(const struct facts *facts);
