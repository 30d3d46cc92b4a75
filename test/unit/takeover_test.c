/* Owners that come and go, beside one that never stops, on a fake clock and through the real summary. */
#include "unit.h"

#include "seeded.h"
#include "summary/takeover.h"
#include "usual.h"

#define UID "a-uid"
#define WALL (1767225600 * SECOND)

enum { LIVES = 150, SECONDS = 900 };

/* A revision whose pods start at once, and whose writes are stored at once. */
struct life {
    struct facts facts;
    struct policy_slot slot;
    struct tracker *tracker;
    char *summary;
    msec raised_at;
    int own_writes; /* that were made for the summary alone */
};

static void start_tracker(struct life *life, msec phase)
{
    struct tracker_options options = {.phase = phase, .hears_activators = true, .found_pods = true};
    struct view view = plan_view(&life->facts);

    tracker_free(life->tracker);
    slot_clear(&life->slot);
    slot_follow(&life->slot, view.settings);
    life->tracker = tracker_new(&life->slot, &view, options);
    life->raised_at = LONG_AGO;
}

static void life_begin(struct life *life, const struct settings *settings)
{
    *life = (struct life){.facts = usual_facts(settings), .summary = xstrdup("")};
    life->facts.now.wall = WALL + 300;
    start_tracker(life, 0);
}

static void life_end(struct life *life)
{
    tracker_free(life->tracker);
    slot_clear(&life->slot);
    free(life->summary);
}

/* Returns whether the summary was used. */
static bool restart(struct life *life, msec absence, msec phase)
{
    struct autoscaler autoscaler = {.object.uid = UID, .summary = life->summary};
    struct view view = plain_view(&life->facts);
    struct err err;

    start_tracker(life, phase);
    life->facts.inherited = (struct mark){life->facts.replicas, life->facts.now.mono};
    return takeover_resume(&autoscaler, absence, life->tracker, &view, &life->facts.inherited, &err) !=
           UNSTATED;
}

static void store(struct life *life, const struct plan *plan)
{
    struct facts *facts = &life->facts;
    struct takeover takeover = {life->summary, UID, life->tracker, facts, plan, life->raised_at};
    enum summary_state state = takeover_check(&takeover);
    bool anyway = plan->replicas != facts->replicas || plan->activity != facts->activity;

    if (anyway || state != SUMMARY_WILL_DO) {
        char *text = takeover_summary(&takeover);

        free(life->summary);
        life->summary = text;
    }
    life->own_writes += !anyway && state != SUMMARY_WILL_DO;
    if (!anyway && state == SUMMARY_TOO_LOW)
        life->raised_at = facts->now.mono;
    if (plan->activity != facts->activity)
        facts->activity_since = facts->now.mono;
    facts->activity = plan->activity;
    facts->replicas = facts->ready = plan->replicas;
}

static void live_a_second(struct life *life, double concurrency)
{
    struct facts *facts = &life->facts;
    struct load load = request_load(concurrency, concurrency);
    msec now = facts->now.mono += SECOND;

    facts->now.wall += SECOND;
    follow(life->tracker, facts);
    tracker_scraped(life->tracker, now, load, (struct load){0});
    tracker_tick(life->tracker, now);
    tracker_probe_passed(life->tracker, now);
    tracker_looked(life->tracker, now, concurrency > 0 ? PODS_BUSY : PODS_IDLE);

    struct view view = plain_view(facts);

    facts->measured = tracker_measure(life->tracker, &life->slot, &view);
    for (int pass = 0; pass < 2; pass++) {
        struct plan plan;

        plan_make(&plan, facts);
        store(life, &plan);
    }
}

static void live(struct life *life, int seconds, double concurrency)
{
    while (seconds-- > 0)
        live_a_second(life, concurrency);
}

static int32_t sometimes(struct dice *dice, int32_t most)
{
    return one_in(dice, 2) ? 1 + roll(dice, most) : 0;
}

static struct settings some_settings(struct dice *dice)
{
    struct settings settings = usual_settings();

