/* Signals through the tracker and the plan, on a fake clock. The Deployment follows each plan at once. */
#include "unit.h"

#include "tracker/tracker.h"
#include "usual.h"

/* What goes on for some seconds. */
struct phase {
    int seconds;
    double concurrency, rps;
    double totals[2]; /* of the first two signals, shared by the ready pods; NAN if no pod has a value */
    int32_t silent;   /* ready pods that show nothing */
    int32_t starting; /* pods that are not ready */
    double departed;
    bool steady;      /* no plan may change the replicas */
    int32_t replicas; /* at the end */
    const char *rule; /* at the end, unless NULL */
};

static struct settings s;
static struct facts f;
static struct plan plan;
static struct tracker *tracker;
static int warnings;

static int begin(UNUSED void **state)
{
    s = usual_settings();
    s.signals = "use=0.7";
    f = usual_facts(&s);
    tracker = track(&f, (struct tracker_options){.hears_activators = true});
    warnings = 0;
    return 0;
}

static int end(UNUSED void **state)
{
    tracker_free(tracker);
    return 0;
}

static void sample_signals(const struct phase *phase)
{
    const struct signal_set *set = tracker_signals(tracker);

    for (size_t i = 0; set && i < set->list->count; i++) {
        struct signal_sample sample = {.departed = phase->departed, .reason = "BadPage", .detail = "no"};

        if (f.ready > 0 && !isnan(phase->totals[i])) {
            sample.pods = f.ready - phase->silent;
            sample.total = phase->totals[i] / f.ready * sample.pods;
        }
        if (!signal_is_of_requests(&set->list->items[i]))
            warnings += tracker_signal(tracker, f.now.mono, i, sample);
    }
}

static void play(int line, struct phase phase)
{
    for (int second = 0; second < phase.seconds; second++) {
        f.now.mono += SECOND;
        f.ready = MAX(0, f.replicas - phase.starting);
        follow(tracker, &f);
        tracker_report(tracker, f.now.mono, 1, request_load(phase.concurrency, phase.rps));
        sample_signals(&phase);
        tracker_tick(tracker, f.now.mono);
        measure(tracker, &f);
        plan_make(&plan, &f);
        if (phase.steady && plan.replicas != f.replicas)
            fail_msg("line %d: went from %d to %d after %d s", line, f.replicas, plan.replicas, second);
        f.replicas = plan.replicas;
    }
    if (f.replicas != phase.replicas || (phase.rule && !streq(rule_name(plan.rule, &f), phase.rule)))
        fail_msg("line %d: %d replicas, by %s", line, f.replicas, rule_name(plan.rule, &f));
}

#define PLAY(...) play(__LINE__, (struct phase){__VA_ARGS__})

static void expect_reason(const char *want)
{
    struct buf reason = {0};

    plan_put_reason(&reason, &f, &plan);
    assert_string_equal(buf_text(&reason), want);
    buf_free(&reason);
}

static void settle_on_four_pods(void)
{
    PLAY(130, .concurrency = 1, .totals = {2.6}, .replicas = 4, .rule = "signal");
}

TEST(the_largest_demand_wins)
{
    s.signals = "use=0.7; rate(tokens)=900";
    PLAY(130, .concurrency = 1, .totals = {2.1, 0}, .replicas = 3, .rule = "signal");
    expect_reason("use totals 2.1 over a target of 0.7");
    PLAY(130, .concurrency = 1, .totals = {2.1, 4000}, .replicas = 5, .rule = "signal");
    PLAY(130, .concurrency = 60, .totals = {2.1, 4000}, .replicas = 6, .rule = "concurrency");
    PLAY(130, .concurrency = 1, .replicas = 1, .rule = "concurrency");
}

TEST(concurrency_and_rps_apply_at_once)
{
    s.signals = "rps=50";
    PLAY(130, .concurrency = 15, .rps = 200, .replicas = 4, .rule = "signal");
    PLAY(130, .concurrency = 55, .rps = 200, .replicas = 6, .rule = "concurrency");
}

