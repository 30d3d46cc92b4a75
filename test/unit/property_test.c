/* Seeded random lives of one revision on a fake clock, through the real tracker and plan. */
#include "unit.h"

#include "seeded.h"
#include "tracker/tracker.h"
#include "usual.h"

enum { LIVES = 400, STORMY_SECONDS = 300, CALM_SECONDS = 1500, WATCHED_SECONDS = 100 };

struct life {
    uint64_t seed;
    struct dice dice;
    struct settings settings;
    struct facts facts;
    struct tracker *tracker;
    double load;
    bool scrapes_fail, writes_fail, pods_fail;
    int writes;
};

#define REQUIRE(life, condition)                                             \
    do {                                                                     \
        if (!(condition))                                                    \
            fail_msg("seed %ju, second %jd: %s", (uintmax_t)(life)->seed,    \
                     (intmax_t)(life)->facts.now.mono / SECOND, #condition); \
    } while (0)

static int32_t rarely(struct dice *dice, int32_t most)
{
    return one_in(dice, 3) ? 1 + roll(dice, most) : 0;
}

static void choose_settings(struct life *life)
{
    struct dice *dice = &life->dice;
    struct settings *s = &life->settings;

    s->stable_window = (6 + roll(dice, 30)) * SECOND;
    s->panic_window = (1 + roll(dice, 5)) * SECOND;
    s->averaging = one_in(dice, 3) ? AVERAGE_WEIGHTED : AVERAGE_LINEAR;
    s->max_up_rate = one_in(dice, 2) ? 2 : 1000;
    s->max_down_rate = 1.5 + roll(dice, 3);
    s->burst_capacity = one_in(dice, 2) ? 0 : 211;
    s->min_scale = rarely(dice, 4);
    s->max_scale = one_in(dice, 2) ? 0 : MAX(1, s->min_scale) + roll(dice, 8);
    s->activation_scale = rarely(dice, 4);
    s->spare_scale = rarely(dice, 3);
    s->scale_down_delay = rarely(dice, 30) * SECOND;
    s->scale_down_tolerance = rarely(dice, 30) / 100.0;
    s->scale_down_step = (struct scale_down_step){1 + roll(dice, 3), false, rarely(dice, 10) * SECOND};
    s->retention = rarely(dice, 30) * SECOND;
    s->keep_warm = rarely(dice, 60) * SECOND;
    s->grace_period = (1 + roll(dice, 10)) * SECOND;
    s->progress_deadline = 20 * SECOND;
}

static struct share maybe_share(struct dice *dice, int32_t least)
{
    int32_t pods = least + roll(dice, 6);

    return one_in(dice, 5) ? (struct share){"shop", pods, pods, 100, false, NEVER, NULL} : (struct share){0};
}

static void choose_routes(struct life *life)
{
    struct route_state *routes = &life->facts.routes;
    bool routed = !one_in(&life->dice, 5);

    routes->reachability = routed ? REACHABLE : UNREACHABLE;
    routes->min = routed ? maybe_share(&life->dice, 1) : (struct share){0};
    routes->max = routed ? maybe_share(&life->dice, 1) : (struct share){0};
    routes->pin = routed ? maybe_share(&life->dice, 0) : (struct share){0};
}

static void start_tracker(struct life *life)
{
    tracker_free(life->tracker);
    life->tracker = track(&life->facts, (struct tracker_options){.hears_activators = true});
}

static void restart(struct life *life)
{
    start_tracker(life);
    life->facts.inherited = (struct mark){life->facts.replicas, life->facts.now.mono};
}

static void storm(struct life *life)
{
    struct dice *dice = &life->dice;

    if (one_in(dice, 20))
        life->load = one_in(dice, 2) ? 0 : 1 + roll(dice, 150);
    if (one_in(dice, 80))
        choose_settings(life);
    if (one_in(dice, 80))
        choose_routes(life);
    if (one_in(dice, 150))
        restart(life);
    life->scrapes_fail ^= one_in(dice, life->scrapes_fail ? 10 : 80);
    life->writes_fail ^= one_in(dice, life->writes_fail ? 10 : 80);
    life->pods_fail ^= one_in(dice, life->pods_fail ? 20 : 120);
}

/* Requests pass the activator only while it is in the path, or there is no pod. */
static void take_samples(struct life *life)
{
    struct facts *f = &life->facts;
    struct load load = request_load(life->load, life->load);
    bool proxied = f->proxy || f->ready == 0;
    msec now = f->now.mono;

    follow(life->tracker, f);
    if (proxied && life->load > 0 && tracker_report(life->tracker, now, 1, load))
        tracker_decide(life->tracker, now);
    if (!life->scrapes_fail)
        tracker_scraped(life->tracker, now, load, proxied ? load : (struct load){0});
    tracker_tick(life->tracker, now);
    if (f->proxy)
        tracker_probe_passed(life->tracker, now);
    tracker_looked(life->tracker, now, !life->scrapes_fail && life->load == 0 ? PODS_IDLE : PODS_BUSY);
    measure(life->tracker, f);
}

/* The order of precedence, written down a second time. */
static void check_bounds(const struct life *life, const struct plan *plan)
{
    const struct facts *f = &life->facts;
    const struct settings *s = &life->settings;
    const struct route_state *routes = &f->routes;
    int32_t floor = MAX(is_unreachable(f) ? 0 : s->min_scale, routes->min.pods);
    int32_t ceiling =
        MIN(s->max_scale ? s->max_scale : INT32_MAX, routes->max.route ? routes->max.pods : INT32_MAX);
    int32_t for_load = f->measured.demand.allowed
                           ? MAX(f->measured.demand.allowed, s->activation_scale) + s->spare_scale
                           : 0;

    if (routes->pin.route) {
        REQUIRE(life, plan->replicas == routes->pin.pods ||
                          (plan->rule == RULE_ACTIVATOR && routes->pin.pods == 0));
        return;
    }
    REQUIRE(life, plan->replicas <= ceiling && plan->needed <= ceiling);
    REQUIRE(life, plan->replicas >= MIN(MAX(floor, for_load), ceiling));
    REQUIRE(life, plan->replicas <= MAX(f->replicas, MAX(floor, for_load)));
    REQUIRE(life, plan->replicas > 0 || life->load == 0);
    REQUIRE(life, plan->replicas > 0 || plan->proxy);
}

static void carry_out(struct life *life, const struct plan *plan)
{
    struct facts *f = &life->facts;

    life->writes += plan->replicas != f->replicas || plan->proxy != f->proxy ||
                    plan->activity != f->activity || plan->restamp;
    f->replicas = plan->replicas;
    f->ready = life->pods_fail ? 0 : MIN(f->replicas, f->ready + 1 + f->ready / 2);
    if (life->writes_fail) /* as when Knative's webhook is down */
        return;
    if (plan->activity != f->activity || plan->restamp)
        f->activity_since = f->now.mono;
    if (plan->proxy != f->proxy)
        f->activator_since = plan->proxy ? f->now.mono : NEVER;
    f->activity = plan->activity;
    f->proxy = plan->proxy;
}

static void live(struct life *life, int seconds, bool stormy)
{
    for (struct plan plan; seconds > 0; seconds--) {
        life->facts.now.wall = life->facts.now.mono += SECOND;
        if (stormy)
            storm(life);
        take_samples(life);
        plan_make(&plan, &life->facts);
        check_bounds(life, &plan);
        carry_out(life, &plan);
    }
}

static void live_through_a_storm(struct life *life, uint64_t seed)
{
    *life = (struct life){.seed = seed, .dice = {seed}, .settings = usual_settings()};
    life->facts = usual_facts(&life->settings);
    start_tracker(life);
    choose_settings(life);
    live(life, STORMY_SECONDS, true);
    life->scrapes_fail = life->writes_fail = false;
}

TEST(an_idle_revision_with_no_floor_reaches_zero)
{
    for (uint64_t seed = 0; seed < LIVES; seed++) {
        struct life life;

        live_through_a_storm(&life, seed);
        life.load = life.settings.min_scale = 0;
        life.facts.routes.min = life.facts.routes.pin = (struct share){0};
        live(&life, CALM_SECONDS, false);
        REQUIRE(&life, life.facts.replicas == 0);
        tracker_free(life.tracker);
    }
}

TEST(a_steady_input_leads_to_no_writes)
{
    for (uint64_t seed = LIVES; seed < 2 * LIVES; seed++) {
        struct life life;

        live_through_a_storm(&life, seed);
        live(&life, CALM_SECONDS, false);
        life.writes = 0;
        live(&life, WATCHED_SECONDS, false);
        REQUIRE(&life, life.writes == 0);
        tracker_free(life.tracker);
    }
}

TEST(no_ceiling_or_pin_fails_a_starting_revision)
{
    for (uint64_t seed = 0; seed < 20 * LIVES; seed++) {
        struct life life = {.seed = seed, .dice = {seed}, .settings = usual_settings()};
        struct plan plan;

        life.facts = usual_facts(&life.settings);
        choose_settings(&life);
        choose_routes(&life);
        life.facts.replicas = life.settings.initial_scale = 1 + roll(&life.dice, 6);
        life.facts.ready = 0;
        life.facts.started_at = NEVER;
        life.facts.activity = ACTIVITY_QUEUED;
        life.facts.activity_since = NOW;
        plan_make(&plan, &life.facts);
        REQUIRE(&life, plan.replicas >= MAX(1, plan.needed) && !is_inactive(plan.activity));
        life.facts.ready = life.facts.replicas = plan.replicas;
        plan_make(&plan, &life.facts);
        REQUIRE(&life, plan.started);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_idle_revision_with_no_floor_reaches_zero),
        cmocka_unit_test(a_steady_input_leads_to_no_writes),
        cmocka_unit_test(no_ceiling_or_pin_fails_a_starting_revision),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
