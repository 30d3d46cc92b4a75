/* The plan of a pool's member, and what it asks of the pool. */
#include "unit.h"

#include "plan/pool_sample.h"
#include "usual.h"

static struct facts denied(const struct settings *settings, int32_t pods)
{
    struct facts facts = usual_facts(settings);

    facts.pool = (struct pool_room){.pool = "p", .pods = pods, .share = pods, .denied = true};
    return facts;
}

static struct plan plan_of(const struct facts *facts)
{
    struct plan plan;

    plan_make(&plan, facts);
    return plan;
}

TEST(the_last_pod_goes_only_once_the_activator_is_in_the_path)
{
    struct settings settings = usual_settings();
    struct facts facts = denied(&settings, 0);

    settings.burst_capacity = 0;
    facts.measured.demand.allowed = 1;
    facts.proxy = false;
    facts.activator_since = NEVER;
    assert_true(plan_of(&facts).replicas == 1 && plan_of(&facts).proxy);
    facts.proxy = true;
    facts.activator_since = NOW;
    assert_true(plan_of(&facts).replicas == 1 && plan_of(&facts).next <= NOW + 2 * SECOND);
    facts.activator_since = NOW - 2 * SECOND;
    assert_true(plan_of(&facts).replicas == 0 && plan_of(&facts).rule == RULE_POOL);
}

TEST(a_deploy_does_not_time_out_while_it_waits_for_room)
{
    for (enum reachability reachability = REACHABLE; reachability <= UNREACHABLE; reachability++) {
        struct settings settings = usual_settings();
        struct facts facts = denied(&settings, 0);

        facts.routes.reachability = reachability;
        facts.replicas = facts.ready = 0;
        facts.started_at = NEVER;
        facts.activity = ACTIVITY_QUEUED;
        facts.activity_since = -HOUR;
        assert_true(plan_of(&facts).replicas == 0 && plan_of(&facts).activity == ACTIVITY_QUEUED);
        assert_true(plan_pool_sample(&facts).want == 1 && plan_pool_sample(&facts).assumed == 1);

        facts.replicas = facts.pool.pods = 1;
        facts.pool.placed_at = NOW - MINUTE;
        assert_int_equal(plan_of(&facts).replicas, 1);
        facts.pool.placed_at = NOW - HOUR;
        assert_int_equal(plan_of(&facts).rule, RULE_TIMED_OUT);
    }
}

TEST(a_policy_sees_a_cap_only_once_the_pool_has_refused)
{
    struct settings settings = usual_settings();
    struct facts facts = denied(&settings, 3);

    assert_int_equal(plan_view(&facts).most_pods, 3);
    facts.pool.denied = false;
    assert_int_equal(plan_view(&facts).most_pods, INT32_MAX);
}

TEST(it_asks_for_what_it_would_have_alone)
{
    struct settings settings = usual_settings();
    struct facts facts = denied(&settings, 1);

    settings.min_scale = 2;
    settings.max_scale = 7;
    facts.measured.demand.allowed = 9;
    facts.measured.level = request_load(45, 0);

    struct pool_sample sample = plan_pool_sample(&facts);

    assert_true(sample.floor == 2 && sample.want == 7 && sample.ordered == 1 && sample.load == 4.5);
}

TEST(a_wait_goal_says_what_a_pod_can_take)
{
    struct settings settings = usual_settings();
    struct facts facts = denied(&settings, 1);

    facts.measured.level = request_load(6, 3);
    facts.measured.demand.outlook = (struct outlook){.slots = 2, .trial_pods = 4, .wake_at = NEVER};
    assert_true(plan_pool_sample(&facts).load == 3 && plan_pool_sample(&facts).assumed == 4);
}

static struct pool_claim claim_after(int seconds, struct appetite *appetite, struct pool_sample sample)
{
    while (seconds-- > 0) {
        sample.now = (struct instant){.mono = appetite->last.now.mono + SECOND,
                                      .wall = appetite->last.now.wall + SECOND};
        appetite_follow(appetite, &sample);
    }
    return appetite->claim;
}

TEST(a_failing_deploy_needs_no_pod_and_times_out_without_one)
{
    struct settings settings = usual_settings();
    struct facts facts = denied(&settings, 0);

    settings.min_scale = 2;
    facts.replicas = facts.ready = 0;
    facts.started_at = NEVER;
    facts.pods_failed = true;
    facts.activity = ACTIVITY_QUEUED;
    facts.activity_since = facts.pool.placed_at = NOW - MINUTE;

    struct pool_sample sample = plan_pool_sample(&facts);
    struct appetite appetite = appetite_begin(&sample, NULL);
    struct pool_claim claim = claim_after(1, &appetite, sample);

    assert_true(claim.want == 2 && claim.floor == 0 && claim.need == 0);
    facts.activity_since = facts.pool.placed_at = NOW - HOUR;
    assert_int_equal(plan_of(&facts).activity, ACTIVITY_TIMED_OUT);
}

TEST(a_revision_whose_pods_crash_needs_only_one)
{
    struct pool_sample sample = {
        .load = 4, .in_flight = 4, .arrivals = 2, .want = 4, .ordered = 4, .ready = 4};
    struct appetite appetite = appetite_begin(&sample, NULL);

    assert_int_equal(claim_after(60, &appetite, sample).need, 4);
    sample.ready = 0;
    sample.failing = true;
    assert_int_equal(claim_after(60, &appetite, sample).need, 1);
}

TEST(the_pods_of_a_revision_that_has_lost_its_route_are_idle_at_once)
{
    struct pool_sample sample = {
        .load = 4, .in_flight = 4, .arrivals = 2, .want = 4, .ordered = 4, .ready = 4};
    struct appetite appetite = appetite_begin(&sample, NULL);

    claim_after(60, &appetite, sample);
    sample.load = sample.in_flight = sample.arrivals = 0;
    assert_int_equal(claim_after(1, &appetite, sample).need, 4);
    sample.unrouted = true;
    assert_int_equal(claim_after(1, &appetite, sample).need, 0);
}

TEST(a_caller_who_keeps_waiting_counts_as_steady_load)
{
    struct pool_sample waits = {.load = 1, .in_flight = 1, .want = 1}, gone = {.want = 1};
    struct appetite appetite = appetite_begin(&waits, NULL);

    assert_int_equal(claim_after(80, &appetite, waits).steady, 0);
    assert_int_equal(claim_after(200, &appetite, gone).steady, 0);
    assert_int_equal(claim_after(80, &appetite, waits).steady, 0);
    assert_int_equal(claim_after(10, &appetite, waits).steady, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_pod_goes_only_once_the_activator_is_in_the_path),
        cmocka_unit_test(a_deploy_does_not_time_out_while_it_waits_for_room),
        cmocka_unit_test(a_policy_sees_a_cap_only_once_the_pool_has_refused),
        cmocka_unit_test(it_asks_for_what_it_would_have_alone),
        cmocka_unit_test(a_wait_goal_says_what_a_pod_can_take),
        cmocka_unit_test(a_failing_deploy_needs_no_pod_and_times_out_without_one),
        cmocka_unit_test(a_revision_whose_pods_crash_needs_only_one),
        cmocka_unit_test(the_pods_of_a_revision_that_has_lost_its_route_are_idle_at_once),
        cmocka_unit_test(a_caller_who_keeps_waiting_counts_as_steady_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