TEST(only_requests_decide_between_0_and_1)
{
    settle_on_four_pods();
    PLAY(55, .totals = {2.6}, .steady = true, .replicas = 4);
    PLAY(15, .totals = {2.6}, .replicas = 1);
    PLAY(15, .totals = {99}, .steady = true, .replicas = 1);
    assert_int_equal(plan.activity, ACTIVITY_NO_TRAFFIC);
    f.replicas = 0;
    PLAY(60, .totals = {99}, .steady = true, .replicas = 0);
    assert_true(may_sleep(&f));
}

TEST(under_a_minimum_they_count_without_requests)
{
    s.min_scale = 1;
    PLAY(130, .totals = {2.6}, .replicas = 4, .rule = "signal");
    PLAY(130, .totals = {0.5}, .replicas = 1, .rule = "min-scale");
    PLAY(130, .totals = {2.6}, .replicas = 4);
    f.routes.reachability = UNREACHABLE;
    PLAY(4, .totals = {2.6}, .replicas = 4, .rule = "activator");
    assert_int_equal(plan.activity, ACTIVITY_NO_TRAFFIC);
}

TEST(pods_without_a_value_cause_no_change)
{
    settle_on_four_pods();
    PLAY(130, .concurrency = 1, .totals = {2.6}, .silent = 3, .steady = true, .replicas = 4,
         .rule = "signal-incomplete");
    PLAY(130, .concurrency = 1, .totals = {2.6}, .steady = true, .replicas = 4, .rule = "signal");
    PLAY(130, .concurrency = 1, .totals = {1.3}, .starting = 2, .steady = true, .replicas = 4);
    PLAY(130, .concurrency = 1, .starting = 4, .steady = true, .replicas = 4, .rule = "signal-missing");
    PLAY(130, .concurrency = 1, .totals = {2.6}, .steady = true, .replicas = 4);
}

TEST(the_other_pods_still_cause_changes)
{
    settle_on_four_pods();
    PLAY(130, .concurrency = 1, .totals = {4}, .starting = 1, .replicas = 6, .rule = "signal");
    PLAY(130, .concurrency = 1, .totals = {0.1}, .silent = 1, .replicas = 2, .rule = "signal-incomplete");
}

TEST(pods_that_start_are_not_ordered_twice)
{
    for (int second = 0; second < 200; second++)
        PLAY(1, .concurrency = 1, .totals = {1}, .starting = f.replicas - 1, .replicas = 2);
}

TEST(the_first_pods_need_no_signal_to_leave_again)
{
    PLAY(10, .concurrency = 50, .starting = 99, .replicas = 5);
    PLAY(200, .concurrency = 1, .starting = 99, .replicas = 1);
}

TEST(late_values_do_not_turn_one_scale_down_into_two)
{
    settle_on_four_pods();
    PLAY(130, .concurrency = 1, .totals = {1}, .replicas = 2);
    PLAY(90, .concurrency = 1, .totals = {0.5}, .departed = 0.5, .steady = true, .replicas = 2);
}

TEST(a_missing_signal_keeps_the_pods_while_there_is_traffic)
{
    s.signals = "use=0.7; other=1";
    settle_on_four_pods();
    PLAY(2, .concurrency = 1, .totals = {NAN}, .steady = true, .replicas = 4);
    assert_int_equal(warnings, 0);
    PLAY(600, .concurrency = 1, .totals = {NAN}, .steady = true, .replicas = 4, .rule = "signal-missing");
    assert_int_equal(warnings, 1);
    PLAY(130, .concurrency = 1, .totals = {NAN, 6}, .replicas = 6);
    PLAY(70, .totals = {NAN, 6}, .replicas = 1);
    assert_int_equal(plan.activity, ACTIVITY_NO_TRAFFIC);
}

TEST(they_panic_within_the_rate_and_the_maximum)
{
    s.max_up_rate = 2;
    s.max_scale = 6;
    PLAY(70, .concurrency = 1, .totals = {0.1}, .replicas = 1);
    PLAY(1, .concurrency = 1, .totals = {70}, .replicas = 1);
    PLAY(1, .concurrency = 1, .totals = {70}, .replicas = 2, .rule = "signal");
    assert_true(f.measured.demand.panicking);
    PLAY(6, .concurrency = 1, .totals = {70}, .replicas = 6, .rule = "max-scale");
}

