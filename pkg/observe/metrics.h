/* Serves the counters, and each revision's last plan, to Prometheus. */
#pragma once

#include "kube/client.h"
#include "net/page_server.h"
#include "observe/counters.h"
#include "stats/scraper.h"
#include "store/store.h"

/* The state of the daemon's other parts. */
struct vitals {
    int leases;
    size_t writes_waiting, writes_in_flight;
    double longest_stall;
};

/* It borrows all that it points to. */
struct metric_sources {
    const char *version, *namespace, *pod_name;
    const struct store *store;
    const struct counters *counters;
    const struct scrape_context *scraping;
    const struct kube *kube;
    struct vitals (*vitals)(void *arg);
    void *arg;
};

/* Sets `*server` if config-observability asks for one. `sources` must outlive it. `bind_address` may be NULL.
 */
bool metrics_serve(struct page_server **server, struct ev_loop *loop, struct metric_sources *sources,
                   const char *bind_address, struct pairs observability, struct err *err);
