/* Pods that are ordered ahead of the load, for a Service's minimum, a pin, a standby or a warm rollout, must
 * never block a deploy. Knative fails a Revision for as long as a quota refuses one of its pods, or no node
 * takes one while none is ready. So those pods come off the order, and go back on as the siblings' pods
 * leave.
 *
 * Kubernetes stops reporting a refusal once the replicas are lowered, so the status keeps what it showed. */
#pragma once

#include "rollout/input.h"

int32_t room_ceiling(const struct rollout_input *in);
/* Of those that it has ordered, by a quota or by the nodes. */
int32_t pods_refused(const struct sibling *sibling);
/* What the revision's status shall say. */
struct room room_to_store(const struct rollout_input *in);
/* The part of the ceiling that follows from the revision's own refusal. */
int32_t room_for_own_pods(const struct rollout_input *in);
/* The sibling that the revision gives up pods for, or NULL. */
const struct sibling *room_claimant(const struct rollout_input *in);
