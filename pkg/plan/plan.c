#include "plan/plan.h"

#include "plan/descent.h"
#include "plan/giving_up.h"
#include "plan/limits.h"
#include "plan/pool_rules.h"
#include "plan/rollout_rules.h"

#define FEWEST_ACTIVATORS 2
/* While a rollout goes on, the plan is made at least this often: it depends on several objects and times. */
#define ROLLOUT_PERIOD SECOND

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

static void apply_stage(struct plan *plan, const struct facts *facts, enum rule_stage stage)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (rule_stage(rule) == stage)
            apply_rule(plan, facts, rule);
}

static bool has_floor(const struct facts *facts)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (rule_stage(rule) == STAGE_FLOOR && rule_bound(rule, facts).applies)
            return true;
    return false;
}

static void apply_holds(struct plan *plan, const struct facts *facts)
{
    bool leaving = plan->replicas == 0 && is_inactive(facts->activity) && !has_floor(facts);

    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        enum rule_stage stage = rule_stage(rule);
        bool acts = stage == STAGE_HOLD || (stage == STAGE_DOUBT && !leaving) ||
                    (stage == STAGE_ALONGSIDE && plan->replicas > 0);
        struct bound bound = acts ? rule_bound(rule, facts) : NO_SAY;

        bound.pods = MIN(bound.pods, facts->replicas);
        if (bound.pods > 0)
            apply(plan, rule, bound);
    }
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
    plan->activity = rule < RULE_COUNT && rule_stage(rule) == STAGE_STILL_ACTIVE ? activity_by_pods(facts)
                                                                                 : ACTIVITY_NO_TRAFFIC;
    plan->restamp = inactivity_is_stale(facts);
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
    else if ((plan->needed > 0 || facts->rollout.delays_start) && is_inactive(plan->activity))
        plan->activity = ACTIVITY_QUEUED; /* False would fail the Revision */
    wake_at(plan, facts, replaced_at(facts));
    wake_at(plan, facts, timed_out_at(facts));
}

/* Near the edge of the burst capacity, each single request would move the activator in and out. */
static bool awaits_quiet_window(const struct facts *facts)
{
    msec since = MAX(facts->measured.demand.last_burst, facts->inherited.at);

    return facts->settings->burst_capacity > 0 && facts->now.mono < since + facts->settings->stable_window;
}

static void plan_path(struct plan *plan, const struct facts *facts)
{
    const struct settings *settings = facts->settings;
    double capacity = facts->ready > 0 ? facts->ready * settings->capacity : 0;
    double activators = ceil((capacity + fmax(0, settings->burst_capacity)) / settings->activator_capacity);

    plan->excess_burst = excess_burst_capacity(settings, &facts->measured.demand, facts->ready);
    plan->activators = MAX(FEWEST_ACTIVATORS, settings->burst_capacity == 0 ? 0 : to_pods(activators));
    /* Each activator has a queue of its own, for a slice of the pods. */
    if (wants_one_queue(settings) && settings->burst_capacity < 0)
        plan->activators =
            MAX(1, pods_for(fmax(capacity, facts->measured.demand.panic), settings->activator_capacity));
    if (is_inactive(plan->activity) || facts->measured.blind_since != NEVER || settings->burst_capacity < 0 ||
        pool_allows_no_pod(facts) ||
        (facts->measured.demand.outlook.needs_activator && !is_annotated(settings, SET_BURST_CAPACITY)))
        plan->proxy = true;
    else if (facts->measured.load_unknown || (!facts->measured.demand.sampled && facts->ready == 0))
        plan->proxy = facts->proxy;
    else
        plan->proxy = plan->excess_burst < 0 || (facts->proxy && awaits_quiet_window(facts));
}

/* Everything that can give a revision fewer pods than it asks for. */
static void apply_limits(struct plan *plan, const struct facts *facts)
{
    apply_stage(plan, facts, STAGE_OWN_MAX);
    plan->unclamped = plan->replicas;
    apply_stage(plan, facts, STAGE_SHARED_MAX);
    apply_pin(plan, facts);
    apply_stage(plan, facts, STAGE_ROOM);
}

struct view plan_view(const struct facts *facts)
{
    struct view view = plain_view(facts);
    struct plan greedy = {.replicas = INT32_MAX};
    struct facts asking = *facts;

    /* A pool grants no more than was asked for, so its grant is a cap only once it has refused. */
    if (!facts->pool.denied)
        asking.pool.pool = NULL;
    apply_limits(&greedy, &asking);
    view.most_pods = greedy.replicas;
    view.siblings_pod_rps = facts->rollout.siblings_pod_rps;
    view.never_sleeps =
        floor_of_revision(facts).applies || floor_of_service(facts).applies || floor_of_one(facts).applies;
    return view;
}

void plan_make(struct plan *plan, const struct facts *facts)
{
    *plan = (struct plan){
        .rule = RULE_LOAD, .started = counts_as_started(facts), .needed = pods_needed(facts), .next = NEVER};

    apply_stage(plan, facts, STAGE_LOAD);
    apply_holds(plan, facts);
    apply_stage(plan, facts, STAGE_FLOOR);
    if (plan->replicas > 0)
        plan->activity = activity_by_pods(facts);
    else
        apply_guards(plan, facts);
    apply_limits(plan, facts);
    apply_stage(plan, facts, STAGE_FREEZE);
    if (!plan->started)
        apply_giving_up(plan, facts);
    plan_path(plan, facts);

    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (plan->bounds[rule].applies)
            wake_at(plan, facts, plan->bounds[rule].until);
    wake_at(plan, facts, facts->measured.demand.outlook.wake_at);
    if (rollout_status_is_live(&facts->rollout.status))
        wake_at(plan, facts, facts->now.mono + ROLLOUT_PERIOD);
    wake_at(plan, facts, mono_at(facts->now, facts->routes.next_change));
}

void plan_first_request(struct plan *plan, struct facts *facts)
{
    msec now = facts->now.mono;

    facts->replicas = facts->ready = 0;
    facts->measured.demand = (struct demand){.sampled = true,
                                             .stable = 1,
                                             .panic = 1,
                                             .last_load = now,
                                             .wanted = 1,
                                             .allowed = 1,
                                             .outlook.wake_at = NEVER,
                                             .last_wanted = now};
    rollout_follow(facts);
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
