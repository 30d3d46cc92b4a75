/* All that a plan is made from. Times are on the monotonic clock. */
#pragma once

#include "scaling/routing.h"
#include "scaling/scaler.h"

/* The PodAutoscaler's Active condition. The last three are False. */
enum activity {
    ACTIVITY_QUEUED,
    ACTIVITY_ACTIVE,
    ACTIVITY_NO_TRAFFIC,
    ACTIVITY_TIMED_OUT,
    ACTIVITY_REPLACED
};

static inline bool is_inactive(enum activity activity)
{
    return activity >= ACTIVITY_NO_TRAFFIC;
}

struct facts {
    struct instant now;
    const struct settings *settings;
    struct standing standing;
    struct demand demand;
    bool load_unknown; /* there are ready pods, and no word yet of their load */
    msec created;
    msec request_timeout;

    int32_t replicas, ready;
    msec failing_since; /* no pod is ready and they show why; or NEVER */
    msec blind_since;   /* no pod can be scraped; or NEVER */

    /* What the API server has stored, as opposed to what kpad has asked for. */
    msec started_at; /* ScaleTargetInitialized; or NEVER */
    enum activity activity;
    msec activity_since;
    bool networked;       /* the ServerlessService has its Services */
    bool proxy;           /* it asks for the activator in the path */
    msec activator_since; /* it has the activator there; or NEVER */

    /* When this kpad took the revision over, with no history of its load, and the replicas that it found. */
    struct mark inherited;

    /* The last checks before zero; each LONG_AGO until it happens. */
    msec probe_passed, census_passed, census_failed;
};

static inline bool has_started(const struct facts *facts)
{
    return facts->started_at != NEVER;
}

static inline bool is_unreachable(const struct facts *facts)
{
    return facts->standing.reachability == UNREACHABLE;
}
