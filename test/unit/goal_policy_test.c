/* The wait goal in a closed loop with a queue and pods. */
#include "goal_world.h"

#include "goal/summary.h"

static double late_percent(struct tally tally)
{
    return 100.0 * tally.late / tally.requests;
}

TEST(it_learns_the_start_time_and_the_length_of_requests)
{
    struct world *world = world_new("99% within 1s", 4, 20);

    world->random = true;
    world_load(world, 5, 3, 600);
    assert_float_equal(world->goal.model.start.mean, 21, 1);
    assert_float_equal(world->goal.model.request_seconds, 3, 0.1);
    assert_float_equal(world->goal.model.slots, 4, 0);
    assert_float_equal(world->goal.model.arrival_rate, 5, 0.5);
    free(world);
}

TEST(it_keeps_each_goal_and_a_looser_one_costs_less)
{
    static const struct {
        const char *goal;
        double most_late;
    } rows[] = {
        {"99% within 50ms", 1.5}, {"99% within 1s", 1.5}, {"90% within 1s", 12}, {"90% within 30s", 12}};
    int dearer = INT32_MAX;

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct world *world = world_new(rows[i].goal, 1, 10);

        world->random = true;
        world_load(world, 10, 0.8, 300);

        struct tally tally = world_run(world, 0, 1500);

        assert_true(late_percent(tally) <= rows[i].most_late);
        assert_in_range(tally.pod_seconds, 8 * 1500, dearer - 1);
        dearer = tally.pod_seconds;
        free(world);
    }
}

TEST(a_backlog_behind_a_slow_start_orders_few_pods)
{
    struct world *world = world_new("95% within 1s", 1, 12);

    world_load(world, 2, 0.1, 6);
    world->pods[0].ready_at = world->second + 12;
    assert_in_range(world_run(world, 0, 22).most_pods, 1, 2);
    assert_int_equal(world_run(world, 0, 20).late, 0);
    free(world);
}

TEST(long_requests_get_pods_at_once_whatever_came_before)
{
    for (int history = 0; history <= 600; history += 600) {
        struct world *world = world_new("95% within 1s", 1, 30);

        world_load(world, 2, 0.1, history);
        world_load(world, 0, 300, 0);
        assert_in_range(world_run(world, 5, 5).most_pods, 5, 8);
        assert_in_range(world_run(world, 0, 250).most_pods, 5, 12);
        assert_true(world->tally.fewest_pods >= 5);
        free(world);
    }
}

TEST(steady_arrivals_settle)
{
    static const struct {
        int admits, works_on, fewest, most;
        double noise;
    } rows[] = {{5, 0, 1, 2, 0}, {1, 0, 4, 5, 0},   {1, 0, 4, 7, 0.3},
                {5, 1, 4, 6, 0}, {5, 1, 4, 7, 0.2}, {16, 2, 2, 4, 0}};

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct world *world = world_new("95% within 1s", rows[i].admits, 3);

        world->works_on = rows[i].works_on;
        world->noise = rows[i].noise;
        world_load(world, 7, 0.5, 60);

        struct tally soon = world_run(world, 0, 60), later = world_run(world, 0, 1800);

        assert_in_range(soon.most_pods - soon.fewest_pods, 0, 2);
        assert_true(later.fewest_pods >= rows[i].fewest && later.most_pods <= rows[i].most);
        assert_in_range(later.changes, 0, 10);
        assert_true(late_percent(soon) <= 5 && late_percent(later) <= 5);
        free(world);
    }
}

TEST(a_silent_moment_in_a_steady_load_is_no_reason_to_sleep)
{
    struct world *world = world_new("90% within 1s", 4, 3);

    world_load(world, 200, 0.05, 120);

    int usual = world->replicas;

    assert_in_range(world_load(world, 0, 0.05, 2).fewest_pods, usual - 1, usual);
    assert_true(late_percent(world_load(world, 200, 0.05, 30)) < 1);
    assert_in_range(usual, 3, 4);
    free(world);
}

TEST(pods_are_not_blamed_for_long_for_a_slow_dependency)
{
    struct world *world = world_new("99% within 1s", 16, 5);
    int usual = world_load(world, 40, 0.2, 300).fewest_pods;

    world_load(world, 40, 5, 30);
    world_load(world, 40, 0.2, 300);
    assert_in_range(world->replicas, usual, usual + 1);
    free(world);
}

