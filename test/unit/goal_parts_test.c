/* The wait goal's estimators, one by one, and its summary. */
#include "seeded.h"
#include <math.h>

#include "unit.h"

#include "goal/summary.h"

static void start_pod(struct start_time *start, int seconds)
{
    for (int second = 1; second < seconds; second++)
        start_time_observe(start, 0, 1);
    start_time_observe(start, 1, 1);
    start_time_observe(start, 0, 0);
}

TEST(start_times_that_vary_give_a_longer_lead_and_an_outage_counts_little)
{
    struct start_time steady = {0}, varying = {0};

    for (int i = 0; i < 20; i++) {
        start_pod(&steady, 20);
        start_pod(&varying, i % 2 ? 10 : 30);
    }
    assert_float_equal(start_time_lead(&steady), 21, 0.01);
    assert_true(start_time_lead(&varying) > 30);
    start_pod(&steady, 3600);
    assert_true(start_time_usual(&steady) < 30);
}

TEST(a_pod_that_is_cancelled_or_was_already_starting_is_not_timed)
{
    static const int32_t seconds[][2] = {{0, 1}, {0, 1}, {0, 0}, {0, 1}, {0, 2}, {0, 2}, {1, 2}, {2, 2}};
    struct start_time start = {0};

    for (size_t i = 0; i < COUNT_OF(seconds); i++)
        start_time_observe(&start, seconds[i][0], seconds[i][1]);
    assert_true(start.samples == 1 && start.mean == 4);
}

TEST(pods_that_have_only_begun_do_not_make_requests_look_long)
{
    struct pace pace = {0};

    for (int second = 0; second < 14; second++)
        pace_observe(&pace, (struct pace_sample){3 * (second + 1), 3, MAX(0, 2 * (second - 10)), 1});
    assert_true(pace_request_seconds(&pace) < 3);
    assert_false(pace_is_stalled(&pace, 6));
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

TEST(surges_that_were_seen_raise_the_risk_at_their_level_most)
{
    struct surges surges = {0};
    struct surge_risk before, same_level, other_level;

    surges_assess(&surges, 9, 3, &before);
    for (int second = 0; second < 3000; second++)
        surges_observe(&surges, 9, second % 10 ? (struct surge){3, 7, 10} : (struct surge){3, 40, 43}, 1);
    surges_assess(&surges, 9, 3, &same_level);
    surges_assess(&surges, 400, 3, &other_level);
    assert_true(surge_risk_late(&before, 30) < 0.001);
    assert_float_equal(surge_risk_late(&same_level, 30), 0.27, 0.05);
    assert_true(surge_risk_late(&other_level, 500) < 0.1);
    assert_true(surge_risk_late(&same_level, INFINITY) == 0);
}

TEST(gaps_that_agree_give_a_narrow_window)
{
    struct gaps gaps = {0};

    for (int i = 0; i < 30; i++)
        gaps_observe(&gaps, 300 + i % 2);
    assert_in_range(gaps_next_likely(&gaps, 2, 0.001), 285, 299);
    assert_true(isinf(gaps_next_likely(&gaps, 3000, 0.001)));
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

            late += waits_observe(&waits,
                                  (struct queue){waiting ? 10 : 0, second == 0 ? 10 : 0, waiting ? 0 : 10, 1},
                                  rows[i].within);
        }
        assert_float_equal(late, rows[i].late, 0.01);
    }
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
    double on_goal = price_after(0.1, false);

    assert_true(price_after(0, false) < on_goal / 2 && price_after(0.2, false) > on_goal * 2);
    assert_float_equal(price_after(5, true), on_goal, 0.01);
}

#define SURGES "\"surges\":\".kgdcccdeghl....................\",\"surgeRequests\":1552"

TEST(a_stored_summary_is_read_and_written_back)
{
    static const char STORED[] =
        "{\"debt\":0.20,\"burstiness\":1.63,\"start\":[21,0.5],\"request\":[3.02,30],"
        "\"fullPod\":[1.17,30],\"usual\":[1.82,4.75],\"opening\":[2.21,1.67]," SURGES
        ",\"gaps\":[2,6,0,300,0.5,1]}";
    struct goal_state goal;
    struct buf written = {0};

    assert_true(goal_load(&goal, STORED, (struct instant){0}, false));
    goal_save(&goal, &written);
    assert_string_equal(buf_text(&written), STORED);
    buf_free(&written);
}

