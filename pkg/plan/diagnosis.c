#include "plan/diagnosis.h"

#include "plan/pool_rules.h"

/* Kubelets retry: a registry that stumbles, or a Secret that comes a moment late, is no failure. */
#define RETRY_PATIENCE (30 * SECOND)
/* An eviction is stamped a little before kpad sees that its pod is missing. */
#define EVICTION_LEAD (10 * SECOND)

const char *cause_name(enum cause cause)
{
    static const char *const NAMES[] = {
        [CAUSE_IMAGE_PULL] = "ImagePullBackOff",
        [CAUSE_BAD_CONFIG] = "CreateContainerConfigError",
        [CAUSE_OUT_OF_MEMORY] = "OOMKilled",
        [CAUSE_CRASH_LOOP] = "CrashLoopBackOff",
        [CAUSE_QUOTA] = "QuotaExceeded",
        [CAUSE_FAILED_CREATE] = "FailedCreate",
        [CAUSE_UNSCHEDULABLE] = "Unschedulable",
        [CAUSE_EVICTED] = "Evicted",
        [CAUSE_NOT_READY] = "NotReady",
        [CAUSE_FAILED_DELETE] = "FailedDelete",
        [CAUSE_NONE] = "",
    };

    return NAMES[cause];
}

enum cause cause_named(const char *reason)
{
    enum cause cause = 0;

    while (cause < CAUSE_NONE && !streq(cause_name(cause), reason))
        cause++;
    return cause;
}

void symptom_add_pod(struct symptom *symptom, const struct pod *pod)
{
    msec counts_at = MIN(symptom->counts_at, pod->hopeless ? LONG_AGO : pod->failing_since + RETRY_PATIENCE);

    if (pod->cause < symptom->cause && pod->cause != CAUSE_EVICTED)
        *symptom = (struct symptom){pod->cause, pod->detail, NEVER};
    symptom->counts_at = counts_at;
}

void symptom_add_deployment(struct symptom *symptom, const struct deployment *deployment)
{
    if (deployment->failure.cause < symptom->cause)
        *symptom = (struct symptom){deployment->failure.cause, deployment->failure.message, NEVER};
}

/* A drain deletes its pods and is routine. A kubelet leaves them, and would evict the next as well. */
void symptom_add_eviction(struct symptom *symptom, const struct pod *pod, msec missing_since)
{
    if (pod->cause == CAUSE_EVICTED && CAUSE_EVICTED < symptom->cause &&
        pod->evicted_at + EVICTION_LEAD >= missing_since)
        *symptom = (struct symptom){CAUSE_EVICTED, pod->detail, pod->object.deleting ? NEVER : LONG_AGO};
}

struct symptom symptom_or_absence(struct symptom symptom)
{
    return symptom.cause == CAUSE_NONE
               ? (struct symptom){CAUSE_NOT_READY, "No pod was created in time.", NEVER}
               : symptom;
}

bool symptom_is_failure(struct symptom symptom, msec now)
{
    return symptom.cause <= CAUSE_CRASH_LOOP && now >= symptom.counts_at;
}

msec diagnosis_deadline(const struct facts *facts)
{
    bool waking = facts->activity == ACTIVITY_QUEUED && facts->ready == 0 && facts->replicas > 0;

    return waking ? MAX(facts->activity_since, pool_wait_ended(facts)) + facts->settings->progress_deadline
                  : NEVER;
}

static bool needs_no_deadline(struct symptom symptom, msec now)
{
    return symptom.cause == CAUSE_QUOTA || symptom.cause == CAUSE_FAILED_CREATE ||
           (symptom.cause == CAUSE_EVICTED && now >= symptom.counts_at) || symptom_is_failure(symptom, now);
}

const struct condition *diagnose(const struct facts *facts, struct symptom symptom,
                                 const struct condition *stored, struct condition *fresh)
{
    if (facts->ready > 0)
        return NULL;
    if (facts->replicas == 0)
        return stored;
    if (!needs_no_deadline(symptom, facts->now.mono)) {
        /* A crash loop hides between crashes: what this wake-up has shown beats "not ready". */
        bool diagnosed = stored && stored->since >= facts->activity_since;

        if (diagnosed || facts->now.mono < diagnosis_deadline(facts))
            return stored;
        symptom = symptom_or_absence(symptom);
    }
    /* The kubelet rewords the same failure at each retry. */
    if (stored && streq(stored->reason, cause_name(symptom.cause)))
        return stored;
    *fresh = (struct condition){.type = CONDITION_ACTIVATION_HEALTHY,
                                .status = TRUTH_FALSE,
                                .severity = "Warning",
                                .reason = cause_name(symptom.cause),
                                .message = symptom.detail};
    return fresh;
}
