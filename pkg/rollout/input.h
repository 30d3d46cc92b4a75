/* The revisions between which a Route's traffic moves, as the cluster's objects show them. It looks the same
 * from each of them, whichever replica of kpad is looking. */
#pragma once

#include "knative/rollout_status.h"
#include "plan/facts.h"

#define MOST_PEERS 32

struct peer {
    const char *name;
    int32_t percent, coming; /* of the Route's traffic: now, and once its spec is met */
    bool named;              /* by any Route, if only for a tag */
    bool draining;           /* the ingress may still send it what the Route has taken away */
    bool over_quota;         /* a quota refuses some of its pods */
    int32_t replicas;
    int32_t created, placed, ready; /* pods that stay; each is a part of the one before */
    int32_t terminating;
    const struct rollout_status *status; /* as stored; never NULL */
};

struct handover {
    struct peer peers[MOST_PEERS]; /* by name */
    size_t count, own;
    bool settled;        /* the ingress does as the Route's status says */
    bool gradual;        /* rollout-duration applies */
    int32_t service_max; /* 0 is none */
};

#define FOR_EACH_SIBLING(peer, handover)                                                                \
    for (const struct peer *(peer) = (handover)->peers; (peer) < (handover)->peers + (handover)->count; \
         (peer)++)                                                                                      \
        if ((peer) != (handover)->peers + (handover)->own)

/* These need facts with a handover. */

static inline const struct peer *own_peer(const struct facts *facts)
{
    return &facts->handover->peers[facts->handover->own];
}

/* Whether traffic has begun to arrive. */
static inline bool has_moved(const struct facts *facts, const struct rollout *rollout)
{
    return own_peer(facts)->percent > rollout->from;
}

/* The percent of the traffic that it must have pods for. */
static inline int32_t peer_share(const struct peer *peer)
{
    return MAX(peer->percent, peer->coming);
}

/* The pods that it has or has ordered. One that terminates still takes its room. */
static inline int32_t peer_pods(const struct peer *peer)
{
    return to_pods((double)MAX(peer->replicas, peer->created) + peer->terminating);
}

/* The ready pods that a revision's own settings ask for before it is Ready. */
static inline int32_t pods_to_start(const struct facts *facts)
{
    return MAX(is_unreachable(facts) ? 0 : facts->settings->min_scale,
               has_started(facts) ? 0 : facts->settings->initial_scale);
}

/* Whether the revision has lost its pods without ever starting, and stays that way. */
static inline bool is_given_up(const struct facts *facts)
{
    return !has_started(facts) && (facts->activity == ACTIVITY_TIMED_OUT ||
                                   (facts->activity == ACTIVITY_REPLACED && !own_peer(facts)->named));
}
