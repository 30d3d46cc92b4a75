/* A replica's time as the one that scales a revision, and what it assumes about the time before. */
#pragma once

#include "collect/collector.h"
#include "controller/ownership.h"

/* Gathers the snapshot and has the revision measured. The first call begins the tenure. */
void tenure_follow(struct snapshot *snapshot, const struct store *store, struct collector *collector,
                   const struct ownership *ownership, struct revision_state *state);
/* Forgets the writes that were under way, and goes on measuring. */
void tenure_pause(struct revision_state *state);
/* Forgets all that this replica learnt while it scaled the revision. */
void tenure_end(struct revision_state *state);
