#include "scaling/plan.h"

#include "scaling/descent.h"
#include "scaling/giving_up.h"
#include "scaling/goal_policy.h"
#include "scaling/limits.h"
#include "scaling/rollout.h"

#define FEWEST_ACTIVATORS 2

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

static bool apply_rule(struct plan *plan, const struct facts *facts, enum rule rule)
{
    apply(plan, rule, rule_bound(rule, facts));
    return plan->bounds[rule].applies;
}

static void apply_kind(struct plan *plan, const struct facts *facts, enum rule_kind kind)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (rule_kind(rule) == kind)
            apply_rule(plan, facts, rule);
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

    for (enum rule rule = 0; rule < RULE_COUNT && !pods_wanted; rule++)
        pods_wanted = rule_kind(rule) == RULE_IS_FLOOR && rule_bound(rule, facts).applies;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (rule_kind(rule) == RULE_IS_HOLD && hold_can_act(rule, facts, pods_wanted))
            apply_hold(plan, facts, rule);
    if (plan->replicas > 0)
        apply_hold(plan, facts, RULE_ACTIVATION_HOLD);
}

static enum activity activity_by_pods(const struct facts *facts)
{
    return has_enough_pods(facts) ? ACTIVITY_ACTIVE : ACTIVITY_QUEUED;
}

static void apply_guards(struct plan *plan, const struct facts *facts)
{
    enum rule rule = 0;

    if (descent_is_over(facts, &plan->activity)) {
        if (plan->activity == ACTIVITY_TIMED_OUT)
            apply(plan, RULE_TIMED_OUT, exactly(0));
        return;
    }
    while (rule < RULE_COUNT && !(rule_kind(rule) == RULE_IS_GUARD && apply_rule(plan, facts, rule)))
        rule++;
    /* It is Active=False that puts the activator in the path. */
    plan->activity = rule < RULE_ACTIVATOR ? activity_by_pods(facts) : ACTIVITY_NO_TRAFFIC;
    plan->restamp = inactivity_is_stale(facts);
}

/* The siblings divide a Service's maximum by what each would have without it. */
static void apply_ceilings(struct plan *plan, const struct facts *facts)
{
    for (enum rule rule = 0; rule < RULE_PIN; rule++) {
        if (rule == RULE_SERVICE_MAX)
            plan->unclamped = plan->replicas;
        if (rule_kind(rule) == RULE_IS_CEILING)
            apply_rule(plan, facts, rule);
    }
}

static void apply_pin(struct plan *plan, const struct facts *facts)
{
    bool activator_is_ready = facts->proxy && is_inactive(facts->activity);

    if (!apply_rule(plan, facts, RULE_PIN))
        return;
    plan->activity = plan->replicas > 0 ? activity_by_pods(facts) : ACTIVITY_NO_TRAFFIC;
    plan->restamp = false;
    /* Requests must have somewhere to wait before the pods go. */
    if (plan->replicas == 0 && !activator_is_ready)
        apply(plan, RULE_ACTIVATOR, pods_if(true, facts->replicas));
}

static void wake_at(struct plan *plan, const struct facts *facts, msec when)
{
    if (when > facts->now.mono)
        plan->next = MIN(plan->next, when);
}

static void apply_giving_up(struct plan *plan, const struct facts *facts)
{
    if (apply_rule(plan, facts, RULE_REPLACED))
        plan->activity = ACTIVITY_REPLACED;
    else if (apply_rule(plan, facts, RULE_TIMED_OUT))
        plan->activity = ACTIVITY_TIMED_OUT;
    else if ((plan->needed > 0 || rollout_delays_start(facts)) && is_inactive(plan->activity))
        plan->activity = ACTIVITY_QUEUED; /* False would fail the Revision */
    wake_at(plan, facts, replaced_at(facts));
    wake_at(plan, facts, timed_out_at(facts));
}

/* Near the edge of the burst capacity, each single request would move the activator in and out. */
static bool awaits_quiet_window(const struct facts *facts)
{
    msec since = MAX(facts->demand.last_burst, facts->inherited.at);

    return facts->settings->burst_capacity > 0 && facts->now.mono < since + facts->settings->stable_window;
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
        plan->proxy = plan->excess_burst < 0 || (facts->proxy && awaits_quiet_window(facts));
}

void plan_make(struct plan *plan, const struct facts *facts)
{
    *plan = (struct plan){
        .rule = RULE_LOAD, .started = counts_as_started(facts), .needed = pods_needed(facts), .next = NEVER};

    apply_kind(plan, facts, RULE_IS_DEMAND);
    apply_holds(plan, facts);
    apply_kind(plan, facts, RULE_IS_FLOOR);
    if (plan->replicas > 0)
        plan->activity = activity_by_pods(facts);
    else
        apply_guards(plan, facts);
    apply_ceilings(plan, facts);
    apply_pin(plan, facts);
    for (enum rule rule = RULE_PIN + 1; rule < RULE_TIMED_OUT; rule++)
        apply_rule(plan, facts, rule);
    if (!plan->started)
        apply_giving_up(plan, facts);
    plan_path(plan, facts);

    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (plan->bounds[rule].applies)
            wake_at(plan, facts, plan->bounds[rule].until);
    wake_at(plan, facts, goal_alarm(facts->goal));
    if (rollout_is_live(facts))
        wake_at(plan, facts, facts->now.mono + ROLLOUT_PERIOD);
    if (facts->standing.next_change != NEVER)
        wake_at(plan, facts, facts->now.mono + (facts->standing.next_change - facts->now.wall));
}

void plan_first_request(struct plan *plan, struct facts *facts)
{
    msec now = facts->now.mono;

    facts->replicas = facts->ready = 0;
    facts->demand = (struct demand){.sampled = true,
                                    .stable = 1,
                                    .panic = 1,
                                    .last_load = now,
                                    .wanted = 1,
                                    .allowed = 1,
                                    .last_wanted = now};
    plan_make(plan, facts);
}

void plan_put_reason(struct buf *out, const struct facts *facts, const struct plan *plan)
{
    enum rule rule = plan->rule;
    msec until = plan->bounds[rule].until;

    rule_put_reason(out, rule, facts, plan->bounds[rule].pods);
    if (rule == RULE_LOAD)
        return;
    if (until != NEVER)
        buf_printf(out, " until %s", format_timestamp(wall_at(facts->now, until)).text);
    if (rule_has_source(rule)) {
        buf_puts(out, " (");
        rule_put_source(out, rule, facts);
        buf_puts(out, ")");
    }
    if (rule_kind(rule) == RULE_IS_CEILING) {
        buf_puts(out, "; ");
        rule_put_reason(out, RULE_LOAD, facts, plan->bounds[RULE_LOAD].pods);
    }
}
