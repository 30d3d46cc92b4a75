/* Gives a sleeping revision its first pods when its owner does not. This is the one write that needs no
 * Lease.
 */
#pragma once

#include "apply/writer.h"

/* Notes a report of load for a revision that this replica may not scale. Returns true if it is asleep. */
bool wake_note_request(struct revision_state *state, msec now);
void wake_forget_request(struct revision_state *state);
/* Asks for the write once the owner has had its time. Returns when to call again, or NEVER. */
msec wake_sync(struct writer *writer, const struct store *store, struct revision_state *state,
               bool owner_in_reach);
