/* Which deletion costs a scale-down writes. */
#include "unit.h"

#include "base/mem.h"
#include "plan/leavers.h"
#include "seeded.h"

enum { PODS = 50 };

static size_t writes_for(struct candidate *pods, size_t count, size_t leaving)
{
    size_t writes = 0;

    leavers_choose(pods, count, leaving);
    for (size_t i = 0; i < count; i++)
        writes += pods[i].new_cost != pods[i].cost;
    return writes;
}

TEST(only_costs_that_change_which_pod_leaves_are_written)
{
    static const struct {
        double usual, odd;
        size_t odd_count, leaving, writes;
    } ROWS[] = {
        {0, 0, 0, 10, 0}, {7.9, 8.2, 25, 12, 0}, {0, 1, 1, 25, 1},
        {1, 0, 3, 12, 3}, {1, 0, 20, 2, 2},      {0.1, 1, 2, 25, 2},
    };

    for (size_t row = 0; row < COUNT_OF(ROWS); row++) {
        struct candidate pods[PODS];

        for (size_t i = 0; i < PODS; i++)
            pods[i] = (struct candidate){"", i < ROWS[row].odd_count ? ROWS[row].odd : ROWS[row].usual, 0, 0};
        assert_int_equal(writes_for(pods, PODS, ROWS[row].leaving), ROWS[row].writes);
    }
}

/* Kubernetes takes the cheapest pods, and among equals any: here, the busiest. */
static int cheapest_then_busiest(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;

    return a->new_cost != b->new_cost ? a->new_cost - b->new_cost : (int)(b->concurrency - a->concurrency);
}

TEST(whatever_costs_were_left_no_pod_leaves_while_a_less_busy_one_stays)
{
    for (uint64_t seed = 0; seed < 5000; seed++) {
        struct dice dice = {seed};
        struct candidate pods[PODS];
        size_t count = 2 + (size_t)roll(&dice, 12), leaving = 1 + (size_t)roll(&dice, (int)count - 1);

        for (size_t i = 0; i < count; i++)
            pods[i] =
                (struct candidate){"", roll(&dice, 4), one_in(&dice, 3) ? 100 * roll(&dice, 5) - 101 : 0, 0};
        leavers_choose(pods, count, leaving);
        qsort(pods, count, sizeof *pods, cheapest_then_busiest);
        for (size_t left = 0; left < leaving; left++)
            for (size_t stayed = leaving; stayed < count; stayed++)
                if (pods[left].concurrency > pods[stayed].concurrency)
                    fail_msg("seed %ju: a busier pod left", (uintmax_t)seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_costs_that_change_which_pod_leaves_are_written),
        cmocka_unit_test(whatever_costs_were_left_no_pod_leaves_while_a_less_busy_one_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
