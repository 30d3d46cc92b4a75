/* Single decisions of a rollout, from revision a, which has the traffic, to revision b. */
#include "unit.h"

#include <stdio.h>

#include "rollout_model.h"

static struct model model;
static struct model_revision *const a = &model.stored.revisions[0], *const b = &model.stored.revisions[1];

static struct settings warm(void)
{
    struct settings settings = usual_settings();

    settings.rollout.warm = true;
    return settings;
}

static struct settings within(struct portion surge, struct portion unavailable)
{
    struct settings settings = usual_settings();

    settings.rollout =
        (struct rollout_settings){true, true, .max_surge = surge, .max_unavailable = unavailable};
    return settings;
}

static void store(int which)
{
    watch_catches_up(&model, which);
    kpad_stores_status(&model, which);
}

/* Revision b has asked for the load of a, which runs these pods, and has its answer. */
static void deploy(struct settings settings, int32_t pods, double load)
{
    model = (struct model){.load = load, .room = 1000};
    model_begin(&model, usual_settings(), pods);
    model_deploy(&model, 1, settings, false);
    store(1);
    store(0);
    store(1);
}

static struct plan plan_of(int which)
{
    watch_catches_up(&model, which);
    return model_plan(&model, which);
}

TEST(the_load_is_counted_in_the_new_revisions_own_target_and_bounds)
{
    static const struct {
        const char *name;
        double target, capacity, goal;
        enum scaling_metric metric;
        int32_t max, spare, activation, coming, service_max, want;
    } rows[] = {
        {"the same target", .want = 8},
        {"a larger target", .target = 30, .want = 3},
        {"an infinite target", .target = INFINITY, .want = 1},
        {"another metric", .metric = METRIC_RPS, .want = 2},
        {"a share", .coming = 30, .want = 3},
        {"max-scale", .max = 5, .want = 5},
        {"a share of the Service's maximum", .coming = 50, .service_max = 6, .want = 3},
        {"spare pods", .spare = 2, .want = 10},
        {"activation-scale", .coming = 10, .activation = 4, .want = 4},
        {"a wait goal goes by the old pods", .goal = 0.99, .want = 12},
        {"a wait goal on larger pods", .goal = 0.99, .capacity = 20, .want = 6},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct sibling siblings[REVISIONS];

        deploy(warm(), 12, 80);
        a->status.load =
            (struct published_load){true, true, .concurrency = 80, .rps = 20, .pods = 12, .slots = 120};
        b->settings.target = rows[i].target > 0 ? rows[i].target : 10;
        b->settings.capacity = rows[i].capacity > 0 ? rows[i].capacity : 10;
        b->settings.wait_goal.share = rows[i].goal;
        b->settings.metric = rows[i].metric;
        b->settings.max_scale = rows[i].max;
        b->settings.spare_scale = rows[i].spare;
        b->settings.activation_scale = rows[i].activation;
        watch_catches_up(&model, 1);

        struct facts facts = model_facts(&model, 1, siblings);

        siblings[1].coming = rows[i].coming > 0 ? rows[i].coming : 100;
        facts.rollout_input.service_max = rows[i].service_max;
        rollout_follow(&facts);
        if (facts.rollout.floor != rows[i].want)
            fail_msg("%s gave %d", rows[i].name, facts.rollout.floor);
    }
}

TEST(an_idle_service_rolls_out_as_without_warming)
{
    struct settings settings = warm();

    settings.initial_scale = 0;
    deploy(settings, 3, 0);
    assert_int_equal(plan_of(1).replicas, 0);
    assert_true(plan_of(1).started);
}

TEST(a_revision_that_may_start_with_no_pod_is_not_failed_while_it_waits_or_when_none_comes)
{
    struct settings settings = warm();

    settings.initial_scale = 0;
    deploy(settings, 4, 40);
    assert_true(b->activity == ACTIVITY_QUEUED && b->started_at == NEVER);
    b->replicas = b->pending = 4;
    model.now += settings.progress_deadline / 2;
    kpad_scales(&model, 1);
    assert_int_equal(b->replicas, 0);
    assert_true(plan_of(1).started);
}

