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
    STEP_COUNT
};

/* The pods that old and new revisions may have between them. There is no budget while `size` is 0. */
struct budget {
    int32_t size;     /* what replicas is to a Deployment */
    int32_t limit;    /* the size and the surge */
    int32_t old_pods; /* that the old revisions had */
    int32_t keep;     /* that they may have now */
    double rps;       /* that the size was taken at; 0 until that is known */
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

/* A revision's load, for a sibling that is about to take it over. */
struct published_load {
    bool given;
    bool served; /* it has had traffic during this rollout */
    double concurrency, rps;
    int32_t pods; /* that the load asks for */
    double slots; /* the requests that those pods take at once; 0 if that is not known */
};

enum refusal { REFUSAL_NONE, REFUSAL_QUOTA, REFUSAL_NODES, REFUSAL_COUNT };

/* What a refusal of the revision's pods has shown. */
struct room {
    enum refusal refusal;
    int32_t pods;  /* that fit, its siblings' included */
    int32_t needs; /* to become Ready */
    msec since, retry;
};

struct rollout_status {
    int32_t percent; /* of the traffic, that the revision has been warmed for */
    struct rollout rollout;
    struct published_load load;
    struct room room;
};

extern const struct rollout_status NO_ROLLOUT_STATUS;

/* Whether it bears on the revision's siblings. */
static inline bool rollout_status_is_live(const struct rollout_status *status)
{
    return status->rollout.step != STEP_NONE || status->load.given || status->room.refusal != REFUSAL_NONE;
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
