#include "scaling/plan.h"

#include <math.h>

#include "scaling/rules.h"

#define FEWEST_ACTIVATORS 2

enum rule_kind rule_kind(enum rule rule)
{
    return rule < RULE_UP_RATE         ? RULE_IS_DEMAND
           : rule < RULE_INITIAL_SCALE ? RULE_IS_HOLD
           : rule < RULE_ACTIVATING    ? RULE_IS_FLOOR
           : rule < RULE_MAX_SCALE     ? RULE_IS_GUARD
           : rule < RULE_PIN           ? RULE_IS_CEILING
                                       : RULE_IS_OVERRIDE;
}

static void apply(struct plan *plan, enum rule rule, struct bound bound)
{
    enum rule_kind kind = rule_kind(rule);
    /* A floor outlasts a hold of the same height, so it is the better reason. */
    bool relieves_hold =
        kind == RULE_IS_FLOOR && rule_kind(plan->rule) == RULE_IS_HOLD && bound.pods == plan->replicas;
    bool changes = kind == RULE_IS_CEILING ? bound.pods < plan->replicas : bound.pods > plan->replicas;

    plan->bounds[rule] = bound;
    if (bound.applies && (changes || relieves_hold || kind == RULE_IS_OVERRIDE)) {
        plan->replicas = bound.pods;
        plan->rule = rule;
    }
}

static void apply_kind(struct plan *plan, const struct facts *facts, enum rule_kind kind)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (rule_kind(rule) == kind)
            apply(plan, rule, rule_bound(rule, facts));
}

static void apply_hold(struct plan *plan, const struct facts *facts, enum rule rule)
{
    struct bound bound = rule_bound(rule, facts);

    bound.pods = MIN(bound.pods, facts->replicas);
    if (bound.pods > 0)
        apply(plan, rule, bound);
}

/* A revision already on its way to zero is not turned back by a hold that only stands for missing knowledge:
 * the guards keep its pods instead, and Active stays False. */
static bool hold_can_act(enum rule rule, const struct facts *facts, bool pods_wanted)
{
    if (rule == RULE_ACTIVATION_HOLD)
        return false;
    return pods_wanted || !is_inactive(facts->activity) || (rule != RULE_NO_SAMPLES && rule != RULE_RESTART);
}

static void apply_holds(struct plan *plan, const struct facts *facts)
{
    bool pods_wanted = plan->replicas > 0;

    for (enum rule rule = RULE_INITIAL_SCALE; rule_kind(rule) == RULE_IS_FLOOR; rule++)
        pods_wanted |= rule_bound(rule, facts).applies;
    for (enum rule rule = RULE_UP_RATE; rule_kind(rule) == RULE_IS_HOLD; rule++)
        if (hold_can_act(rule, facts, pods_wanted))
            apply_hold(plan, facts, rule);
    if (plan->replicas > 0)
        apply_hold(plan, facts, RULE_ACTIVATION_HOLD);
}

/* A revision that is starting is allowed a pod whatever the pin. */
static int32_t pinned_pods(const struct facts *facts)
{
    bool starting = !has_started(facts) && MAX(facts->settings->initial_scale, own_minimum(facts)) > 0;

    return MAX(facts->standing.pin.pods, starting ? 1 : 0);
}

/* Readiness never waits for a Service's minimum, nor for pods that a ceiling or a pin forbids. */
static int32_t pods_needed(const struct facts *facts, bool started)
{
    int32_t needed = MAX(own_minimum(facts), started ? 1 : facts->settings->initial_scale);

    if (facts->standing.pin.route)
        return MIN(needed, MAX(1, pinned_pods(facts)));
    for (enum rule rule = RULE_MAX_SCALE; rule_kind(rule) == RULE_IS_CEILING; rule++) {
        struct bound ceiling = rule_bound(rule, facts);

        if (ceiling.applies)
            needed = MIN(needed, ceiling.pods);
    }
    /* Nothing adds pods to an unrouted revision, so those that it has must do. */
    return is_unreachable(facts) && facts->replicas > 0 ? MIN(needed, facts->replicas) : needed;
}

static enum activity activity_by_pods(const struct plan *plan, const struct facts *facts)
{
    return facts->ready >= MAX(1, plan->needed) ? ACTIVITY_ACTIVE : ACTIVITY_QUEUED;
}

static void apply_guards(struct plan *plan, const struct facts *facts)
{
    struct descent descent = descend(facts, MAX(1, plan->needed));

    plan->activity = descent.activity;
    plan->restamp = descent.restamp;
    if (descent.guard != RULE_COUNT)
        apply(plan, descent.guard, descent.bound);
    else if (descent.activity == ACTIVITY_TIMED_OUT)
        apply(plan, RULE_TIMED_OUT, (struct bound){true, 0, NEVER});
}

