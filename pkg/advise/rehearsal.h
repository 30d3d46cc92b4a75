/* Requests that would have given a history, played against its own pods or against other settings. */
#pragma once

#include "advise/reel.h"
#include "advise/traffic.h"
#include "sim/scenario.h"
#include "trace/trace.h"

/* For the whole history, also where only a sample of it was played. */
struct result {
    double pod_hours, cold_starts;
    double late;         /* the share of requests that waited longer than the goal allows */
    const char *ceiling; /* static; a maximum that denied pods to waiting requests, or NULL */
};

struct rehearsal {
    const struct timeline *timeline;
    struct reel reel;
    struct trace trace; /* the reel's frames, end to end */
    msec within;
    /* One of the trace's requests stands for this many short ones, which a pod serves one after the other. */
    double bundle;
};

/* The unit of work is a request that is played. A second of the clock costs about this many. */
#define WORK_OF_A_SECOND 12

/* Borrows the history. One play takes about `work` at most, which may be infinite. */
void rehearsal_init(struct rehearsal *rehearsal, const struct timeline *timeline,
                    const struct traffic *traffic, msec within, double work);
void rehearsal_free(struct rehearsal *rehearsal);

/* What did happen. Pod-hours and cold starts are read from the history; only the late share is played. */
struct result rehearse_recorded(const struct rehearsal *rehearsal, const struct scenario *present);
/* `pods` has a place for each step, and gets the mean replicas of those that count. */
struct result rehearse(const struct rehearsal *rehearsal, const struct scenario *scenario, float *pods);
