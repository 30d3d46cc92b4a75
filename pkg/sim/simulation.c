#include "sim/simulation.h"

#include "plan/plan.h"
#include "sim/replica_set.h"
#include "tracker/tracker.h"

#define NAME "replay"
/* Enough for a plan to walk through every stored step that needs no time. */
#define PLANS_PER_SECOND 6
/* The seconds that are still played on both sides of anything that happens, so that a decision sees it. */
#define SKIP_MARGIN (DECISION_PERIOD + SECOND)

struct simulation {
    struct simulation_options options;
    struct tracker *tracker; /* NULL while the revision sleeps */
    struct policy_slot policy;
    struct facts facts;
    int64_t second;
    msec still_since;            /* there has been no load, and nothing has changed */
    msec decided_at, counted_at; /* the last decision, and the last load in the target's metric */
    struct replica_set leaving;  /* removed pods; they are gone when it calls them ready */
    bool told_of_terminating;
    struct trace_total totals[SIGNALS_MAX]; /* of the signals */
    /* The last plan of the second that changed the replicas, or else its last plan. */
    struct plan plan;
    struct facts planned_from;
};

struct simulation *simulation_new(struct simulation_options options)
{
    struct simulation *simulation = xcalloc(1, sizeof *simulation);

    simulation->options = options;
    simulation->second = options.first_second;
    simulation->still_since = options.first_second * SECOND;
    slot_follow(&simulation->policy, options.settings);
    simulation->facts = (struct facts){
        .settings = options.settings,
        .measured = NOTHING_MEASURED,
        .replicas = options.pods,
        .ready = options.pods,
        .failing_since = NEVER,
        .activity = options.pods > 0 ? ACTIVITY_ACTIVE : ACTIVITY_NO_TRAFFIC,
        .started_at = options.first_second * SECOND,
        .activity_since = options.first_second * SECOND,
        .activator_since = options.first_second * SECOND,
        .created = options.first_second * SECOND,
        .networked = true,
        .proxy = true,
        .inherited = {0, LONG_AGO},
    };
    return simulation;
}

void simulation_free(struct simulation *simulation)
{
    if (!simulation)
        return;
    tracker_free(simulation->tracker);
    slot_clear(&simulation->policy);
    replica_set_free(&simulation->leaving);
    free(simulation);
}

void simulation_set_signal(struct simulation *simulation, const char *name, struct trace_total total)
{
    const struct signal_list *signals = simulation->options.signals;

    for (size_t i = 0; signals && i < signals->count; i++)
        if (streq(signals->items[i].name, name))
            simulation->totals[i] = total;
}

void simulation_set_terminating(struct simulation *simulation, int32_t pods)
{
    simulation->facts.terminating = pods;
    simulation->told_of_terminating = true;
}

/* Returns the pods that will be terminating in the next second. */
static int32_t let_go(struct simulation *simulation, int32_t removed)
{
    struct replica_set *leaving = &simulation->leaving;
    msec now = simulation->facts.now.mono;

    if (removed > 0)
        replica_set_scale(leaving, to_pods((double)leaving->replicas + removed),
                          now + simulation->options.stop_time);
    replica_set_advance(leaving, now);
    leaving->replicas -= leaving->ready;
    leaving->ready = 0;
    return leaving->replicas;
}

/* The ready pods share each total. Recorded pods without a value count as at their target, to keep pods. */
static void sample_signals(struct simulation *simulation)
{
    const struct signal_list *signals = simulation->options.signals;
    const struct facts *facts = &simulation->facts;

    for (size_t i = 0; signals && i < signals->count; i++) {
        struct trace_total total = simulation->totals[i];
        struct signal_sample sample = {0};

        if (facts->ready > 0 && !isnan(total.shown))
            sample = (struct signal_sample){.total = total.shown,
                                            .pods = facts->ready,
                                            .departed = total.silent * signals->items[i].target};
        if (!signal_is_of_requests(&signals->items[i]))
            tracker_signal(simulation->tracker, facts->now.mono, i, sample);
    }
}

