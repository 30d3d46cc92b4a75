/* Which replica owns which revision, by Knative's own scheme: a Lease per bucket, or a StatefulSet's
 * ordinals. */
#pragma once

#include "buckets/options.h"
#include "buckets/ring.h"
#include "kube/client.h"

struct buckets;

/* Starts contending at once, so call it when the caches are warm. Reads the STATEFUL_* variables. */
struct buckets *buckets_new(struct ev_loop *loop, struct kube *kube, const struct buckets_options *options);
/* Stops holding at once, releases the Leases, and calls `done` once, within 3 s. */
void buckets_release(struct buckets *buckets, void (*done)(void *arg), void *arg);
void buckets_free(struct buckets *buckets); /* accepts NULL */

int buckets_count(const struct buckets *buckets);
int buckets_of(const struct buckets *buckets, const char *key); /* the bucket of "namespace/name" */
const char *buckets_name(const struct buckets *buckets, int bucket);

/* The monotonic time until which this replica may write for the bucket; in the past unless it holds it.
 * Compare it with the clock before each write: a paused process has not yet seen `changed`. */
msec buckets_held_until(const struct buckets *buckets, int bucket);
/* Whether the bucket's Lease names this replica, though it may have lapsed. */
bool buckets_is_named(const struct buckets *buckets, int bucket);
/* The wall time at which a kpad before this one last held the bucket, or LONG_AGO if no Lease tells. */
msec buckets_last_held(const struct buckets *buckets, int bucket);

/* Valid until the bucket's next `changed`. */
struct bucket_holder {
    const char *name; /* its pod, or "" when nobody is known to hold the bucket */
    const char
        *urls[2]; /* where another replica takes its reports, best first; NULL for none, as for this one */
};
struct bucket_holder buckets_holder(const struct buckets *buckets, int bucket);
