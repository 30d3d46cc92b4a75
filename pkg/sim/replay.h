/* Plays a trace through the plan, and sums up how it went. */
#pragma once

#include <stdio.h>

#include "sim/simulation.h"
#include "trace/trace.h"

enum replay_detail { DETAIL_NONE, DETAIL_DECISIONS, DETAIL_CHANGES };

struct replay {
    const char *label; /* borrowed */
    int32_t *replicas; /* owned; one for each second of the trace */
    bool rps;
    int64_t pod_seconds, cold_starts, seconds_short, changes, most_pods;
};

/* Prints the detail to `out` as it goes: CSV for decisions, lines like the daemon's for changes. */
struct replay replay_run(const struct trace *trace, struct simulation_options options,
                         enum replay_detail detail, FILE *out);
void replay_free(struct replay *replay);

void replay_print_table(FILE *out, const struct trace *trace, const struct replay *replays, size_t count);
void replay_print_json(FILE *out, const struct trace *trace, const struct replay *replays, size_t count);