    settings.stable_window = (10 + roll(dice, 30)) * SECOND;
    settings.panic_window = 2 * SECOND;
    settings.scale_down_delay = sometimes(dice, 100) * SECOND;
    settings.scale_down_step =
        (struct scale_down_step){2 + roll(dice, 3), false, sometimes(dice, 40) * SECOND};
    settings.keep_warm = sometimes(dice, 100) * SECOND;
    settings.spare_scale = one_in(dice, 4);
    settings.activation_scale = one_in(dice, 4) ? 2 : 0;
    return settings;
}

/* Each step down happens at a decision, and the owners decide at different moments. Over several steps, the
 * waits for a decision add up. */
enum { DECISION_SECONDS = DECISION_PERIOD / SECOND, DRIFT = 4 * DECISION_SECONDS };

static void compare_lives(uint64_t seed)
{
    struct dice dice = {seed};
    struct settings settings = some_settings(&dice);
    struct life unbroken, broken;
    int32_t expected[SECONDS], found[SECONDS];

    life_begin(&unbroken, &settings);
    life_begin(&broken, &settings);
    int window = (int)(settings.stable_window / SECOND), between_restarts = 5 + roll(&dice, 60);
    double load = 20 + roll(&dice, 100);

    live(&unbroken, 3 * window, load);
    live(&broken, 3 * window, load);
    for (int second = 0; second < SECONDS; second++) {
        if (one_in(&dice, 40))
            load = one_in(&dice, 2) ? 0 : floor(load / 2);
        if (one_in(&dice, between_restarts))
            restart(&broken, SECOND, 0);
        live_a_second(&unbroken, load);
        live_a_second(&broken, load);
        expected[second] = unbroken.facts.replicas;
        found[second] = broken.facts.replicas;
    }
    for (int second = 0; second < SECONDS - DECISION_SECONDS; second++) {
        int32_t least = expected[second + DECISION_SECONDS], most = expected[MAX(0, second - window - DRIFT)];

        if (found[second] < least || found[second] > most)
            fail_msg("seed %ju, second %d: %d pods, not %d to %d", (uintmax_t)seed, second, found[second],
                     least, most);
    }
    life_end(&unbroken);
    life_end(&broken);
}

TEST(restarts_remove_no_pod_sooner_and_none_more_than_a_window_later)
{
    for (uint64_t seed = 1; seed <= LIVES; seed++)
        compare_lives(seed);
}

static struct settings with_delay(void)
{
    struct settings settings = usual_settings();

    settings.scale_down_delay = HOUR;
    return settings;
}

TEST(a_steady_load_costs_no_write_and_nor_does_a_restart)
{
    struct settings settings = with_delay();
    struct life life;

    life_begin(&life, &settings);
    live(&life, 120, 35);
    life.own_writes = 0;
    live(&life, 600, 35);
    assert_true(restart(&life, SECOND, 700));
    live(&life, 7200, 35);
    assert_int_equal(life.own_writes, 0);
    life_end(&life);
}

TEST(a_load_on_the_edge_costs_two_writes_a_window)
{
    struct settings settings = with_delay();
    struct life life;

    life_begin(&life, &settings);
    struct dice dice = {1};

    live(&life, 120, 30);
    life.own_writes = 0;
    for (int second = 0; second < 30 * 60; second++)
        live_a_second(&life, 25 + roll(&dice, 11));
    assert_in_range(life.own_writes, 10, 2 * 30);
    life_end(&life);
}

/* The load asks for 2 pods, then for 3 for a few seconds, and for 2 again, while a delay keeps 4. */
static int seconds_until_two_pods(int restart_at)
{
    struct settings settings = with_delay();
    struct life life;
    int second = 0;

    settings.scale_down_delay = 5 * MINUTE;
    life_begin(&life, &settings);
    live(&life, 120, 35);
    live(&life, 150, 19);
    live(&life, 10, 30);
    for (; life.facts.replicas > 2; second++) {
        if (second == restart_at)
            assert_true(restart(&life, SECOND, 0));
        live_a_second(&life, 11);
    }
    life_end(&life);
    return second;
}

