/* A standby for revision b, and then for a, which has all the traffic at first. */
#include "unit.h"

#include "plan/standby_condition.h"
#include "rollout_model.h"

#define WINDOW MINUTE

static struct model model;
static struct model_revision *const a = &model.stored.revisions[0], *const b = &model.stored.revisions[1];

/* Both kpads act once, and the pods that they order are ready at once. */
static void act(void)
{
    for (int turn = 0; turn < 4; turn++) {
        struct model_revision *own = &model.stored.revisions[turn % 2];

        watch_catches_up(&model, turn % 2);
        kpad_stores_status(&model, turn % 2);
        kpad_scales(&model, turn % 2);
        own->ready = own->replicas;
    }
}

static void pass(msec time)
{
    for (msec end = model.now + time; model.now < end; model.now += SECOND) {
        load_flows(&model, 0);
        load_flows(&model, 1);
        act();
    }
}

/* The load needs 8 pods. Revision b has been Ready, is asleep, and no Route names it. */
static void begin(msec rollout_standby)
{
    struct settings settings = usual_settings();

    settings.rollout.standby = rollout_standby;
    model = (struct model){.load = 80, .room = 1000};
    model_begin(&model, settings, 8);
    *b = (struct model_revision){
        .exists = true, .settings = settings, .last_load = LONG_AGO, .activity = ACTIVITY_NO_TRAFFIC};
    act();
}

static void ask(int32_t percent, msec ends)
{
    b->standby = (struct standby_request){"b", percent, ends};
}

static void move_traffic(int to)
{
    model.stored.asked = to;
    act();
    model.stored.revisions[to].percent = 100;
    model.stored.revisions[!to].percent = 0;
    act();
}

static struct plan plan_of(int which)
{
    watch_catches_up(&model, which);
    return model_plan(&model, which);
}

/* The reason of StandbyReady, or "". */
static const char *readiness(void)
{
    struct sibling siblings[REVISIONS];
    struct plan plan = plan_of(1);
    struct facts facts = model_facts(&model, 1, siblings);
    struct notice notice;

    return standby_condition(&facts, &plan, &notice) ? notice.condition.reason : "";
}

TEST(it_is_ready_only_with_the_pods_for_its_share_in_its_own_target)
{
    begin(0);
    b->settings.target = 5;
    ask(25, NEVER);
    assert_string_equal(readiness(), "Measuring");
    act();
    assert_true(b->replicas == 4 && plan_of(1).rule == RULE_STANDBY);
    assert_string_equal(readiness(), "PodsReady");
    ask(100, NEVER);
    assert_string_equal(readiness(), "PodsStarting");
    assert_int_equal(plan_of(1).replicas, 16);
}

TEST(it_grows_with_the_load_at_once_and_shrinks_after_a_window)
{
    begin(0);
    ask(100, NEVER);
    model.load = 120;
    pass(3 * SECOND);
    assert_int_equal(b->replicas, 12);
    model.load = 30;
    pass(WINDOW - SECOND);
    assert_int_equal(b->replicas, 12);
    pass(3 * SECOND);
    assert_int_equal(b->replicas, 3);
}

TEST(it_ends_at_its_time_and_leaves_nothing_behind)
{
    begin(0);
    ask(100, NOW + HOUR / 6);
    pass(HOUR / 6);
    assert_int_equal(b->replicas, 8);
    pass(2 * WINDOW);
    assert_true(b->replicas == 0 && !*readiness());
    assert_true(rollout_status_equal(&a->status, &NO_ROLLOUT_STATUS) &&
                rollout_status_equal(&b->status, &NO_ROLLOUT_STATUS));
}

TEST(its_pods_stay_for_the_traffic_although_the_request_is_removed_in_the_same_edit)
{
    begin(0);
    ask(100, NEVER);
    act();
    ask(0, NEVER);
    move_traffic(1);
    model.now += WINDOW - SECOND;
    act();
    assert_true(b->load == 0 && b->replicas == 8);
    pass(2 * WINDOW);
    assert_false(rollout_status_is_live(&b->status));
}

TEST(traffic_that_arrives_just_before_it_would_shrink_finds_its_pods)
{
    begin(0);
    ask(100, NEVER);
    pass(SECOND);
    model.load = 70;
    pass(WINDOW - SECOND);
    move_traffic(1);
    model.now += 2 * SECOND;
    act();
    assert_true(b->load == 0 && b->replicas == 8);
    pass(2 * WINDOW);
    assert_int_equal(b->replicas, 7);
}

