/* Whatever the order of events: the budget holds, traffic keeps a pod, and the rollout ends. */
#include "unit.h"

#include "rollout_model.h"

#ifndef SEEDS
#define SEEDS 120
#endif
#define DEADLINE (2 * MINUTE)

struct trial {
    struct model model;
    struct dice dice;
    int seed;
    struct settings settings;
    int32_t size;                /* the pods that the Service needs */
    int32_t limit, fewest_ready; /* worked out here, as a Deployment would */
    bool turned;
};

#define REQUIRE(trial, condition) ((condition) ? (void)0 : fail_at(trial, #condition, __LINE__))

static void fail_at(const struct trial *trial, const char *condition, int line)
{
    for (int i = 0; i < REVISIONS; i++) {
        const struct model_revision *each = &trial->model.stored.revisions[i];
        char *status = json_finish(rollout_status_encode(&each->status));

        print_error("%d%%: %d replicas, %d pending, %d starting, %d ready, %d terminating; %s\n",
                    each->percent, each->replicas, each->pending, each->starting, each->ready,
                    each->terminating, status);
        free(status);
    }
    fail_msg("seed %d, size %d, limit %d, room %d, after %jd s, line %d: %s", trial->seed, trial->size,
             trial->limit, trial->model.room, (intmax_t)(trial->model.now - NOW) / SECOND, line, condition);
}

static const struct model_revision *revision(const struct trial *trial, int which)
{
    return &trial->model.stored.revisions[which];
}

static int32_t all_pods(const struct objects *objects)
{
    int32_t pods = 0;

    for (int i = 0; i < REVISIONS; i++)
        pods += MAX(objects->revisions[i].replicas, created(&objects->revisions[i])) +
                objects->revisions[i].terminating;
    return pods;
}

static int32_t all_ready(const struct objects *objects)
{
    int32_t pods = 0;

    for (int i = 0; i < REVISIONS; i++)
        pods += objects->revisions[i].ready;
    return pods;
}

/* The Service needs its pods for its load, or else for a minimum. */
static void begin_trial(struct trial *trial, int seed)
{
    *trial = (struct trial){.dice = {(uint64_t)seed}, .seed = seed, .settings = usual_settings()};
    trial->size = 1 + roll(&trial->dice, 8);
    trial->settings.progress_deadline = DEADLINE;
    trial->settings.stable_window = trial->settings.grace_period = 10 * SECOND;
    trial->model.quota = one_in(&trial->dice, 2);
    trial->model.gradual = one_in(&trial->dice, 4);
    trial->model.room = 1000;
    trial->model.watches_lag = true;
}

static void add_load(struct trial *trial)
{
    trial->model.load = trial->size * trial->settings.target;
}

/* The one pod of a Service cannot leave first. */
static int32_t limit_for(const struct trial *trial, int32_t size)
{
    struct portion surge = trial->settings.rollout.max_surge;

    return MAX(2, size + (surge.percent ? (size * surge.amount + 99) / 100 : surge.amount));
}

static void add_any_budget(struct trial *trial)
{
    struct dice *dice = &trial->dice;
    bool percent = one_in(dice, 3);
    int32_t surge = roll(dice, 4), unavailable = (surge == 0) + roll(dice, 3), unit = percent ? 25 : 1;

    trial->settings.rollout = (struct rollout_settings){true, true, .max_surge = {surge * unit, percent},
                                                        .max_unavailable = {unavailable * unit, percent}};
    unavailable = percent ? trial->size * unavailable / 4 : unavailable;
    trial->limit = limit_for(trial, trial->size);
    trial->fewest_ready = trial->size - MAX(surge == 0, unavailable);
    trial->model.room = one_in(dice, 2) ? trial->limit : 1000;
    if (one_in(dice, 2))
        add_load(trial);
    else
        *(one_in(dice, 2) ? &trial->settings.min_scale : &trial->model.service_min) = trial->size;
}

/* Both revisions would need the promised pods at the moment of the switch. */
static bool cannot_keep_its_promise(const struct trial *trial)
{
    return trial->model.load > 0 && !trial->model.gradual && 2 * trial->fewest_ready > trial->limit;
}

static void add_budget(struct trial *trial)
{
    add_any_budget(trial);
    trial->model.gradual |= cannot_keep_its_promise(trial);
}

static void deploy(struct trial *trial, bool broken)
{
    model_begin(&trial->model, trial->settings, trial->size);
    model_deploy(&trial->model, 1, trial->settings, broken);
}

/* The limit binds for as long as revisions share the pods. Knative adds a revision's initial pod unasked, so
 * it binds from when kpad has seen which revision the Route asks for. */
static bool budget_binds(const struct objects *objects, int which)
{
    return !objects->revisions[objects->asked].unseen &&
           all_pods(objects) > objects->revisions[which].replicas + objects->revisions[which].terminating;
}

