/* Plays a trace against the autoscaler, and sums up how it went. */
#pragma once

#include <stdio.h>

#include "sim/scenario.h"
#include "trace/trace.h"

#define REPLAY_COLUMNS "time,stable,panic,demand,replicas,ready_pods,excess_burst,panicking,rule"

enum replay_detail { DETAIL_NONE, DETAIL_DECISIONS, DETAIL_CHANGES };

struct replay_options {
    size_t count_from; /* earlier seconds are played, and left out of the totals */
    /* Printed to `out` along the way: CSV for decisions, lines like the daemon's for changes. */
    enum replay_detail detail;
    FILE *out;
    struct cast_member *member; /* NULL unless several Services are played together */
};

struct replay {
    const char *label; /* borrowed; the caller's to set */
    bool rps;          /* which of the two loads the revision scales on */
    int32_t *replicas; /* owned; one for each second of the trace */
    msec *waits;       /* owned; one for each request of the trace */

    int64_t pod_seconds; /* from a pod's creation until it is gone */
    int64_t cold_starts, seconds_short, changes, starts, most_pods;
    size_t unserved;     /* requests that still waited when the replay gave up */
    const char *ceiling; /* static; a maximum or pin that denied pods to waiting requests, or NULL */
};

struct replay replay_run(const struct trace *trace, const struct scenario *scenario,
                         struct replay_options options);
void replay_free(struct replay *replay);

/* The same, a second at a time. Ending a run frees it. */
struct replay_run;

int32_t replay_initial_pods(const struct settings *settings);
struct replay_run *replay_begin(const struct trace *trace, const struct scenario *scenario, int32_t pods,
                                struct replay_options options);
bool replay_is_over(const struct replay_run *run);
void replay_play_second(struct replay_run *run); /* of requests, also when it is over */
struct replay replay_end(struct replay_run *run);
