/* What the daemon's parts count for the metrics. */
#pragma once

#include "plan/rules.h"
#include "stats/report.h"

#define HISTOGRAM_BOUNDS 14

struct histogram {
    const double *bounds;
    uint64_t counts[HISTOGRAM_BOUNDS + 1];
    double sum;
};

struct counters {
    struct histogram scrape_seconds, wake_seconds;
    struct report_drops drops;
    uint64_t failed_activations[CAUSE_NONE];
    struct {
        const char *rule; /* static; NULL in the unused rest */
        uint64_t count;
    } differences[2 * RULE_COUNT]; /* some rules have several names */
};

void counters_init(struct counters *counters);
void histogram_observe(struct histogram *histogram, double seconds);
/* `rule` must be static. */
void counters_add_difference(struct counters *counters, const char *rule);
