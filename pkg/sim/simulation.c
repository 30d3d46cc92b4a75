#include "sim/simulation.h"

#include <stdlib.h>
#include <string.h>

#include "scaling/plan.h"
#include "scaling/tracker.h"

#define NAME "replay"
/* Enough for a plan to walk through every stored step that needs no time. */
#define PLANS_PER_SECOND 6

/* Pods that were asked for together. */
struct batch {
    int32_t pods;
    msec ready_at;
};

struct simulation {
    struct simulation_options options;
    struct settings settings;
    struct tracker *tracker; /* NULL while the revision sleeps */
    struct facts facts;
    struct batch *starting; /* oldest first */
    size_t starting_count;
    int64_t second;
    /* The last plan of the second that changed the replicas, or else its last plan. */
    struct plan plan;
    struct facts planned_from;
};

struct simulation *simulation_new(const struct simulation_options *options)
{
    struct simulation *simulation = xcalloc(1, sizeof *simulation);
    struct settings *settings = &simulation->settings;

    simulation->options = *options;
    simulation->second = options->first_second;
    settings_resolve(settings, options->cluster, options->annotations, options->container_concurrency);

    int32_t pods = MAX(settings->initial_scale, settings->min_scale);

    if (settings->max_scale > 0)
        pods = MIN(pods, settings->max_scale);
    simulation->facts = (struct facts){
        .settings = settings,
        .demand = NO_DEMAND,
        .replicas = pods,
        .ready = pods,
        .failing_since = NEVER,
        .blind_since = NEVER,
        .activity = pods > 0 ? ACTIVITY_ACTIVE : ACTIVITY_NO_TRAFFIC,
        .started_at = options->first_second * SECOND,
        .activity_since = options->first_second * SECOND,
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
    free(simulation->starting);
    free(simulation);
}

int32_t simulation_replicas(const struct simulation *simulation)
{
    return simulation->facts.replicas;
}

static void ripen_pods(struct simulation *simulation)
{
    size_t ripe = 0;

    while (ripe < simulation->starting_count &&
           simulation->starting[ripe].ready_at <= simulation->facts.now.mono)
        simulation->facts.ready += simulation->starting[ripe++].pods;
    if (ripe > 0) {
        simulation->starting_count -= ripe;
        memmove(simulation->starting, simulation->starting + ripe,
                simulation->starting_count * sizeof *simulation->starting);
    }
}

/* Like a ReplicaSet, it takes the youngest pods first. */
static void scale_pods(struct simulation *simulation, int32_t replicas)
{
    struct facts *facts = &simulation->facts;
    int32_t surplus = facts->replicas - replicas;

    if (surplus < 0) {
        simulation->starting =
            xrealloc(simulation->starting, simulation->starting_count + 1, sizeof *simulation->starting);
        simulation->starting[simulation->starting_count++] =
            (struct batch){-surplus, facts->now.mono + simulation->options.start_time};
    }
    while (surplus > 0 && simulation->starting_count > 0) {
        struct batch *youngest = &simulation->starting[simulation->starting_count - 1];
        int32_t taken = MIN(surplus, youngest->pods);

        surplus -= taken;
        youngest->pods -= taken;
        simulation->starting_count -= youngest->pods == 0;
    }
    facts->ready = MIN(facts->ready, replicas);
}

static struct standing sole_standing(const struct simulation *simulation)
{
    static const struct traffic_target EVERYTHING = {NAME, "", 100};
    static const struct route ROUTE = {.object.name = NAME, .status = {&EVERYTHING, 1}};
    struct routing routing = {.name = NAME, .replicas = simulation->facts.replicas};
    struct service_bounds bounds = service_bounds_at(simulation->options.service, simulation->facts.now.wall);
    struct standing standing = standing_begin(&routing);

    standing_add(&standing, &routing, &ROUTE, &bounds);
    return standing;
}

/* Stores the plan as an API server and Knative's other parts would. Returns whether anything changed. */
static bool carry_out(struct simulation *simulation, const struct plan *plan, bool own_pods)
{
    struct facts *facts = &simulation->facts;
    bool restamp = plan->activity != facts->activity || plan->restamp;
    bool changed = restamp || plan->proxy != facts->proxy || plan->replicas != facts->replicas;

    if (restamp)
        facts->activity_since = facts->now.mono;
    if (plan->proxy != facts->proxy)
        facts->activator_since = plan->proxy ? facts->now.mono : NEVER;
    if (own_pods)
        scale_pods(simulation, plan->replicas);
    facts->activity = plan->activity;
    facts->proxy = plan->proxy;
    facts->replicas = plan->replicas;
    return changed;
}

static void settle(struct simulation *simulation, bool own_pods)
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
        if (!carry_out(simulation, &plan, own_pods))
            return;
    }
}

/* Plays the daemon's collector: one activator reports all of the load, and each last check is answered at
 * once. A recording has decisions at its even seconds alone. Returns whether there was a decision. */
static bool track(struct simulation *simulation, struct load load, bool recorded)
{
    struct facts *facts = &simulation->facts;
    msec now = facts->now.mono;

    if (!recorded && load_is_zero(load) && tracker_may_sleep(facts)) {
        tracker_free(simulation->tracker);
        simulation->tracker = NULL;
        tracker_add_facts(NULL, facts);
        return now % DECISION_PERIOD == 0;
    }
    if (!simulation->tracker)
        simulation->tracker =
            tracker_new(facts->settings, (struct tracker_options){.hears_activators = true}, now);

    struct tracker *tracker = simulation->tracker;

    tracker_follow(tracker, facts);

    bool wakes = tracker_report(tracker, now, 0, load) && !recorded;
    bool decided = tracker_tick(tracker, now).decided;

    if (wakes && !decided)
        tracker_decide(tracker, now);
    tracker_probe_passed(tracker, now);
    tracker_looked(tracker, now, load_is_zero(load) ? PODS_IDLE : PODS_BUSY);
    tracker_add_facts(tracker, facts);
    return wakes || decided;
}

struct simulation_output simulation_advance(struct simulation *simulation, struct simulation_input input)
{
    const struct settings *settings = &simulation->settings;
    struct facts *facts = &simulation->facts;

    bool own_pods = input.ready_pods == SIMULATED_PODS;
    msec now = simulation->second++ * SECOND;

    facts->now = (struct instant){now, now};
    facts->standing = sole_standing(simulation);
    if (own_pods)
        ripen_pods(simulation);
    else
        facts->ready = input.ready_pods;

    bool decided = track(simulation, request_load(input.concurrency, input.rps), !own_pods);
    int32_t ready = facts->ready;

    settle(simulation, own_pods);
    return (struct simulation_output){
        .decided = decided,
        .stable = facts->demand.stable,
        .panic = facts->demand.panic,
        .panicking = facts->demand.panicking,
        .demand = facts->demand.pods,
        .excess_burst = excess_burst_capacity(settings, &facts->demand, ready),
        .replicas = facts->replicas,
        .ready_pods = facts->ready,
        .capacity = settings->capacity,
        .target = settings->target,
        .rps = settings->metric == METRIC_RPS,
        .rule = rule_name(simulation->plan.rule, &simulation->planned_from),
    };
}

void simulation_put_reason(struct buf *out, const struct simulation *simulation)
{
    plan_put_reason(out, &simulation->planned_from, &simulation->plan);
}
