/* Each rule of the plan, as a table: what differs from the usual facts, and the plan that must follow. */
#include "unit.h"

#include "plan/diagnosis.h"
#include "plan/giving_up.h"
#include "plan/order.h"
#include "rollout/input.h"

#include "usual.h"

static void expect(const char *row, const struct facts *facts, int32_t replicas, enum rule rule,
                   enum activity activity)
{
    struct plan plan;
    struct buf reason = {0};

    plan_make(&plan, facts);
    plan_put_reason(&reason, facts, &plan);
    if (plan.replicas != replicas || plan.rule != rule || plan.activity != activity || reason.length == 0)
        fail_msg("%s: planned %d (%s) with activity %d", row, plan.replicas, buf_text(&reason),
                 plan.activity);
    buf_free(&reason);
}

/* The expressions after the expected plan change `f`, the facts, and `s`, the settings. */
#define ROW(replicas, rule, activity, ...)                                                       \
    expect(#__VA_ARGS__, (s = usual_settings(), f = usual_facts(&s), __VA_ARGS__, &f), replicas, \
           RULE_##rule, ACTIVITY_##activity)

static struct settings s;
static struct facts f;

static void pods(int32_t replicas, int32_t ready)
{
    f.replicas = replicas;
    f.ready = ready;
}

static void load_for(int32_t wanted)
{
    f.measured.demand.wanted = f.measured.demand.allowed = f.measured.demand.pods = wanted;
    f.measured.demand.stable = f.measured.demand.panic = wanted * s.target;
    f.measured.demand.last_wanted = f.measured.demand.last_load = NOW;
}

static void stored(enum activity activity, msec ago)
{
    f.activity = activity;
    f.activity_since = NOW - ago;
}

static void starting(int32_t initial_scale)
{
    s.initial_scale = initial_scale;
    f.started_at = NEVER;
    pods(initial_scale, 0);
    stored(ACTIVITY_QUEUED, SECOND);
}

static void unrouted(void)
{
    f.routes.reachability = UNREACHABLE;
}

static void asleep(void)
{
    pods(0, 0);
    stored(ACTIVITY_NO_TRAFFIC, HOUR);
}

/* Inactive for a minute, with both last checks passed. */
static void cleared(void)
{
    stored(ACTIVITY_NO_TRAFFIC, MINUTE);
    f.measured.probe_passed = f.measured.pods_idle = NOW;
}

static struct share share(int32_t pods)
{
    return (struct share){"shop", pods, pods, 100, false, NEVER, NULL};
}

TEST(load_and_bounds)
{
    ROW(5, LOAD, ACTIVE, load_for(5));
    ROW(1, LOAD, QUEUED, asleep(), load_for(1));
    ROW(3, MAX_SCALE, ACTIVE, load_for(5), s.max_scale = 3);
    ROW(3, ACTIVATION_SCALE, QUEUED, asleep(), load_for(1), s.activation_scale = 3);
    ROW(1, NETWORK, ACTIVE, load_for(5), f.networked = false);
    ROW(1, NO_ZERO, ACTIVE, s.scale_to_zero = false, unrouted());
    ROW(0, LOAD, NO_TRAFFIC, s.scale_to_zero = false, s.unrouted_to_zero = true, unrouted(), cleared());
    ROW(1, NO_ZERO, ACTIVE, s.scale_to_zero = false, s.unrouted_to_zero = true);
}

TEST(bounds_need_no_samples)
{
    ROW(2, MIN_SCALE, QUEUED, asleep(), f.measured.demand.sampled = false, s.min_scale = 2);
    ROW(2, MAX_SCALE, ACTIVE, pods(5, 5), f.measured.load_unknown = true, s.max_scale = 2);
    ROW(5, NO_SAMPLES, ACTIVE, pods(5, 5), f.measured.load_unknown = true);
    ROW(5, MIN_SCALE, ACTIVE, pods(5, 5), f.measured.load_unknown = true, s.min_scale = 5);
}

TEST(a_replaced_revision_frees_its_pods)
{
    ROW(0, REPLACED, REPLACED, starting(2), s.min_scale = 1, unrouted(), f.routes.lineage.superseded = true);
    ROW(0, REPLACED, REPLACED, starting(2), unrouted(), f.routes.lineage.newest = false,
        f.failing_since = NOW);
    ROW(2, STARTING, QUEUED, starting(2), unrouted(), f.failing_since = NOW - 59 * SECOND);
    ROW(0, REPLACED, REPLACED, starting(2), unrouted(), f.failing_since = NOW - MINUTE);
    ROW(2, STARTING, QUEUED, starting(2), unrouted(), f.routes.lineage.newest = false);
    ROW(2, INITIAL_SCALE, QUEUED, starting(2), f.routes.lineage.superseded = true, f.failing_since = 0);
    ROW(0, REPLACED, REPLACED, starting(2), unrouted(), pods(0, 0), stored(ACTIVITY_REPLACED, HOUR));
    ROW(0, REPLACED, REPLACED, starting(2), unrouted(), stored(ACTIVITY_TIMED_OUT, HOUR),
        f.routes.lineage.superseded = true);
    ROW(2, INITIAL_SCALE, QUEUED, starting(2), pods(0, 0), stored(ACTIVITY_REPLACED, HOUR));
}

static void expect_reason_to_end(const char *words)
{
    struct buf reason = {0};
    struct plan plan;

    plan_make(&plan, &f);
    plan_put_reason(&reason, &f, &plan);
    assert_string_equal(strrchr(buf_text(&reason), ','), words);
    buf_free(&reason);
}

TEST(a_replaced_revision_blames_its_pods_only_if_they_failed)
{
    ROW(0, REPLACED, REPLACED, starting(2), unrouted(), f.rollout.abandoned = true);
    expect_reason_to_end(", and its rollout was called off");
    ROW(0, REPLACED, REPLACED, starting(2), unrouted(), pods(0, 0), stored(ACTIVITY_REPLACED, HOUR));
    expect_reason_to_end(", and its rollout was called off");
    f.pods_failed = true;
    expect_reason_to_end(", and its pods failed");
    ROW(0, REPLACED, REPLACED, starting(2), unrouted(), f.failing_since = NOW - MINUTE);
    expect_reason_to_end(", and its pods failed");
}

TEST(a_minimum_holds_unless_the_revision_is_unreachable)
{
    ROW(3, MIN_SCALE, QUEUED, s.min_scale = 3);
    ROW(3, MIN_SCALE, QUEUED, s.min_scale = 3, f.routes.reachability = REACHABILITY_UNKNOWN);
    ROW(0, LOAD, NO_TRAFFIC, s.min_scale = 3, unrouted(), cleared());
    ROW(3, MIN_SCALE, QUEUED, s.min_scale = 3, pods(3, 0), stored(ACTIVITY_QUEUED, HOUR),
        f.failing_since = 0);
    ROW(3, MIN_SCALE, QUEUED, s.min_scale = 3, f.routes.unclaimed = true, s.pending_period = HOUR);
    ROW(0, LOAD, NO_TRAFFIC, s.min_scale = 3, f.routes.unclaimed = true, s.pending_period = MINUTE,
        cleared());
}

TEST(a_revision_that_never_starts_times_out_once)
{
    ROW(2, INITIAL_SCALE, QUEUED, starting(2), stored(ACTIVITY_QUEUED, 629 * SECOND));
    ROW(0, TIMED_OUT, TIMED_OUT, starting(2), stored(ACTIVITY_QUEUED, 630 * SECOND), s.min_scale = 2);
    ROW(0, TIMED_OUT, TIMED_OUT, starting(2), stored(ACTIVITY_QUEUED, 600 * SECOND), s.activation_buffer = 0);
    ROW(0, TIMED_OUT, TIMED_OUT, starting(2), pods(0, 0), stored(ACTIVITY_TIMED_OUT, 0),
        f.routes.min = share(4));
    ROW(0, TIMED_OUT, TIMED_OUT, starting(7), pods(7, 3), stored(ACTIVITY_QUEUED, 630 * SECOND));
    ROW(7, MIN_SCALE, QUEUED, starting(1), pods(7, 3), stored(ACTIVITY_QUEUED, HOUR), s.min_scale = 7);
    ROW(0, TIMED_OUT, TIMED_OUT, starting(1), pods(7, 3), stored(ACTIVITY_QUEUED, HOUR), s.min_scale = 7,
        f.routes.lineage.newest = false);
    ROW(7, INITIAL_SCALE, QUEUED, starting(7), pods(7, 3), stored(ACTIVITY_QUEUED, HOUR),
        f.last_progress = NOW - 629 * SECOND);
    ROW(7, INITIAL_SCALE, QUEUED, starting(7), pods(7, 3), stored(ACTIVITY_QUEUED, HOUR), load_for(1));
}

TEST(a_wake_up_that_fails_ends_at_its_deadline)
{
    ROW(4, ACTIVATING, QUEUED, pods(4, 0), stored(ACTIVITY_QUEUED, MINUTE));
    ROW(0, TIMED_OUT, TIMED_OUT, pods(4, 0), stored(ACTIVITY_QUEUED, HOUR));
    ROW(0, TIMED_OUT, TIMED_OUT, pods(4, 0), stored(ACTIVITY_TIMED_OUT, 0));
    ROW(4, LOAD, QUEUED, pods(4, 0), stored(ACTIVITY_QUEUED, HOUR), load_for(4));
}

TEST(a_services_bounds)
{
    ROW(4, SERVICE_MIN, QUEUED, asleep(), f.routes.min = share(4), s.min_scale = 2);
    ROW(4, SERVICE_MIN, ACTIVE, f.routes.min = share(4));
    ROW(5, MIN_SCALE, QUEUED, f.routes.min = share(4), s.min_scale = 5);
    ROW(3, MAX_SCALE, ACTIVE, f.routes.min = share(4), s.max_scale = 3);
    ROW(2, SERVICE_MAX, ACTIVE, pods(2, 2), s.min_scale = 5, f.routes.max = share(2));
    ROW(7, PIN, ACTIVE, s.max_scale = 3, f.routes.max = share(2), f.routes.pin = share(7));
    ROW(1, ACTIVATOR, NO_TRAFFIC, load_for(5), f.routes.pin = share(0));
    ROW(0, PIN, NO_TRAFFIC, load_for(5), f.routes.pin = share(0), stored(ACTIVITY_NO_TRAFFIC, 0));
    ROW(1, PIN, QUEUED, starting(3), f.routes.pin = share(0));
    ROW(1, SERVICE_MAX, ACTIVE, starting(3), pods(1, 1), f.routes.max = share(1));
}

TEST(holds_keep_pods_and_add_none)
{
    ROW(10, UP_RATE, ACTIVE, pods(10, 2), load_for(10), f.measured.demand.allowed = 4);
    ROW(4, DOWN_RATE, ACTIVE, pods(8, 8), load_for(1), f.measured.demand.down_limit = 4);
    ROW(5, DELAY, ACTIVE, pods(5, 5), load_for(1), f.measured.demand.pods = 9,
        f.measured.demand.delay_ends = NEVER, s.scale_down_delay = HOUR);
    ROW(1, DELAY, ACTIVE, cleared(), f.measured.demand.last_wanted = NOW - MINUTE, s.scale_down_delay = HOUR);
    ROW(0, LOAD, NO_TRAFFIC, asleep(), f.measured.demand.last_wanted = NOW - MINUTE,
        s.scale_down_delay = HOUR);
    ROW(3, DELAY, ACTIVE, pods(3, 3), s.initial_scale = 3, f.started_at = NOW - 9 * MINUTE,
        s.scale_down_delay = 10 * MINUTE);
    ROW(3, TOLERANCE, ACTIVE, pods(3, 3), load_for(2), f.measured.demand.stable = 19.8,
        s.scale_down_tolerance = 0.05);
    ROW(2, LOAD, ACTIVE, pods(2, 2), load_for(2), f.measured.demand.stable = 19.8,
        s.scale_down_tolerance = 0.05);
    ROW(8, STEP, ACTIVE, pods(10, 10), load_for(1),
        s.scale_down_step = (struct scale_down_step){2, false, MINUTE});
    ROW(58, STEP, ACTIVE, pods(64, 64), load_for(1),
        s.scale_down_step = (struct scale_down_step){10, true, MINUTE});
    ROW(8, STEP, ACTIVE, pods(8, 8), load_for(1), f.measured.demand.largest = (struct mark){10, NOW - SECOND},
        s.scale_down_step = (struct scale_down_step){2, false, MINUTE});
    ROW(6, SPARE, ACTIVE, load_for(4), s.spare_scale = 2);
    ROW(0, LOAD, NO_TRAFFIC, asleep(), s.spare_scale = 2);
}

TEST(missing_knowledge_keeps_pods)
{
    ROW(5, RESTART, ACTIVE, pods(5, 5), load_for(1), f.inherited = (struct mark){5, NOW - 59 * SECOND});
    ROW(1, LOAD, ACTIVE, pods(5, 5), load_for(1), f.inherited = (struct mark){5, NOW - MINUTE});
    ROW(5, RESTART, ACTIVE, pods(5, 5), load_for(1), f.inherited = (struct mark){5, 0},
        s.scale_down_delay = HOUR);
    ROW(1, RESTART_GUARD, NO_TRAFFIC, cleared(), f.inherited = (struct mark){1, NOW});
    ROW(5, BLIND, ACTIVE, pods(5, 5), load_for(1), f.measured.blind_since = NOW - 299 * SECOND);
    ROW(1, LOAD, ACTIVE, pods(5, 5), load_for(1), f.measured.blind_since = NOW - 300 * SECOND);
    ROW(5, BLIND, ACTIVE, pods(5, 5), load_for(1), f.measured.blind_since = 0, f.activator_since = NEVER);
}

TEST(the_way_to_zero)
{
    ROW(1, STABLE_WINDOW, ACTIVE, stored(ACTIVITY_ACTIVE, 59 * SECOND));
    ROW(1, ACTIVATOR, NO_TRAFFIC, stored(ACTIVITY_ACTIVE, MINUTE));
    ROW(1, ACTIVATOR, NO_TRAFFIC, stored(ACTIVITY_ACTIVE, SECOND), pods(1, 0));
    ROW(1, ACTIVATOR, NO_TRAFFIC, cleared(), f.proxy = false);
    ROW(1, ACTIVATOR, NO_TRAFFIC, cleared(), f.measured.demand.last_load = NOW - 59 * SECOND);
    ROW(1, GRACE, NO_TRAFFIC, cleared(), stored(ACTIVITY_NO_TRAFFIC, 29 * SECOND), f.activator_since = NEVER);
    ROW(0, LOAD, NO_TRAFFIC, cleared(), stored(ACTIVITY_NO_TRAFFIC, 0));
    ROW(1, RETENTION, NO_TRAFFIC, cleared(), s.retention = HOUR);
    ROW(1, KEEP_WARM, NO_TRAFFIC, cleared(), s.retention = HOUR, s.keep_warm = 24 * HOUR);
    ROW(0, LOAD, NO_TRAFFIC, cleared(), s.keep_warm = 24 * HOUR, unrouted());
    ROW(1, PROBE, NO_TRAFFIC, cleared(), f.measured.probe_passed = NOW - MINUTE);
    ROW(0, LOAD, NO_TRAFFIC, cleared(), f.measured.probe_passed = LONG_AGO, unrouted());
    ROW(1, LAST_LOOK, NO_TRAFFIC, cleared(), f.measured.pods_idle = LONG_AGO);
    ROW(1, LAST_LOOK, NO_TRAFFIC, cleared(), f.measured.pods_idle = LONG_AGO, f.measured.pods_silent = NOW,
        f.activator_since = NOW - MINUTE);
    ROW(0, LOAD, NO_TRAFFIC, cleared(), f.measured.pods_idle = LONG_AGO, f.measured.pods_silent = NOW);
}

TEST(activation_scale_goes_to_zero_in_one_step)
{
    ROW(3, ACTIVATOR, NO_TRAFFIC, pods(3, 3), s.activation_scale = 3,
        f.measured.demand.down_limit = f.measured.demand.pods = 1);
    ROW(3, ACTIVATION_HOLD, ACTIVE, pods(4, 4), s.activation_scale = 3,
        f.measured.demand.down_limit = f.measured.demand.pods = 2);
    ROW(0, LOAD, NO_TRAFFIC, pods(3, 3), s.activation_scale = 3, f.measured.demand.down_limit = 1, cleared());
    ROW(0, LOAD, NO_TRAFFIC, pods(3, 3), s.activation_scale = 3, cleared(),
        s.scale_down_step = (struct scale_down_step){1, false, MINUTE});
}

TEST(initial_pods_wait_for_their_traffic)
{
    ROW(4, FIRST_TRAFFIC, ACTIVE, pods(4, 4), s.initial_scale = 4, f.started_at = NOW - 59 * SECOND,
        load_for(1));
    ROW(1, LOAD, ACTIVE, pods(4, 4), s.initial_scale = 4, f.started_at = NOW - MINUTE, load_for(1));
    ROW(4, FIRST_TRAFFIC, ACTIVE, pods(4, 4), s.initial_scale = 4, f.started_at = NOW, unrouted());
    ROW(0, LOAD, NO_TRAFFIC, pods(4, 4), s.initial_scale = 4, f.started_at = NOW, unrouted(), cleared(),
        f.routes.lineage.newest = false);
}

TEST(busy_pods_that_are_not_ready_stay_until_their_requests_time_out)
{
    ROW(4, UNREADY_PODS, ACTIVE, pods(4, 2), load_for(1), f.measured.unready_busy_until = NOW + 1);
    ROW(1, LOAD, ACTIVE, pods(4, 2), load_for(1), f.measured.unready_busy_until = NOW);
}

TEST(no_step_slows_an_unrouted_revision_and_no_pin_passes_the_limit)
{
    ROW(1, LOAD, ACTIVE, pods(10, 10), load_for(1), unrouted(),
        s.scale_down_step = (struct scale_down_step){1, false, HOUR});
    ROW(1, LOAD, ACTIVE, pods(10, 10), load_for(1), unrouted(), f.inherited = (struct mark){10, NOW - MINUTE},
        s.scale_down_step = (struct scale_down_step){1, false, HOUR});
    ROW(5, PIN, ACTIVE, f.routes.pin = share(50), s.max_scale_limit = 5);
}

TEST(a_hold_that_waits_for_something_broken_ends)
{
    ROW(1, PROBE, NO_TRAFFIC, cleared(), stored(ACTIVITY_NO_TRAFFIC, 599 * SECOND),
        f.measured.probe_passed = LONG_AGO);
    ROW(0, LOAD, NO_TRAFFIC, cleared(), stored(ACTIVITY_NO_TRAFFIC, 600 * SECOND),
        f.measured.probe_passed = LONG_AGO);
    ROW(0, LOAD, NO_TRAFFIC, unrouted(), f.measured.abandoned = true, f.measured.load_unknown = true,
        f.networked = false);
    ROW(0, LOAD, NO_TRAFFIC, unrouted(), f.measured.abandoned = true, f.measured.blind_since = 0,
        f.activator_since = NEVER, f.proxy = false);
}

TEST(each_step_of_a_rollout_starts_the_deadline_again)
{
    s = usual_settings(), f = usual_facts(&s), starting(2), stored(ACTIVITY_QUEUED, HOUR);
    f.rollout.status.rollout = (struct rollout){.step = STEP_WARMING, .progressed = NOW - SECOND};
    assert_int_equal(activation_deadline(&f), NOW + 629 * SECOND);
}

static struct order order_after(struct scale_writes writes, int32_t announced)
{
    struct plan plan;

    plan_make(&plan, &f);
    return plan_order(&plan, &f, &writes, announced);
}

TEST(a_change_of_scale_waits_for_the_writes_that_must_come_first)
{
    s = usual_settings(), f = usual_facts(&s), s.min_scale = 4, f.routes.max_spans_replicas = true;
    f.replicas = f.ready = 0;
    assert_int_equal(order_after((struct scale_writes){0}, UNSTATED).replicas, 1);
    assert_int_equal(order_after((struct scale_writes){.announcing_since = NOW - SECOND}, 3).replicas, 1);
    assert_int_equal(order_after((struct scale_writes){.announcing_since = NOW - SECOND}, 4).replicas, 4);
    f.replicas = f.ready = 6;
    assert_int_equal(order_after((struct scale_writes){.costs_end = NOW + 1}, UNSTATED).replicas, 6);
    assert_int_equal(order_after((struct scale_writes){.costs_end = NOW}, UNSTATED).replicas, 4);
    f.replicas = f.ready = 0, f.stands_in = true;
    assert_null(order_after((struct scale_writes){0}, UNSTATED).waits_for);
    f.pinned = true;
    assert_int_equal(order_after((struct scale_writes){0}, UNSTATED).replicas, 0);
}

static bool plans_proxy(void)
{
    struct plan plan;

    plan_make(&plan, &f);
    assert_false(isnan(plan.excess_burst));
    return plan.proxy;
}

TEST(the_activator_leaves_the_path_only_after_a_quiet_window)
{
    s = usual_settings(), f = usual_facts(&s), pods(2, 2), s.min_scale = 2, s.burst_capacity = 20;
    f.proxy = false;
    assert_false(plans_proxy());
    f.measured.demand.panic = 0.1;
    assert_true(plans_proxy());
    f.proxy = true, f.measured.demand.panic = 0, f.measured.demand.last_burst = NOW - 59 * SECOND;
    assert_true(plans_proxy());
    f.measured.demand.last_burst = NOW - MINUTE;
    assert_false(plans_proxy());
    s.capacity = s.burst_capacity = INFINITY;
    assert_true(plans_proxy());
}

static const char *diagnosis(enum cause cause, const struct condition *before)
{
    static struct condition fresh;
    const struct condition *condition =
        diagnose(&f, (struct symptom){cause, "detail", LONG_AGO}, before, &fresh);

    return condition ? condition->reason : "none";
}

TEST(a_failed_wake_up_is_diagnosed)
{
    const struct condition crashed = {.reason = "CrashLoopBackOff", .since = NOW - MINUTE};

    s = usual_settings(), f = usual_facts(&s), pods(1, 0), stored(ACTIVITY_QUEUED, SECOND);
    assert_string_equal(diagnosis(CAUSE_IMAGE_PULL, NULL), "ImagePullBackOff");
    assert_string_equal(diagnosis(CAUSE_QUOTA, &crashed), "QuotaExceeded");
    assert_string_equal(diagnosis(CAUSE_UNSCHEDULABLE, NULL), "none");
    stored(ACTIVITY_QUEUED, 10 * MINUTE);
    assert_string_equal(diagnosis(CAUSE_UNSCHEDULABLE, NULL), "Unschedulable");
    assert_string_equal(diagnosis(CAUSE_NONE, NULL), "NotReady");
    assert_string_equal(diagnosis(CAUSE_NOT_READY, &crashed), "CrashLoopBackOff");
    asleep();
    assert_string_equal(diagnosis(CAUSE_NONE, &crashed), "CrashLoopBackOff");
    pods(2, 1);
    assert_string_equal(diagnosis(CAUSE_CRASH_LOOP, &crashed), "none");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(load_and_bounds),
        cmocka_unit_test(bounds_need_no_samples),
        cmocka_unit_test(a_replaced_revision_frees_its_pods),
        cmocka_unit_test(a_replaced_revision_blames_its_pods_only_if_they_failed),
        cmocka_unit_test(a_minimum_holds_unless_the_revision_is_unreachable),
        cmocka_unit_test(a_revision_that_never_starts_times_out_once),
        cmocka_unit_test(a_wake_up_that_fails_ends_at_its_deadline),
        cmocka_unit_test(a_services_bounds),
        cmocka_unit_test(holds_keep_pods_and_add_none),
        cmocka_unit_test(missing_knowledge_keeps_pods),
        cmocka_unit_test(the_way_to_zero),
        cmocka_unit_test(activation_scale_goes_to_zero_in_one_step),
        cmocka_unit_test(a_failed_wake_up_is_diagnosed),
        cmocka_unit_test(each_step_of_a_rollout_starts_the_deadline_again),
        cmocka_unit_test(a_change_of_scale_waits_for_the_writes_that_must_come_first),
        cmocka_unit_test(initial_pods_wait_for_their_traffic),
        cmocka_unit_test(busy_pods_that_are_not_ready_stay_until_their_requests_time_out),
        cmocka_unit_test(no_step_slows_an_unrouted_revision_and_no_pin_passes_the_limit),
        cmocka_unit_test(a_hold_that_waits_for_something_broken_ends),
        cmocka_unit_test(the_activator_leaves_the_path_only_after_a_quiet_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
