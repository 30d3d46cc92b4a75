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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_pod_goes_only_once_the_activator_is_in_the_path),
        cmocka_unit_test(a_deploy_does_not_time_out_while_it_waits_for_room),
        cmocka_unit_test(a_policy_sees_a_cap_only_once_the_pool_has_refused),
        cmocka_unit_test(it_asks_for_what_it_would_have_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
