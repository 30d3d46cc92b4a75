#include "plan/pool_sample.h"

#include "plan/plan.h"
#include "plan/pool_rules.h"
#include "tracker/signal_set.h"

/* Any request counts, however large the pod and whatever the metric. */
#define LEAST_LOAD 1e-6

/* A minimum or a pin. Other floors are comforts, unless they are named below. */
static const enum rule KEPT[] = {RULE_MIN_SCALE, RULE_SERVICE_MIN, RULE_NO_ZERO, RULE_PIN};
/* These stand for load that is about to come, or that cannot be seen. */
static const enum rule ASSUMED[] = {RULE_INITIAL_SCALE, RULE_POOL_DEPLOY,    RULE_STARTING,
                                    RULE_WARM,          RULE_NO_SAMPLES,     RULE_BLIND,
                                    RULE_UNREADY_PODS,  RULE_SIGNAL_MISSING, RULE_NETWORK};

static int32_t most_of(const struct plan *plan, const enum rule *rules, size_t count)
{
    int32_t most = 0;

    for (size_t i = 0; i < count; i++)
        if (plan->bounds[rules[i]].applies)
            most = MAX(most, plan->bounds[rules[i]].pods);
    return most;
}

/* Against what a pod can take, not against the target: the headroom between them is a comfort. */
static double load_in_pods(const struct facts *facts)
{
    struct load level = facts->measured.level;
    double slots = facts->measured.demand.outlook.slots;
    double pods = slots > 0 ? level.of[SIGNAL_CONCURRENCY] / slots
                            : level.of[target_signal(facts->settings)] / facts->settings->capacity;

    return fmax(load_is_zero(level) ? 0 : fmax(pods, LEAST_LOAD), signal_set_load(facts->measured.signals));
}

struct pool_sample plan_pool_sample(const struct facts *facts)
{
    struct facts alone = *facts;
    struct plan plan;

    alone.pool.pods = INT32_MAX;
    alone.pool.denied = false;
    plan_make(&plan, &alone);
    return (struct pool_sample){
        .now = facts->now,
        .load = load_in_pods(facts),
        .in_flight = facts->measured.level.of[SIGNAL_CONCURRENCY],
        .arrivals = facts->measured.level.of[SIGNAL_RPS],
        .floor = is_failed_deploy(facts) ? 0 : most_of(&plan, KEPT, COUNT_OF(KEPT)),
        .want = plan.replicas,
        .assumed = MAX(most_of(&plan, ASSUMED, COUNT_OF(ASSUMED)), facts->measured.demand.outlook.trial_pods),
        .ordered = MIN(plan.replicas, facts->pool.pods),
        .ready = facts->ready,
        .priority = facts->settings->priority,
        .deploying = !has_started(facts),
        .unrouted = is_unreachable(facts),
        .failing = facts->pods_failed,
        .longest_start = facts->settings->progress_deadline,
    };
}