TEST(the_ready_pods_of_a_silent_sibling_stand_in_for_its_load)
{
    model = (struct model){.load = 20};
    model_begin(&model, usual_settings(), 5);
    model_deploy(&model, 1, warm(), false);
    store(1);
    b->ready = 1;
    assert_true(plan_of(1).replicas == 1 && !plan_of(1).started);
    model.now += 10 * SECOND;
    assert_int_equal(plan_of(1).replicas, 5);
}

TEST(slow_pods_are_not_given_up_when_the_first_of_them_is_ready)
{
    deploy(warm(), 4, 40);
    b->replicas = b->starting = 4;
    model.now += 7 * MINUTE;
    store(1);
    kubelet_starts_pod(&model, 1);
    store(1);
    assert_true(plan_of(1).replicas == 4 && !plan_of(1).started);
    model.now += 30 * SECOND;
    assert_int_equal(plan_of(1).replicas, 1);
}

TEST(warm_pods_stay_for_a_window_after_the_traffic_has_come)
{
    deploy(warm(), 4, 40);
    b->replicas = b->ready = 4;
    store(1);
    model.now += 3 * MINUTE;
    model.load = 0;
    route_acts(&model, 1);
    route_acts(&model, 1);
    store(1);
    model.now += b->settings.stable_window + DECISION_PERIOD;
    assert_true(plan_of(1).replicas == 4 && plan_of(1).rule == RULE_WARM);
    model.now += DECISION_PERIOD;
    assert_false(plan_of(1).bounds[RULE_WARM].applies);
}

TEST(the_first_step_of_a_budget_is_a_deployments)
{
    static const struct {
        int32_t pods;
        struct portion surge, unavailable;
        int32_t limit, keep;
    } rows[] = {
        {10, {25, true}, {25, true}, 13, 8}, {10, {1, false}, {0, false}, 11, 10},
        {2, {0, false}, {25, true}, 2, 1},   {4, {100, true}, {2, false}, 8, 4},
        {4, {0, false}, {100, true}, 4, 2},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        deploy(within(rows[i].surge, rows[i].unavailable), rows[i].pods, 1);
        b->settings.min_scale = a->settings.min_scale = rows[i].pods;
        store(1);
        assert_int_equal(b->status.rollout.budget.limit, rows[i].limit);
        assert_int_equal(plan_of(0).replicas, rows[i].keep);
    }
}

TEST(a_budget_grows_with_more_requests_and_not_with_a_queue)
{
    deploy(within((struct portion){2, false}, (struct portion){1, false}), 4, 40);
    a->replicas = a->ready = 3;
    store(0);
    store(1);
    assert_true(a->status.load.pods == 8 && b->status.rollout.budget.size == 4);
    a->load = 80;
    store(0);
    store(1);
    assert_int_equal(b->status.rollout.budget.size, 8);
}

TEST(the_next_rollout_takes_over_the_size_of_an_unfinished_one)
{
    struct settings settings = within((struct portion){0, false}, (struct portion){3, false});

    deploy(settings, 6, 60);
    a->replicas = a->ready = 4;
    model_deploy(&model, 2, settings, false);
    store(2);
    assert_int_equal(model.stored.revisions[2].status.rollout.budget.size, 6);
}

TEST(the_surge_of_a_rollout_that_was_left_behind_is_no_part_of_the_size)
{
    struct settings settings = within((struct portion){2, false}, (struct portion){0, false});

    deploy(settings, 6, 1);
    b->replicas = b->ready = 2;
    b->status.rollout.step = STEP_FAILED;
    a->percent = 90, b->percent = 10;
    model_deploy(&model, 2, settings, false);
    store(2);
    assert_int_equal(model.stored.revisions[2].status.rollout.budget.size, 6);

    /* Knative goes on moving traffic to it until the newest is Ready, and each step begins a rollout. */
    b->status.rollout.step = STEP_WARMING;
    b->status.percent = 10;
    a->percent = 80, b->percent = 20;
    model.stored.revisions[2].status = NO_ROLLOUT_STATUS;
    store(1);
    assert_int_equal(b->status.rollout.budget.size, 6);
}

