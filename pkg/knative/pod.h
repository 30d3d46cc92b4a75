/* A pod: its state, and what keeps it from getting ready. */
#pragma once

#include "knative/object.h"

/* queue-proxy keeps a removed pod for this long. */
#define DRAIN_TIME (30 * SECOND)

enum pod_state { POD_READY, POD_UNREADY, POD_PENDING, POD_TERMINATING, POD_ENDED };

/* Why a pod is missing or does not get ready. When pods disagree, the earlier cause is the one reported. */
enum cause {
    CAUSE_IMAGE_PULL,
    CAUSE_BAD_CONFIG,
    CAUSE_OUT_OF_MEMORY,
    CAUSE_CRASH_LOOP,
    CAUSE_QUOTA,
    CAUSE_FAILED_CREATE,
    CAUSE_UNSCHEDULABLE,
    CAUSE_EVICTED,
    CAUSE_NOT_READY,
    CAUSE_FAILED_DELETE,
    CAUSE_NONE
};

enum cost_owner { COST_NONE, COST_OWN, COST_FOREIGN };

struct pod {
    struct object object;
    const char *revision_uid, *ip;
    const char *detail; /* of the cause, as a sentence */
    msec started;       /* on the monotonic clock */
    msec start_took;    /* from then until it was first ready; or NEVER */
    msec evicted_at;    /* with CAUSE_EVICTED */
    msec gone_by;       /* wall time at which a terminating pod has had its grace period; or NEVER */
    enum pod_state state;
    enum cause cause;
    msec failing_since;   /* it has shown a cause up to CAUSE_CRASH_LOOP without a break; or NEVER */
    bool gated;           /* a scheduling gate holds it, so no node has been looked for yet */
    bool hopeless;        /* retries have not mended that, or cannot */
    bool may_have_served; /* it has been ready, or may have been before kpad saw it */
    enum cost_owner cost_owner;
    int32_t cost;
};

/* A pod of a lost node stays Terminating, but Kubernetes stops charging for it after its grace period. A
 * kubelet that is there needs a few seconds more to kill it. */
static inline bool pod_takes_room(const struct pod *pod, msec wall)
{
    return pod->state != POD_ENDED && wall < pod->gone_by + 5 * SECOND;
}

/* For object_decode. Fills the struct pod that `object` starts. */
void pod_decode(struct object *object, const cJSON *json, struct instant now);
void pod_inherit(struct pod *pod, const struct pod *before);
