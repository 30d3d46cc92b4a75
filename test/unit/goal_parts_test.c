/* The wait goal's estimators, one by one, and its summary. */
#include "seeded.h"
#include "unit.h"

#include "goal/summary.h"

static struct second before;

static void see_pods(struct timing *timing, int32_t ready, int32_t replicas, int32_t terminating)
{
    struct second now = {
        .wall = before.wall + 1, .ready = ready, .replicas = replicas, .terminating = terminating};

    timing_observe(timing, &before, &now);
    before = now;
}

static void start_pod(struct timing *timing, int seconds)
{
    for (int second = 1; second < seconds; second++)
        see_pods(timing, 0, 1, 0);
    see_pods(timing, 1, 1, 0);
    see_pods(timing, 0, 0, 0);
}

TEST(start_times_that_vary_give_a_longer_lead_and_an_outage_counts_little)
{
    struct timing steady = {0}, varying = {0};

    for (int i = 0; i < 20; i++) {
        start_pod(&steady, 20);
        start_pod(&varying, i % 2 ? 10 : 30);
    }
    assert_float_equal(timing_lead(&steady, 0.1), 21, 0.01);
    assert_true(timing_lead(&varying, 0.1) > 30 && timing_lead(&varying, 60) == 0);
    start_pod(&steady, 3600);
    assert_true(timing_start(&steady) < 30);
}

TEST(a_pod_that_is_cancelled_or_was_already_starting_is_not_timed)
{
    static const int32_t seconds[][2] = {{0, 1}, {0, 1}, {0, 0}, {0, 1}, {0, 2}, {0, 2}, {1, 2}, {2, 2}};
    struct timing timing = {0};

    for (size_t i = 0; i < COUNT_OF(seconds); i++)
        see_pods(&timing, seconds[i][0], seconds[i][1], 0);
    assert_true(timing.starts == 1 && timing.start == 4);
}

TEST(a_pod_that_is_ready_within_a_second_is_timed_unless_it_was_there_before)
{
    struct timing timing = {0};

    before = (struct second){0};
    see_pods(&timing, 5, 5, 0);
    see_pods(&timing, 5, 2, 0);
    see_pods(&timing, 5, 5, 0);
    assert_true(timing.starts == 0);
    see_pods(&timing, 6, 6, 0);
    assert_true(timing.starts == 1 && timing.start == 1);
}

TEST(a_pod_that_never_goes_is_not_timed_for_ever)
{
    struct timing timing = {0};

    see_pods(&timing, 2, 2, 0);
    for (int second = 0; second < 1000; second++)
        see_pods(&timing, 1, 1, 1);
    assert_true(timing.stopping == 0 && timing.stop == 300);
}

TEST(the_rate_follows_a_clear_change_and_ignores_chance)
{
    struct rate rate = {0};
    struct dice dice = {1};

    for (int second = 0; second < 1000; second++) {
        rate_observe(&rate, 8 + roll(&dice, 5));
        assert_true(second < 100 || fabs(rate_estimate(&rate, 1) - 10) < 0.5);
    }
    for (int second = 0; second < 5; second++)
        rate_observe(&rate, 50);
    assert_true(rate_estimate(&rate, 1) > 30);
    rate_rest(&rate, 3600);
    assert_true(rate_estimate(&rate, 1) < 0.1);
}

TEST(bursts_that_were_seen_raise_the_risk_at_their_level_most)
{
    const struct terms terms = {1, 1, 1};
    struct risk risk = {0};
    struct odds odds = risk_assess(&risk, &terms, 4, 4);

    assert_true(odds_late(&odds, 8) < 0.02);
    for (int second = 0; second < 3000; second++) {
        double busy = second % 100 < 5 ? 20 : 4;

        risk_observe(&risk, &terms, (struct risk_sample){4, busy, busy, busy, 10});
    }
    odds = risk_assess(&risk, &terms, 4, 4);
    assert_true(odds_late(&odds, 8) > 0.5 && odds_late(&odds, 24) < 0.001);
    odds = risk_assess(&risk, &terms, 400, 400);
    assert_true(odds_late(&odds, 520) < 0.001);
}

TEST(gaps_that_agree_give_a_narrow_window)
{
    struct gaps gaps = {0};

    for (int i = 0; i < 30; i++)
        gaps_observe(&gaps, 300 + i % 2);
    assert_in_range(gaps_lull(&gaps, 2, 1000).ends, 285, 299);
    assert_true(isinf(gaps_lull(&gaps, 3000, 1000).ends));
}

TEST(any_number_of_gaps_fits_and_stays_in_order)
{
    struct gaps gaps = {0};
    struct dice dice = {2};

    for (int i = 0; i < 5000; i++) {
        gaps_observe(&gaps, 2 + roll(&dice, 1 << roll(&dice, 22)));
        assert_in_range(gaps.count, 1, GAP_CLUSTERS);
        for (int k = 1; k < gaps.count; k++)
            assert_true(gaps.clusters[k - 1].length <= gaps.clusters[k].length);
    }
}