TEST(the_next_rollout_has_a_budget_although_the_revision_with_the_traffic_was_scaled_to_zero)
{
    struct settings settings = within((struct portion){2, false}, (struct portion){1, false});

    deploy(settings, 4, 40);
    a->percent = a->replicas = 0;
    b->percent = 100, b->replicas = 0, b->ready = 2;
    model_deploy(&model, 2, settings, false);
    store(2);
    assert_int_equal(model.stored.revisions[2].status.rollout.budget.limit, 6);
    assert_int_equal(plan_of(2).replicas, 0);
}

TEST(the_next_rollout_does_not_take_lagging_averages_for_growth)
{
    struct settings settings = within((struct portion){0, false}, (struct portion){2, false});

    deploy(settings, 5, 50);
    model.gradual = true;
    a->percent = 60, a->replicas = a->ready = 3, a->load = 30;
    b->percent = 40, b->replicas = b->ready = 2, b->started_at = model.now;
    store(0);
    store(1);
    model_deploy(&model, 2, settings, false);
    store(2);
    store(1);
    store(2);
    a->percent = 0, b->percent = 100, b->load = 50;
    store(1);
    store(2);
    assert_int_equal(model.stored.revisions[2].status.rollout.budget.size, 5);
}

TEST(a_rollback_waits_for_the_room_of_pods_that_are_leaving_already)
{
    struct settings settings = within((struct portion){1, false}, (struct portion){0, false});

    settings.min_scale = 4;
    model = (struct model){.room = 1000};
    model_begin(&model, settings, 0);
    model_deploy(&model, 1, settings, false);
    model.stored.asked = a->status.percent = 0;
    b->replicas = 0, b->terminating = 4;
    assert_int_equal(plan_of(0).replicas, 1);
    store(0);
    b->terminating = 0;
    assert_int_equal(plan_of(0).replicas, 4);
}

TEST(a_ready_pod_that_is_about_to_go_does_not_bring_the_traffic)
{
    deploy(within((struct portion){0, false}, (struct portion){1, false}), 2, 20);
    b->replicas = 0, b->ready = 1;
    assert_false(plan_of(1).started);
    b->replicas = 1;
    assert_true(plan_of(1).started);
}

TEST(a_route_that_overstates_a_gradual_rollout_for_a_moment_takes_no_old_pods)
{
    deploy(within((struct portion){2, false}, (struct portion){0, false}), 8, 10);
    model.gradual = true;
    model.stored.settled = false;
    b->replicas = b->ready = 2;
    b->started_at = model.now;
    a->percent = 90, b->percent = 10;
    store(1);

    int32_t pods = plan_of(0).replicas, progress = b->status.rollout.progress;

    a->percent = 0, b->percent = 100;
    store(1);
    a->percent = 90, b->percent = 10;
    assert_int_equal(pods, 8);
    assert_int_equal(plan_of(0).replicas, pods);
    assert_int_equal(b->status.rollout.progress, progress);
}

TEST(a_first_pod_that_finds_no_place_fails_the_budget)
{
    deploy(within((struct portion){2, false}, (struct portion){1, false}), 4, 40);
    a->replicas = a->ready = 3;
    b->pending = 1;
    store(1);
    assert_int_equal(plan_of(0).replicas, 3);
    model.now += 30 * SECOND;
    store(1);
    assert_int_equal(b->status.rollout.step, STEP_FAILED);
    assert_int_equal(plan_of(0).replicas, 5);
}

