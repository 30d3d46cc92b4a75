/* kpad advise, from a Service's samples to its advice. */
#include "unit.h"

#include "advise/cluster_advice.h"

#define STEP 30
#define STEPS_AN_HOUR 120
#define assert_between(value, low, high) \
    assert_in_range(llround(1000 * (value)), llround(1000 * (low)), llround(1000 * (high)))
#define assert_about(value, expected) assert_between(value, expected, expected)
#define FILL(timeline, column, ...) \
    fill(timeline, column, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

static struct timeline timeline_of(size_t steps)
{
    return (struct timeline){.start = 1800000000, .step = STEP, .count = steps};
}

static void set(struct timeline *timeline, enum column column, size_t step, double value)
{
    timeline_add(timeline, column, timeline->start + STEP * (int64_t)(step + 1), value);
}

/* Repeats the pattern to the end. */
static void fill(struct timeline *timeline, enum column column, const double *pattern, size_t length)
{
    for (size_t i = 0; i < timeline->count; i++)
        set(timeline, column, i, pattern[i % length]);
}

TEST(samples_that_are_no_amounts_leave_a_gap)
{
    struct timeline timeline = timeline_of(5);

    FILL(&timeline, COLUMN_READY, -1, NAN, INFINITY, 1e300, 2);
    set(&timeline, COLUMN_READY, 4, 0);
    set(&timeline, COLUMN_READY, 5, 7);
    for (size_t i = 0; i < 4; i++)
        assert_true(isnan(timeline_pods(&timeline, i)));
    assert_about(timeline_pods(&timeline, 4), 2);
    timeline_free(&timeline);
}

TEST(a_start_shorter_than_a_step_shows_in_how_often_it_is_caught)
{
    struct timeline timeline = timeline_of(90);

    /* Of three starts one is caught, and a terminating pod is caught after each. */
    FILL(&timeline, COLUMN_READY, 0, 0, 1);
    FILL(&timeline, COLUMN_NOT_READY, 1, 1, 0, 1, 0, 0, 1, 0, 0);
    FILL(&timeline, COLUMN_TERMINATING, 1, 0, 0);
    assert_int_equal(timeline_start_time(&timeline), 10 * SECOND);
    timeline_free(&timeline);
}

TEST(a_few_starts_that_happened_to_be_caught_are_no_measure)
{
    struct timeline timeline = timeline_of(9);

    FILL(&timeline, COLUMN_READY, 0, 0, 1);
    FILL(&timeline, COLUMN_NOT_READY, 0, 1, 0);
    FILL(&timeline, COLUMN_TERMINATING, 0);
    assert_int_equal(timeline_start_time(&timeline), 0);
    timeline_free(&timeline);
}

TEST(a_pod_that_waits_an_hour_for_a_node_is_no_measure_of_a_start)
{
    struct timeline timeline = timeline_of(STEPS_AN_HOUR);

    FILL(&timeline, COLUMN_READY, 0);
    FILL(&timeline, COLUMN_NOT_READY, 1);
    FILL(&timeline, COLUMN_TERMINATING, 0);
    set(&timeline, COLUMN_READY, STEPS_AN_HOUR - 1, 1);
    assert_int_equal(timeline_start_time(&timeline), 0);
    timeline_free(&timeline);
}

TEST(an_eviction_does_not_hide_a_minimum)
{
    struct timeline timeline = timeline_of(STEPS_AN_HOUR);

    for (size_t i = 0; i < timeline.count; i++)
        set(&timeline, COLUMN_READY, i, i == 50 ? 2 : 3 + (double)(i % 4));
    assert_int_equal(timeline_floor(&timeline), 3);
    timeline_free(&timeline);
}

static void assert_arrivals(struct timeline *timeline, int32_t capacity, const char *expected)
{
    struct traffic traffic = traffic_of(timeline, capacity, 1);
    struct buf text = {0};

    for (size_t i = 0; i < timeline->count; i++)
        buf_printf(&text, isnan(traffic.arrivals[i]) ? "? " : "%.0f ", traffic.arrivals[i]);
    assert_string_equal(buf_text(&text), expected);
    buf_free(&text);
    traffic_free(&traffic);
    timeline_free(timeline);
}

TEST(the_wait_of_one_cold_request_is_not_taken_for_many_requests)
{
    struct timeline timeline = timeline_of(6);

    /* As Knative's autoscaler showed one request that waited 8 s. */
    FILL(&timeline, COLUMN_READY, 0, 0, 1, 1, 0, 0);
    FILL(&timeline, COLUMN_CONCURRENCY_STABLE, 0, 0, 0.54, 0.2, 0, 0);
    FILL(&timeline, COLUMN_CONCURRENCY_PANIC, 0);
    assert_arrivals(&timeline, 4, "0 0 1 0 0 0 ");
}

TEST(the_load_stands_in_while_the_activator_is_out_of_the_path)
{
    struct timeline timeline = timeline_of(6);

    FILL(&timeline, COLUMN_READY, 3);
    FILL(&timeline, COLUMN_CONCURRENCY_STABLE, 2, 2, 10, 10, 10, 2);
    FILL(&timeline, COLUMN_ANSWERS, 57, 63, 0, 0, 0, 61);
    assert_arrivals(&timeline, 0, "57 63 300 300 300 61 ");
}

TEST(a_queue_is_not_taken_for_uncounted_requests)
{
    struct timeline timeline = timeline_of(3);

    FILL(&timeline, COLUMN_READY, 2);
    FILL(&timeline, COLUMN_CONCURRENCY_STABLE, 40);
    FILL(&timeline, COLUMN_ANSWERS, 60);
    assert_arrivals(&timeline, 1, "60 60 60 ");
}

TEST(pods_without_a_sample_of_their_load_are_not_idle)
{
    struct timeline timeline = timeline_of(5);

    FILL(&timeline, COLUMN_READY, 1, 1, NAN, 0, 0);
    FILL(&timeline, COLUMN_CONCURRENCY_STABLE, 1, NAN, 1, NAN, 5);
    assert_arrivals(&timeline, 0, "30 ? ? 0 0 ");
}

TEST(the_activators_times_count_only_where_nothing_waited)
{
    struct timeline timeline = timeline_of(8);

    FILL(&timeline, COLUMN_READY, 0, 1, 1, 1, 1, 1, 1, 1);
    FILL(&timeline, COLUMN_ANSWERS, 0, 10, 10, 10, 10, 10, 10, 10);
    FILL(&timeline, COLUMN_ANSWER_SECONDS, 0, 20, 5, 5, 5, 400, 5, 5);

    struct traffic traffic = traffic_of(&timeline, 1, 1);

    assert_about(traffic.length, 0.5);
    traffic_free(&traffic);
    timeline_free(&timeline);
}

TEST(a_sample_stands_for_all_the_time_and_all_the_requests)
{
    enum { STEPS = 20160, AFFORDABLE = 4000 };
    static float arrivals[STEPS];
    unsigned short chance[3] = {1, 2, 3};

    for (int round = 0; round < 50; round++) {
        size_t rush = (size_t)(erand48(chance) * (STEPS - 500)), gap = (size_t)(erand48(chance) * STEPS),
               known = 0;
        double all = 0, weights = 0, estimate = 0;

        /* Days and nights, or else nothing but one rush. */
        for (size_t i = 0; i < STEPS; i++) {
            arrivals[i] = i - rush < 400  ? 50
                          : i - gap < 300 ? NAN
                                          : round % 2 * (float)(1 + sin((double)i / 458));
            known += !isnan(arrivals[i]);
            all += or_zero(arrivals[i]);
        }

        struct reel reel = reel_choose(arrivals, STEPS, AFFORDABLE, 240);

        for (size_t i = 0; i < reel.count; i++) {
            assert_true(i == 0 || reel.frames[i].step > reel.frames[i - 1].step);
            weights += reel.frames[i].weight;
            estimate += reel.frames[i].weight * arrivals[reel.frames[i].step];
        }
        assert_true(reel.sampled && reel.count < 1.1 * AFFORDABLE);
        assert_about(weights, (double)known);
        assert_between(estimate / all, 0.7, 1.3);
        free(reel.frames);
    }
}

/* Six hours of an even load. */
static struct timeline steady(double pods, double concurrency, double target)
{
    struct timeline timeline = timeline_of(6 * STEPS_AN_HOUR);

    timeline.target = target;
    FILL(&timeline, COLUMN_READY, pods);
    FILL(&timeline, COLUMN_CONCURRENCY_STABLE, concurrency);
    return timeline;
}

static struct advice advice_for(struct timeline timeline, struct advice_options options)
{
    static const struct manifests NONE;
    struct advice advice = {.namespace = "default", .name = "shop"};

    options.manifests = &NONE;
    options.goal = (struct wait_goal){0.99, SECOND};
    options.request_time = SECOND;
    options.work = options.work > 0 ? options.work : INFINITY;
    advise(&advice, &timeline, &options);
    timeline_free(&timeline);
    return advice;
}

static void assert_changes(struct advice *advice, const char *expected)
{
    struct buf yaml = {0};

    assignments_put_yaml(&yaml, &advice->changes, "");
    assert_string_equal(buf_text(&yaml), expected);
    buf_free(&yaml);
    advice_free(advice);
}

#define GOAL_LINE AUTOSCALING_PREFIX "wait-goal: \"99% within 1s\"\n"

TEST(a_high_minimum_is_replaced_by_the_goal_unless_it_is_kept)
{
    struct advice advice = advice_for(steady(5, 1, 7), (struct advice_options){0});

    assert_int_equal(advice.verdict, VERDICT_SAVES);
    assert_about(advice.basis.capacity, 10);
    assert_about(advice.before.pod_hours, 30);
    assert_between(advice.after.pod_hours, 5.9, 7);
    assert_changes(&advice, GOAL_LINE AUTOSCALING_PREFIX "min-scale: \"0\"\n");

    advice = advice_for(steady(5, 1, 7), (struct advice_options){.kept[SET_MIN_SCALE] = true});
    assert_int_equal(advice.verdict, VERDICT_NO_GAIN);
    assert_between(advice.after.pod_hours, 30, 30.1);
    assert_changes(&advice, "");
}

TEST(pods_that_are_always_nearly_full_need_more)
{
    struct advice advice = advice_for(steady(4, 3.8, 0.7), (struct advice_options){0});

    assert_int_equal(advice.verdict, VERDICT_NEEDS_PODS);
    assert_true(advice.before.late > 0.1 && advice.after.late < 0.02);
    assert_between(advice.after.pod_hours, 28, 55);
    advice_free(&advice);
}

TEST(pods_far_beyond_a_soft_target_need_more_although_nothing_waits)
{
    struct advice advice = advice_for(steady(1, 250, 70), (struct advice_options){.work = 1});

    assert_int_equal(advice.verdict, VERDICT_NEEDS_PODS);
    assert_between(advice.after.pod_hours, 15, 30);
    advice_free(&advice);
}

TEST(stock_advice_has_no_goal)
{
    struct advice advice = advice_for(steady(5, 1, 70), (struct advice_options){.stock = true, .work = 1});

    assert_int_equal(advice.verdict, VERDICT_SAVES);
    assert_between(advice.after.pod_hours, 5.9, 7);
    assert_changes(&advice, AUTOSCALING_PREFIX "min-scale: \"0\"\n");
}

TEST(a_great_rate_is_bundled_without_a_change_in_its_pods)
{
    struct timeline timeline = timeline_of(6 * STEPS_AN_HOUR);

    timeline.target = 140;
    timeline.target_is_rps = true;
    timeline.request_time = 0.002;
    FILL(&timeline, COLUMN_READY, 40);
    FILL(&timeline, COLUMN_RPS_STABLE, 2000);

    struct advice advice = advice_for(timeline, (struct advice_options){.work = 1});

    /* 2,000 a second fill 10 pods of 200. */
    assert_between(advice.after.pod_hours / 6, 10, 17);
    advice_free(&advice);
}

TEST(a_timer_is_played_in_full_however_little_work_is_allowed)
{
    struct timeline timeline = timeline_of(48 * STEPS_AN_HOUR);

    FILL(&timeline, COLUMN_READY, 1);
    for (size_t i = 0; i < timeline.count; i++)
        set(&timeline, COLUMN_ANSWERS, i, i % 30 == 7);

    struct advice advice =
        advice_for(timeline, (struct advice_options){.work = 12 * 3600 * WORK_OF_A_SECOND});

    assert_false(advice.basis.sampled);
    assert_between(advice.after.pod_hours, 0.5, 16);
    advice_free(&advice);
}

TEST(without_its_load_a_service_saves_nothing)
{
    struct advice advice = advice_for(steady(5, NAN, 7), (struct advice_options){0});

    assert_int_equal(advice.verdict, VERDICT_NOT_PLAYED);
    assert_about(advice.after.pod_hours, 30);
    assert_changes(&advice, "");
}

static struct advice advice_with_stuck(double ready, double stuck)
{
    struct timeline timeline = steady(ready, 1, 7);

    FILL(&timeline, COLUMN_NOT_READY, stuck, stuck + 1);
    FILL(&timeline, COLUMN_TERMINATING, 0);
    return advice_for(timeline, (struct advice_options){.work = 1});
}

TEST(pods_that_never_get_ready_are_no_saving)
{
    struct advice advice = advice_with_stuck(5, 3);

    /* Those that come and go count, and the others for their first 20 minutes. */
    assert_about(advice.before.pod_hours, 30 + 3 + 1);
    assert_non_null(strstr(buf_text(&advice.remark), "Another 17.0 pod-hours"));
    advice_free(&advice);

    advice = advice_with_stuck(0, 3);
    assert_int_equal(advice.verdict, VERDICT_NOT_PLAYED);
    assert_non_null(strstr(buf_text(&advice.remark), "did not get ready"));
    assert_changes(&advice, "");
}

TEST(amounts_read_well_at_any_size)
{
    static const struct {
        double amount;
        const char *text;
    } ROWS[] = {{0, "0"},          {-0.001, "0"},  {0.25, "0.25"},   {41.99999999, "42"},
                {-12.54, "-12.5"}, {99.96, "100"}, {999.6, "1,000"}, {-1234567, "-1,234,567"}};

    for (size_t i = 0; i < COUNT_OF(ROWS); i++)
        assert_string_equal(format_amount(ROWS[i].amount).text, ROWS[i].text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_that_are_no_amounts_leave_a_gap),
        cmocka_unit_test(a_start_shorter_than_a_step_shows_in_how_often_it_is_caught),
        cmocka_unit_test(a_few_starts_that_happened_to_be_caught_are_no_measure),
        cmocka_unit_test(a_pod_that_waits_an_hour_for_a_node_is_no_measure_of_a_start),
        cmocka_unit_test(an_eviction_does_not_hide_a_minimum),
        cmocka_unit_test(the_wait_of_one_cold_request_is_not_taken_for_many_requests),
        cmocka_unit_test(the_load_stands_in_while_the_activator_is_out_of_the_path),
        cmocka_unit_test(a_queue_is_not_taken_for_uncounted_requests),
        cmocka_unit_test(pods_without_a_sample_of_their_load_are_not_idle),
        cmocka_unit_test(the_activators_times_count_only_where_nothing_waited),
        cmocka_unit_test(a_sample_stands_for_all_the_time_and_all_the_requests),
        cmocka_unit_test(a_high_minimum_is_replaced_by_the_goal_unless_it_is_kept),
        cmocka_unit_test(pods_that_are_always_nearly_full_need_more),
        cmocka_unit_test(pods_far_beyond_a_soft_target_need_more_although_nothing_waits),
        cmocka_unit_test(stock_advice_has_no_goal),
        cmocka_unit_test(a_great_rate_is_bundled_without_a_change_in_its_pods),
        cmocka_unit_test(a_timer_is_played_in_full_however_little_work_is_allowed),
        cmocka_unit_test(without_its_load_a_service_saves_nothing),
        cmocka_unit_test(pods_that_never_get_ready_are_no_saving),
        cmocka_unit_test(amounts_read_well_at_any_size),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
