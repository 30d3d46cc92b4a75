/* Reads one revision's load from its queue-proxies. */
#pragma once

#include "net/transfer.h"

#include "base/times.h"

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
    double seconds; /* how long the round took */
};

struct pod_load {
    const char *name;
    double concurrency;
};

typedef void scrape_fn(void *arg, const struct scrape_result *result);
/* `pods` are those that answered, borrowed. It is empty when a mesh hides them. */
typedef void census_fn(void *arg, const struct scrape_result *result, const struct pod_load *pods,
                       size_t count);

struct scraper;

/* `service` is the revision's private Service. The strings are copied. No callback runs inside a call below,
 * and a callback may not free its scraper. */
struct scraper *scraper_new(struct scrape_context *context, const char *namespace, const char *service,
                            scrape_fn *scraped, void *arg);
void scraper_free(struct scraper *scraper); /* no callback follows; accepts NULL */

/* The ready pods, copied. Those that stay keep their connections. */
void scraper_set_pods(struct scraper *scraper, const struct scrape_pod *pods, size_t count);

/* Call it once a second. Asks a sample of the pods, preferring those older than `window`. `scraped` follows
 * at most once a round: as soon as all have answered or failed, or else before the next round with the
 * answers so far, so that a slow pod delays nobody, and its answer still counts when it comes. It does not
 * follow while there are no pods, or while the only news is that they are slow. */
void scraper_round(struct scraper *scraper, msec window);

/* Asks every pod afresh, and calls `done` once, within a second. A new census replaces one that is running.
 * With no pods, the result is no load and no error.
 */
void scraper_census(struct scraper *scraper, census_fn *done, void *arg);
