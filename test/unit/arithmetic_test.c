/* The arithmetic of Knative's autoscaler, branch by branch. Each figure is worked out from the formula. */
#include "unit.h"

#include "load/window.h"
#include "policy/stock.h"
#include "tracker/tracker.h"
#include "usual.h"

#define GAP (-1) /* a second without a sample */

struct average_row {
    const char *name;
    int window, seconds; /* the average is taken in the last of these seconds */
    double samples[6], want;
};

static void expect_averages(enum averaging averaging, const struct average_row *rows, size_t count)
{
    for (const struct average_row *row = rows; row < rows + count; row++) {
        struct window window = {0};
        window_resize(&window, row->window);
        for (int second = 0; second < row->seconds; second++)
            if (row->samples[second] != GAP)
                window_set(&window, 100 + second, row->samples[second]);
        double got = window_average(&window, 100 + row->seconds - 1, averaging);
        window_free(&window);
        if (!(fabs(got - row->want) <= 1e-12))
            fail_msg("%s: %.12g, not %.12g", row->name, got, row->want);
    }
}

TEST(the_linear_average)
{
    static const struct average_row rows[] = {
        {"a young window has only the seconds so far", 4, 2, {2, 4}, 3},
        {"a full one has the last n", 4, 6, {1, 2, 3, 4, 5, 6}, 4.5},
        {"a gap between samples is zero", 4, 6, {9, 9, 6, GAP, GAP, 2}, 2},
        {"seconds after the last sample are left out", 4, 6, {1, 2, 3, 6, GAP, GAP}, 4.5},
        {"it is rounded down to 6 decimals", 4, 3, {1, 0, 0}, 0.333333},
        {"or up", 4, 3, {2, 0, 0}, 0.666667},
        {"a sample lasts for the window", 4, 4, {8, GAP, GAP, GAP}, 8},
        {"and no longer", 4, 5, {8, GAP, GAP, GAP, GAP}, 0},
        {"an empty window starts afresh", 4, 5, {8, GAP, GAP, GAP, 2}, 2},
    };
    expect_averages(AVERAGE_LINEAR, rows, COUNT_OF(rows));
}

/* Over 4 s the newest weight is 1 - 0.0001^(1/4) = 0.9, and the next are 0.09, 0.009 and 0.0009. */
TEST(the_weighted_average)
{
    static const struct average_row rows[] = {
        {"each second weighs a tenth of the next", 4, 4, {1000, 100, 10, 1}, 3.6},
        {"it is not normalised", 4, 1, {10}, 9},
        {"nor rounded", 4, 1, {1e-7}, 9e-8},
        {"a gap between samples is zero", 4, 3, {10, GAP, 10}, 9.09},
        {"so is one after the last", 4, 3, {10, GAP, GAP}, 0.09},
        {"what left the window counts for nothing", 4, 5, {1000, 0, 0, 10, GAP}, 0.9},
        {"over 2 s the newest weight is 0.99", 2, 2, {100, 100}, 99.99},
        {"over 60 s it would be 0.14, and is 0.2", 60, 2, {10, 10}, 3.6},
    };
    expect_averages(AVERAGE_WEIGHTED, rows, COUNT_OF(rows));
}

struct decision_row {
    const char *name;
    int second;
    int32_t ready;
    double stable, panic;
    int32_t want;
    bool panicking, unreachable;
};

/* The rows are one revision's decisions, in order. */
static void expect_decisions(const struct settings *settings, const struct decision_row *rows, size_t count)
{
    struct panic panic = {0};
    for (const struct decision_row *row = rows; row < rows + count; row++) {
        struct demand demand = {.stable = row->stable, .panic = row->panic};
        struct view view = {.now.mono = NOW + row->second * SECOND,
                            .settings = settings,
                            .ready = row->ready,
                            .unreachable = row->unreachable};
        int32_t got = STOCK_POLICY.decide(&panic, &view, &demand);
        if (got != row->want || demand.panicking != row->panicking)
            fail_msg("%s: %d pods, %s", row->name, got, demand.panicking ? "in panic" : "calm");
    }
}

/* The target is 10 throughout. */
TEST(pods_follow_the_stable_average_within_the_rates)
{
    static const struct decision_row rows[] = {
        {"an exact multiple", .ready = 3, .stable = 30, .want = 3},
        {"anything more rounds up", .ready = 3, .stable = 30.1, .want = 4},
        {"the panic average counts only in panic", .ready = 3, .stable = 20, .panic = 50, .want = 2},
        {"down to floor(7 / 2)", .ready = 7, .want = 3},
        {"unless it is unreachable", .ready = 7, .unreachable = true, .want = 0},
        {"up to ceil(3 * 1.5)", .ready = 3, .stable = 90, .want = 5},
        {"no ready pod counts as one", .ready = 0, .stable = 90, .want = 2},
    };
    struct settings settings = usual_settings();
    settings.max_up_rate = 1.5;
    expect_decisions(&settings, rows, COUNT_OF(rows));
}

TEST(activation_scale_needs_load_and_beats_the_upward_rate)
{
    static const struct decision_row rows[] = {
        {"no load", .ready = 1, .want = 0},
        {"pods that only the downward rate keeps", .ready = 4, .want = 2},
        {"any load", .ready = 1, .stable = 0.1, .want = 5},
        {"more load", .ready = 6, .stable = 70, .want = 7},
        {"load in the panic window alone", .ready = 1, .panic = 20, .want = 5, .panicking = true},
    };
    struct settings settings = usual_settings();
    settings.max_up_rate = 2;
    settings.activation_scale = 5;
    expect_decisions(&settings, rows, COUNT_OF(rows));
}

