/* A Service's settings over time: schedules, their time zones, and pins. */
#include "notes.h"

#include <time.h>

#include "settings/service_settings.h"
#include "settings/zone.h"

#define SERVICE_MIN SERVING_PREFIX "service-min-scale"
#define SERVICE_MAX SERVING_PREFIX "service-max-scale"
#define SCHEDULE SERVING_PREFIX "service-scale-schedule"
#define PIN SERVING_PREFIX "service-pinned-scale"

static msec at(const char *timestamp)
{
    msec wall;
    assert_true(parse_timestamp(timestamp, &wall));
    return wall;
}

static struct service_bounds bounds_at(struct pairs annotations, msec wall)
{
    struct buf notes = {0};
    struct service_settings *settings = service_settings_parse(annotations, NOTE_IN(&notes));
    expect_notes(&notes, "");
    struct service_bounds bounds = service_bounds_at(settings, wall);
    service_settings_free(settings);
    return bounds;
}

TEST(windows_open_and_close_on_the_local_clock)
{
    static const char office[] = "Mon-Fri 08:00-18:00 Europe/Berlin min=5",
                      nights[] = "Sat,Sun 22:00-06:00 UTC min=5",
                      small_hours[] = "Sun 02:15-02:45 Europe/Berlin min=5",
                      saturday_night[] = "saturday 22:00-6:00 America/New_York min=5";
    /* 5 January 2026 is a Monday. Berlin's clocks change on 29 March and 25 October. */
    static const struct {
        const char *schedule, *now;
        bool open;
        const char *next;
    } rows[] = {
        {office, "2026-01-05T06:59:59.999Z", false, "2026-01-05T07:00:00Z"},
        {office, "2026-01-05T07:00:00Z", true, "2026-01-05T17:00:00Z"},
        {office, "2026-01-09T17:00:00Z", false, "2026-01-12T07:00:00Z"},
        {office, "2026-03-27T17:00:00Z", false, "2026-03-30T06:00:00Z"},
        {office, "2090-07-03T06:00:00Z", true, "2090-07-03T16:00:00Z"},
        /* A night belongs to the day on which it starts. */
        {nights, "2026-01-10T03:00:00Z", false, "2026-01-10T22:00:00Z"},
        {nights, "2026-01-11T00:00:00Z", true, "2026-01-11T06:00:00Z"},
        {nights, "2026-01-12T05:59:59Z", true, "2026-01-12T06:00:00Z"},
        {"Fri-Mon 00:00-24:00 UTC min=5", "2026-01-05T23:59:59Z", true, "2026-01-06T00:00:00Z"},
        {"Fri-Mon 00:00-24:00 UTC min=5", "2026-01-06T00:00:00Z", false, "2026-01-09T00:00:00Z"},
        {"Mon 01:00-02:00 Pacific/Kiritimati min=5", "2026-01-04T11:30:00Z", true, "2026-01-04T12:00:00Z"},
        /* Seven hours in spring, and nine in autumn. */
        {saturday_night, "2026-03-08T03:00:00Z", true, "2026-03-08T10:00:00Z"},
        {saturday_night, "2026-11-01T02:00:00Z", true, "2026-11-01T11:00:00Z"},
        /* A skipped time does not come, and a repeated one counts once. */
        {small_hours, "2026-03-29T01:00:00Z", false, "2026-04-05T00:15:00Z"},
        {"Sun 02:30-04:00 Europe/Berlin min=5", "2026-03-29T01:00:00Z", true, "2026-03-29T02:00:00Z"},
        {small_hours, "2026-10-25T00:30:00Z", true, "2026-10-25T00:45:00Z"},
        {small_hours, "2026-10-25T01:30:00Z", false, "2026-11-01T01:15:00Z"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct service_bounds bounds = bounds_at(PAIRS({SCHEDULE, rows[i].schedule}), at(rows[i].now));
        if (bounds.min != (rows[i].open ? 5 : NO_BOUND) || bounds.next_change != at(rows[i].next))
            fail_msg("\"%s\" at %s: min %d until %s", rows[i].schedule, rows[i].now, bounds.min,
                     format_timestamp(bounds.next_change).text);
    }
}

TEST(the_first_open_window_that_names_a_bound_replaces_it)
{
    struct pairs annotations =
        PAIRS({SERVICE_MIN, "3"}, {SERVICE_MAX, "9"},
              {SCHEDULE, "Mon 08:00-10:00 UTC min=0;\nMon 09:00-11:00 UTC min=7 max=20;"});
    static const struct {
        const char *now;
        int32_t min, max;
    } rows[] = {{"2026-01-05T07:00:00Z", 3, 9},
                {"2026-01-05T08:00:00Z", 0, 9},
                {"2026-01-05T09:00:00Z", 0, 20},
                {"2026-01-05T10:00:00Z", 7, 20}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct service_bounds bounds = bounds_at(annotations, at(rows[i].now));
        assert_int_equal(bounds.min, rows[i].min);
        assert_int_equal(bounds.max, rows[i].max);
        assert_int_equal(bounds.min_scheduled, rows[i].min != 3);
        assert_int_equal(bounds.max_scheduled, rows[i].max != 9);
    }
}

TEST(nothing_changes_before_next_change)
{
    struct service_settings *settings = service_settings_parse(
        PAIRS({SCHEDULE, "Sun 01:45-02:15 Australia/Lord_Howe min=1; Sat 23:30-00:30 America/Santiago max=4;"
                         "Sat-Sun 23:00-02:30 Europe/Dublin min=2 max=3"}),
        NULL);
    assert_non_null(settings);
    msec start = at("2026-01-01T00:00:00Z");
    struct service_bounds held = service_bounds_at(settings, start);
    for (msec now = start; now < start + 366 * 24 * HOUR; now += 15 * MINUTE) {
        struct service_bounds bounds = service_bounds_at(settings, now);
        assert_true(bounds.next_change > now);
        assert_true(now >= held.next_change || (bounds.min == held.min && bounds.max == held.max));
        held = bounds;
    }
    service_settings_free(settings);
}

TEST(zones_agree_with_the_c_library)
{
    static const char *const names[] = {"Europe/Berlin",  "Europe/Dublin",    "America/Santiago",
                                        "America/Nuuk",   "Asia/Kolkata",     "Australia/Lord_Howe",
                                        "Asia/Jerusalem", "Africa/Casablanca"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct err err;
        struct zone *zone = zone_load(names[i], &err);
        assert_non_null(zone);
        setenv("TZ", names[i], true);
        tzset();
        /* Files list their changes up to 2037 at most, and give a rule for the rest. */
        for (time_t now = at("2036-01-01T00:00:00Z") / SECOND, end = now + 4L * 366 * SECONDS_PER_DAY;
             now < end; now += 3600) {
            struct tm local;
            assert_int_equal(zone_local_time(zone, now), now + localtime_r(&now, &local)->tm_gmtoff);
            assert_in_range(now - zone_first_moment(zone, now + local.tm_gmtoff), 0, 3600);
        }
        zone_free(zone);
    }
}

TEST(a_pin_ends_by_itself)
{
    msec end = at("2026-01-05T12:00:00Z");
    struct pairs annotations = PAIRS({PIN, "4 until 2026-01-05T13:00:00+01:00"});
    struct service_bounds before = bounds_at(annotations, end - 1), after = bounds_at(annotations, end);
    assert_true(before.pin == 4 && before.pin_ends == end && before.next_change == end);
    assert_true(after.pin == NO_BOUND && after.next_change == NEVER);

    struct service_bounds stopped = bounds_at(PAIRS({PIN, "0"}), end);
    assert_true(stopped.pin == 0 && stopped.pin_ends == NEVER);
}

TEST(a_minimum_and_a_maximum_end_by_themselves)
{
    msec noon = at("2026-01-05T12:00:00Z");
    struct pairs annotations =
        PAIRS({SERVICE_MIN, "3 until 2026-01-05T12:00:00Z"}, {SERVICE_MAX, "9 until 2026-01-05T13:00:00Z"});
    struct service_bounds both = bounds_at(annotations, noon - 1), one = bounds_at(annotations, noon),
                          none = bounds_at(annotations, noon + HOUR);
    assert_true(both.min == 3 && both.min_ends == noon && both.next_change == noon);
    assert_true(one.min == NO_BOUND && one.max == 9 && one.max_ends == noon + HOUR);
    assert_true(one.next_change == noon + HOUR && none.max == NO_BOUND && none.next_change == NEVER);
}

TEST(the_template_speaks_for_each_key_that_the_service_does_not_set)
{
    const struct {
        struct pairs own, template;
        int32_t min, max;
        bool min_from_template;
    } rows[] = {
        {NO_PAIRS, PAIRS({SERVICE_MIN, "2"}), 2, NO_BOUND, true},
        {PAIRS({SERVICE_MIN, "0"}), PAIRS({SERVICE_MIN, "2"}, {SERVICE_MAX, "5"}), 0, 5, false},
        {PAIRS({SERVICE_MAX, "0"}), PAIRS({SERVICE_MAX, "5"}), NO_BOUND, NO_BOUND, false},
        {PAIRS({SERVICE_MIN, "many"}), PAIRS({SERVICE_MIN, "2"}), 2, NO_BOUND, true},
        {PAIRS({SERVICE_MIN, "9 until 2026-01-05T13:00:00Z"}), PAIRS({SERVICE_MIN, "2"}), 9, NO_BOUND, false},
        {PAIRS({SERVICE_MIN, "9 until 2026-01-05T12:00:00Z"}), PAIRS({SERVICE_MIN, "2"}), 2, NO_BOUND, true},
        {PAIRS({SERVICE_MIN, "1"}), PAIRS({SCHEDULE, "Mon 08:00-18:00 UTC min=4"}), 4, NO_BOUND, true},
        {PAIRS({SCHEDULE, "Tue 08:00-18:00 UTC min=3"}), PAIRS({SCHEDULE, "Mon 08:00-18:00 UTC min=4"}),
         NO_BOUND, NO_BOUND, false},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct service_settings *settings = service_settings_resolve(rows[i].own, rows[i].template, "shop-2");
        struct service_bounds bounds = service_bounds_at(settings, at("2026-01-05T12:00:00Z"));
        assert_int_equal(bounds.min, rows[i].min);
        assert_int_equal(bounds.max, rows[i].max);
        assert_string_equal(bounds.min_from ? bounds.min_from : "",
                            rows[i].min_from_template ? "shop-2" : "");
        service_settings_free(settings);
    }
}

TEST(bad_values_name_their_cause_and_are_ignored)
{
    static const struct {
        struct pair given;
        const char *want;
    } rows[] = {
        {{SERVICE_MIN, "-1"}, "error: " SERVICE_MIN ": \"-1\" is not a whole number of 0 or more"},
        {{SERVICE_MAX, "0"}, ""},
        {{PIN, "4 until tomorrow"}, "RFC 3339"},
        {{PIN, "4 until 2026-02-30T00:00:00Z"}, "RFC 3339"},
        {{SERVING_PREFIX "min-scale", "1"}, "did you mean " SERVICE_MIN "?"},
        {{SERVING_PREFIX "rollout-duration", "60s"}, ""},
        {{SCHEDULE, " ; "}, "it has no window"},
        {{SCHEDULE, "Mon 08:00-18:00 min=5"}, "it needs days, times, a time zone"},
        {{SCHEDULE, "Mo 08:00-18:00 UTC min=5"}, "\"Mo\" is not a day"},
        {{SCHEDULE, "Mon 8-18 UTC min=5"}, "\"8-18\" is not a span"},
        {{SCHEDULE, "Mon 08:00-24:01 UTC min=5"}, "is not a span"},
        {{SCHEDULE, "Mon 08:00-08:00 UTC min=5"}, "a whole day is 00:00-24:00"},
        {{SCHEDULE, "Mon 08:00-18:00 UTC min=1; Tue 08:00-18:00 Berlin min=5"},
         "window 2: \"Berlin\" is not"},
        {{SCHEDULE, "Mon 08:00-18:00 UTC+2 min=5"}, "is not a time zone"},
        {{SCHEDULE, "Mon 08:00-18:00 Europe min=5"}, "is not a time zone"},
        {{SCHEDULE, "Mon 08:00-18:00 Europe/../Europe/Berlin min=5"}, "is not a time zone"},
        {{SCHEDULE, "Mon 08:00-18:00 UTC max=0"}, "\"max=0\" is neither"},
        {{SCHEDULE, "Mon 08:00-18:00 UTC min=1 min=2"}, "gives min twice"},
        {{SCHEDULE, "Mon 08:00-18:00 UTC min=3 max=2"}, "its min is above its max"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct buf notes = {0};
        assert_null(service_settings_parse((struct pairs){&rows[i].given, 1}, NOTE_IN(&notes)));
        expect_notes(&notes, rows[i].want);
    }
}

TEST(a_schedule_has_at_most_32_windows)
{
    struct buf text = {0}, notes = {0};
    for (int count = 1; count <= 33; count++) {
        buf_puts(&text, "Mon 08:00-18:00 Europe/Berlin min=1;");
        service_settings_free(service_settings_parse(PAIRS({SCHEDULE, buf_text(&text)}), NOTE_IN(&notes)));
        expect_notes(&notes, count <= 32 ? "" : "the limit of 32 windows");
    }
    buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_open_and_close_on_the_local_clock),
        cmocka_unit_test(the_first_open_window_that_names_a_bound_replaces_it),
        cmocka_unit_test(nothing_changes_before_next_change),
        cmocka_unit_test(zones_agree_with_the_c_library),
        cmocka_unit_test(a_pin_ends_by_itself),
        cmocka_unit_test(a_minimum_and_a_maximum_end_by_themselves),
        cmocka_unit_test(the_template_speaks_for_each_key_that_the_service_does_not_set),
        cmocka_unit_test(bad_values_name_their_cause_and_are_ignored),
        cmocka_unit_test(a_schedule_has_at_most_32_windows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