/* Ten requests come in one second, and wait for a pod for so long. */
TEST(requests_are_late_once_and_only_when_their_time_is_up)
{
    static const struct {
        double within;
        int waited, late;
    } rows[] = {{0.1, 3, 10}, {1, 5, 10},   {10, 5, 0},      {10, 30, 10},
                {60, 50, 0},  {60, 90, 10}, {3600, 4000, 10}};

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct waits waits = {0};
        double late = 0;

        for (int second = 0; second < 8000; second++) {
            bool waiting = second < rows[i].waited;

            late +=
                waits_observe(&waits, &(struct second){.arrivals = second == 0 ? 10 : 0, .ready = !waiting},
                              waiting ? 10 : 0, rows[i].within);
        }
        assert_float_equal(late, rows[i].late, 0.01);
    }
}

/* Returns the requests that are taken to wait, once the same has been seen for three seconds. */
static double waiting_with(double concurrency, struct pod_loads pods, int32_t ready, int32_t terminating)
{
    struct settings settings = {.container_concurrency = 4, .wait_goal = {0.99, SECOND}};
    struct second now = {
        .concurrency = concurrency, .ready = ready, .replicas = ready, .terminating = terminating};
    struct observation seen = {.pods = &pods, .own_queue = NAN};
    struct serving serving = {0};

    for (int second = 0; second < 3; second++)
        serving_observe(&serving,
                        (struct serving_sample){&(struct view){.settings = &settings, .proxy = true}, &seen,
                                                &now, &now, 0});
    return serving.waiting;
}

TEST(what_has_not_reached_the_pods_waits_unless_other_pods_may_have_it)
{
    assert_float_equal(waiting_with(8, (struct pod_loads){{4, 1}, 2}, 2, 0), 3, 0);
    assert_float_equal(waiting_with(8, (struct pod_loads){{4, 4}, 2}, 2, 0), 0, 0);
    assert_float_equal(waiting_with(30, (struct pod_loads){{2, 2}, 2}, 10, 0), 0, 0);
    assert_float_equal(waiting_with(12, (struct pod_loads){{2, 2}, 2}, 2, 2), 0, 0);
    assert_float_equal(waiting_with(12, (struct pod_loads){{4, 4}, 2}, 2, 2), 4, 0);
}

static double price_after(double late, bool excused)
{
    struct allowance allowance = {0};

    for (int second = 0; second < 3600; second++)
        allowance_spend(
            &allowance,
            (struct spending){.seconds = 1, .pods = 4, .arrivals = 10, .late = late, .excused = excused},
            0.01);
    return allowance_price(&allowance, 0.01);
}

TEST(the_price_rises_with_late_requests_unless_they_are_excused)
{
    double on_goal = price_after(0.085, false);

    assert_true(price_after(0, false) < on_goal / 2 && price_after(0.2, false) > on_goal * 2);
    assert_float_equal(price_after(5, true), on_goal, 0.01);
}

#define RISK "\"risk\":\"bcdeghl.........................\",\"riskRequests\":1552"
#define HEAD "{\"format\":2,\"debt\":0,\"burstiness\":1," RISK

TEST(a_stored_summary_is_read_and_written_back)
{
    static const char STORED[] = "{\"format\":2,\"debt\":0.20,\"burstiness\":1.63,\"start\":[21,0.5],"
                                 "\"stop\":[32],\"request\":[3.02,30],"
                                 "\"podLimit\":[1.17,1],\"usual\":[1.82,4.75]," RISK
                                 ",\"gaps\":[2,6,0,300,0.5,1],\"openings\":[2.21,1,3.5],"
                                 "\"bursts\":[1767225000,27,3600,1.5,3],\"asleep\":[1767225100,1767228570]}";
    struct goal_state goal;
    struct buf written = {0};

    assert_true(goal_load(&goal, STORED, (struct instant){SECOND, 1767225600 * SECOND}, true));
    goal_save(&goal, &written);
    assert_string_equal(buf_text(&written), STORED);
    buf_free(&written);
}

/* It had taken an outage for requests of a millisecond, and a cap for bursts. */
TEST(a_summary_of_0_2_0_is_read_and_its_mistakes_do_no_harm)
{
    static const char STORED[] =
        "{\"debt\":3.30,\"burstiness\":1.63,\"start\":[21,0.5],\"request\":[0.001,30],\"fullPod\":[0.01,30],"
        "\"usual\":[1.82,4.75],\"opening\":[2.21,1.67],\"surges\":\".kgdcccdeghl.........aaaa.......\","
        "\"surgeRequests\":1552,\"gaps\":[2,6,0,300,0.5,1]}";
    struct goal_state goal;
    const struct goal_model *model = &goal.model;

    assert_true(goal_load(&goal, STORED, (struct instant){0}, true));
    assert_true(model->timing.start == 21 && model->pauses.gaps.count == 2 &&
                model->pauses.opening_requests == 2.21);
    assert_true(model->allowance.debt == 0 && model->serving.capacity.limit == 0 &&
                model->risk.all.exposure == 0);
    assert_false(pace_is_known(&model->serving.pace));
}

