/* The tracker on a fake clock. Each row is what one revision meets, second by second, and what must follow.
 */
#include "unit.h"

#include "tracker/tracker.h"
#include "usual.h"

/* What goes on for some seconds. */
struct phase {
    int seconds;
    int32_t ready;
    double reported; /* by an activator, each second; it is silent at 0 */
    double direct;   /* on the pods beyond that */
    bool scrapes_fail;
    bool frozen; /* the process does not run */
    /* At the end: */
    int32_t pods;
    int scrapes; /* within this phase */
    bool blind, unknown, may_sleep;
};

static struct settings s;
static struct facts f;
static struct tracker *tracker;

static int begin(UNUSED void **state)
{
    s = usual_settings();
    f = usual_facts(&s);
    tracker = NULL;
    return 0;
}

static int end(UNUSED void **state)
{
    tracker_free(tracker);
    return 0;
}

static void start(struct tracker_options options)
{
    tracker = track(&f, options);
}

/* Returns whether the pods were scraped. */
static bool play_step(const struct phase *phase, msec now)
{
    struct load reported = request_load(phase->reported, 0);

    if (now % SECOND == 0 && phase->reported > 0 && tracker_report(tracker, now, 1, reported))
        tracker_decide(tracker, now);
    if (now < tracker_next_tick(tracker) || !tracker_tick(tracker, now).scrape)
        return false;
    if (phase->scrapes_fail)
        tracker_scrape_failed(tracker, now, "refused");
    else
        tracker_scraped(tracker, now, request_load(phase->reported + phase->direct, 0), reported);
    return true;
}

static void play(int line, struct phase phase)
{
    int scrapes = 0;

    if (!tracker)
        start((struct tracker_options){.hears_activators = true});
    f.ready = f.replicas = phase.ready;
    follow(tracker, &f);
    for (msec ends = f.now.mono + phase.seconds * SECOND; f.now.mono < ends;) {
        f.now.mono += SCRAPE_LEAD;
        scrapes += !phase.frozen && play_step(&phase, f.now.mono);
    }
    measure(tracker, &f);
    if (f.measured.demand.pods != phase.pods || scrapes != phase.scrapes ||
        (f.measured.blind_since != NEVER) != phase.blind || f.measured.load_unknown != phase.unknown ||
        may_sleep(&f) != phase.may_sleep)
        fail_msg("line %d: %d pods, %d scrapes, blind %d, unknown %d, may sleep %d", line,
                 f.measured.demand.pods, scrapes, f.measured.blind_since != NEVER, f.measured.load_unknown,
                 may_sleep(&f));
}

#define FOR(...) play(__LINE__, (struct phase){__VA_ARGS__})

TEST(a_first_report_is_decided_at_once_and_later_ones_in_turn)
{
    FOR(1, .reported = 5, .pods = 1);
    FOR(1, .reported = 35, .pods = 2);
    FOR(1, .reported = 500, .pods = 2);
}

TEST(ticks_follow_the_phase_with_a_scrape_just_before_each_decision)
{
    static const struct {
        msec at;
        struct tick tick;
    } TICKS[] = {{600, {.scrape = true}},  {700, {.decided = true}},  {1600, {.scrape = true}},
                 {2600, {.scrape = true}}, {2700, {.decided = true}}, {3600, {.scrape = true}}};

    start((struct tracker_options){.phase = 700, .hears_activators = true});
    follow(tracker, &f);
    for (size_t i = 0; i < COUNT_OF(TICKS); i++) {
        struct tick early = tracker_tick(tracker, NOW + TICKS[i].at - 1);

        assert_false(early.scrape || early.decided);
        assert_int_equal(tracker_next_tick(tracker), NOW + TICKS[i].at);

        struct tick tick = tracker_tick(tracker, NOW + TICKS[i].at);

        assert_true(tick.scrape == TICKS[i].tick.scrape && tick.decided == TICKS[i].tick.decided);
    }
}

TEST(it_may_sleep_once_the_load_has_left_the_window)
{
    FOR(4, .reported = 5, .pods = 1);
    FOR(60, .pods = 1);
    FOR(6, .may_sleep = true);
}

TEST(three_failed_rounds_make_it_blind_and_one_answer_ends_that)
{
    FOR(2, .ready = 1, .scrapes_fail = true, .scrapes = 2, .unknown = true);
    FOR(1, .ready = 1, .scrapes_fail = true, .scrapes = 1, .blind = true);
    assert_string_equal(f.measured.scrape_error, "refused");
    FOR(1, .ready = 1, .direct = 15, .pods = 2, .scrapes = 1);
    assert_null(f.measured.scrape_error);
}

TEST(pods_are_not_scraped_while_the_activator_sees_all)
{
    s.burst_capacity = -1;
    FOR(10, .ready = 2, .reported = 15, .pods = 2);
}

TEST(pods_from_before_are_scraped_until_they_show_nothing_more)
{
    s.burst_capacity = -1;
    start((struct tracker_options){.hears_activators = true, .found_pods = true});
    FOR(4, .ready = 1, .direct = 5, .pods = 1, .scrapes = 4);
    FOR(4, .ready = 1, .pods = 1, .scrapes = 1);
}

