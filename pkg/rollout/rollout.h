/* Takes a revision that gains traffic through the steps of a warm or budgeted rollout. Each call works the
 * step out afresh, from the objects and from what the revision's status has stored. */
#pragma once

#include "plan/bound.h"
#include "rollout/input.h"

/* While a rollout goes on, the plan is made at least this often: it depends on several objects and times. */
#define ROLLOUT_PERIOD SECOND

rule_fn floor_of_rollout, ceiling_of_rollout;

/* The revision's own rollout; its step is STEP_NONE if it has none. */
struct rollout rollout_now(const struct facts *facts);
/* The ready pods that the rollout waits for, before the revision is Ready. */
int32_t rollout_pods_to_switch(const struct facts *facts, const struct rollout *rollout);
/* When it stops waiting for them, on the wall clock. */
msec rollout_patience_ends(const struct facts *facts, const struct rollout *rollout);
/* When the revision, once it has its traffic, is left to its own samples; on the wall clock. */
msec rollout_settles_at(const struct facts *facts, const struct rollout *rollout);
/* What the PodAutoscaler's status shall say. */
struct rollout_status rollout_status_to_store(const struct facts *facts);
/* Whether the revision has a part in any rollout. */
bool rollout_is_live(const struct facts *facts);

/* Whether the revision must not become Ready yet. */
bool rollout_delays_start(const struct facts *facts);
/* How many of the `needed` ready pods a budget lets the revision wait for. */
int32_t rollout_pods_needed(const struct facts *facts, int32_t needed);
/* Whether a budgeted rollout has failed, and left the revision no pod with which it could still succeed. */
bool rollout_is_lost(const struct facts *facts);
/* Whether the Route has turned away from a budgeted rollout. */
bool rollout_is_abandoned(const struct facts *facts);
