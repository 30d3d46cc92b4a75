/* The search of kpad tune, on a made-up revision whose best settings are known. */
#include "unit.h"

#include "tune/search.h"

enum { PODS, SAVING, RESERVE, USELESS, KNOB_COUNT };

/* A saving lowers the cost and needs as much reserve; a pod takes away a tenth of the late requests. */
static bool measure(UNUSED void *arg, struct trial *trial)
{
    const uint8_t *choices = trial->candidate.choices;

    trial->cost = 1000 + 100 * choices[PODS] - 90 * choices[SAVING] + 30 * choices[RESERVE];
    trial->late = choices[SAVING] > choices[RESERVE] ? 1 : (10 - choices[PODS]) / 10.0;
    return choices[SAVING] != 5;
}

static struct trial choose(double allowed)
{
    struct knobs knobs = {
        .items = {[PODS] = {.count = 8},
                  [SAVING] = {.count = 5},
                  [RESERVE] = {.count = 9},
                  [USELESS] = {.count = 20}},
        .count = KNOB_COUNT,
    };
    struct search search = {.knobs = &knobs, .measure = measure};

    search_explore(&search, allowed, 600);

    struct trial trial = search_choose(&search, allowed);

    free(search.trials);
    return trial;
}

TEST(it_finds_the_cheapest_valid_settings_and_changes_nothing_else)
{
    assert_memory_equal(choose(0.4).candidate.choices, ((uint8_t[]){6, 4, 4, 0}), KNOB_COUNT);
}

TEST(a_goal_out_of_reach_gets_the_cheapest_of_the_least_late)
{
    assert_memory_equal(choose(0.01).candidate.choices, ((uint8_t[]){8, 4, 4, 0}), KNOB_COUNT);
}

TEST(every_value_of_every_knob_is_valid_and_within_the_limits)
{
    struct scenario present = {.container_concurrency = 1};
    bool kept[SETTING_COUNT] = {false};
    struct knobs knobs = knobs_for(
        &(struct knob_limits){.present = &present, .most_pods = INT32_MAX, .span = HOUR, .kept = kept});

    assert_true(knobs.count > 0);
    for (const struct knob *knob = knobs.items; knob < knobs.items + knobs.count; knob++) {
        struct setting_value last = {0};

        for (size_t i = 0; i < knob->count; i++)
            assert_true(setting_parse((int)knob->setting, ON_REVISION, knob->values[i], &last));
        if (knob->setting == SET_SCALE_DOWN_DELAY)
            assert_true(last.number == 5 * MINUTE);
    }
    knobs_free(&knobs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_the_cheapest_valid_settings_and_changes_nothing_else),
        cmocka_unit_test(a_goal_out_of_reach_gets_the_cheapest_of_the_least_late),
        cmocka_unit_test(every_value_of_every_knob_is_valid_and_within_the_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