static struct route_state sole_route_state(const struct simulation *simulation)
{
    static const struct traffic_target EVERYTHING = {NAME, "", 100};
    static const struct route ROUTE = {.object.name = NAME, .status = {.items = &EVERYTHING, .count = 1}};
    struct routing routing = {.name = NAME, .replicas = simulation->facts.replicas};
    struct service_bounds bounds = service_bounds_at(simulation->options.service, simulation->facts.now.wall);
    struct route_state routes = route_state_begin(&routing);

    route_state_add(&routes, &routing, &ROUTE, &bounds);
    return routes;
}

/* Stores the plan as an API server and Knative's other parts would. Returns whether anything changed. */
static bool carry_out(struct simulation *simulation, const struct plan *plan)
{
    struct facts *facts = &simulation->facts;
    bool restamp = plan->activity != facts->activity || plan->restamp;
    bool changed = restamp || plan->proxy != facts->proxy || plan->replicas != facts->replicas;

    if (restamp)
        facts->activity_since = facts->now.mono;
    if (plan->proxy != facts->proxy)
        facts->activator_since = plan->proxy ? facts->now.mono : NEVER;
    facts->activity = plan->activity;
    facts->proxy = plan->proxy;
    if (!simulation->options.recorded && plan->replicas < facts->replicas)
        facts->ready = MIN(facts->ready, plan->replicas);
    facts->replicas = plan->replicas;
    return changed;
}

static void settle(struct simulation *simulation)
{
    struct facts *facts = &simulation->facts;
    bool scaled = false;

    for (int i = 0; i < PLANS_PER_SECOND; i++) {
        struct plan plan;

        plan_make(&plan, facts);
        if (plan.replicas != facts->replicas || !scaled) {
            scaled = plan.replicas != facts->replicas;
            simulation->plan = plan;
            simulation->planned_from = *facts;
        }
        if (!carry_out(simulation, &plan))
            return;
        simulation->still_since = facts->now.mono;
    }
}

/* Plays the daemon's collector: one activator reports all of the load, and each last check is answered at
 * once. A recording has decisions at its even seconds alone. Returns whether there was a decision. */
static bool track(struct simulation *simulation, struct load load)
{
    struct facts *facts = &simulation->facts;
    bool recorded = simulation->options.recorded;
    struct view view = plan_view(facts);
    msec now = facts->now.mono;

    if (!recorded && load_is_zero(load) && tracker_may_sleep(&view, &facts->measured.demand)) {
        tracker_free(simulation->tracker);
        simulation->tracker = NULL;
        facts->measured = tracker_measure(NULL, &simulation->policy, &view);
        return now % DECISION_PERIOD == 0;
    }
    if (!simulation->tracker)
        simulation->tracker =
            tracker_new(&simulation->policy, &view, (struct tracker_options){.hears_activators = true});

    struct tracker *tracker = simulation->tracker;

    tracker_follow(tracker, &view);
    sample_signals(simulation);

    bool wakes = tracker_report(tracker, now, 0, load) && !recorded;
    bool decided = tracker_tick(tracker, now).decided;

    if (wakes && !decided)
        tracker_decide(tracker, now);
    tracker_probe_passed(tracker, now);
    tracker_looked(tracker, now, load_is_zero(load) ? PODS_IDLE : PODS_BUSY);
    facts->measured = tracker_measure(tracker, &simulation->policy, &view);
    return wakes || decided;
}

struct simulation_output simulation_advance(struct simulation *simulation, struct trace_second second)
{
    struct facts *facts = &simulation->facts;
    msec now = simulation->second++ * SECOND;

    facts->now = (struct instant){now, now};
    facts->routes = sole_route_state(simulation);
    if (second.concurrency > 0 || second.rps > 0 || second.ready_pods != facts->ready)
        simulation->still_since = now;
    facts->ready = second.ready_pods;

    struct load load = request_load(second.concurrency, second.rps);
    bool decided = track(simulation, load);
    int32_t before = facts->replicas;

    if (decided)
        simulation->decided_at = now;
    if (load.of[target_signal(facts->settings)] > 0)
        simulation->counted_at = now;

