/* Takes a revision that gains traffic through the steps of a warm or budgeted rollout, and has its siblings
 * make way. The only state is what their statuses have stored. */
#pragma once

#include "rollout/standby.h"

struct rollout_outcome {
    struct rollout_status status; /* to store; the step is STEP_NONE unless the revision gains traffic */
    int32_t floor;                /* for the traffic that is coming */
    int32_t hold;                 /* the ready pods that an old revision must keep, whatever its load */
    int32_t ceiling, room;        /* by a budget, and by a quota or full nodes; each may be NO_CEILING */
    int32_t most_needed;          /* the ready pods that the revision may wait for, or 0 for any number */
    bool delays_start;            /* it must not become Ready yet */
    bool lost;                    /* a budgeted rollout has failed, and cannot succeed any more */
    bool abandoned;               /* the Route has turned away from a budgeted rollout */
    double siblings_pod_rps;      /* the largest that one of them has published, or 0 */
    struct standby_outcome standby;
};

struct rollout_outcome rollout_step(const struct rollout_input *in);

/* The ready pods that the rollout waits for, before the revision is Ready. */
int32_t rollout_pods_to_switch(const struct rollout_input *in, const struct rollout *rollout);
/* When it stops waiting for them. */
msec rollout_patience_ends(const struct rollout_input *in, const struct rollout *rollout);
/* When a failed rollout that has no pod left orders one again. */
msec rollout_retries_at(const struct rollout *rollout);
