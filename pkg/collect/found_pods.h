/* What a replica assumes about the load of pods that it did not order itself. */
#pragma once

#include "collect/collector.h"

/* Gathers the snapshot and has the revision measured. `absence` is NEVER, except in the first call after this
 * replica has gained the revision: then it is the time for which load may have gone unnoticed. */
void found_pods_follow(struct snapshot *snapshot, const struct store *store, struct collector *collector,
                       struct revision_state *state, msec absence);
