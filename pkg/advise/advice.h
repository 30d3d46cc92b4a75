/* What one Service should change, and what that would have saved over its history. */
#pragma once

#include "advise/rehearsal.h"

/* For a Service whose pods were not seen starting. A model server has a model to load. */
#define USUAL_START_TIME (10 * SECOND)
#define USUAL_START_TIME_WITH_GPUS (2 * MINUTE)

#define PLOT_POINTS 336 /* half an hour each, for a week */

struct advice_options {
    /* The cluster's settings, and the workloads among which each Service is looked up. Reviewed. */
    const struct manifests *manifests;
    struct wait_goal goal;
    bool stock;               /* only settings that Knative's own autoscaler understands */
    bool kept[SETTING_COUNT]; /* settings that must stay as they are */
    msec start_time;          /* 0 to take it from the history */
    msec request_time;        /* where the history has none */
    double work;              /* for this Service, as rehearsal.h counts it */
};

enum verdict { VERDICT_SAVES, VERDICT_NEEDS_PODS, VERDICT_NO_GAIN, VERDICT_NOT_PLAYED, VERDICT_COUNT };

/* What the figures rest on. */
struct basis {
    bool declared; /* its settings were given; otherwise they are guessed from the history */
    double capacity;
    bool capacity_is_rps;
    double requests, counted_requests, request_time;
    bool request_time_measured;
    msec start_time;
    bool start_time_measured;
    double recorded_hours, played_hours;
    bool sampled;
};

/* Means over equal parts of the history, and NAN where nothing is known. */
struct plot {
    int64_t start, end; /* Unix time */
    size_t count;
    float rps[PLOT_POINTS], pods[PLOT_POINTS], advised_pods[PLOT_POINTS];
};

/* The caller sets the names, which it owns, and zeroes the rest. */
struct advice {
    const char *namespace, *name;
    enum verdict verdict;
    struct result before, after; /* the same, if it was not played */
    struct assignments changes;  /* whole annotation keys with their values; none unless they help */
    struct buf remark;           /* a sentence, or nothing */
    double gpus;                 /* of one pod */
    struct basis basis;
    struct plot plot;
};

/* Reads the options and their manifests only, so threads may share them. */
void advise(struct advice *advice, const struct timeline *timeline, const struct advice_options *options);
void advice_free(struct advice *advice);

static inline double advice_saving(const struct advice *advice)
{
    return advice->before.pod_hours - advice->after.pod_hours;
}