TEST(panic_keeps_the_largest_result_for_a_stable_window)
{
    static const struct decision_row rows[] = {
        {"7 pods for 4 is below the threshold", 0, .ready = 4, .stable = 40, .panic = 70, .want = 4},
        {"8 is at it", 2, .ready = 4, .stable = 40, .panic = 70.1, .want = 8, .panicking = true},
        {"nothing goes down", 4, .ready = 8, .stable = 10, .panic = 10, .want = 8, .panicking = true},
        {"the stable average may win", 6, .ready = 8, .stable = 90, .want = 9, .panicking = true},
        {"so may the panic average", 8, .ready = 8, .panic = 100, .want = 10, .panicking = true},
        {"renewed", 30, .ready = 1, .panic = 20, .want = 10, .panicking = true},
        {"exactly a window later", 90, .ready = 1, .stable = 10, .want = 10, .panicking = true},
        {"over", 92, .ready = 1, .stable = 10, .want = 1},
        {"the next starts anew", 94, .ready = 1, .panic = 30, .want = 3, .panicking = true},
        {"within the upward rate", 96, .ready = 1, .panic = 900, .want = 4, .panicking = true},
    };
    struct settings settings = usual_settings();
    settings.max_up_rate = 4;
    expect_decisions(&settings, rows, COUNT_OF(rows));
}

/* Without load, the downward rate makes the result half of the ready pods. */
static int32_t demand_at(struct tracker *tracker, struct facts *facts, msec after, int32_t ready)
{
    facts->ready = ready;
    follow(tracker, facts);
    tracker_decide(tracker, NOW + after);
    measure(tracker, facts);
    return facts->measured.demand.pods;
}

TEST(the_delay_counts_two_second_slots_of_the_clock)
{
    static const struct {
        msec delay, peak, later;
        bool unreachable;
        int32_t want;
    } rows[] = {
        {0, 0, 2000, .want = 1},     {4000, 0, 3999, .want = 10},
        {4000, 0, 4000, .want = 1},  {4000, 1999, 4000, .want = 1}, /* the same slot as 0 */
        {5000, 0, 4000, .want = 10},                                /* three slots */
        {5000, 0, 6000, .want = 1},  {HOUR, 0, 2000, .unreachable = true, .want = 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct settings settings = usual_settings();
        settings.scale_down_delay = rows[i].delay;
        struct facts facts = usual_facts(&settings);
        struct tracker *tracker = track(&facts, (struct tracker_options){0});
        assert_int_equal(demand_at(tracker, &facts, rows[i].peak, 20), 10);
        facts.routes.reachability = rows[i].unreachable ? UNREACHABLE : REACHABLE;
        assert_int_equal(demand_at(tracker, &facts, rows[i].later, 2), rows[i].want);
        tracker_free(tracker);
    }
}

TEST(excess_burst_capacity_is_what_the_panic_average_leaves)
{
    static const struct {
        double burst_capacity, panic;
        int32_t ready;
        double want;
    } rows[] = {{15, 4.5, 3, 10}, {15, 15.5, 3, -1}, {15, 2, 0, -17}, {0, 99, 3, 0}, {-1, 0, 3, -1}};
    struct settings settings = usual_settings();
    settings.target = 7; /* the capacity of 10 is what counts */
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        settings.burst_capacity = rows[i].burst_capacity;
        struct demand demand = {.stable = 1000, .panic = rows[i].panic};
        assert_float_equal(excess_burst_capacity(&settings, &demand, rows[i].ready), rows[i].want, 0);
    }
}

#define KEY(name) AUTOSCALING_PREFIX name

TEST(capacity_target_and_panic_window_follow_the_annotations)
{
    static const struct {
        struct pair given[2];
        int32_t container_concurrency;
        double capacity, target;
        int panic_seconds;
    } rows[] = {
        {{{0}}, 0, 100, 70, 6},
        {{{0}}, 20, 20, 14, 6},
        {{{KEY("target"), "10"}}, 20, 10, 7, 6},
        {{{KEY("target"), "50"}}, 20, 20, 14, 6},
        {{{KEY("metric"), "rps"}}, 20, 200, 140, 6},
        {{{KEY("metric"), "rps"}, {KEY("target"), "50"}}, 20, 50, 35, 6},
        {{{KEY("target-utilization-percentage"), "50"}}, 0, 100, 50, 6},
        {{{KEY("target"), "0.01"}}, 0, 0.01, 0.01, 6},
        {{{KEY("window"), "24s"}}, 0, 100, 70, 2},
        {{{KEY("window"), "26s"}}, 0, 100, 70, 3},
        {{{KEY("window"), "6s"}, {KEY("panic-window-percentage"), "1"}}, 0, 100, 70, 1},
    };
    struct cluster_settings *cluster = cluster_settings_new();
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct settings settings;
        size_t count = (rows[i].given[0].key != NULL) + (rows[i].given[1].key != NULL);
        settings_resolve(&settings, cluster, (struct pairs){rows[i].given, count},
                         rows[i].container_concurrency);
        assert_float_equal(settings.capacity, rows[i].capacity, 1e-6);
        assert_float_equal(settings.target, rows[i].target, 1e-6);
        assert_int_equal(settings.panic_window, rows[i].panic_seconds * SECOND);
    }
    cluster_settings_free(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_linear_average),
        cmocka_unit_test(the_weighted_average),
        cmocka_unit_test(pods_follow_the_stable_average_within_the_rates),
        cmocka_unit_test(activation_scale_needs_load_and_beats_the_upward_rate),
        cmocka_unit_test(panic_keeps_the_largest_result_for_a_stable_window),
        cmocka_unit_test(the_delay_counts_two_second_slots_of_the_clock),
        cmocka_unit_test(excess_burst_capacity_is_what_the_panic_average_leaves),
        cmocka_unit_test(capacity_target_and_panic_window_follow_the_annotations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
