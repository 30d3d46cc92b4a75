/* All that a plan is made from. Times are on the monotonic clock. */
#pragma once

#include "plan/activity.h"
#include "plan/routing.h"
#include "pool/room.h"
#include "rollout/rollout.h"
#include "tracker/measured.h"

struct facts {
    struct instant now;
    const struct settings *settings;
    struct route_state routes;
    bool stands_in; /* for the replica that owns the revision */
    struct pool_room pool;
    msec created;
    msec request_timeout;

    int32_t replicas, ready, terminating;
    msec last_progress; /* when the youngest ready pod got its node, or LONG_AGO */
    msec failing_since; /* no pod is ready and they show why; or NEVER */
    bool pods_failed;   /* they have done so, and none has been ready since; it outlasts them */

    /* What the API server has stored, as opposed to what kpad has asked for. */
    msec started_at; /* ScaleTargetInitialized; or NEVER */
    enum activity activity;
    msec activity_since;
    bool pinned;          /* ScalePinned */
    bool networked;       /* the ServerlessService has its Services */
    bool proxy;           /* it asks for the activator in the path */
    msec activator_since; /* it has the activator there; or NEVER */

    /* When this kpad took the revision over, with no history of its load, and the replicas that it found. */
    struct mark inherited;

    struct measured measured; /* all above is what the cluster says */

    struct rollout_input rollout_input; /* its `own` is NULL where no rollout can bear on the revision */
    struct rollout_outcome rollout;     /* zeroed then */
};

static inline bool has_started(const struct facts *facts)
{
    return facts->started_at != NEVER;
}

static inline bool is_unreachable(const struct facts *facts)
{
    return facts->routes.reachability == UNREACHABLE;
}

/* Without what only the rules can say: plan_view adds that. */
static inline struct view plain_view(const struct facts *facts)
{
    return (struct view){
        .now = facts->now,
        .settings = facts->settings,
        .replicas = facts->replicas,
        .ready = facts->ready,
        .terminating = facts->terminating,
        .most_pods = INT32_MAX,
        .started = has_started(facts),
        .unreachable = is_unreachable(facts),
        .networked = facts->networked,
        .proxy = facts->proxy,
        .request_timeout = facts->request_timeout,
    };
}
