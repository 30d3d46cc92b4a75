/* What a revision has only while it has pods or load. A sleeper costs none of it, and no timer. */
#pragma once

#include "controller/state.h"
#include "scaling/meter.h"

struct awake {
    struct entry *entry;
    struct awake *prev, *next; /* in its slot of the ticker */
    int slot;
    struct settings settings; /* as of the last plan */
    bool unreachable;
    int32_t ready;

    struct meter meter;
    struct scaler scaler;
    struct load level;    /* of the latest sample */
    int64_t level_second; /* -1 while the window is not being filled */
    msec heard;           /* when a report or a scrape last came, or LONG_AGO */
    double woken;         /* monotonic seconds of the report that found it at zero, or 0 */

    struct scraper *scraper;
    bool pods_changed;
    bool pods_quiet; /* their last scrape showed nothing that the activators do not report */
    int failed_rounds;
    msec blind_since;
    char *scrape_error; /* while blind */

    /* Before pods are removed. */
    struct probe *probe;
    msec probe_ended, probe_passed, probe_failing_since;
    bool census_running;
    msec census_ended, census_passed, census_failed;
    struct pricing *pricing;
    msec priced;
};
