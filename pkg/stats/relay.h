/* Takes the reports of one bucket that this replica does not hold to the replica that does.
 * They wait in a bounded queue while there is none. A report that was forwarded to this replica is never sent
 * on, so none can circle; it waits too, in case this replica is about to gain the bucket. */
#pragma once

#include "net/transfer.h"
#include "stats/report.h"

#define RELAY_WAIT_MAX (30 * SECOND)

struct relay;

struct relay *relay_new(struct ev_loop *loop, struct transfers *transfers, struct report_drops *drops);
void relay_free(struct relay *relay); /* accepts NULL */

/* The holder's ws:// URLs, best first; either may be NULL. They are copied. */
void relay_aim(struct relay *relay, const char *const urls[2]);
bool relay_is_connected(const struct relay *relay);
void relay_send(struct relay *relay, const struct report *report);
/* Hands over what is waiting, oldest first: this replica has gained the bucket. */
void relay_drain(struct relay *relay, report_fn *deliver, void *arg);
