/* What kpad keeps of a rollout in a PodAutoscaler's status.annotations. The revision's owner writes it, and
 * the owners of its siblings read it, so any replica can carry on from it. Times are on the wall clock, in
 * whole seconds. All zeros is the same as no annotation. */
#pragma once

#include "base/json.h"
#include "base/times.h"

#define ANNOTATION_ROLLOUT "autoscaling.knative.dev/rollout-status"

enum rollout_step {
    STEP_NONE,
    STEP_MEASURING,   /* waits for the siblings' load */
    STEP_MAKING_ROOM, /* waits for old pods to leave */
    STEP_WARMING,     /* waits for its own pods */
    STEP_SHORT,       /* goes on with fewer pods than it wanted */
    STEP_ROUTING,     /* waits for the traffic */
    STEP_SETTLING,    /* waits for a window of its own samples */
    STEP_FAILED,      /* or replaced; the old revisions get their pods back */
    STEP_BLOCKED,     /* trades no pods, since the traffic cannot follow them */
    STEP_COUNT
};

/* The pods that old and new revisions may have between them. There is no budget while `size` is 0. */
struct budget {
    int32_t size;     /* what replicas is to a Deployment */
    int32_t limit;    /* the size and the surge */
    int32_t old_pods; /* that the old revisions had */
    int32_t keep;     /* that they may have now */
    /* The ready pods with which each side can carry all the traffic within the budget. Both are 0 if the
     * traffic does not move at once. */
    int32_t new_needs, old_needs;
    double rps; /* that the size was taken at; 0 until that is known */
};

/* Of the revision that gains traffic. */
struct rollout {
    enum rollout_step step;
    bool gated;   /* Knative waits for the revision to become Ready */
    int32_t from; /* the percent of the traffic that it had before */
    int32_t pods; /* for the traffic that is coming */
    int32_t progress;
    msec began, progressed; /* the latter is when `progress` last rose */
    struct budget budget;
};

/* The work that arrives at a revision, for a sibling that may take it over. Its queue stays where it is. */
struct published_load {
    bool given;
    bool served; /* it has had traffic during this rollout */
    double concurrency, rps;
    int32_t pods;     /* that the load asks for */
    double slots;     /* the requests that those pods take at once; 0 if that is not known */
    double uncovered; /* the fraction of the work for which it has no ready pods */
    double pod_rps;   /* the most that its signals let one pod get, since more made a queue; or 0 */
};

enum refusal { REFUSAL_NONE, REFUSAL_QUOTA, REFUSAL_NODES, REFUSAL_COUNT };

/* What a refusal of the revision's pods has shown. */
struct room {
    enum refusal refusal;
    int32_t pods;  /* that fit, its siblings' included */
    int32_t needs; /* to become Ready */
    msec since, retry;
};

/* Pods for traffic that may come at any moment. All but `had` is 0 while there is no standby. */
struct standby {
    int32_t percent, pods; /* of the Service's load, and for that */
    int32_t had;           /* the revision's own percent of the traffic, as last seen */
    int32_t kept;          /* the percent that it stands by for because its traffic has changed */
    double pods_per_rps;   /* that it needed when it lost that traffic, or 0 */
    msec began, moved;     /* the latter is when `had` last changed, or 0 */
    msec low_since;        /* the load has asked for fewer pods; or 0 */
};

struct rollout_status {
    int32_t percent; /* of the traffic, that the revision has been warmed for */
    struct rollout rollout;
    struct published_load load;
    struct room room;
    struct standby standby;
};

extern const struct rollout_status NO_ROLLOUT_STATUS;

/* Whether it bears on the revision's siblings. */
static inline bool rollout_status_is_live(const struct rollout_status *status)
{
    return status->rollout.step != STEP_NONE || status->load.given || status->room.refusal != REFUSAL_NONE ||
           status->standby.percent > 0;
}

static inline msec whole_seconds(msec wall)
{
    return wall - wall % SECOND;
}

const char *rollout_step_name(enum rollout_step step); /* static */

/* Never fails: what cannot be read counts as absent. */
struct rollout_status rollout_status_parse(const char *text);
/* The annotation's value, or a JSON null, which removes it. The caller owns it. */
cJSON *rollout_status_encode(const struct rollout_status *status);
bool rollout_status_equal(const struct rollout_status *a, const struct rollout_status *b);
