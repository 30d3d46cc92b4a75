/* What one decision found: the pods that a revision's load asks for. */
#pragma once

#include "knative/conditions.h"
#include "load/load.h"
#include "load/peak.h"

#define DECISION_PERIOD (2 * SECOND)

/* What a policy that learns says beside its count. */
struct outlook {
    msec wake_at;                   /* when a sleeping revision must be tracked again, or NEVER */
    double late;                    /* the requests that became late in the last period */
    double late_share;              /* of the requests of the last minutes; NAN where that cannot be known */
    int32_t spare_pods;             /* of those that it asks for, the ones that the load does not fill */
    int32_t trial_pods;             /* that it needs to find out what a pod can do, or 0 */
    double slots;                   /* the requests that it has found a pod to work on at once, or 0 */
    bool needs_activator;           /* requests would wait in one pod while another has room */
    double allowed_share;           /* that may be late; 0 where waits are not watched */
    const struct condition *missed; /* why too many are, or NULL; static */
};

struct demand {
    /* The tracker's part, from the samples. */
    bool sampled;                        /* the stable window has some */
    double stable, panic;                /* the averages of the target's signal */
    struct load stable_load, panic_load; /* and those of every signal */
    msec last_load;                      /* when a sample last had any */
    double request_length;               /* in seconds, while pods kept up; 0 until that is known */

    /* The policy's part. */
    int32_t wanted;     /* for the load, with no limit or floor */
    int32_t allowed;    /* the same within max-scale-up-rate, and the most of it since a panic began */
    int32_t down_limit; /* the fewest that max-scale-down-rate allows */
    bool panicking;
    msec panic_ends;
    bool own_timing; /* it does not go by the stable window, so no rule need wait for that */
    struct outlook outlook;

    /* The tracker's part, from the decisions so far. */
    int32_t pods;        /* the policy's largest result within scale-down-delay: stock's demand */
    msec delay_ends;     /* for `pods` */
    msec last_wanted;    /* when a decision last found any load */
    msec last_burst;     /* when load last reached into target-burst-capacity */
    struct mark largest; /* replicas within the period of scale-down-step */
    struct mark
        earlier; /* what an earlier owner's window asked for, while that could still count; or no pods */
};

/* That of a revision with no tracker. */
#define NO_DEMAND     \
    ((struct demand){ \
        .outlook.wake_at = NEVER, .last_wanted = LONG_AGO, .last_load = LONG_AGO, .last_burst = LONG_AGO})

/* Converts a count that may be huge, infinite or not a number. */
static inline int32_t to_pods(double count)
{
    return count >= INT32_MAX ? INT32_MAX : count > 0 ? (int32_t)count : 0;
}

/* Any load needs a pod, even at an infinite target. */
static inline int32_t pods_for(double load, double target)
{
    return load > 0 ? MAX(1, to_pods(ceil(load / target))) : 0;
}

/* Spare capacity beyond target-burst-capacity; below 0, the activator belongs in the path. 3 pods of 100,
 * with a burst capacity of 211 and a load of 50, leave 39. */
static inline double excess_burst_capacity(const struct settings *settings, const struct demand *demand,
                                           int32_t ready)
{
    if (settings->burst_capacity <= 0)
        return settings->burst_capacity;
    if (isinf(settings->burst_capacity))
        return -INFINITY;
    return floor((ready > 0 ? ready * settings->capacity : 0) - settings->burst_capacity - demand->panic);
}
