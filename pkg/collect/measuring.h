/* The I/O of one tracker. A revision has it only while it has pods or load. Private to this package. */
#pragma once

#include <ev.h>

#include "collect/options.h"

struct measuring {
    const struct collector_options *options;
    struct revision_state *state;
    ev_timer tick;
    bool inherits_late; /* its policy began before the Revision was seen */

    struct scraper *scraper; /* NULL until there is a pod to scrape */
    uint32_t pod_changes;    /* that the scraper knows of */
    int32_t ready;
    msec stable_window;
    struct signal_reader *signals;   /* NULL unless the revision lists any */
    struct scraper *unready_scraper; /* NULL while there are no such pods */
    size_t unready_count;
    msec unready_asked;

    /* Before pods are removed. */
    struct probe *probe;
    msec probe_ended, probe_failing_since;
    bool looking, for_costs; /* at every pod, and why */
    msec look_ended;
};

/* The revision's pods that `wanted` accepts. The caller frees the array; the texts are borrowed. */
struct scrape_pod *measuring_select_pods(const struct measuring *measuring,
                                         bool (*wanted)(const struct pod *pod), size_t *count);
/* Passes a reading of the pods to the tracker. A failed one is ignored. */
void measuring_take_reading(struct measuring *measuring, const struct scrape_result *result);
