/* Reachability, and each revision's part of a Service's bounds. */
#include "unit.h"

#include "knative/split.h"
#include "plan/routing.h"
#include "seeded.h"

#define TRAFFIC(...)                                                         \
    ((struct traffic){.items = (const struct traffic_target[]){__VA_ARGS__}, \
                      COUNT_OF(((const struct traffic_target[]){__VA_ARGS__}))})
#define BOUNDS(least, most, pinned) \
    (&(struct service_bounds){      \
        .min = (least), .max = (most), .pin = (pinned), .pin_ends = NEVER, .next_change = NEVER})
#define UNBOUNDED BOUNDS(NO_BOUND, NO_BOUND, NO_BOUND)

static const struct revision RESERVE = {.configuration = "shop", .routing_state = ROUTING_RESERVE};
static struct sibling_demand green;

static struct sibling_demand find_green(const void *arg UNUSED, const char *name UNUSED)
{
    return green;
}

static const struct routing BLUE = {.name = "blue", .revision = &RESERVE, .sibling = find_green};

static struct route_state under(struct routing routing, struct traffic spec, struct traffic status,
                                const struct service_bounds *bounds)
{
    struct route_state routes = route_state_begin(&routing);

    route_state_add(&routes, &routing, &(struct route){.object.name = "shop", .spec = spec, .status = status},
                    bounds);
    return routes;
}

static struct route_state at_percent(int32_t percent, const struct service_bounds *bounds)
{
    return under(BLUE, (struct traffic){0}, TRAFFIC({"blue", "", percent}, {"green", "", 100 - percent}),
                 bounds);
}

TEST(a_route_beats_the_label)
{
    struct traffic latest = TRAFFIC({"", "shop", 100}), other = TRAFFIC({"green", "", 100});
    struct routing newest = BLUE, unseen = {.name = "blue"};

    newest.lineage.newest = true;
    assert_int_equal(at_percent(0, UNBOUNDED).reachability, REACHABLE);
    assert_int_equal(under(BLUE, TRAFFIC({"blue", "", 0}), other, UNBOUNDED).reachability, REACHABLE);
    assert_int_equal(under(newest, latest, other, UNBOUNDED).reachability, REACHABLE);
    assert_int_equal(under(BLUE, latest, other, UNBOUNDED).reachability, UNREACHABLE);
    assert_int_equal(under(unseen, latest, other, UNBOUNDED).reachability, REACHABILITY_UNKNOWN);
}

TEST(a_share_of_the_minimum_rounds_up)
{
    const struct service_bounds *ten = BOUNDS(10, NO_BOUND, NO_BOUND);

    assert_int_equal(at_percent(70, ten).min.pods, 7);
    assert_int_equal(at_percent(1, ten).min.pods, 1);
    assert_null(at_percent(0, ten).min.route);
    assert_int_equal(
        under(BLUE, (struct traffic){0}, TRAFFIC({"blue", "", 5}, {"blue", "", 5}), ten).min.pods, 1);
    assert_int_equal(under(BLUE, TRAFFIC({"blue", "", 100}), TRAFFIC({"blue", "", 20}), ten).min.pods, 10);
    assert_int_equal(share_of(INT32_MAX, 100), INT32_MAX);
}

TEST(the_largest_share_among_routes_wins)
{
    struct route_state routes = at_percent(50, BOUNDS(10, NO_BOUND, NO_BOUND));
    struct route other = {.object.name = "other", .status = TRAFFIC({"blue", "", 100})};

    route_state_add(&routes, &BLUE, &other, BOUNDS(3, NO_BOUND, NO_BOUND));
    assert_int_equal(routes.min.pods, 5);
    route_state_add(&routes, &BLUE, &other, BOUNDS(6, NO_BOUND, NO_BOUND));
    assert_string_equal(routes.min.route, "other");
}

TEST(a_maximum_lends_what_a_sibling_leaves)
{
    static const struct {
        int32_t green_demand, green_replicas, total, blue;
    } ROWS[] = {{1, 1, 6, 5}, {10, 3, 6, 3}, {0, 0, 6, 6}, {UNSTATED, 0, 6, 3}, {1, 4, 6, 2}, {5, 1, 1, 1}};

    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        green = (struct sibling_demand){.demand = ROWS[i].green_demand, .replicas = ROWS[i].green_replicas};
        assert_int_equal(at_percent(50, BOUNDS(NO_BOUND, ROWS[i].total, NO_BOUND)).max.pods, ROWS[i].blue);
    }
}

TEST(a_pin_keeps_the_pods_of_a_revision_that_is_about_to_get_the_traffic)
{
    struct traffic next = TRAFFIC({"blue", "", 100}), now = TRAFFIC({"green", "", 100});

    assert_int_equal(under(BLUE, next, now, BOUNDS(NO_BOUND, NO_BOUND, 5)).pin.pods, 5);
    assert_int_equal(under(BLUE, next, now, BOUNDS(NO_BOUND, NO_BOUND, 0)).pin.pods, 0);
}

TEST(a_pin_spares_a_revision_that_serves_another_route)
{
    struct route_state routes = at_percent(0, BOUNDS(NO_BOUND, NO_BOUND, 4));

    assert_non_null(routes.pin.route);
    assert_int_equal(routes.pin.pods, 0);
    route_state_add(&routes, &BLUE,
                    &(struct route){.object.name = "other", .status = TRAFFIC({"blue", "", 100})}, UNBOUNDED);
    assert_null(routes.pin.route);
}

/* Each owner works out its own part alone, and yet the parts must add up. */
TEST(a_split_deals_out_the_total_and_no_more)
{
    for (uint64_t seed = 0; seed < 5000; seed++) {
        struct dice dice = {seed};
        struct claim claims[5];
        size_t count = 1 + (size_t)roll(&dice, COUNT_OF(claims));
        int32_t total = roll(&dice, 40), wanted = 0, dealt = 0;

        for (size_t i = 0; i < count; i++) {
            claims[i] = (struct claim){5 * (1 + roll(&dice, 20)), roll(&dice, 20)};
            wanted += claims[i].wants;
        }
        for (size_t i = 0; i < count; i++) {
            int32_t allowance = split_allowance(total, claims, count, i);

            assert_true(allowance > 0 || total < (int32_t)count);
            dealt += MIN(claims[i].wants, allowance);
        }
        assert_int_equal(dealt, MIN(total, wanted));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_route_beats_the_label),
        cmocka_unit_test(a_share_of_the_minimum_rounds_up),
        cmocka_unit_test(the_largest_share_among_routes_wins),
        cmocka_unit_test(a_maximum_lends_what_a_sibling_leaves),
        cmocka_unit_test(a_pin_keeps_the_pods_of_a_revision_that_is_about_to_get_the_traffic),
        cmocka_unit_test(a_pin_spares_a_revision_that_serves_another_route),
        cmocka_unit_test(a_split_deals_out_the_total_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