TEST(pods_from_before_that_cannot_be_scraped_are_not_waited_for)
{
    s.burst_capacity = -1;
    start((struct tracker_options){.hears_activators = true, .found_pods = true});
    FOR(1, .ready = 1, .scrapes_fail = true, .scrapes = 1, .unknown = true);
    FOR(1, .ready = 1, .scrapes_fail = true, .scrapes = 1, .unknown = true);
    FOR(1, .ready = 1, .scrapes_fail = true, .scrapes = 1);
}

TEST(an_unrouted_revision_is_abandoned_once_no_request_can_be_left)
{
    s.burst_capacity = -1;
    f.routes.reachability = UNREACHABLE;
    FOR(359, .ready = 1);
    assert_false(f.measured.abandoned);
    FOR(1, .ready = 1);
    assert_true(f.measured.abandoned);
}

TEST(requests_on_unready_pods_count_once)
{
    FOR(2, .ready = 1, .direct = 10, .pods = 1, .scrapes = 2);
    tracker_scraped_unready(tracker, f.now.mono, 45, 15);
    FOR(2, .ready = 1, .direct = 10, .pods = 3, .scrapes = 2);
    assert_float_equal(f.measured.demand.stable, (10 + 10 + 40 + 40 + 40) / 5.0, 1e-6);
    assert_int_equal(f.measured.unready_busy_until, NOW + 2 * SECOND + f.request_timeout);
    tracker_scraped_unready(tracker, f.now.mono, 0, 0);
    measure(tracker, &f);
    assert_int_equal(f.measured.unready_busy_until, LONG_AGO);
}

TEST(a_pod_that_turns_unready_under_load_is_busy_until_it_is_asked)
{
    FOR(2, .ready = 1, .scrapes = 2);
    tracker_pod_turned_unready(tracker, f.now.mono);
    FOR(2, .ready = 1, .direct = 10, .pods = 1, .scrapes = 2);
    assert_int_equal(f.measured.unready_busy_until, LONG_AGO);
    tracker_pod_turned_unready(tracker, f.now.mono);
    FOR(2, .ready = 1, .direct = 10, .pods = 1, .scrapes = 2);
    assert_int_equal(f.measured.unready_busy_until, NOW + 4 * SECOND + f.request_timeout);
    FOR(2, .ready = 1, .direct = 10, .pods = 1, .scrapes = 2);
    assert_int_equal(f.measured.unready_busy_until, LONG_AGO);
}

TEST(without_reports_the_pods_speak_for_the_proxied_load)
{
    s.burst_capacity = -1;
    start((struct tracker_options){0});
    follow(tracker, &f);
    tracker_scraped(tracker, NOW, request_load(30, 0), request_load(30, 0));
    tracker_decide(tracker, NOW);
    FOR(4, .ready = 3, .direct = 30, .pods = 3, .scrapes = 4);
}

TEST(seconds_that_the_process_slept_through_were_not_idle)
{
    FOR(10, .ready = 4, .direct = 40, .pods = 4, .scrapes = 10);
    FOR(40, .ready = 4, .frozen = true, .pods = 4);
    FOR(2, .ready = 4, .direct = 40, .pods = 4, .scrapes = 3);
    assert_float_equal(f.measured.demand.stable, 40, 1e-6);
}

TEST(a_panic_keeps_its_peak_for_a_stable_window)
{
    s.burst_capacity = -1;
    FOR(2, .ready = 1, .reported = 80, .pods = 8);
    FOR(60, .ready = 8, .reported = 10, .pods = 8);
    FOR(2, .ready = 8, .reported = 10, .pods = 4);
}

TEST(a_changed_delay_applies_at_the_next_decision)
{
    s.burst_capacity = -1;
    s.stable_window = s.panic_window = SECOND;
    s.max_down_rate = 1000;
    FOR(10, .ready = 9, .reported = 90, .pods = 9);
    FOR(10, .ready = 9, .reported = 50, .pods = 5);
    s.scale_down_delay = HOUR;
    FOR(180, .ready = 5, .reported = 10, .pods = 5);
    s.scale_down_delay = MINUTE;
    FOR(2, .ready = 5, .reported = 10, .pods = 1);
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_first_report_is_decided_at_once_and_later_ones_in_turn),
        CASE(ticks_follow_the_phase_with_a_scrape_just_before_each_decision),
        CASE(it_may_sleep_once_the_load_has_left_the_window),
        CASE(three_failed_rounds_make_it_blind_and_one_answer_ends_that),
        CASE(pods_are_not_scraped_while_the_activator_sees_all),
        CASE(pods_from_before_are_scraped_until_they_show_nothing_more),
        CASE(pods_from_before_that_cannot_be_scraped_are_not_waited_for),
        CASE(an_unrouted_revision_is_abandoned_once_no_request_can_be_left),
        CASE(requests_on_unready_pods_count_once),
        CASE(a_pod_that_turns_unready_under_load_is_busy_until_it_is_asked),
        CASE(without_reports_the_pods_speak_for_the_proxied_load),
        CASE(seconds_that_the_process_slept_through_were_not_idle),
        CASE(a_panic_keeps_its_peak_for_a_stable_window),
        CASE(a_changed_delay_applies_at_the_next_decision),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