TEST(a_restart_after_a_rise_and_a_fall_is_at_most_a_window_late)
{
    int unbroken = seconds_until_two_pods(-1), window = (int)(with_delay().stable_window / SECOND);

    for (int restart_at = 0; restart_at < 2 * window; restart_at += 3)
        assert_in_range(seconds_until_two_pods(restart_at), unbroken - DECISION_SECONDS,
                        unbroken + window + DRIFT);
}

TEST(without_a_delay_a_revision_at_rest_has_no_summary)
{
    struct settings settings = usual_settings();
    struct life life;

    life_begin(&life, &settings);
    live(&life, 120, 95);
    live(&life, 120, 15);
    assert_string_equal(life.summary, "");
    live(&life, 300, 0);
    assert_int_equal(life.facts.replicas, 0);
    assert_string_equal(life.summary, "");
    life_end(&life);
}

TEST(unmeasured_time_is_not_idle_time)
{
    struct settings settings = with_delay();
    struct life life;

    life_begin(&life, &settings);
    live(&life, 120, 35);
    live(&life, 3000, 0);
    assert_false(restart(&life, 2 * MINUTE, 0));
    live(&life, 1800, 0);
    assert_true(restart(&life, SECOND, 0));
    live(&life, 1800, 0);
    assert_int_equal(life.facts.replicas, 4);
    live(&life, 65, 0);
    assert_int_equal(life.facts.replicas, 2);
    life_end(&life);
}

TEST(pods_that_someone_else_added_make_a_summary_unreliable)
{
    struct settings settings = with_delay();
    struct life life;

    life_begin(&life, &settings);
    live(&life, 120, 35);
    life.facts.replicas++;
    assert_false(restart(&life, SECOND, 0));
    life_end(&life);
}

TEST(a_delay_that_changed_meanwhile_counts_from_the_same_load)
{
    for (int minutes = 30; minutes <= 90; minutes += 60) {
        struct settings settings = with_delay();
        struct life life;

        life_begin(&life, &settings);
        live(&life, 120, 35);
        live(&life, 600, 0);
        settings.scale_down_delay = minutes * MINUTE;
        assert_true(restart(&life, SECOND, 0));
        live(&life, minutes * 60 - 600, 0);
        assert_int_equal(life.facts.replicas, 4);
        live(&life, 60, 0);
        assert_in_range(life.facts.replicas, 2, 3);
        life_end(&life);
    }
}

TEST(a_long_decline_fits_and_is_still_covered)
{
    struct settings settings = with_delay();
    struct life life;

    life_begin(&life, &settings);
    settings.max_down_rate = 1000;
    live(&life, 120, 3000);
    for (int pods = 299; pods > 0; pods--)
        live(&life, 10, 10.0 * pods);
    assert_in_range(strlen(life.summary), 1000, 2500);
    assert_true(restart(&life, SECOND, 0));
    live(&life, 1610, 10);
    /* An unbroken run has 203 by now, and had 209 a window ago. */
    assert_in_range(life.facts.replicas, 203, 209);
    life_end(&life);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(restarts_remove_no_pod_sooner_and_none_more_than_a_window_later),
        cmocka_unit_test(a_steady_load_costs_no_write_and_nor_does_a_restart),
        cmocka_unit_test(a_load_on_the_edge_costs_two_writes_a_window),
        cmocka_unit_test(a_restart_after_a_rise_and_a_fall_is_at_most_a_window_late),
        cmocka_unit_test(without_a_delay_a_revision_at_rest_has_no_summary),
        cmocka_unit_test(unmeasured_time_is_not_idle_time),
        cmocka_unit_test(pods_that_someone_else_added_make_a_summary_unreliable),
        cmocka_unit_test(a_delay_that_changed_meanwhile_counts_from_the_same_load),
        cmocka_unit_test(a_long_decline_fits_and_is_still_covered),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
