/* Plays the traces of several Services together, and prints how it went for each and for their pools. */
#pragma once

#include "sim/cast.h"
#include "sim/replay.h"
#include "trace/services.h"

/* Start from a zeroed one. */
struct cast_replay {
    const struct cast *cast; /* borrowed, as are the traces */
    struct cast_role {
        struct cast_member *member;
        const struct trace *trace;
        struct replay_run *run; /* until the end */
        struct replay replay;
    } * roles;
    size_t count;
    struct pool_outcome {
        double held, most_held; /* amounts; the first is summed over the seconds */
        int64_t seconds, seconds_short;
    } * pools;
};

/* Fails for a trace whose Service is not in the cast. Free the replay after a failure too. */
bool cast_replay_run(struct cast_replay *replay, struct cast *cast, const struct service_traces *traces,
                     struct replay_options options, struct err *err);
void cast_replay_free(struct cast_replay *replay);

void cast_replay_print(FILE *out, const struct cast_replay *replay);
cJSON *cast_replay_json(const struct cast_replay *replay); /* the caller deletes it */