    if (simulation->options.consult_pools)
        simulation->options.consult_pools(simulation->options.arg, facts);
    settle(simulation);
    if (!simulation->told_of_terminating)
        facts->terminating = let_go(simulation, before - facts->replicas);

    enum rule rule = simulation->plan.rule;

    return (struct simulation_output){
        .decided = decided,
        .stable = facts->measured.demand.stable,
        .panic = facts->measured.demand.panic,
        .panicking = facts->measured.demand.panicking,
        .demand = facts->measured.demand.pods,
        .excess_burst = excess_burst_capacity(facts->settings, &facts->measured.demand, second.ready_pods),
        .replicas = facts->replicas,
        .terminating = facts->terminating,
        .late = facts->measured.demand.outlook.late,
        .rule = rule_name(rule, &simulation->planned_from),
        .capped = rule_kind(rule) == RULE_IS_CEILING || rule == RULE_PIN,
    };
}

/* Whether each further decision without load is like the last, until some time runs out. The rest of a window
 * that asks for one pod, or is in a panic, does not change the count as it drains. */
static bool only_waits(const struct simulation *simulation)
{
    const struct facts *facts = &simulation->facts;
    const struct demand *demand = &facts->measured.demand;

    if (simulation->options.recorded || facts->now.mono < simulation->still_since + SKIP_MARGIN)
        return false;
    if (!simulation->tracker)
        return true;
    return !simulation->policy.policy->observe && !facts->measured.signals && demand->panic == 0 &&
           (demand->wanted <= 1 || demand->panicking) &&
           (demand->stable == 0 || facts->settings->scale_down_tolerance == 0);
}

/* One that has only just passed may not have been acted on. */
static msec sooner(msec soonest, msec deadline, msec now)
{
    return deadline > now - SKIP_MARGIN ? MIN(soonest, deadline) : soonest;
}

/* What each decision renews never runs out. */
static msec end_of(const struct simulation *simulation, msec since, msec period)
{
    return period > 0 && since < simulation->decided_at ? since + period : NEVER;
}

static msec next_deadline(const struct simulation *simulation)
{
    const struct facts *facts = &simulation->facts;
    const struct settings *settings = facts->settings;
    const struct demand *demand = &facts->measured.demand;
    msec delay = settings->scale_down_delay;
    msec soonest = MIN(demand->outlook.wake_at, replica_set_next_ready(&simulation->leaving));
    const msec deadlines[] = {
        facts->routes.next_change,
        facts->started_at + delay,
        simulation->counted_at + settings->stable_window,
        demand->last_load + DECISION_PERIOD,
        demand->last_load + settings->stable_window,
        demand->last_burst + settings->stable_window,
        demand->panicking ? demand->panic_ends : NEVER,
        end_of(simulation, demand->delay_ends - delay, delay),
        end_of(simulation, demand->last_wanted, delay),
        end_of(simulation, demand->largest.at, settings->scale_down_step.period),
    };

    for (size_t i = 0; i < COUNT_OF(deadlines); i++)
        soonest = sooner(soonest, deadlines[i], facts->now.mono);
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (simulation->plan.bounds[rule].applies && rule != RULE_DELAY && rule != RULE_STEP)
            soonest = sooner(soonest, simulation->plan.bounds[rule].until, facts->now.mono);
    return soonest;
}

struct skipped simulation_skip(struct simulation *simulation, size_t idle_seconds)
{
    if (!only_waits(simulation))
        return (struct skipped){0};

    msec next = simulation->second * SECOND;
    msec until = MIN(next + (msec)idle_seconds * SECOND, next_deadline(simulation)) - SKIP_MARGIN;
    int64_t seconds = MAX(0, until - next) / SECOND;

    simulation->second += seconds;
    if (seconds > 0)
        simulation->still_since = until;
    return (struct skipped){(size_t)seconds, simulation->facts.terminating};
}

void simulation_put_reason(struct buf *out, const struct simulation *simulation)
{
    plan_put_reason(out, &simulation->planned_from, &simulation->plan);
}
