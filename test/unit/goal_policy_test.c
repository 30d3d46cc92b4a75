/* The wait goal on loads where nothing goes wrong. */
#include "goal_world.h"

TEST(it_learns_how_pods_start_and_stop_and_how_long_requests_take)
{
    world_begin("99% within 1s", 4, 20);
    world.random = true;
    world_load(10, 3, 200);
    world_load(5, 3, 600);

    const struct goal_model *model = &world_goal()->model;

    assert_float_equal(model->timing.start, 21, 1);
    assert_float_equal(model->timing.stop, 30, 1);
    assert_float_equal(model->serving.terms.length, 3, 0.1);
    assert_float_equal(model->serving.terms.slots, 4, 0);
    assert_float_equal(model->forecast.arrivals, 5, 1);
}

TEST(it_keeps_each_goal_without_alarm_and_a_looser_one_costs_less)
{
    static const struct {
        const char *goal;
        double most_late;
    } rows[] = {{"99% within 100ms", 1.25}, {"99% within 1s", 1.25}, {"90% within 30s", 12.5}};
    int dearer = INT32_MAX;

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        world_begin(rows[i].goal, 1, 10);
        world.random = true;
        world_load(10, 0.8, 300);

        struct tally tally = world_run(0, 1500);

        assert_true(late_percent(tally) <= rows[i].most_late && tells_the_truth(tally));
        assert_in_range(tally.pod_seconds, 8 * 1500, dearer - 1);
        assert_in_range(tally.starts, 0, 12);
        assert_null(world.facts.measured.demand.outlook.missed);
        dearer = tally.pod_seconds;
    }
}

TEST(the_activator_stays_in_the_path_as_one_queue_unless_the_revision_says_otherwise)
{
    struct cluster_settings *cluster = cluster_settings_new();
    const struct pair own[] = {{"autoscaling.knative.dev/wait-goal", "99% within 1s"},
                               {"autoscaling.knative.dev/target-burst-capacity", "0"}};

    world_begin("99% within 1s", 100, 5);
    world_load(1, 1, 10);
    assert_true(world.plan.proxy && world.plan.activators == 1);
    world.settings.min_scale = 5;
    world_run(0, 100);
    assert_true(world.plan.proxy && world.plan.activators == 5);
    settings_resolve(&world.settings, cluster, (struct pairs){own, 2}, 100);
    world_run(0, 1);
    assert_false(world.plan.proxy);
    cluster_settings_free(cluster);
}

TEST(a_backlog_of_short_requests_behind_a_slow_start_orders_few_pods)
{
    world_begin("95% within 1s", 1, 1);
    world_crash(1);
    world_load(2, 0.1, 6);
    world.start_seconds = 12;
    world_crash(12);
    assert_in_range(world_run(0, 22).most_pods, 1, 3);
    assert_int_equal(world_run(0, 20).late, 0);
}

TEST(a_first_load_on_a_sleeping_revision_waits_through_one_start)
{
    world_begin("99% within 1s", 4, 30);
    assert_int_equal(world_run(0, 300).fewest_pods, 0);
    world_load(2, 10, 45);
    assert_true(world.queue[world.taken] > world.second - 30);
    world_run(0, 20);
    assert_int_equal(world.queued, world.taken);
    assert_int_equal(world_run(0, 300).late, 0);
    assert_in_range(world.facts.replicas, 6, 9);
}

TEST(a_single_call_gets_a_single_pod)
{
    world_begin("99% within 1s", 1, 10);
    world_load(0, 20, 5);
    assert_int_equal(world_run(1, 600).most_pods, 1);
}

TEST(long_requests_get_pods_at_once_whatever_came_before)
{
    for (int history = 0; history <= 600; history += 600) {
        world_begin("95% within 1s", 1, 30);
        world_load(2, 0.1, history);
        world_load(0, 300, 0);
        assert_in_range(world_run(5, 7).most_pods, 5, 8);
        assert_in_range(world_run(0, 250).most_pods, 5, 8);
        assert_true(world.tally.fewest_pods >= 5);
    }
}

