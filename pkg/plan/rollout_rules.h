/* What a rollout's step means for the plan, and where it stands, in words. */
#pragma once

#include "plan/bound.h"
#include "plan/words.h"

/* Takes the step, and puts its outcome in the facts. Call it whenever they have changed. */
void rollout_follow(struct facts *facts);

rule_fn hold_for_budget, floor_of_rollout, floor_of_standby, ceiling_of_rollout, ceiling_of_room;
words_fn put_warm_pods, put_standby, put_rollout_ceiling, put_room;

/* The revision's part in a rollout, such as "Warming"; NULL if it has none. Static. */
const char *rollout_part(const struct facts *facts);
/* Appends what that part waits for. */
void rollout_put_wait(struct buf *out, const struct facts *facts);
