/* Finds the revisions that one may trade traffic and pods with: those of its Configuration and of its Routes.
 */
#pragma once

#include "rollout/input.h"
#include "store/store.h"

/* Returns false, leaving `handover` unusable, if no rollout can bear on the revision. `facts` must have its
 * settings and standing. What the handover borrows is valid until the store next changes. */
bool siblings_gather(struct handover *handover, const struct store *store, struct revision_state *state,
                     const struct facts *facts);
/* One of the revision's objects changed. Queues its siblings if it has a part in a rollout. */
void siblings_queue(struct store *store, struct revision_state *state);
/* Either may be NULL. */
void siblings_autoscaler_changed(struct store *store, const struct autoscaler *old,
                                 const struct autoscaler *autoscaler);