/* It has traffic already, or every other pod is the last of a revision that has. */
static bool needs_a_first_pod(const struct objects *objects, int which)
{
    int32_t last_pods = 0;

    for (int i = 0; i < REVISIONS; i++)
        last_pods += objects->revisions[i].percent > 0;
    return objects->revisions[which].replicas == 1 &&
           (objects->revisions[which].percent > 0 || all_pods(objects) <= last_pods + 1);
}

static void step(struct trial *trial)
{
    struct objects before = trial->model.stored;
    const struct objects *after = &trial->model.stored;

    model_step(&trial->model, &trial->dice);
    for (int i = 0; i < REVISIONS; i++) {
        const struct model_revision *was = &before.revisions[i], *is = &after->revisions[i];

        /* Between two rollouts a revision may grow for its queue, and the second takes its size from that. */
        if (trial->turned && was->percent == 100)
            trial->limit = MAX(trial->limit, limit_for(trial, created(was)));
        if (is->percent > 0 && is->replicas < was->replicas)
            REQUIRE(trial, is->replicas > 0);
        if (trial->model.load > 0 && !trial->model.gradual && is->percent > 0)
            REQUIRE(trial, is->ready >= trial->fewest_ready);
        if (trial->limit > 0 && is->replicas > MAX(was->replicas, created(was)) && budget_binds(after, i))
            REQUIRE(trial, all_pods(after) <= trial->limit || needs_a_first_pod(after, i));
    }
    if (all_ready(after) < all_ready(&before))
        REQUIRE(trial, all_ready(after) >= trial->fewest_ready);
}

/* A replica that has not heard of a second change of the Route acts on the first, so watches keep up from
 * here. The ready pods of the revision that is left behind go with it. */
static void prepare_for_a_turn(struct trial *trial)
{
    trial->model.watches_lag = false;
    trial->turned = true;
    trial->fewest_ready = 0;
    for (int i = 0; i < 2; i++) {
        watch_catches_up(&trial->model, i);
        load_flows(&trial->model, i);
        kpad_stores_status(&trial->model, i);
    }
}

static bool rests_on(const struct trial *trial, int which)
{
    for (int i = 0; i < REVISIONS; i++)
        if (rollout_status_is_live(&revision(trial, i)->status) || revision(trial, i)->over_quota)
            return false;
    return revision(trial, which)->percent == 100 && revision(trial, which)->ready == trial->size &&
           all_pods(&trial->model.stored) == trial->size;
}

static void run_until_it_rests_on(struct trial *trial, int which, msec within)
{
    for (msec end = trial->model.now + within; !rests_on(trial, which); step(trial))
        REQUIRE(trial, trial->model.now < end);
}

static void run_for(struct trial *trial, msec duration)
{
    for (msec end = trial->model.now + duration; trial->model.now < end;)
        step(trial);
}

TEST(a_budget_holds_and_its_rollout_ends)
{
    for (int seed = 0; seed < 3 * SEEDS; seed++) {
        struct trial trial;

        begin_trial(&trial, seed);
        add_budget(&trial);
        deploy(&trial, false);
        run_until_it_rests_on(&trial, 1, 2 * DEADLINE);
    }
}

TEST(a_budget_that_cannot_keep_its_promise_trades_nothing_until_the_traffic_can_move_gradually)
{
    int blocked = 0;

    for (int seed = 0; seed < 3 * SEEDS; seed++) {
        struct trial trial;

        begin_trial(&trial, seed);
        add_any_budget(&trial);
        if (!cannot_keep_its_promise(&trial))
            continue;
        blocked++;
        deploy(&trial, false);
        while (trial.model.now < NOW + 2 * DEADLINE) {
            step(&trial);
            REQUIRE(&trial, revision(&trial, 0)->ready == trial.size);
        }
        REQUIRE(&trial, revision(&trial, 1)->status.rollout.step == STEP_BLOCKED &&
                            revision(&trial, 1)->replicas == 0);
        trial.model.gradual = true;
        run_until_it_rests_on(&trial, 1, 2 * DEADLINE);
    }
    assert_true(blocked > 20);
}

TEST(the_old_revision_has_its_pods_while_the_route_cannot_move)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        struct trial trial;

        begin_trial(&trial, seed);
        add_budget(&trial);
        trial.model.route_stuck = true;
        trial.model.route_failure = seed % 2 ? "Revision \"gone\" referenced in traffic not found." : NULL;
        trial.fewest_ready = trial.model.route_failure ? trial.size : 0;
        deploy(&trial, false);
        run_for(&trial, DEADLINE * 3 / 4);
        REQUIRE(&trial, revision(&trial, 0)->ready == trial.size);
        trial.model.route_stuck = false;
        trial.model.route_failure = NULL;
        trial.fewest_ready = 0;
        run_until_it_rests_on(&trial, 1, 2 * DEADLINE);
    }
}