TEST(a_timer_finds_its_pods_ready_and_they_sleep_in_between)
{
    static const struct {
        int period, calls;
    } rows[] = {{30, 1}, {300, 1}, {900, 1}, {300, 6}};

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct world *world = world_new("95% within 1s", 1, 3);

        world_load(world, 0, 2, 30);
        for (int call = 0; call < 12; call++)
            world_run(world, rows[i].calls, rows[i].period);

        struct tally tally = world_run(world, rows[i].calls, rows[i].period);

        assert_int_equal(tally.late, 0);
        assert_int_equal(tally.fewest_pods, 0);
        assert_in_range(tally.pod_seconds, 5, rows[i].period * rows[i].calls / 3);
        free(world);
    }
}

TEST(a_timer_that_stops_is_not_waited_for)
{
    struct world *world = world_new("99% within 1s", 1, 3);

    world_load(world, 0, 0.1, 0);
    for (int call = 0; call < 10; call++)
        world_run(world, 1, 60);
    world_run(world, 0, 1800);
    assert_int_equal(world->replicas, 0);
    assert_true(!goal_wakes(&world->goal));
    free(world);
}

TEST(a_maximum_that_is_too_low_is_named_and_leaves_no_debt)
{
    struct world *world = world_new("99% within 1s", 1, 5);

    world_load(world, 4, 1, 400);

    int usual = world->replicas;

    world->max_scale = 3;
    assert_int_equal(world_run(world, 0, 120).changes, 1);
    assert_int_equal(world->goal.choice.obstacle, OBSTACLE_MAXIMUM);
    world->max_scale = MOST_WORLD_PODS;
    assert_in_range(world_run(world, 0, 60).most_pods, usual, 40);
    world_run(world, 0, 1200);
    assert_int_equal(world->goal.choice.obstacle, OBSTACLE_NONE);
    assert_in_range(world->replicas, 4, usual);
    free(world);
}

TEST(pods_that_never_come_are_named_and_not_multiplied)
{
    struct world *world = world_new("99% within 1s", 1, 5);

    world_load(world, 2, 1, 400);
    world->start_seconds = 100000;
    assert_in_range(world_load(world, 6, 1, 900).most_pods, 6, 20);
    assert_int_equal(world->goal.choice.obstacle, OBSTACLE_MISSING_PODS);
    free(world);
}

TEST(a_successor_starts_from_what_was_learned)
{
    struct world *world = world_new("99% within 1s", 4, 20);
    struct buf summary = {0};

    world->random = true;
    world_load(world, 0.1, 3, 600);
    world_load(world, 5, 3, 300);
    goal_save(&world->goal, &summary);
    assert_in_range(summary.length, 100, 500);

    struct goal_state *successor = xcalloc(1, sizeof *successor);

    goal_load(successor, summary.data, (struct instant){0}, false);
    assert_float_equal(successor->model.start.mean, world->goal.model.start.mean, 0.1);
    assert_float_equal(pace_request_seconds(&successor->model.pace), 3, 0.1);
    assert_float_equal(gaps_hazard(&successor->model.gaps, 10), gaps_hazard(&world->goal.model.gaps, 10),
                       0.02);
    assert_true(!goal_wakes(successor));
    free(successor);
    buf_free(&summary);
    free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_learns_the_start_time_and_the_length_of_requests),
        cmocka_unit_test(it_keeps_each_goal_and_a_looser_one_costs_less),
        cmocka_unit_test(a_backlog_behind_a_slow_start_orders_few_pods),
        cmocka_unit_test(long_requests_get_pods_at_once_whatever_came_before),
        cmocka_unit_test(steady_arrivals_settle),
        cmocka_unit_test(a_silent_moment_in_a_steady_load_is_no_reason_to_sleep),
        cmocka_unit_test(pods_are_not_blamed_for_long_for_a_slow_dependency),
        cmocka_unit_test(a_timer_finds_its_pods_ready_and_they_sleep_in_between),
        cmocka_unit_test(a_timer_that_stops_is_not_waited_for),
        cmocka_unit_test(a_maximum_that_is_too_low_is_named_and_leaves_no_debt),
        cmocka_unit_test(pods_that_never_come_are_named_and_not_multiplied),
        cmocka_unit_test(a_successor_starts_from_what_was_learned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
