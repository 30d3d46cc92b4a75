/* How long kpad waits: between retries, and from a condition's last transition. */
#include "unit.h"

#include "base/backoff.h"
#include "knative/conditions.h"

TEST(retries_double_their_wait_up_to_a_limit)
{
    static const msec want[] = {100, 200, 400, 800, 1000, 1000};
    for (unsigned i = 0; i < COUNT_OF(want); i++)
        assert_in_range(backoff_delay(i + 1, 100, SECOND), want[i], want[i] * 3 / 2);
}

/* A condition that turned False 1000 s after 1970, as seen at that moment of the two clocks. */
static struct conditions inactive_seen_at(struct arena *arena, msec mono, msec wall)
{
    cJSON *json = cJSON_Parse(
        "[{\"type\": \"Active\", \"status\": \"False\", \"lastTransitionTime\": \"1970-01-01T00:16:40Z\"}]");
    struct conditions conditions =
        conditions_decode(arena, json, (struct instant){.mono = mono, .wall = wall});
    cJSON_Delete(json);
    return conditions;
}

TEST(a_wait_counts_from_the_end_of_the_stamped_second_and_never_from_the_future)
{
    struct arena arena = {0};
    assert_int_equal(inactive_seen_at(&arena, 50 * SECOND, 1010 * SECOND).items->since, 41 * SECOND);
    assert_int_equal(inactive_seen_at(&arena, 50 * SECOND, 900 * SECOND).items->since, 50 * SECOND);
    arena_free(arena);
}

TEST(a_jump_of_the_wall_clock_does_not_age_a_condition_that_is_seen_again)
{
    struct arena arena = {0};
    struct conditions before = inactive_seen_at(&arena, 50 * SECOND, 1010 * SECOND);
    struct conditions after = inactive_seen_at(&arena, 51 * SECOND, 1011 * SECOND + HOUR);
    conditions_inherit(after, before);
    assert_int_equal(after.items->since, 41 * SECOND);
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(retries_double_their_wait_up_to_a_limit),
        cmocka_unit_test(a_wait_counts_from_the_end_of_the_stamped_second_and_never_from_the_future),
        cmocka_unit_test(a_jump_of_the_wall_clock_does_not_age_a_condition_that_is_seen_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
