/* Trades old pods for new within rollout-max-surge and rollout-max-unavailable.
 *
 * The new revision's owner works out how many pods the old revisions may keep, and publishes that. Each side
 * adds pods only where it sees the other's gone, so neither has to wait for an answer.
 *
 * Unlike a Deployment's, the new pods get no traffic until their revision is Ready, and then all of it. The
 * pods that serve are fewest around that moment, so it comes when the new revision has half of the pods.
 * If those cannot carry the load, the rollout is blocked. */
#pragma once

#include "rollout/input.h"

/* Begins the rollout's budget if it has old pods to replace, and brings it up to date. `least` is the part of
 * the rollout's pods that it needs whatever the load. */
void budget_update(struct rollout *rollout, const struct rollout_input *in, int32_t least);
/* The ready pods with which the revision takes the traffic. */
int32_t budget_pods_to_switch(const struct rollout_input *in, const struct rollout *rollout);
int32_t budget_for_new(const struct rollout_input *in, const struct rollout *rollout);

/* The revisions that a rollout replaces, taken together. */
struct old_side {
    int32_t pods, ready;
    int32_t percent;   /* of the traffic that they still get */
    int32_t last_pods; /* that a Route can reach, and that must therefore stay */
    bool draining;     /* the ingress may still send one of them what the Route has taken away */
};

struct old_side budget_old_side(const struct rollout_input *in);

/* The rest is for an old revision. The sibling whose budget the revision is under, or NULL. */
const struct sibling *budget_holder(const struct rollout_input *in);
/* Whether that sibling is trading pods, as opposed to having failed or being blocked. */
bool budget_is_going_on(const struct sibling *sibling);
int32_t budget_for_old(const struct rollout_input *in);
/* The ready pods that it must keep, whatever its load. */
int32_t budget_hold(const struct rollout_input *in);
