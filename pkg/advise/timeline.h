/* What Prometheus recorded of one Service, with its revisions added up, and what that shows of its pods. */
#pragma once

#include <math.h>

#include "base/mem.h"
#include "base/times.h"

enum column {
    COLUMN_READY,
    COLUMN_NOT_READY, /* pods that start, and those that terminate */
    COLUMN_TERMINATING,
    COLUMN_CONCURRENCY_STABLE,
    COLUMN_CONCURRENCY_PANIC,
    COLUMN_RPS_STABLE,
    COLUMN_RPS_PANIC,
    COLUMN_ANSWERS,        /* requests that ended during the step */
    COLUMN_ANSWER_SECONDS, /* how long those took in all, as the activator saw it: with their waits */
    COLUMN_SIBLINGS,       /* revisions with a ready pod, less the first; no sample for none */
    COLUMN_COUNT,
};

/* Time is cut into steps, and the gauges are read at the end of each. */
struct timeline {
    int64_t start; /* of the first step, in Unix time */
    int32_t step;  /* in seconds */
    size_t count;
    float *columns[COLUMN_COUNT]; /* owned; NULL until the first sample */
    double target;                /* of one pod, when there last was a pod; 0 if unknown */
    bool target_is_rps;
    double request_time; /* the mean in seconds, as queue-proxy saw it: without waits; 0 if unknown */
};

/* Of two samples for one step, the larger stays. One outside the steps, or that is no amount, is dropped. */
void timeline_add(struct timeline *timeline, enum column column, int64_t time, double value);
void timeline_free(struct timeline *timeline);
/* A NAN for each step. The caller frees it. */
float *timeline_blank_column(const struct timeline *timeline);

/* NAN where there is no sample. So it is before the first step too, where `step` has wrapped around. */
static inline double timeline_at(const struct timeline *timeline, enum column column, size_t step)
{
    return timeline->columns[column] && step < timeline->count ? timeline->columns[column][step] : NAN;
}

/* The hours in so many steps, or the pod-hours in a sum of pods over steps. */
static inline double timeline_hours(const struct timeline *timeline, double steps)
{
    return steps * timeline->step / in_seconds(HOUR);
}

static inline double or_zero(double sample)
{
    return isnan(sample) ? 0 : sample;
}

/* Those that cost: ready or not. NAN in a gap. */
double timeline_pods(const struct timeline *timeline, size_t step);
/* Whether no pod was ready at the end of this step, or at some time in that many seconds before. */
bool timeline_was_cold(const struct timeline *timeline, size_t step, int32_t seconds);
/* Of pods that were still not ready after the longest start: they crash, or have no node or no image. */
double timeline_stuck_pod_hours(const struct timeline *timeline);
/* How long pods took to get ready, or 0 if too few were seen starting. */
msec timeline_start_time(const struct timeline *timeline);
/* The ready pods below which the Service hardly ever went, as if that were its min-scale. */
int32_t timeline_floor(const struct timeline *timeline);
