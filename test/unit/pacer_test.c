/* Which writes may be in flight together, and what the rate limit allows. */
#include "unit.h"

#include "apply/pacer.h"

/* Sends writes that are never answered, until there is no slot for another. */
static size_t fill(struct pacer *pacer, enum urgency urgency)
{
    size_t sent = 0;

    for (; pacer_has_slot(pacer, urgency); sent++)
        pacer_take_slot(pacer, urgency);
    return sent;
}

TEST(writes_that_hang_in_webhooks_leave_room_for_scaling_and_scaling_for_wake_ups)
{
    struct pacer pacer = pacer_make(0, 0, 0);

    assert_int_equal(fill(&pacer, URGENCY_ROUTINE), 8);
    assert_int_equal(fill(&pacer, URGENCY_PATH), 2);
    assert_int_equal(fill(&pacer, URGENCY_COST), 0);
    assert_int_equal(fill(&pacer, URGENCY_SCALE_UP), 4);
    assert_int_equal(fill(&pacer, URGENCY_SCALE_DOWN), 0);
    assert_int_equal(fill(&pacer, URGENCY_WAKE), 2);
}

TEST(slow_scale_downs_leave_room_for_scale_ups)
{
    struct pacer pacer = pacer_make(0, 0, 0);

    assert_int_equal(fill(&pacer, URGENCY_SCALE_DOWN), 4);
    assert_int_equal(fill(&pacer, URGENCY_SCALE_UP), 10);
}

TEST(wake_ups_may_take_every_slot_and_an_answer_frees_one)
{
    struct pacer pacer = pacer_make(0, 0, 0);

    assert_int_equal(fill(&pacer, URGENCY_WAKE), 16);
    assert_int_equal(pacer_wait(&pacer, URGENCY_WAKE, 0), 0);
    pacer_return_slot(&pacer, URGENCY_WAKE);
    assert_int_equal(fill(&pacer, URGENCY_ROUTINE), 1);
}

TEST(a_rate_limit_allows_one_burst_however_long_the_pause_was)
{
    struct pacer pacer = pacer_make(4, 2, 0);

    for (int i = 0; i < 2; i++) {
        assert_int_equal(pacer_wait(&pacer, URGENCY_SCALE_UP, HOUR), 0);
        pacer_take_slot(&pacer, URGENCY_SCALE_UP);
    }
    assert_in_range(pacer_wait(&pacer, URGENCY_SCALE_UP, HOUR), 250, 251);
    assert_int_equal(pacer_wait(&pacer, URGENCY_SCALE_UP, HOUR + 250), 0);
}

TEST(a_rush_outlasts_its_writes_by_half_but_not_by_long)
{
    struct pacer pacer = pacer_make(0, 0, 0);

    assert_int_equal(pacer_rush_left(&pacer, false, 1000), 0);
    assert_int_equal(pacer_rush_left(&pacer, true, 1000), NEVER);
    assert_int_equal(pacer_rush_left(&pacer, true, 1200), NEVER);
    assert_int_equal(pacer_rush_left(&pacer, false, 1300), 150);
    assert_int_equal(pacer_rush_left(&pacer, false, 1450), 0);
    pacer_rush_left(&pacer, true, 2000);
    assert_int_equal(pacer_rush_left(&pacer, false, 2000 + MINUTE), 500);
}

TEST(deletion_costs_neither_wait_for_the_rate_limit_nor_use_it_up)
{
    struct pacer pacer = pacer_make(1, 1, 0);

    fill(&pacer, URGENCY_COST);
    assert_int_equal(pacer_wait(&pacer, URGENCY_SCALE_DOWN, 0), 0);
    pacer_take_slot(&pacer, URGENCY_SCALE_DOWN);
    assert_int_equal(pacer_wait(&pacer, URGENCY_COST, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_that_hang_in_webhooks_leave_room_for_scaling_and_scaling_for_wake_ups),
        cmocka_unit_test(slow_scale_downs_leave_room_for_scale_ups),
        cmocka_unit_test(wake_ups_may_take_every_slot_and_an_answer_frees_one),
        cmocka_unit_test(a_rate_limit_allows_one_burst_however_long_the_pause_was),
        cmocka_unit_test(a_rush_outlasts_its_writes_by_half_but_not_by_long),
        cmocka_unit_test(deletion_costs_neither_wait_for_the_rate_limit_nor_use_it_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
