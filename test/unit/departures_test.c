/* The CPU of removed pods, while the others do not show it. */
#include "collect/departures.h"

#include "unit.h"

#define BOOT (1000 * HOUR) /* on the wall clock */

static double unseen(struct departures *departures, msec measured_since, msec now)
{
    return departures_unseen_cores(departures, BOOT + measured_since,
                                   (struct instant){.mono = now, .wall = BOOT + now});
}

TEST(a_removed_pod_counts_until_the_others_are_measured_again)
{
    struct departures departures = {0};

    departures_note(&departures, &(struct pod){.state = POD_TERMINATING}, 1, MINUTE);
    departures_note(&departures, NULL, 2, 2 * MINUTE);
    assert_true(unseen(&departures, 0, 2 * MINUTE) == 3);
    assert_true(unseen(&departures, MINUTE, 3 * MINUTE) == 2);
    assert_true(unseen(&departures, 2 * MINUTE, 3 * MINUTE) == 0);
    departures_free(&departures);
}

TEST(a_pod_whose_readiness_flaps_has_not_left)
{
    struct departures departures = {0};

    for (msec now = MINUTE; now < 10 * MINUTE; now += 20 * SECOND) {
        departures_note(&departures, &(struct pod){.state = POD_UNREADY}, 1, now);
        assert_true(unseen(&departures, now - MINUTE, now) == 0);
    }
    departures_free(&departures);
}

TEST(later_departures_do_not_prolong_earlier_ones)
{
    struct departures departures = {0};

    for (msec now = MINUTE; now <= 10 * MINUTE; now += MINUTE)
        departures_note(&departures, NULL, 1, now);
    assert_true(unseen(&departures, 0, 10 * MINUTE) == 3);
    assert_true(unseen(&departures, 0, 10 * MINUTE + USAGE_PATIENCE) == 0);
    departures_free(&departures);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_removed_pod_counts_until_the_others_are_measured_again),
        cmocka_unit_test(a_pod_whose_readiness_flaps_has_not_left),
        cmocka_unit_test(later_departures_do_not_prolong_earlier_ones),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