TEST(the_delay_the_tolerance_and_the_spare_pods_apply)
{
    s.scale_down_delay = 5 * MINUTE;
    settle_on_four_pods();
    PLAY(290, .concurrency = 1, .totals = {2}, .steady = true, .replicas = 4, .rule = "scale-down-delay");
    s.scale_down_tolerance = 0.1;
    PLAY(200, .concurrency = 1, .totals = {2}, .steady = true, .replicas = 4, .rule = "scale-down-tolerance");
    s.spare_scale = 2;
    PLAY(2, .concurrency = 1, .totals = {2}, .replicas = 5);
}

TEST(an_edited_list_applies_at_once_and_loses_no_pod_meanwhile)
{
    settle_on_four_pods();
    s.signals = "other=1";
    PLAY(10, .concurrency = 1, .totals = {NAN}, .steady = true, .replicas = 4);
    s.signals = NULL;
    PLAY(10, .concurrency = 1, .replicas = 1);
    assert_null(f.measured.signals);
}

TEST(a_value_of_any_size_gives_a_count)
{
    s.signals = "use=1e-300";
    s.max_scale = 9;
    PLAY(10, .concurrency = 1, .totals = {1e308}, .replicas = 9);
}

/* A model server whose pods each finish 2 requests a second, and queue the rest. */
struct server {
    int start_seconds, starting_for;
    double waiting;
    unsigned short seed[3];
};

struct outcome {
    int32_t fewest, most;
    int seconds_over_target;
};

static int arrivals(struct server *server, double rate)
{
    int count = 0;

    for (double left = rate; (left += log(1 - erand48(server->seed))) > 0;)
        count++;
    return count;
}

static struct outcome serve(struct server *server, double rate, int seconds, bool stalled)
{
    struct outcome outcome = {.fewest = INT32_MAX};

    s.signals = "waiting=4";
    s.target = 1000;
    for (int second = 0; second < seconds; second++) {
        int arrived = arrivals(server, rate);
        double finished = stalled ? 0 : fmin(server->waiting + arrived, 2 * f.ready);

        server->waiting += arrived - finished;
        server->starting_for = f.replicas > f.ready ? server->starting_for + 1 : 0;
        f.ready = server->starting_for > server->start_seconds ? f.replicas : MIN(f.ready, f.replicas);
        f.now.mono += SECOND;
        follow(tracker, &f);
        tracker_report(tracker, f.now.mono, 1, request_load(finished + server->waiting, arrived));
        tracker_signal(tracker, f.now.mono, 0,
                       (struct signal_sample){.total = server->waiting, .pods = f.ready});
        tracker_tick(tracker, f.now.mono);
        measure(tracker, &f);
        plan_make(&plan, &f);
        f.replicas = plan.replicas;
        outcome.fewest = MIN(outcome.fewest, f.replicas);
        outcome.most = MAX(outcome.most, f.replicas);
        outcome.seconds_over_target += server->waiting > 4 * f.ready;
    }
    return outcome;
}

TEST(a_queue_settles_on_the_pods_that_the_load_needs)
{
    static const struct {
        double rate;
        int start_seconds;
        int32_t first_pods, fewest, most;
    } rows[] = {
        {4.5, 10, 4, 3, 5}, {4.5, 60, 1, 3, 5}, {3, 120, 8, 2, 3}, {75, 60, 60, 38, 60}, {75, 30, 1, 38, 60}};

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct server server = {.start_seconds = rows[i].start_seconds, .seed = {1, 2, (unsigned short)i}};

        end(NULL);
        begin(NULL);
        s.max_scale = 3 * rows[i].most;
        f.replicas = f.ready = rows[i].first_pods;
        serve(&server, rows[i].rate, 600, false);

        struct outcome settled = serve(&server, rows[i].rate, 1200, false);

        assert_string_equal(rule_name(plan.rule, &f), "signal-saturation");

        struct outcome day = serve(&server, rows[i].rate, 24 * 3600, false);

        assert_in_range(settled.fewest, rows[i].fewest, rows[i].most);
        assert_in_range(settled.most, rows[i].fewest, rows[i].most);
        assert_in_range(day.seconds_over_target, 0, 24 * 3600 / 100);
    }
}

