/* What Knative calls its metrics and their labels: since release 1.19, as kpad does too, and before it. */
#pragma once

#include "advise/timeline.h"

enum { NAMING_COUNT = 2 };

struct naming {
    const char *namespace, *service, *configuration, *revision; /* labels */
    const char *gauges[COLUMN_ANSWERS];
    const char *concurrency_target, *rps_target;
    /* Histograms of the requests' durations, each a _count and a _sum. */
    struct {
        const char *count, *sum;
    } activator, queue_proxy;
    double seconds_a_unit; /* of those */
};

extern const struct naming NAMINGS[NAMING_COUNT];
