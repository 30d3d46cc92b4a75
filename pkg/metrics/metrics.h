/* Every metric: the counters, and each revision's last plan. */
#pragma once

#include "kube/client.h"
#include "observe/metric_sink.h"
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

/* How far one pass over the metrics has come. Zeroed, it is the start. */
struct metric_cursor {
    bool past_process;
    size_t family;
    struct bookmark bookmark;
};

/* Puts the next part, which is small enough for one turn of the loop, and returns true while there is more.
 * The store may change between calls. */
bool metrics_put_part(struct metric_sink *sink, const struct metric_sources *sources,
                      struct metric_cursor *cursor);
