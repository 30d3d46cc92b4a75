/* Finds the revisions that one may trade traffic and pods with: those of its Configuration and of its Routes.
 */
#pragma once

#include "plan/facts.h"
#include "store/store.h"

/* Returns the part of a rollout's input that the siblings give; zeroed if no rollout can bear on the
 * revision. `facts` must have its settings and routes. The result borrows `room`, and from the store until
 * that changes. */
struct rollout_input siblings_gather(struct sibling room[MOST_SIBLINGS], const struct store *store,
                                     struct revision_state *state, const struct facts *facts);
/* One of the revision's objects changed. Queues its siblings if it has a part in a rollout. */
void siblings_queue(struct store *store, struct revision_state *state);
/* Either may be NULL. */
void siblings_autoscaler_changed(struct store *store, const struct autoscaler *old,
                                 const struct autoscaler *autoscaler);