static void apply_pin(struct plan *plan, const struct facts *facts)
{
    const struct share *pin = &facts->standing.pin;
    struct bound bound = {true, pinned_pods(facts), NEVER};
    bool activator_is_ready = facts->proxy && is_inactive(facts->activity);

    if (pin->ends != NEVER)
        bound.until = facts->now.mono + (pin->ends - facts->now.wall);
    plan->activity = bound.pods > 0 ? activity_by_pods(plan, facts) : ACTIVITY_NO_TRAFFIC;
    plan->restamp = false;
    apply(plan, RULE_PIN, bound);
    /* Requests must have somewhere to wait before the pods go. */
    if (bound.pods == 0 && !activator_is_ready)
        apply(plan, RULE_ACTIVATOR, (struct bound){facts->replicas > 0, facts->replicas, NEVER});
}

static void wake_at(struct plan *plan, const struct facts *facts, msec when)
{
    if (when > facts->now.mono)
        plan->next = MIN(plan->next, when);
}

static msec replaced_at(const struct facts *facts)
{
    if (facts->activity == ACTIVITY_REPLACED)
        return facts->standing.reachability == REACHABLE ? NEVER : LONG_AGO;
    if (!is_unreachable(facts))
        return NEVER;
    if (facts->standing.lineage.superseded)
        return LONG_AGO;
    return MIN(NEVER, facts->failing_since + (facts->standing.lineage.newest ? NEWEST_REVISION_PATIENCE : 0));
}

static msec timed_out_at(const struct facts *facts)
{
    if (facts->activity == ACTIVITY_TIMED_OUT)
        return LONG_AGO;
    return facts->activity == ACTIVITY_QUEUED && facts->ready == 0 ? activation_deadline(facts) : NEVER;
}

/* The two ways in which a revision that never started loses its pods. */
static void apply_giving_up(struct plan *plan, const struct facts *facts)
{
    msec replaced = replaced_at(facts), timed_out = timed_out_at(facts);

    if (facts->now.mono >= replaced) {
        plan->activity = ACTIVITY_REPLACED;
        apply(plan, RULE_REPLACED, (struct bound){true, 0, NEVER});
    } else if (facts->now.mono >= timed_out) {
        plan->activity = ACTIVITY_TIMED_OUT;
        apply(plan, RULE_TIMED_OUT, (struct bound){true, 0, NEVER});
    } else if (plan->needed > 0 && is_inactive(plan->activity)) {
        plan->activity = ACTIVITY_QUEUED; /* False would fail the Revision */
    }
    wake_at(plan, facts, replaced);
    wake_at(plan, facts, timed_out);
}

static void plan_path(struct plan *plan, const struct facts *facts)
{
    const struct settings *settings = facts->settings;
    double capacity = facts->ready > 0 ? facts->ready * settings->capacity : 0;
    double activators = ceil((capacity + fmax(0, settings->burst_capacity)) / settings->activator_capacity);

    plan->excess_burst = excess_burst_capacity(settings, &facts->demand, facts->ready);
    plan->activators = MAX(FEWEST_ACTIVATORS, settings->burst_capacity == 0 ? 0 : to_pods(activators));
    if (is_inactive(plan->activity) || facts->blind_since != NEVER || settings->burst_capacity < 0)
        plan->proxy = true;
    else if (facts->load_unknown || (!facts->demand.sampled && facts->ready == 0))
        plan->proxy = facts->proxy;
    else
        plan->proxy = plan->excess_burst < 0;
}

void plan_make(struct plan *plan, const struct facts *facts)
{
    *plan = (struct plan){.rule = RULE_LOAD, .next = NEVER};
    plan->started = has_started(facts) || (facts->networked && facts->ready >= pods_needed(facts, false) &&
                                           (facts->ready > 0 || facts->activity < ACTIVITY_TIMED_OUT));
    plan->needed = pods_needed(facts, plan->started);

    apply_kind(plan, facts, RULE_IS_DEMAND);
    apply_holds(plan, facts);
    apply_kind(plan, facts, RULE_IS_FLOOR);
    if (plan->replicas > 0)
        plan->activity = activity_by_pods(plan, facts);
    else
        apply_guards(plan, facts);
    apply(plan, RULE_MAX_SCALE, rule_bound(RULE_MAX_SCALE, facts));
    plan->unclamped = plan->replicas;
    apply(plan, RULE_SERVICE_MAX, rule_bound(RULE_SERVICE_MAX, facts));
    if (facts->standing.pin.route)
        apply_pin(plan, facts);
    if (!facts->networked)
        apply(plan, RULE_NETWORK, (struct bound){true, facts->replicas, NEVER});
    if (!plan->started)
        apply_giving_up(plan, facts);
    plan_path(plan, facts);

    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (plan->bounds[rule].applies)
            wake_at(plan, facts, plan->bounds[rule].until);
    if (facts->standing.next_change != NEVER)
        wake_at(plan, facts, facts->now.mono + (facts->standing.next_change - facts->now.wall));
}