TEST(a_rollback_finds_the_pods_and_their_load_is_not_counted_twice)
{
    begin(10 * MINUTE);
    b->replicas = b->ready = 8, b->load = 80;
    move_traffic(1);
    for (int second = 0; second < 5 * 60; second++) {
        pass(SECOND);
        assert_int_equal(a->replicas, 8);
    }
    assert_true(a->load == 0 && plan_of(0).rule == RULE_STANDBY);
    move_traffic(0);
    assert_int_equal(a->replicas, 8);
    pass(10 * MINUTE - SECOND);
    assert_true(b->replicas == 8 && a->status.standby.percent == 0);
    pass(2 * WINDOW);
    assert_true(b->replicas == 0 && !rollout_status_is_live(&a->status) &&
                !rollout_status_is_live(&b->status));
}

/* Revision b publishes this, and a acts on it for two windows. */
static int32_t pods_of_a_beside(struct published_load load, int32_t ready)
{
    a->load = 0;
    b->status.load = load;
    b->ready = ready;
    for (int turn = 0; turn < 3; turn++, model.now += WINDOW) {
        watch_catches_up(&model, 0);
        kpad_stores_status(&model, 0);
    }
    return a->status.standby.pods;
}

TEST(it_does_not_shrink_because_the_revision_with_the_traffic_is_broken)
{
    struct published_load failing_fast = {true, true, .concurrency = 0.1, .rps = 60, .pods = 1};

    begin(10 * MINUTE);
    move_traffic(1);
    assert_int_equal(pods_of_a_beside(failing_fast, 1), 6);
    failing_fast.rps = 6000; /* its callers retry */
    assert_int_equal(pods_of_a_beside(failing_fast, 1), 6);

    begin(0);
    a->standby = (struct standby_request){"a", 100, NEVER};
    act();
    move_traffic(1);
    assert_int_equal(pods_of_a_beside((struct published_load){true, true, .rps = 80}, 0), 8);
}

TEST(it_takes_only_what_the_load_leaves_of_a_services_maximum)
{
    begin(0);
    model.service_max = 11;
    ask(100, NEVER);
    act();
    assert_int_equal(b->replicas, 3);
    assert_string_equal(readiness(), "Limited");
}

TEST(it_gives_up_as_many_pods_as_are_refused_to_the_revision_with_the_traffic)
{
    begin(0);
    ask(100, NEVER);
    act();
    a->replicas = 11, a->pending = 3;
    assert_int_equal(plan_of(1).replicas, 5);
    b->replicas = b->ready = 5, b->terminating = 3;
    assert_int_equal(plan_of(1).replicas, 5);
}

TEST(pods_that_are_refused_come_off_its_order_so_that_the_revision_does_not_fail)
{
    for (int quota = 0; quota < 2; quota++) {
        begin(0);
        ask(100, NEVER);
        act();
        b->ready = 0, b->over_quota = quota, b->pending = quota ? 0 : 8;
        kpad_stores_status(&model, 1);
        assert_int_equal(plan_of(1).replicas, 0);
        b->replicas = b->pending = 0, b->over_quota = false;
        model.now += 5 * SECOND;
        assert_int_equal(plan_of(1).replicas, 8);
    }
}

TEST(a_budget_ends_the_standby_of_the_revision_that_it_replaces)
{
    begin(10 * MINUTE);
    b->settings.rollout = (struct rollout_settings){true, true, .max_unavailable = {1}};
    move_traffic(1);
    pass(3 * WINDOW);
    assert_true(a->replicas == 0 && b->replicas == 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_ready_only_with_the_pods_for_its_share_in_its_own_target),
        cmocka_unit_test(it_grows_with_the_load_at_once_and_shrinks_after_a_window),
        cmocka_unit_test(it_ends_at_its_time_and_leaves_nothing_behind),
        cmocka_unit_test(its_pods_stay_for_the_traffic_although_the_request_is_removed_in_the_same_edit),
        cmocka_unit_test(traffic_that_arrives_just_before_it_would_shrink_finds_its_pods),
        cmocka_unit_test(a_rollback_finds_the_pods_and_their_load_is_not_counted_twice),
        cmocka_unit_test(it_does_not_shrink_because_the_revision_with_the_traffic_is_broken),
        cmocka_unit_test(it_takes_only_what_the_load_leaves_of_a_services_maximum),
        cmocka_unit_test(it_gives_up_as_many_pods_as_are_refused_to_the_revision_with_the_traffic),
        cmocka_unit_test(pods_that_are_refused_come_off_its_order_so_that_the_revision_does_not_fail),
        cmocka_unit_test(a_budget_ends_the_standby_of_the_revision_that_it_replaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
