/* Finds out whether a pod works on fewer requests at once than it lets in, and how many it then finishes in a
 * second.
 *
 * Requests that take longer may be waiting inside the pod, or for a slow database. Only more pods can tell
 * which, so it makes a trial with more. If requests then get quicker, the limit is real. */
#pragma once

#include "goal/second.h"

/* Sums over `seconds`. */
struct throughput {
    double held, arrivals, admitted, finished, pods, seconds;
};

struct trial {
    double pods;              /* that it needs; 0 for no trial */
    struct throughput before; /* while the pods were too few */
    double length;            /* the most that requests took meanwhile */
    double shortest;          /* and the least since */
    double held;              /* the most meanwhile */
    double former_limit;
    double missing_for, ready_for; /* its pods */
};

/* Zeroed, it knows of no limit. Rates are requests a second that one pod finishes. */
struct capacity {
    double limit;  /* the highest rate; or 0 */
    double found;  /* the limit that the last trial found, or 0 */
    bool settled;  /* the one before agreed */
    bool tried;    /* there has been a trial, or a usual length to go by */
    bool answered; /* a few requests have finished */

    struct throughput recent; /* fading, over about twenty requests */
    double calm_length;       /* of a request that does not wait: the usual one, but slow to rise */
    double proven;            /* the highest rate lately */
    double first_answer;      /* how long that took */
    double age, slow_for;
    struct trial trial;
};

/* One second with a ready pod. */
struct capacity_sample {
    double held, arrivals, finished, pods;
    double admitted; /* the arrivals that have reached a pod */
    double usual_length, within;
    bool finishing; /* there is no stall */
    bool unlimited; /* containerConcurrency is 0 */
    bool full;      /* it is above 1, and reached */
    bool lopsided;  /* one pod holds far more than another */
};

/* Returns how long a request takes without waiting, if a trial has just shown that; otherwise 0. */
double capacity_observe(struct capacity *capacity, struct capacity_sample sample);
