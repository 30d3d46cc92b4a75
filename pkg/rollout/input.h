/* All that one step of a rollout is worked out from. A revision's siblings are those that it may trade
 * traffic and pods with. They look the same from each of them, whichever replica of kpad is looking. */
#pragma once

#include "knative/rollout_status.h"
#include "policy/demand.h"
#include "settings/service_bounds.h"

/* Enough for all that share a Route's traffic, since each has at least 1 percent. */
#define MOST_SIBLINGS 128
#define NO_CEILING INT32_MAX

struct sibling {
    const char *name;
    int32_t percent, coming; /* of the Route's traffic: now, and once its spec is met */
    bool named;              /* by any Route, if only for a tag */
    bool draining;           /* the ingress may still send it what the Route has taken away */
    bool over_quota;         /* a quota refuses some of its pods */
    int32_t replicas;
    int32_t created, placed, ready;      /* pods that stay; each is a part of the one before */
    int32_t refused;                     /* of those created: no node takes them, and none is promised */
    int32_t terminating;                 /* within their grace period */
    msec start_took;                     /* for its slowest ready pod, or 0 */
    const struct rollout_status *status; /* as stored; never NULL */
};

struct rollout_input {
    const struct sibling *siblings, *own; /* borrowed; sorted by name, and `own` is one of them */
    size_t count;
    bool incomplete; /* there are more than MOST_SIBLINGS, and some without traffic are left out */
    bool settled;    /* the ingress does as the Route's status says */
    bool gradual;    /* rollout-duration applies */
    bool service_pinned;
    int32_t service_max; /* 0 is none */

    /* The rest is about the revision itself. */
    msec now; /* on the wall clock */
    const struct settings *settings;
    const char *route_failure;             /* why no Route can give it its traffic, or NULL */
    const struct standby_request *standby; /* in force, or NULL */
    msec started_at;                       /* if `started` */
    bool routes_early; /* Knative gives it its traffic at its first ready pod, although it has not started */
    bool started, failing;    /* failing: no pod is ready, and they show why */
    bool given_up;            /* it has lost its pods without ever starting, and stays that way */
    int32_t pods_to_start;    /* that its own settings ask for before it is Ready */
    int32_t service_min, pin; /* its shares of them; 0 and NO_BOUND for none */
    const struct demand *demand;
    double pod_rps;                /* as in its published load */
    bool load_unknown, load_ended; /* ended: the last samples had none */
};

/* All but the revision itself. */
#define FOR_EACH_SIBLING(sibling, in)                                                                \
    for (const struct sibling *(sibling) = (in)->siblings; (sibling) < (in)->siblings + (in)->count; \
         (sibling)++)                                                                                \
        if ((sibling) != (in)->own)

/* Whether traffic has begun to arrive. */
static inline bool has_moved(const struct rollout_input *in, const struct rollout *rollout)
{
    return in->own->percent > rollout->from;
}

/* After this long, a decision has been made on a stable window that holds no second from before. */
static inline msec time_to_settle(const struct rollout_input *in)
{
    return in->settings->stable_window + 2 * DECISION_PERIOD;
}

/* The percent of the traffic that it must have pods for. */
static inline int32_t share_due(const struct sibling *sibling)
{
    return MAX(sibling->percent, sibling->coming);
}

/* The pods that it has or has ordered. One that terminates still takes its room. */
static inline int32_t pods_held(const struct sibling *sibling)
{
    return to_pods((double)MAX(sibling->replicas, sibling->created) + sibling->terminating);
}