static bool has_failed(const struct model_revision *revision)
{
    return revision->status.rollout.step == STEP_FAILED || revision->activity == ACTIVITY_TIMED_OUT;
}

TEST(the_old_revision_gets_its_pods_back_from_a_broken_one_long_before_the_deadline)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        struct trial trial;

        begin_trial(&trial, seed);
        add_budget(&trial);
        deploy(&trial, true);
        while (!has_failed(revision(&trial, 1)) || revision(&trial, 0)->ready < trial.size) {
            REQUIRE(&trial, trial.model.now < NOW + DEADLINE / 2);
            step(&trial);
        }
        run_until_it_rests_on(&trial, 0, 2 * DEADLINE);
    }
}

TEST(a_crash_loop_that_passes_only_delays_a_rollout)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        struct trial trial;

        begin_trial(&trial, seed);
        add_budget(&trial);
        deploy(&trial, true);
        run_for(&trial, 20 * SECOND);
        trial.model.stored.revisions[1].broken = false;
        run_until_it_rests_on(&trial, 1, 2 * DEADLINE);
    }
}

TEST(a_budget_goes_on_when_its_quota_is_raised)
{
    int raised = 0;

    for (int seed = 0; seed < SEEDS; seed++) {
        struct trial trial;

        begin_trial(&trial, seed);
        add_budget(&trial);
        if (trial.model.gradual || trial.model.load == 0 || 2 * trial.fewest_ready <= trial.size + 1)
            continue;
        raised++;
        trial.model.quota = true;
        trial.model.room = trial.size + 1;
        deploy(&trial, false);
        run_for(&trial, 20 * SECOND);
        trial.model.room = trial.limit;
        run_until_it_rests_on(&trial, 1, 2 * DEADLINE);
    }
    assert_true(raised > 3);
}

TEST(a_rollout_that_is_replaced_midway_gives_way_to_the_next)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        struct trial trial;

        begin_trial(&trial, seed);
        add_budget(&trial);
        deploy(&trial, false);
        run_for(&trial, roll(&trial.dice, 20) * SECOND);
        prepare_for_a_turn(&trial);
        model_deploy(&trial.model, 2, trial.settings, false);
        run_until_it_rests_on(&trial, 2, 3 * DEADLINE);
    }
}

TEST(a_rollout_that_is_called_off_returns_the_pods)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        struct trial trial;

        begin_trial(&trial, seed);
        add_budget(&trial);
        deploy(&trial, false);
        run_for(&trial, roll(&trial.dice, 20) * SECOND);
        prepare_for_a_turn(&trial);
        trial.model.stored.asked = 0;
        trial.model.stored.revisions[0].unseen = true;
        run_until_it_rests_on(&trial, 0, 2 * DEADLINE);
    }
}

TEST(a_warm_revision_has_the_pods_that_fit_before_its_traffic)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        struct trial trial;

        begin_trial(&trial, seed);
        trial.settings.rollout.warm = true;
        trial.model.room = trial.size + 1 + roll(&trial.dice, 10);
        add_load(&trial);
        deploy(&trial, false);
        while (revision(&trial, 1)->percent == 0) {
            REQUIRE(&trial, trial.model.now < NOW + DEADLINE * 3 / 4);
            step(&trial);
        }
        REQUIRE(&trial, revision(&trial, 1)->ready >= MIN(trial.size, trial.model.room - trial.size));
        REQUIRE(&trial, revision(&trial, 0)->ready == trial.size);
        run_until_it_rests_on(&trial, 1, 2 * DEADLINE);
    }
}

TEST(a_service_minimum_never_blocks_a_deploy)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        struct trial trial;

        begin_trial(&trial, seed);
        trial.model.service_min = trial.size;
        trial.model.gradual = false;
        trial.model.room = MAX(2, trial.size) + roll(&trial.dice, 4);
        deploy(&trial, false);
        run_until_it_rests_on(&trial, 1, DEADLINE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_budget_holds_and_its_rollout_ends),
        cmocka_unit_test(the_old_revision_gets_its_pods_back_from_a_broken_one_long_before_the_deadline),
        cmocka_unit_test(
            a_budget_that_cannot_keep_its_promise_trades_nothing_until_the_traffic_can_move_gradually),
        cmocka_unit_test(the_old_revision_has_its_pods_while_the_route_cannot_move),
        cmocka_unit_test(a_crash_loop_that_passes_only_delays_a_rollout),
        cmocka_unit_test(a_budget_goes_on_when_its_quota_is_raised),
        cmocka_unit_test(a_rollout_that_is_replaced_midway_gives_way_to_the_next),
        cmocka_unit_test(a_rollout_that_is_called_off_returns_the_pods),
        cmocka_unit_test(a_warm_revision_has_the_pods_that_fit_before_its_traffic),
        cmocka_unit_test(a_service_minimum_never_blocks_a_deploy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