TEST(a_pod_that_waits_for_the_only_gpu_has_not_failed)
{
    deploy(within((struct portion){0, false}, (struct portion){1, false}), 1, 5);
    b->pending = 1;
    store(1);
    model.now += MINUTE;
    store(1);
    assert_true(plan_of(0).replicas == 1 && plan_of(1).replicas == 1 && b->activity == ACTIVITY_QUEUED);
}

TEST(a_quota_that_stays_too_small_is_tried_less_and_less_often)
{
    msec waits[4];

    model = (struct model){.quota = true, .room = 3, .service_min = 5};
    model_begin(&model, usual_settings(), 3);
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        kpad_scales(&model, 0);
        assert_int_equal(a->replicas, 5);
        replica_set_acts(&model, 0);
        store(0);
        kpad_scales(&model, 0);
        assert_int_equal(a->replicas, 3);
        waits[i] = a->status.room.retry - model.now;
        model.now += waits[i];
    }
    assert_true(waits[0] == 5 * SECOND && waits[3] == 20 * SECOND);
}

TEST(a_minimum_gives_up_only_idle_pods_for_a_revision_that_a_quota_refuses)
{
    static const struct {
        double load;
        enum rollout_step step; /* of an earlier rollout, to the revision that has the traffic */
        int32_t want;
    } rows[] = {{0, STEP_NONE, 2}, {30, STEP_NONE, 3}, {40, STEP_NONE, 4}, {30, STEP_SETTLING, 3}};

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        model = (struct model){.load = rows[i].load, .quota = true, .room = 4, .service_min = 4};
        model_begin(&model, usual_settings(), 4);
        model_deploy(&model, 1, usual_settings(), false);
        a->status.rollout.step = rows[i].step;
        b->status.room = (struct room){REFUSAL_QUOTA, .pods = 4, .needs = 2, .since = model.now};
        assert_int_equal(plan_of(0).replicas, rows[i].want);
    }
}

TEST(a_status_reads_back_as_it_was_written_and_junk_as_none)
{
    deploy(within((struct portion){2, false}, (struct portion){1, false}), 4, 33.3);
    b->status.standby = (struct standby){90, 4, 10, 50, 0.123456, NOW, NOW, NOW};
    b->status.load = a->status.load;
    b->status.room = (struct room){REFUSAL_QUOTA, 6, 1, NOW, NOW + MINUTE};

    cJSON *json = rollout_status_encode(&b->status);
    struct rollout_status read = rollout_status_parse(json_text(json));

    cJSON_Delete(json);
    assert_true(rollout_status_equal(&read, &b->status) && read.rollout.budget.keep == 3);
    read = rollout_status_parse("{\"percent\":-4,\"rollout\":{\"step\":\"Soon\",\"pods\":9},\"room\":[]}");
    assert_true(rollout_status_equal(&read, &NO_ROLLOUT_STATUS) && read.rollout.pods == 0);
    read = rollout_status_parse("{");
    assert_true(rollout_status_equal(&read, &NO_ROLLOUT_STATUS));
}

TEST(a_status_of_release_0_2_0_opens_whole)
{
    static const char STORED[] =
        "{\"percent\":100,\"rollout\":{\"step\":\"Warming\",\"gated\":true,\"fromPercent\":10,\"pods\":4,"
        "\"progress\":-3,\"began\":\"2030-01-02T15:00:00Z\",\"progressed\":\"2030-01-02T15:00:07Z\","
        "\"budget\":{\"size\":5,\"limit\":6,\"oldPods\":3,\"keep\":2,\"rps\":1.5}},"
        "\"load\":{\"served\":true,\"concurrency\":2.25,\"rps\":7,\"pods\":8,\"slots\":9},"
        "\"room\":{\"refusal\":\"QuotaExceeded\",\"pods\":11,\"needs\":1,\"since\":\"2030-01-02T15:00:01Z\","
        "\"retry\":\"2030-01-02T15:00:06Z\"}}";
    struct rollout_status read = rollout_status_parse(STORED);
    cJSON *json = rollout_status_encode(&read);

    assert_string_equal(json_text(json), STORED);
    assert_true(read.rollout.budget.old_pods == 3 && read.load.slots == 9 && read.room.pods == 11);
    cJSON_Delete(json);
}

