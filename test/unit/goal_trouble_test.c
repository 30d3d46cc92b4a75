/* The wait goal where requests do not pass one tidy queue, or do not finish. */
#include "goal_world.h"

/* Returns the pods that 8 requests a second of 1 s each have settled on. */
static int settle(int admits)
{
    world_begin("99% within 1s", admits, 10);
    world.random = true;
    world_load(8, 1, 900);
    return world.facts.replicas;
}

static void expect_nothing_lasting(int usual)
{
    world_load(8, 1, 300);

    struct tally tally = world_run(0, 300);

    assert_in_range(tally.most_pods, usual - 1, usual + 1);
    assert_true(late_percent(tally) < 1);
    assert_float_equal(world_goal()->model.serving.terms.length, 1, 0.1);
}

TEST(an_outage_whose_callers_give_up_removes_no_pod)
{
    int usual = settle(1);

    world.patience = 5;
    world.start_seconds = 40;
    world_crash(40);
    assert_true(world_run(0, 45).fewest_pods >= usual && tells_the_truth(world.tally));
    world.start_seconds = 10;
    expect_nothing_lasting(usual);
}

TEST(a_stalled_or_slow_dependency_teaches_nothing_lasting)
{
    for (int admits = 0; admits <= 16; admits += admits ? 12 : 4) {
        int usual = settle(admits);

        world.stalled = true;
        world_run(0, 60);
        world.stalled = false;
        expect_nothing_lasting(usual);
        world_load(8, 10, 30);
        world_load(8, 1, 300);
        expect_nothing_lasting(usual);
    }
}

TEST(a_restart_under_load_keeps_the_length_of_requests)
{
    world_begin("99% within 1s", 10, 10);
    world_load(5, 20, 600);

    int usual = world.facts.replicas;

    world_restart(true);
    assert_true(world_run(0, 3).fewest_pods >= usual);
    assert_float_equal(world_goal()->model.serving.terms.length, 20, 1);
    assert_int_equal(world_run(0, 300).late, 0);
}

/* Whichever row of the plan it is. */
TEST(a_cap_is_named_and_leaves_no_debt)
{
    int32_t *const caps[] = {&world.settings.max_scale, &world.facts.rollout.ceiling,
                             &world.facts.rollout.room};

    for (size_t i = 0; i < COUNT_OF(caps); i++) {
        int usual = settle(1);
        double price = world_goal()->model.price;

        world.facts.rollout = (struct rollout_outcome){.ceiling = NO_CEILING, .room = NO_CEILING};
        world.facts.rollout_input.own = &(struct sibling){0};

        int32_t uncapped = *caps[i];

        *caps[i] = usual / 2;
        world.patience = 30;
        assert_int_equal(world_run(0, 180).most_pods, usual / 2);
        assert_string_equal(world.facts.measured.demand.outlook.missed->reason, "MaximumTooLow");
        *caps[i] = uncapped;
        expect_nothing_lasting(usual);
        assert_true(world_goal()->model.price < 1.5 * price);
        world_run(0, 900);
        assert_null(world.facts.measured.demand.outlook.missed);
    }
}

TEST(pods_that_never_come_are_named_and_not_multiplied)
{
    world_begin("99% within 1s", 1, 5);
    world_load(2, 1, 400);
    world.start_seconds = 100000;

    int ordered = world_load(6, 1, 60).most_pods;

    assert_int_equal(world_run(0, 900).most_pods, ordered);
    assert_string_equal(world.facts.measured.demand.outlook.missed->reason, "PodsMissing");
}

TEST(a_queue_inside_the_application_is_found_counted_and_cleared)
{
    static const struct {
        int admits, calm_seconds;
        const char *signals;
    } rows[] = {{0, 30, NULL},  {0, 0, NULL}, {0, 30, "waiting=queue"}, {50, 30, "waiting=queue"},
                {10, 30, NULL}, {6, 30, NULL}};

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        world_begin("99% within 1s", rows[i].admits, 5);
        world.works_on = 2;
        world.settings.signals = rows[i].signals;
        world_load(2, 0.5, rows[i].calm_seconds);

        struct tally rush = world_load(7, 0.5, 90);

        assert_true(rows[i].calm_seconds == 0 || fabs(world_goal()->model.serving.terms.slots - 2) < 1);

        struct tally later = world_run(0, 120);

        assert_true(rows[i].calm_seconds == 0 || rush.admitted > rush.late / 3.0);
        assert_in_range(MAX(rush.most_pods, later.most_pods), 2, 8);
        assert_int_equal(later.late, 0);
        assert_true(world.plan.proxy);
    }
}

TEST(pods_that_are_full_from_the_first_request_show_their_limit_too)
{
    for (int start = 3; start <= 6; start++) {
        world_begin("95% within 1s", 5, start);
        world.works_on = 1;
        world_load(7, 0.5, 75);
        assert_int_equal(world_run(0, 100).late, 0);
    }
}

TEST(a_limit_is_checked_again_before_the_pods_are_full)
{
    world_begin("95% within 1s", 50, 5);
    world.works_on = 2;
    world_load(2, 0.5, 30);
    world_load(14, 0.5, 120);
    assert_true(late_percent(world_run(0, 1200)) < 2.5);
}

