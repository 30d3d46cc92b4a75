/* All that a plan is made from. Times are on the monotonic clock. */
#pragma once

#include "scaling/activity.h"
#include "scaling/demand.h"
#include "scaling/routing.h"

struct facts {
    struct instant now;
    const struct settings *settings;
    struct standing standing;
    const struct handover *handover; /* NULL where no rollout can bear on the revision */
    msec created;
    msec request_timeout;

    int32_t replicas, ready;
    msec last_progress; /* when the youngest ready pod got its node, or LONG_AGO */
    msec failing_since; /* no pod is ready and they show why; or NEVER */

    /* What the API server has stored, as opposed to what kpad has asked for. */
    msec started_at; /* ScaleTargetInitialized; or NEVER */
    enum activity activity;
    msec activity_since;
    bool networked;       /* the ServerlessService has its Services */
    bool proxy;           /* it asks for the activator in the path */
    msec activator_since; /* it has the activator there; or NEVER */

    /* When this kpad took the revision over, with no history of its load, and the replicas that it found. */
    struct mark inherited;

    /* From the tracker. */
    struct demand demand;
    const struct goal_state *goal;    /* borrowed; NULL without a wait goal, or before it has begun */
    const struct signal_set *signals; /* NULL unless the revision lists any; borrowed */
    bool load_unknown;                /* there are ready pods, and no word yet of their load */
    msec heard;                       /* when a report or a scrape last came, or LONG_AGO */
    msec blind_since;                 /* no pod can be scraped; or NEVER */
    const char *scrape_error;         /* why, if that is known, or NULL; borrowed from the tracker */
    msec unready_busy_until; /* unready pods have requests, which have timed out by then; or LONG_AGO */
    bool abandoned;          /* unrouted, and with no load seen, for longer than any request can take */

    /* The last checks before zero; each LONG_AGO until it happens. */
    msec probe_passed; /* a probe reached the activator */
    msec pods_idle;    /* every pod, asked afresh, had no request */
    msec pods_silent;  /* none had one, but some did not answer */
};

static inline bool has_started(const struct facts *facts)
{
    return facts->started_at != NEVER;
}

static inline bool is_unreachable(const struct facts *facts)
{
    return facts->standing.reachability == UNREACHABLE;
}
