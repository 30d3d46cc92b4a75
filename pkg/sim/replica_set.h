/* How many of a simulated revision's pods are ready, and when the others will be. */
#pragma once

#include "base/mem.h"
#include "base/times.h"

/* Start from one that has only `replicas` and `ready` set, to the same number. */
struct replica_set {
    int32_t replicas, ready;
    struct pod_batch *starting; /* owned; oldest first */
    size_t batches;
};

/* New pods get ready at `ready_at`, which must not go back. As in Kubernetes, the youngest leave first. */
void replica_set_scale(struct replica_set *set, int32_t replicas, msec ready_at);
msec replica_set_next_ready(const struct replica_set *set); /* or NEVER */
void replica_set_advance(struct replica_set *set, msec now);
void replica_set_free(struct replica_set *set);