/* Revision a has pods of one slot, and publishes its load with these averages of concurrency. */
static void publish(int32_t ready, double stable, double panic, double rps)
{
    struct sibling siblings[REVISIONS];

    a->settings.container_concurrency = 1;
    a->settings.target = a->settings.capacity = b->settings.target = 1;
    a->ready = ready;
    watch_catches_up(&model, 0);

    struct facts facts = model_facts(&model, 0, siblings);

    facts.measured.demand = (struct demand){.stable_load = request_load(stable, rps),
                                            .panic_load = request_load(panic, rps),
                                            .allowed = (int32_t)panic,
                                            .panicking = true};
    rollout_follow(&facts);
    a->status = facts.rollout.status;
    store(1);
}

TEST(a_revision_is_sized_by_the_work_that_arrives_and_starts_once_it_serves_that_as_well)
{
    static const struct {
        int32_t ready;
        double stable, panic;
        int32_t pods, enough;
    } rows[] = {
        {6, 6, 6, 6, 6},     /* healthy */
        {0, 100, 200, 1, 1}, /* dead */
        {2, 100, 208, 6, 2}, /* its queue grows by 4 of the 6 requests of each second */
        {2, 300, 300, 2, 2}, /* callers give up, so only what the pods serve is known */
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        deploy(warm(), 6, 6);
        publish(rows[i].ready, rows[i].stable, rows[i].panic, 6);
        assert_int_equal(plan_of(1).replicas, rows[i].pods);
        b->replicas = rows[i].pods;
        b->ready = rows[i].enough - 1;
        assert_false(plan_of(1).started);
        b->ready++;
        assert_true(plan_of(1).started && plan_of(1).replicas == rows[i].pods);
    }
}

TEST(the_fix_for_a_dead_revision_is_sized_by_how_long_requests_took_before)
{
    struct sibling siblings[REVISIONS];

    deploy(warm(), 6, 60);

    struct facts facts = model_facts(&model, 0, siblings);
    struct tracker *tracker = track(&facts, (struct tracker_options){.hears_activators = true});

    /* 30 requests a second take 1.7 s each. Then the pods hang for 20 s, and die. */
    for (int second = -120; second < 100; second++) {
        facts.now.mono += SECOND;
        facts.ready = siblings[0].ready = second < 20 ? 6 : 0;
        follow(tracker, &facts);
        tracker_report(tracker, facts.now.mono, 1, request_load(51 + 30 * MAX(0, second), 30));
        tracker_tick(tracker, facts.now.mono);
    }
    measure(tracker, &facts);
    rollout_follow(&facts);
    tracker_free(tracker);
    a->status = facts.rollout.status;
    a->ready = 0;
    store(1);
    assert_int_equal(plan_of(1).replicas, 6);
    b->replicas = 6, b->ready = 1;
    assert_true(plan_of(1).started);
}

TEST(the_pods_that_keep_a_queue_empty_are_warmed_too)
{
    struct sibling siblings[REVISIONS];
    struct settings settings = warm();

    settings.signals = "waiting=4";
    deploy(settings, 4, 5);

    struct facts facts = model_facts(&model, 0, siblings);

    assert_int_equal(plan_of(1).replicas, 1);
    facts.rollout_input.demand = &facts.measured.demand;
    facts.rollout_input.pod_rps = 1.4;
    a->status = rollout_step(&facts.rollout_input).status;
    assert_int_equal(plan_of(1).replicas, 4);
    facts = model_facts(&model, 1, siblings);
    assert_float_equal(plan_view(&facts).siblings_pod_rps, 1.4, 0.002);
}

