#include "plan/shortage.h"

#include <stdio.h>

#define PATIENCE (30 * SECOND)
/* The kubelet rewords a failure at each retry, and the demand moves at each decision. */
#define REWORDING_PAUSE MINUTE

void pod_starts_add(struct pod_starts *starts, const struct pod *pod, const struct settings *settings)
{
    if ((pod->state == POD_PENDING || pod->state == POD_UNREADY) && !pod->may_have_served)
        starts->waiting_since = MIN(starts->waiting_since, pod->object.created);
    /* A longer time is that of a pod which has since turned unready and back. */
    if (pod->start_took <= settings->progress_deadline) {
        starts->total += pod->start_took;
        starts->count++;
    }
}

int32_t limited_demand(const struct facts *facts, const struct plan *plan)
{
    bool at_maximum = plan->rule == RULE_MAX_SCALE || plan->rule == RULE_SERVICE_MAX;
    int32_t demand = MAX(plan->bounds[RULE_LOAD].pods, facts->measured.demand.wanted);

    return at_maximum && demand > plan->replicas ? demand : 0;
}

void shortage_follow(struct shortage *shortage, const struct facts *facts, const struct plan *plan,
                     struct pod_starts starts)
{
    /* Under a rising load some pod is always starting, so each order that is filled restarts the wait. */
    if (facts->ready >= shortage->ordered) {
        shortage->ordered = facts->replicas;
        shortage->missing_since = facts->now.mono;
    }
    shortage->ordered = facts->ready < facts->replicas ? MIN(shortage->ordered, facts->replicas) : 0;
    shortage->missing_since = MIN(shortage->missing_since, starts.waiting_since);
    if (starts.count > 0)
        shortage->usual_start = MAX(1, starts.total / starts.count);
    if (!shortage->limited)
        shortage->limited_since = facts->now.mono;
    shortage->limited = limited_demand(facts, plan) > 0;
}

/* Half of all sound starts are slower than the usual one, so pods that show no fault get a quarter more. The
 * first start may be a model that loads for minutes, and gets half of the progress deadline. */
static msec missing_at(const struct shortage *shortage, const struct facts *facts, struct symptom symptom)
{
    msec usual = shortage->usual_start;

    if (symptom.cause == CAUSE_NOT_READY)
        usual = usual > 0 ? usual + usual / 4 : facts->settings->progress_deadline / 2;
    return shortage->ordered > 0 ? shortage->missing_since + MAX(PATIENCE, usual) : NEVER;
}

static msec limited_at(const struct shortage *shortage)
{
    return shortage->limited ? shortage->limited_since + PATIENCE : NEVER;
}

msec shortage_deadline(const struct shortage *shortage, const struct facts *facts, struct symptom symptom)
{
    msec missing = missing_at(shortage, facts, symptom), limited = limited_at(shortage),
         now = facts->now.mono;

    return MIN(missing > now ? missing : NEVER, limited > now ? limited : NEVER);
}

/* `gist` is the start of the message that a new one would have. */
static bool is_good_enough(const struct condition *stored, const char *reason, const char *gist, msec now)
{
    return stored && streq(stored->reason, reason) && has_prefix(stored->message, gist) &&
           now < stored->since + REWORDING_PAUSE;
}

/* Between two crashes, a pod is merely not ready. */
static bool hides_a_crash(const struct condition *stored, struct symptom symptom, const char *counts)
{
    return stored && symptom.cause == CAUSE_NOT_READY && has_prefix(stored->message, counts) &&
           (streq(stored->reason, cause_name(CAUSE_CRASH_LOOP)) ||
            streq(stored->reason, cause_name(CAUSE_OUT_OF_MEMORY)));
}

static const struct condition *shortage_of_room(const struct facts *facts, struct notice *fresh)
{
    struct buf room = {0};

    rule_put_reason(&room, RULE_POOL, facts, facts->pool.pods);
    notice_write(fresh, TRUTH_FALSE, "Warning", REASON_POOL_FULL, "The revision needs more pods, but %s.",
                 buf_text(&room));
    buf_free(&room);
    return &fresh->condition;
}

const struct condition *shortage_of_pods(const struct shortage *shortage, const struct facts *facts,
                                         struct symptom symptom, const struct condition *stored,
                                         struct notice *fresh)
{
    char counts[64];

    if (stored && streq(stored->reason, REASON_POOL_FULL))
        stored = NULL;
    /* Pods that were granted and do not come are the nearer trouble. */
    if (facts->ready >= facts->replicas ||
        (!stored && facts->now.mono < missing_at(shortage, facts, symptom)))
        return facts->pool.waits_for > 0 ? shortage_of_room(facts, fresh) : NULL;
    symptom = symptom_or_absence(symptom);
    snprintf(counts, sizeof counts, "%d of %d pods are ready.", facts->ready, facts->replicas);
    if (is_good_enough(stored, cause_name(symptom.cause), counts, facts->now.mono) ||
        hides_a_crash(stored, symptom, counts))
        return stored;
    return notice_write(fresh, TRUTH_FALSE, "Warning", cause_name(symptom.cause), "%s %s", counts,
                        symptom.detail);
}

const struct condition *shortage_by_maximum(const struct shortage *shortage, const struct facts *facts,
                                            const struct plan *plan, const struct condition *stored,
                                            struct notice *fresh)
{
    const char *reason = plan->rule == RULE_MAX_SCALE ? "MaxScale" : "ServiceMaxScale";
    int32_t demand = limited_demand(facts, plan);
    struct buf maximum = {0};

    if (demand == 0 || (!stored && facts->now.mono < limited_at(shortage)))
        return NULL;
    rule_put_reason(&maximum, plan->rule, facts, plan->replicas);
    buf_puts(&maximum, " (");
    rule_put_source(&maximum, plan->rule, facts);

    bool stands = is_good_enough(stored, reason, buf_text(&maximum), facts->now.mono);

    notice_write(fresh, TRUTH_TRUE, "Info", reason,
                 "%s) allows fewer than the %d pods that the revision needs.", buf_text(&maximum), demand);
    buf_free(&maximum);
    return stands ? stored : &fresh->condition;
}