TEST(a_damaged_summary_changes_nothing)
{
    static const char *const rows[] = {
        "",
        "[]",
        "{}",
        "{\"format\":3,\"debt\":0,\"burstiness\":1," RISK "}",
        "{\"format\":2,\"debt\":9,\"burstiness\":1," RISK "}",
        "{\"format\":2,\"debt\":0,\"burstiness\":1e999," RISK "}",
        "{\"format\":2,\"debt\":0,\"burstiness\":1,\"risk\":\"abc\",\"riskRequests\":1}",
        HEAD ",\"gaps\":[1,2]}",
        HEAD ",\"gaps\":[0,1,0]}",
        HEAD ",\"start\":[-1,0]}",
        HEAD ",\"start\":7}",
        HEAD ",\"bursts\":[0,1,1,0,1]}",
    };
    struct goal_state goal;

    assert_true(goal_load(&goal, HEAD "}", (struct instant){0}, false));
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        goal.model.age = 7;
        if (goal_load(&goal, rows[i], (struct instant){0}, false) || goal.model.age != 7)
            fail_msg("%s was taken", rows[i]);
    }
}

#define ANY_OF(values) ((values)[roll(&dice, COUNT_OF(values))])

TEST(no_samples_or_settings_break_the_choice_or_the_summary)
{
    static const double LOADS[] = {0, 0, 0, 0.001, 1, 7, 1e4, 1e300, INFINITY, NAN, -1};
    static const double TARGETS[] = {0.01, 1, 5, 1000, INFINITY}, QUEUES[] = {NAN, NAN, 0, 3, 1e9};
    static const struct wait_goal GOALS[] = {{0.01, 1}, {0.99, SECOND}, {0.999999, HOUR}};
    struct dice dice = {3};

    for (int run = 0; run < 100; run++) {
        struct goal_state goal = {0}, read;
        struct settings settings;
        struct view view = {.settings = &settings, .most_pods = INT32_MAX};
        struct pod_loads pods = {{0, 3, 1e9F}, 1 + roll(&dice, 3)};
        struct buf summary = {0};

        for (int step = 0; step < 200; step++) {
            if (step % 50 == 0)
                settings = (struct settings){.wait_goal = ANY_OF(GOALS),
                                             .capacity = ANY_OF(TARGETS),
                                             .container_concurrency = roll(&dice, 3),
                                             .metric = one_in(&dice, 4) ? METRIC_RPS : METRIC_CONCURRENCY};

            struct observation seen = {request_load(ANY_OF(LOADS), ANY_OF(LOADS)),
                                       one_in(&dice, 2) ? &pods : NULL, ANY_OF(QUEUES), roll(&dice, 3),
                                       false};

            view.now.wall = view.now.mono += one_in(&dice, 10) ? roll(&dice, 100 * HOUR) : SECOND;
            view.ready = roll(&dice, 4);
            view.replicas = roll(&dice, 4);
            view.terminating = roll(&dice, 2);
            view.proxy = one_in(&dice, 2);
            goal_model_observe(&goal.model, &view, &seen, goal.choice.pods);
            goal_choose(&goal.choice, &goal.model, &view);
            assert_true(goal.choice.pods >=
                        (seen.load.of[SIGNAL_CONCURRENCY] > 0 || seen.load.of[SIGNAL_RPS] > 0));
            assert_true(isfinite(goal.model.forecast.slots) && isfinite(goal.model.price) &&
                        isfinite(goal.model.serving.late));
        }
        goal_save(&goal, &summary);
        if (!goal_load(&read, buf_text(&summary), view.now, true))
            fail_msg("%s was refused", buf_text(&summary));
        buf_free(&summary);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(start_times_that_vary_give_a_longer_lead_and_an_outage_counts_little),
        cmocka_unit_test(a_pod_that_is_cancelled_or_was_already_starting_is_not_timed),
        cmocka_unit_test(a_pod_that_is_ready_within_a_second_is_timed_unless_it_was_there_before),
        cmocka_unit_test(a_pod_that_never_goes_is_not_timed_for_ever),
        cmocka_unit_test(the_rate_follows_a_clear_change_and_ignores_chance),
        cmocka_unit_test(bursts_that_were_seen_raise_the_risk_at_their_level_most),
        cmocka_unit_test(gaps_that_agree_give_a_narrow_window),
        cmocka_unit_test(any_number_of_gaps_fits_and_stays_in_order),
        cmocka_unit_test(requests_are_late_once_and_only_when_their_time_is_up),
        cmocka_unit_test(what_has_not_reached_the_pods_waits_unless_other_pods_may_have_it),
        cmocka_unit_test(the_price_rises_with_late_requests_unless_they_are_excused),
        cmocka_unit_test(a_stored_summary_is_read_and_written_back),
        cmocka_unit_test(a_summary_of_0_2_0_is_read_and_its_mistakes_do_no_harm),
        cmocka_unit_test(a_damaged_summary_changes_nothing),
        cmocka_unit_test(no_samples_or_settings_break_the_choice_or_the_summary),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
