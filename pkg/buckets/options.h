/* Who this replica is among its peers, and whom it tells about its buckets. */
#pragma once

#include "base/pairs.h"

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
