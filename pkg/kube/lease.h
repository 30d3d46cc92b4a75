/* Contends for one Lease, beside client-go's candidates or others of this kind. Knows no Knative. */
#pragma once

#include "kube/client.h"
#include "kube/election.h"

extern const struct kube_resource LEASES;

struct lease;

/* The strings must outlive the lease. Callbacks come from the loop, and may not free the lease. */
struct lease_options {
    const char *namespace, *name, *identity;
    struct lease_timing timing;
    /* Hand the Lease to a candidate that asks. Two annotations carry that, and a release removes both. */
    bool shares;
    /* The hold began or ended, or the Lease names another holder. An end is told before the release is sent.
     */
    void (*changed)(void *arg, bool held);
    /* Several writes in a row have not come by lease_watched. */
    void (*watch_is_silent)(void *arg);
    void *arg;
};

struct lease *lease_new(struct ev_loop *loop, struct kube *kube, const struct lease_options *options);
void lease_free(struct lease *lease); /* accepts NULL */

/* The owner watches the Lease, since one watch can serve many, and passes on what it sees. */
void lease_watched(struct lease *lease, const cJSON *object, bool deleted);
/* Asks, once, a holder that shares to hand the Lease over. */
void lease_ask(struct lease *lease);
/* Stops holding at once, and keeps trying to release the Lease. Calls `left` once it is not in this name. */
void lease_leave(struct lease *lease, void (*left)(void *arg));

msec lease_held_until(const struct lease *lease); /* monotonic; in the past unless held */
/* The wall time at which a candidate of this kind last held the Lease before this one claimed it, or
 * LONG_AGO. A label carries that, which the time of other holders leaves as it is. */
msec lease_last_held(const struct lease *lease);
const struct lease_record *lease_record(const struct lease *lease);