/* After a calm start, the load needs so many pods of an application that has no containerConcurrency. */
static void overload(int workers, double length, double pods, const char *signals)
{
    world_begin("99% within 1s", 0, 10);
    world.random = true;
    world.works_on = workers;
    world.settings.signals = signals;
    world_load(0.3 * workers / length, length, 120);
    world.rate = pods * workers / length;
}

TEST(a_backlog_in_the_first_pod_does_not_make_the_others_look_small)
{
    overload(16, 1.5, 7, "waiting=queue");
    world_run(0, 1200);
    assert_in_range(world_run(0, 600).most_pods, 8, 14);
    assert_true(late_percent(world.tally) < 1.25);
}

TEST(what_a_signal_has_shown_outlasts_a_restart_and_a_deploy)
{
    for (int own = 0; own <= 1; own++) {
        overload(4, 7.5, 5, "waiting=queue");
        world_run(0, 1800);
        world_restart(own);
        assert_true(world_run(0, 300).fewest_pods > 5 && late_percent(world.tally) < 2);
    }
}

TEST(a_queue_of_long_requests_is_not_taken_for_their_length)
{
    for (int pods = 2; pods <= 8; pods += 2) {
        overload(4, 7.5, pods, NULL);
        world_run(0, 900);
        assert_true(late_percent(world_run(0, 1800)) < 1.25 && tells_the_truth(world.tally));
        assert_in_range(world.tally.most_pods, pods, 6 * pods);
    }
}

TEST(a_trial_that_fails_orders_no_pods)
{
    overload(1, 0.3, 7, NULL);
    assert_true(world_run(0, 600).most_pods < 100);
}

TEST(a_trial_that_a_maximum_forbids_has_an_end)
{
    world_begin("99% within 1s", 0, 10);
    world.settings.max_scale = 1;
    world_load(5, 10, 100);
    world_restart(false);
    world_run(0, 100);
    assert_int_equal(world.facts.measured.demand.wanted, 2);
    world_run(0, 1000);
    assert_int_equal(world.facts.measured.demand.wanted, 1);
}

TEST(pods_that_only_hold_many_requests_are_not_taken_for_full)
{
    world_begin("99% within 1s", 0, 10);
    world.random = true;
    world_load(5, 10, 600);
    assert_int_equal(world_run(0, 600).most_pods, 1);
    assert_true(world.tally.admitted < 1);
}

TEST(without_the_activator_the_waits_in_the_pods_are_counted_and_kept_few)
{
    world_begin("95% within 1s", 2, 5);
    world.direct = world.random = true;
    world.works_on = 2;
    world_load(3, 2.5, 300);

    struct tally tally = world_run(0, 1500);

    assert_true(late_percent(tally) < 6.25 && tells_the_truth(tally));
    world.settings.max_scale = 6;
    tally = world_run(0, 600);
    assert_true(late_percent(tally) > 10 && tells_the_truth(tally));
}

TEST(sparse_short_requests_are_timed_by_the_pods)
{
    world_begin("99% within 1s", 1, 5);
    world.announces = world.random = true;
    world.works_on = 1;
    world_load(0.2, 0.1, 600);
    assert_float_equal(world_goal()->model.serving.terms.length, 0.1, 0.02);
}

TEST(a_dry_run_gives_no_figure)
{
    world_begin("99% within 1s", 1, 5);
    world.dry_run = true;
    world.settings.max_scale = 1;
    world_load(4, 1, 60);
    assert_true(isnan(world.facts.measured.demand.outlook.late_share));
    assert_null(world.facts.measured.demand.outlook.missed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_outage_whose_callers_give_up_removes_no_pod),
        WORLD_TEST(a_stalled_or_slow_dependency_teaches_nothing_lasting),
        WORLD_TEST(a_restart_under_load_keeps_the_length_of_requests),
        WORLD_TEST(a_cap_is_named_and_leaves_no_debt),
        WORLD_TEST(pods_that_never_come_are_named_and_not_multiplied),
        WORLD_TEST(a_queue_inside_the_application_is_found_counted_and_cleared),
        WORLD_TEST(pods_that_are_full_from_the_first_request_show_their_limit_too),
        WORLD_TEST(a_limit_is_checked_again_before_the_pods_are_full),
        WORLD_TEST(a_backlog_in_the_first_pod_does_not_make_the_others_look_small),
        WORLD_TEST(what_a_signal_has_shown_outlasts_a_restart_and_a_deploy),
        WORLD_TEST(a_queue_of_long_requests_is_not_taken_for_their_length),
        WORLD_TEST(a_trial_that_fails_orders_no_pods),
        WORLD_TEST(a_trial_that_a_maximum_forbids_has_an_end),
        WORLD_TEST(pods_that_only_hold_many_requests_are_not_taken_for_full),
        WORLD_TEST(without_the_activator_the_waits_in_the_pods_are_counted_and_kept_few),
        WORLD_TEST(sparse_short_requests_are_timed_by_the_pods),
        WORLD_TEST(a_dry_run_gives_no_figure),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
