/* Which replica owns which revision, by Knative's own scheme: a Lease per bucket, or a StatefulSet's
 * ordinals. */
#pragma once

#include "base/pairs.h"
#include "kube/client.h"

enum { BUCKETS_MAX = 10 };

struct buckets;

/* The strings must outlive the buckets; `config` is read at once. */
struct buckets_options {
    const char *namespace, *pod_name, *pod_ip, *cluster_domain;
    int port;            /* where every replica takes reports */
    struct pairs config; /* config-leader-election; a bad value is logged and its default used */
    bool dry_run;        /* hold every bucket, and touch no Lease */
    /* This replica gained or lost the bucket, or its holder changed. Never called before buckets_new returns.
     */
    void (*changed)(void *arg, int bucket);
    void *arg;
};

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

/* Valid until the bucket's next `changed`. */
struct bucket_holder {
    const char *name; /* its pod, or "" when nobody is known to hold the bucket */
    const char
        *urls[2]; /* where another replica takes its reports, best first; NULL for none, as for this one */
};
struct bucket_holder buckets_holder(const struct buckets *buckets, int bucket);