TEST(streams_get_the_pods_that_they_fill)
{
    for (int admits = 0; admits <= 100; admits += 100) {
        world_begin("99% within 1s", admits, 15);
        assert_in_range(world_load(3, 150, 600).most_pods, 5, 6);
        assert_true(late_percent(world.tally) < 1);
    }
}

TEST(the_first_pod_of_a_deploy_waits_for_its_first_caller_and_a_slow_start_is_no_alarm)
{
    world_begin("99% within 1s", 4, 60);
    world_crash(60);
    assert_int_equal(world_run(0, 180).fewest_pods, 1);
    assert_int_equal(world_run(0, 120).fewest_pods, 0);

    world_begin("99% within 1s", 4, 60);
    world_crash(60);
    world_load(1, 1, 59);
    assert_null(world.facts.measured.demand.outlook.missed);
}

TEST(a_silent_moment_in_a_steady_load_is_no_reason_to_sleep)
{
    world_begin("90% within 1s", 4, 3);
    world_load(100, 0.1, 120);

    int usual = world.facts.replicas;

    assert_in_range(world_load(0, 0.1, 2).fewest_pods, usual - 1, usual);
    assert_true(late_percent(world_load(100, 0.1, 30)) < 1);
    assert_in_range(usual, 3, 4);
}

TEST(a_scale_up_is_not_undone_before_its_pods_are_ready)
{
    world_begin("99% within 1s", 4, 60);
    world_load(2, 2, 600);
    world_load(20, 2, 5);

    int ordered = world.facts.replicas;

    assert_true(ordered > world.facts.ready);
    assert_true(world_load(2, 2, 50).fewest_pods >= ordered);
}

TEST(a_load_that_steps_at_no_fixed_times_keeps_the_goal_after_its_first_step)
{
    static const int SECONDS[] = {700, 1300, 450, 900, 1100, 500, 800};
    struct tally sum = {0};

    world_begin("99% within 1s", 10, 60);
    world.random = true;
    for (size_t i = 0; i < COUNT_OF(SECONDS); i++) {
        struct tally tally = world_load(i % 2 ? 15 : 5, 3, SECONDS[i]);

        sum.late += i > 1 ? tally.late : 0;
        sum.requests += i > 1 ? tally.requests : 0;
    }
    assert_true(late_percent(sum) < 1);
}

TEST(a_timer_finds_its_pods_ready_and_they_sleep_in_between)
{
    static const struct {
        int period, calls;
    } rows[] = {{120, 1}, {900, 1}, {300, 6}};

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        world_begin("95% within 1s", 1, 3);
        world_load(0, 2, 30);
        for (int call = 0; call < 12; call++)
            world_run(rows[i].calls, rows[i].period);

        struct tally tally = world_run(rows[i].calls, rows[i].period);

        assert_int_equal(tally.late, 0);
        assert_int_equal(tally.fewest_pods, 0);
        assert_in_range(tally.pod_seconds, 35, 55 * rows[i].calls);

        world_run(rows[i].calls, rows[i].period / 2);
        world_restart(true);
        world_run(0, rows[i].period / 2);
        assert_int_equal(world_run(rows[i].calls, 10).late, 0);
    }
}

TEST(a_pod_sleeps_between_calls_only_if_it_is_gone_in_time)
{
    for (int stop = 0; stop <= 30; stop += 30) {
        world_begin("95% within 1s", 1, 3);
        world.stop_seconds = stop;
        world_load(1.0 / 25, 0.2, 300);

        int pod_seconds = world_run(0, 100).pod_seconds;

        assert_true(stop > 0 ? pod_seconds == 100 : pod_seconds < 50);
        assert_int_equal(world.tally.late, 0);
    }
}

TEST(pods_for_a_timer_that_has_stopped_dwindle_to_one_and_then_none)
{
    world_begin("99% within 1s", 1, 10);
    world_load(0, 5, 0);
    for (int call = 0; call < 5; call++)
        world_run(50, 600);
    assert_true(world_run(0, 1500).pod_seconds < 4 * 50 * 60);
    assert_in_range(world_run(0, 600).most_pods, 0, 1);
    world_run(0, 26 * 3600);
    assert_null(world.tracker);
}

