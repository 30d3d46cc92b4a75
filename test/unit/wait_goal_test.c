#include "notes.h"

TEST(goals_as_people_type_them)
{
    static const struct {
        const char *typed, *meant;
    } rows[] = {
        {"99% within 1s", "99% within 1s"},           {"  99 %  WITHIN  1 s\n", "99% within 1s"},
        {"99.9% within 500ms", "99.9% within 500ms"}, {"99,5% within 1,5s", "99.5% within 1s500ms"},
        {"90% in 2 seconds", "90% within 2s"},        {"p95<250ms", "95% within 250ms"},
        {"P99 <= 1 min 30 sec", "99% within 1m30s"},  {"50% under 1h", "50% within 1h"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct wait_goal goal;
        assert_true(wait_goal_parse(rows[i].typed, &goal));
        assert_string_equal(wait_goal_format(goal).text, rows[i].meant);
    }
}

TEST(what_is_unclear_or_out_of_range_is_refused)
{
    static const char *const rows[] = {
        "",
        "off",
        "99%",
        "1s",
        "99 within 1s",
        "0.99% within 1s",
        "100% within 1s",
        "p999 < 1s",
        "99% within 1",
        "99% within 0s",
        "99% within -1s",
        "99% within 61m",
        "99% within 1,000ms",
        "9 9% within 1s",
        "99% within 1s please",
        "99% within 1 month",
        "nan% within 1s",
        "99..9% within 1s",
        "99% within 1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s1s",
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct wait_goal goal = {0};
        if (wait_goal_parse(rows[i], &goal) || goal.share != 0)
            fail_msg("\"%s\" was taken", rows[i]);
    }
}

TEST(the_annotations_that_a_goal_makes_idle_are_named)
{
#define A AUTOSCALING_PREFIX
    const struct {
        struct pairs annotations;
        const char *want;
    } rows[] = {
        {PAIRS({A "wait-goal", "p99 < 1s"}, {A "targetUtilizationPercentage", "50"}, {A "window", "10s"},
               {A "min-scale", "1"}),
         "targetUtilizationPercentage does not count pods under wait-goal \"99% within 1s\"\nwindow does "
         "not"},
        {PAIRS({A "wait-goal", "99% within 1s"}, {A "signals", "cpu=1"}, {A "window", "10s"}), ""},
        {PAIRS({A "wait-goal", "Off"}, {A "window", "10s"}), ""},
        {PAIRS({A "wait-goal", "99%"}, {A "window", "10s"}),
         "error: " A "wait-goal: \"99%\" is not PERCENT%"},
    };
    struct cluster_settings *cluster = cluster_settings_new();
    struct buf notes = {0};

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        settings_check_annotations(cluster, rows[i].annotations, NOTE_IN(&notes));
        expect_notes(&notes, rows[i].want);
    }
    cluster_settings_free(cluster);
}

TEST(a_target_beside_a_container_concurrency_has_no_effect)
{
    struct cluster_settings *cluster = cluster_settings_new();
    struct settings settings;

    settings_resolve(&settings, cluster, PAIRS({A "wait-goal", "p99 < 1s"}, {A "target", "2"}), 4);
    assert_float_equal(settings.capacity, 4, 0);
    cluster_settings_free(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(goals_as_people_type_them),
        cmocka_unit_test(what_is_unclear_or_out_of_range_is_refused),
        cmocka_unit_test(the_annotations_that_a_goal_makes_idle_are_named),
        cmocka_unit_test(a_target_beside_a_container_concurrency_has_no_effect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
