/* The cluster's side of a replay: the load that a trace makes on the pods that the autoscaler orders. */
#pragma once

#include "sim/replica_set.h"
#include "sim/request_queue.h"

/* How long a backlog is played on after the end of the trace. */
#define OVERTIME_LIMIT HOUR

struct playback {
    const struct trace *trace;
    msec start_time;
    size_t played;    /* seconds */
    size_t next_load; /* the request, or the second of samples, from which to look for more load */
    struct replica_set pods;
    struct request_queue *queue; /* owned; NULL for a trace of samples */
};

struct playback_options {
    int32_t ready_pods; /* at the start */
    int32_t container_concurrency;
    msec start_time; /* that a pod takes to get ready */
};

/* Borrows the trace, and `waits`, which has a place for each of its requests. */
void playback_init(struct playback *playback, const struct trace *trace, struct playback_options options,
                   msec *waits);
void playback_free(struct playback *playback);

bool playback_is_over(const struct playback *playback);
/* Plays the next second. Its ready pods are the trace's, if that records them. */
struct trace_second playback_advance(struct playback *playback);
/* For how many of the coming seconds no load arrives and no pod gets ready. */
size_t playback_idle_seconds(struct playback *playback);
/* Carries out the decision on the second just played. */
void playback_scale(struct playback *playback, int32_t replicas);
