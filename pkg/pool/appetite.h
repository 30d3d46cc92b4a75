/* Follows a revision's load and pods, and keeps its claim up to date. */
#pragma once

#include "base/mem.h"
#include "base/times.h"
#include "pool/claim.h"

/* What a plan shows of a revision at one moment. */
struct pool_sample {
    struct instant now;
    double load;                /* in pods that are full; tiny, but above 0, for any request */
    double in_flight, arrivals; /* requests, and requests a second */
    int32_t floor, want;        /* as the plan would have it without the pool */
    int32_t assumed;        /* pods that count as busy without load: for a deploy, or while it is unknown */
    int32_t ordered, ready; /* pods that it has or may order now, and those of them that are ready */
    int32_t priority;
    bool deploying;
    bool unrouted;      /* no Route names it, so its past load will not return */
    bool failing;       /* its pods crash, or cannot be started */
    msec longest_start; /* after which a pod that is not ready has failed */
};

/* Times are on the monotonic clock. */
struct appetite {
    struct pool_claim claim;
    struct pool_sample last;

    /* The load as it would be if no request waited, in pods. A queue makes the measured one look far larger.
     */
    double offered;
    double unqueued;                 /* the requests that would be in flight */
    double busy_seconds, departures; /* their ratio is the time that a request takes */
    msec queued_since;               /* some request has waited all this time; or NEVER */

    double mean_load, mean, mean_square; /* of the last moments; the latter two of `offered` */
    double presence;                     /* the share of the last minutes that had a request */
    double worth[WORTH_POINTS];
    int32_t load_need;
    double peaks[2]; /* of `offered`, since `peaks_turned` and in the span before */
    msec peaks_turned;
    msec last_load;

    msec ordered_at; /* of pods that are not ready yet, or NEVER */
    msec start_took;
    msec placed_at; /* it got room for a first pod */
    msec waited;    /* for that, since it last had one */
    msec outwaited; /* requests have waited for one this long, and no caller has given up */
};

/* `earlier` is the claim that an earlier owner left, or NULL. */
struct appetite appetite_begin(const struct pool_sample *sample, const struct pool_claim *earlier);
void appetite_follow(struct appetite *appetite, const struct pool_sample *given);
