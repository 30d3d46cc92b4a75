/* What goes into a scrape of queue-proxies, and what comes out. */
#pragma once

#include "base/times.h"
#include "net/transfer.h"

enum { SAMPLE_MAX = 16 };

enum mesh_mode { MESH_AUTO, MESH_ENABLED, MESH_DISABLED };

/* What all scrapers share. It must outlive them. */
struct scrape_context {
    struct ev_loop *loop;
    struct transfers *transfers;
    enum mesh_mode mesh;
    bool passthrough;                      /* enable-mesh-pod-addressability */
    uint64_t succeeded, failed, malformed; /* requests so far; each counts in one of the three */
    int port;                              /* 0 for queue-proxy's own, 9090 */
};

struct scrape_pod {
    const char *name, *ip;
    msec started; /* monotonic */
};

/* The whole revision's load, extrapolated from the pods that answered. Finite and not negative. */
struct scrape_result {
    const char *error; /* NULL if any pod answered; else an address and why it failed. Borrowed */
    double concurrency, proxied_concurrency, requests, proxied_requests;
    const double *held; /* the concurrency of each of `sampled` pods. Borrowed */
    size_t sampled;
    double seconds; /* how long the round took */
};

struct pod_load {
    const char *name;
    double concurrency;
};

typedef void scrape_fn(void *arg, const struct scrape_result *result);
/* `pods` are those that answered, borrowed. It is empty when a mesh hides them. */
typedef void scrape_all_fn(void *arg, const struct scrape_result *result, const struct pod_load *pods,
                           size_t count);