TEST(a_rollout_that_is_called_off_orders_no_more_pods_while_the_route_settles)
{
    struct settings settings = within((struct portion){0, false}, (struct portion){1, false});

    settings.min_scale = 2;
    deploy(settings, 2, 1);
    b->ready = 1;
    store(1);
    model.stored.asked = 0;
    model.stored.settled = false;
    assert_int_equal(plan_of(1).replicas, 1);
    b->replicas = b->ready = 0;
    assert_int_equal(plan_of(1).replicas, 0);
}

TEST(a_budget_keeps_no_traffic_on_a_dead_revision)
{
    struct settings settings = within((struct portion){1, false}, (struct portion){0, false});

    settings.min_scale = 8;
    deploy(settings, 8, 1);
    a->starting = 8;
    publish(0, 100, 200, 6);
    b->ready = 1;
    assert_true(plan_of(1).started);
}

static const char *waits_for(int which)
{
    static char text[1024];
    struct sibling siblings[REVISIONS];
    struct facts facts = model_facts(&model, which, siblings);
    struct buf out = {0};

    rollout_put_wait(&out, &facts);
    snprintf(text, sizeof text, "%s", buf_text(&out));
    buf_free(&out);
    return text;
}

TEST(a_blocked_rollout_names_what_would_do_and_goes_on_when_the_load_falls)
{
    deploy(within((struct portion){1, false}, (struct portion){0, false}), 8, 55);
    assert_non_null(strstr(waits_for(1), "rollout-duration: \"8m"));
    assert_non_null(strstr(waits_for(1), "rollout-max-surge: \"4\""));
    model.now += 24 * HOUR;
    store(1);
    assert_true(b->status.rollout.step == STEP_BLOCKED && b->activity == ACTIVITY_QUEUED &&
                plan_of(1).replicas == 0);

    a->load = 40;
    store(0);
    store(1);
    assert_true(b->status.rollout.step == STEP_WARMING && b->status.rollout.began == model.now);
    assert_int_equal(plan_of(1).replicas, 1);
}

TEST(no_pods_are_traded_in_turns_under_a_knative_that_does_not_wait)
{
    deploy(within((struct portion){1, false}, (struct portion){0, false}), 8, 40);
    assert_int_equal(b->status.rollout.step, STEP_WARMING);
    model.routes_early = true;
    store(1);
    assert_true(b->status.rollout.step == STEP_BLOCKED && plan_of(1).replicas == 0);
    assert_int_equal(b->status.rollout.budget.keep, 8);
    assert_non_null(strstr(waits_for(1), "rollout-max-surge: \"4\""));
}

TEST(traffic_that_comes_at_the_first_pod_gets_the_room_of_the_old_pods_at_once)
{
    deploy(within((struct portion){4, false}, (struct portion){0, false}), 8, 40);
    model.routes_early = true;
    store(1);
    assert_int_equal(plan_of(1).replicas, 4);
    b->replicas = 4, b->starting = 3, b->ready = 1;
    store(1);
    assert_true(b->status.rollout.budget.keep == 8 && b->started_at == NEVER);

    a->percent = 0, b->percent = 100;
    store(1);
    assert_true(b->status.rollout.budget.keep == 0 && b->started_at != NEVER);
}

TEST(a_budget_fails_rather_than_move_the_traffic_to_too_few_pods)
{
    deploy(within((struct portion){4, false}, (struct portion){0, false}), 4, 40);
    b->replicas = 4, b->ready = b->starting = 2;
    store(1);
    model.now += b->settings.progress_deadline / 2;
    store(1);
    assert_true(b->status.rollout.step == STEP_FAILED && b->started_at == NEVER);
    b->ready = 4, b->starting = 0;
    assert_true(plan_of(1).started);
}