TEST(a_damaged_summary_changes_nothing)
{
    static const char *const rows[] = {
        "",
        "[]",
        "{}",
        "{\"debt\":9,\"burstiness\":1," SURGES ",\"gaps\":[]}",
        "{\"debt\":0,\"burstiness\":1e999," SURGES ",\"gaps\":[]}",
        "{\"debt\":0,\"burstiness\":1," SURGES ",\"gaps\":[1,2]}",
        "{\"debt\":0,\"burstiness\":1," SURGES ",\"gaps\":[0,1,0]}",
        "{\"debt\":0,\"burstiness\":1," SURGES ",\"gaps\":[],\"start\":[-1,0]}",
        "{\"debt\":0,\"burstiness\":1," SURGES ",\"gaps\":[],\"start\":7}",
        "{\"debt\":0,\"burstiness\":1,\"surges\":\"abc\",\"surgeRequests\":1,\"gaps\":[]}",
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct goal_state goal = {.model.age = 7};

        if (goal_load(&goal, rows[i], (struct instant){0}, false) || goal.model.age != 7)
            fail_msg("%s was taken", rows[i]);
    }
}

TEST(no_samples_or_settings_break_the_choice_or_the_summary)
{
    static const double LOADS[] = {0, 0, 0, 0.001, 1, 7, 1e4, 1e300, INFINITY, NAN, -1};
    static const double LIMITS[] = {0.01, 1, 5, 1000, INFINITY};
    static const struct wait_goal GOALS[] = {{0.01, 1}, {0.99, SECOND}, {0.999999, HOUR}};
    struct dice dice = {3};

    for (int run = 0; run < 100; run++) {
        struct goal_state goal = {0}, read;
        struct goal_terms terms;
        struct buf summary = {0};

        for (msec step = 0, now = 0; step < 200; step++) {
            if (step % 50 == 0)
                terms = (struct goal_terms){GOALS[roll(&dice, COUNT_OF(GOALS))],
                                            LIMITS[roll(&dice, COUNT_OF(LIMITS))],
                                            LIMITS[roll(&dice, COUNT_OF(LIMITS))]};

            struct goal_sample sample = {.now = now += one_in(&dice, 10) ? roll(&dice, 100 * HOUR) : SECOND};

            sample.concurrency = LOADS[roll(&dice, COUNT_OF(LOADS))];
            sample.arrivals = LOADS[roll(&dice, COUNT_OF(LOADS))];
            sample.ready = roll(&dice, 4);
            sample.replicas = roll(&dice, 4);
            goal_model_observe(&goal.model, &terms, sample);
            goal_choose(&goal.choice, &goal.model, &terms);
            assert_true(goal.choice.pods >= (sample.concurrency > 0 || sample.arrivals > 0));
            assert_true(isfinite(goal.model.forecast) && isfinite(goal.model.price));
        }
        goal_save(&goal, &summary);
        if (!goal_load(&read, buf_text(&summary), (struct instant){0}, false))
            fail_msg("%s was refused", buf_text(&summary));
        buf_free(&summary);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(start_times_that_vary_give_a_longer_lead_and_an_outage_counts_little),
        cmocka_unit_test(a_pod_that_is_cancelled_or_was_already_starting_is_not_timed),
        cmocka_unit_test(pods_that_have_only_begun_do_not_make_requests_look_long),
        cmocka_unit_test(the_rate_follows_a_clear_change_and_ignores_chance),
        cmocka_unit_test(surges_that_were_seen_raise_the_risk_at_their_level_most),
        cmocka_unit_test(gaps_that_agree_give_a_narrow_window),
        cmocka_unit_test(any_number_of_gaps_fits_and_stays_in_order),
        cmocka_unit_test(requests_are_late_once_and_only_when_their_time_is_up),
        cmocka_unit_test(the_price_rises_with_late_requests_unless_they_are_excused),
        cmocka_unit_test(a_stored_summary_is_read_and_written_back),
        cmocka_unit_test(a_damaged_summary_changes_nothing),
        cmocka_unit_test(no_samples_or_settings_break_the_choice_or_the_summary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