TEST(a_settled_queue_follows_a_falling_load_and_outlasts_a_stall)
{
    struct server server = {.start_seconds = 30, .seed = {4, 5, 6}};

    s.max_scale = 40;
    serve(&server, 20, 1200, false);
    serve(&server, 4.5, 420, false);
    assert_in_range(f.replicas, 3, 5);
    serve(&server, 4.5, 900, false);
    serve(&server, 4.5, 120, true);
    serve(&server, 4.5, 300, false);
    assert_in_range(f.replicas, 3, 5);
    assert_int_equal(serve(&server, 0, 130, false).fewest, 1);
}

TEST(a_new_revision_does_not_shrink_into_the_queue_that_its_sibling_found)
{
    struct server server = {.start_seconds = 60, .seed = {7, 8, 9}};

    s.max_scale = 12;
    serve(&server, 4.5, 1200, false);

    double limit = signal_set_pod_rps(tracker_signals(tracker));
    int32_t pods = f.replicas;

    end(NULL);
    begin(NULL);
    f.replicas = f.ready = pods;
    f.rollout = (struct rollout_outcome){.floor = pods, .siblings_pod_rps = limit};
    serve(&server, 4.5, 60, false);
    f.rollout = (struct rollout_outcome){0};

    struct outcome after = serve(&server, 4.5, 1200, false);

    assert_true(after.fewest >= 3 && after.most <= 5);
    assert_string_equal(rule_name(plan.rule, &f), "signal-saturation");
}

TEST(a_signal_that_rose_without_more_requests_is_not_remembered)
{
    PLAY(130, .concurrency = 4, .rps = 4, .totals = {0.5}, .replicas = 1);
    PLAY(130, .concurrency = 4, .rps = 4, .totals = {2.6}, .replicas = 4);
    PLAY(130, .concurrency = 4, .rps = 4, .totals = {0.5}, .replicas = 1);
}

TEST(a_signal_that_follows_the_load_is_followed_down_at_once)
{
    for (int round = 0; round < 3; round++) {
        PLAY(130, .concurrency = 8, .rps = 80, .totals = {5.4}, .replicas = 8, .rule = "signal");
        PLAY(70, .concurrency = 2, .rps = 20, .totals = {1.35}, .replicas = 2, .rule = "signal");
    }
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_largest_demand_wins),
        CASE(concurrency_and_rps_apply_at_once),
        CASE(only_requests_decide_between_0_and_1),
        CASE(under_a_minimum_they_count_without_requests),
        CASE(pods_without_a_value_cause_no_change),
        CASE(the_other_pods_still_cause_changes),
        CASE(pods_that_start_are_not_ordered_twice),
        CASE(the_first_pods_need_no_signal_to_leave_again),
        CASE(late_values_do_not_turn_one_scale_down_into_two),
        CASE(a_missing_signal_keeps_the_pods_while_there_is_traffic),
        CASE(they_panic_within_the_rate_and_the_maximum),
        CASE(the_delay_the_tolerance_and_the_spare_pods_apply),
        CASE(an_edited_list_applies_at_once_and_loses_no_pod_meanwhile),
        CASE(a_value_of_any_size_gives_a_count),
        CASE(a_signal_that_follows_the_load_is_followed_down_at_once),
        CASE(a_queue_settles_on_the_pods_that_the_load_needs),
        CASE(a_settled_queue_follows_a_falling_load_and_outlasts_a_stall),
        CASE(a_new_revision_does_not_shrink_into_the_queue_that_its_sibling_found),
        CASE(a_signal_that_rose_without_more_requests_is_not_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