TEST(without_a_surge_a_failure_is_tried_again_less_and_less_often_until_the_deadline)
{
    msec pause = 0;
    int tries = 0;

    deploy(within((struct portion){0, false}, (struct portion){1, false}), 2, 20);
    for (; b->activity == ACTIVITY_QUEUED; tries++) {
        assert_int_equal(plan_of(0).replicas, 1);
        a->replicas = a->ready = b->replicas = b->pending = 1;
        store(1);
        model.now += 30 * SECOND;
        store(1);
        assert_true(b->status.rollout.step == STEP_FAILED && plan_of(1).replicas == 0);
        b->replicas = b->pending = 0;
        assert_int_equal(plan_of(0).replicas, 4); /* with its queue */
        a->replicas = a->ready = 2;

        msec failed = model.now;

        for (; b->status.rollout.step == STEP_FAILED; model.now += SECOND)
            store(1);
        assert_true(model.now - failed >= pause || b->activity == ACTIVITY_TIMED_OUT);
        pause = model.now - failed;
    }
    assert_true(tries >= 4 && tries <= 6 && model.now >= NOW + b->settings.progress_deadline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_load_is_counted_in_the_new_revisions_own_target_and_bounds),
        cmocka_unit_test(an_idle_service_rolls_out_as_without_warming),
        cmocka_unit_test(
            a_revision_that_may_start_with_no_pod_is_not_failed_while_it_waits_or_when_none_comes),
        cmocka_unit_test(the_ready_pods_of_a_silent_sibling_stand_in_for_its_load),
        cmocka_unit_test(slow_pods_are_not_given_up_when_the_first_of_them_is_ready),
        cmocka_unit_test(warm_pods_stay_for_a_window_after_the_traffic_has_come),
        cmocka_unit_test(the_first_step_of_a_budget_is_a_deployments),
        cmocka_unit_test(a_budget_grows_with_more_requests_and_not_with_a_queue),
        cmocka_unit_test(the_next_rollout_takes_over_the_size_of_an_unfinished_one),
        cmocka_unit_test(the_surge_of_a_rollout_that_was_left_behind_is_no_part_of_the_size),
        cmocka_unit_test(
            the_next_rollout_has_a_budget_although_the_revision_with_the_traffic_was_scaled_to_zero),
        cmocka_unit_test(the_next_rollout_does_not_take_lagging_averages_for_growth),
        cmocka_unit_test(a_rollback_waits_for_the_room_of_pods_that_are_leaving_already),
        cmocka_unit_test(a_ready_pod_that_is_about_to_go_does_not_bring_the_traffic),
        cmocka_unit_test(a_route_that_overstates_a_gradual_rollout_for_a_moment_takes_no_old_pods),
        cmocka_unit_test(a_first_pod_that_finds_no_place_fails_the_budget),
        cmocka_unit_test(a_pod_that_waits_for_the_only_gpu_has_not_failed),
        cmocka_unit_test(a_quota_that_stays_too_small_is_tried_less_and_less_often),
        cmocka_unit_test(a_minimum_gives_up_only_idle_pods_for_a_revision_that_a_quota_refuses),
        cmocka_unit_test(a_status_reads_back_as_it_was_written_and_junk_as_none),
        cmocka_unit_test(a_status_of_release_0_2_0_opens_whole),
        cmocka_unit_test(a_revision_is_sized_by_the_work_that_arrives_and_starts_once_it_serves_that_as_well),
        cmocka_unit_test(a_rollout_that_is_called_off_orders_no_more_pods_while_the_route_settles),
        cmocka_unit_test(the_fix_for_a_dead_revision_is_sized_by_how_long_requests_took_before),
        cmocka_unit_test(the_pods_that_keep_a_queue_empty_are_warmed_too),
        cmocka_unit_test(a_budget_keeps_no_traffic_on_a_dead_revision),
        cmocka_unit_test(a_blocked_rollout_names_what_would_do_and_goes_on_when_the_load_falls),
        cmocka_unit_test(no_pods_are_traded_in_turns_under_a_knative_that_does_not_wait),
        cmocka_unit_test(traffic_that_comes_at_the_first_pod_gets_the_room_of_the_old_pods_at_once),
        cmocka_unit_test(a_budget_fails_rather_than_move_the_traffic_to_too_few_pods),
        cmocka_unit_test(without_a_surge_a_failure_is_tried_again_less_and_less_often_until_the_deadline),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