/* A batch of 30 s over a trickle, so many seconds into a quarter of an hour; or none. */
static struct tally quarter_with_batch(int at)
{
    struct tally parts[] = {world_load(0.5, 2, abs(at)), world_load(at < 0 ? 0.5 : 10, 2, 30),
                            world_load(0.5, 2, 870 - abs(at))};
    struct tally sum = {0};

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        sum.late += parts[i].late;
        sum.pod_seconds += parts[i].pod_seconds;
        sum.most_pods = MAX(sum.most_pods, parts[i].most_pods);
    }
    return sum;
}

static void expect_batch_on_time(void)
{
    struct tally tally = quarter_with_batch(300);

    assert_in_range(tally.late, 0, 3);
    assert_in_range(tally.pod_seconds, 900, 2700);
}

TEST(a_batch_by_the_clock_finds_its_pods_also_after_a_restart_a_deploy_or_a_miss)
{
    world_begin("99% within 1s", 4, 20);
    for (int i = 0; i < 4; i++)
        quarter_with_batch(300);
    expect_batch_on_time();
    assert_float_equal(periods_next(&world_goal()->model.periods), in_seconds(world.facts.now.wall) + 300,
                       10);
    for (int same_revision = 0; same_revision <= 1; same_revision++) {
        world_restart(same_revision);
        expect_batch_on_time();
    }
    assert_in_range(quarter_with_batch(-300).pod_seconds, 900, 2000);
    expect_batch_on_time();
    quarter_with_batch(500);
    expect_batch_on_time();
    for (int i = 0; i < 3; i++)
        quarter_with_batch(-300);
    assert_true(isinf(periods_next(&world_goal()->model.periods)));
    assert_in_range(quarter_with_batch(-300).most_pods, 1, 2);
}

TEST(bursts_that_are_nearly_regular_keep_their_pods_until_their_pattern_is_trusted)
{
    static const int PAUSES[] = {80, 135, 140, 135, 137, 135, 136};
    int late = 0;

    world_begin("99% within 1s", 2, 8);
    for (size_t i = 0; i < COUNT_OF(PAUSES); i++) {
        world_load(0.2, 1.5, PAUSES[i]);
        late += world_load(6, 1.5, 25).late * (i >= 2);
    }
    assert_in_range(late, 0, 7);
    assert_true(isfinite(periods_next(&world_goal()->model.periods)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(it_learns_how_pods_start_and_stop_and_how_long_requests_take),
        WORLD_TEST(it_keeps_each_goal_without_alarm_and_a_looser_one_costs_less),
        WORLD_TEST(the_activator_stays_in_the_path_as_one_queue_unless_the_revision_says_otherwise),
        WORLD_TEST(a_backlog_of_short_requests_behind_a_slow_start_orders_few_pods),
        WORLD_TEST(a_first_load_on_a_sleeping_revision_waits_through_one_start),
        WORLD_TEST(a_single_call_gets_a_single_pod),
        WORLD_TEST(long_requests_get_pods_at_once_whatever_came_before),
        WORLD_TEST(streams_get_the_pods_that_they_fill),
        WORLD_TEST(the_first_pod_of_a_deploy_waits_for_its_first_caller_and_a_slow_start_is_no_alarm),
        WORLD_TEST(a_silent_moment_in_a_steady_load_is_no_reason_to_sleep),
        WORLD_TEST(a_scale_up_is_not_undone_before_its_pods_are_ready),
        WORLD_TEST(a_load_that_steps_at_no_fixed_times_keeps_the_goal_after_its_first_step),
        WORLD_TEST(a_timer_finds_its_pods_ready_and_they_sleep_in_between),
        WORLD_TEST(a_pod_sleeps_between_calls_only_if_it_is_gone_in_time),
        WORLD_TEST(pods_for_a_timer_that_has_stopped_dwindle_to_one_and_then_none),
        WORLD_TEST(a_batch_by_the_clock_finds_its_pods_also_after_a_restart_a_deploy_or_a_miss),
        WORLD_TEST(bursts_that_are_nearly_regular_keep_their_pods_until_their_pattern_is_trusted),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
