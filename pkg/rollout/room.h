/* Pods that are ordered ahead of the load, for a Service's minimum, a pin or a warm rollout, must never block
 * a deploy. Knative fails a Revision for as long as a quota refuses one of its pods, or no node takes one
 * while none is ready. So those pods come off the order, and go back on as the siblings' pods leave.
 *
 * The refusal goes with the order, so the rule acts only on what the status has stored of it. */
#pragma once

#include "plan/bound.h"
#include "rollout/input.h"

rule_fn ceiling_of_room;

/* These need facts with a handover. */

/* What the revision's status shall say. */
struct room room_to_store(const struct facts *facts);
/* The part of the rule that follows from the revision's own refusal. */
struct bound room_for_own_pods(const struct facts *facts);
/* The sibling that the revision gives up pods for, or NULL. */
const struct peer *room_claimant(const struct facts *facts);
