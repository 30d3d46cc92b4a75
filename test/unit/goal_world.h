/* A revision under a wait goal, request by request in tenths of a second, through the real tracker and plan.
 */
#pragma once

#include "seeded.h"
#include "unit.h"
#include "usual.h"

#include "goal/choice.h"
#include "tracker/signal_set.h"

enum { STEPS = 10, MOST_QUEUED = 1 << 16, MOST_WORLD_PODS = 1024 };

struct request {
    double arrived, work_left;
    bool begun;
};

struct world_pod {
    int ready_at; /* a second */
    int count;
    struct request *requests; /* in order of arrival */
};

/* Of one run. `admitted` is the requests that kpad took for late. */
struct tally {
    int requests, late, pod_seconds, fewest_pods, most_pods, starts;
    double admitted;
};

static struct world {
    /* These may be changed between runs. */
    struct settings settings;
    struct facts facts;
    int works_on; /* the requests of one pod; 0 for all that it lets in */
    int start_seconds, stop_seconds;
    double rate, request_seconds;
    double patience; /* after which a caller in the queue gives up; or 0 */
    bool random;     /* independent arrivals, not regular ones */
    bool stalled;    /* no request gets anywhere */
    bool direct;     /* a request goes to a random pod, and waits there */
    bool announces;  /* as an activator does, it reports a request as lasting a second at least */
    bool dry_run;

    struct policy_slot slot;
    struct tracker *tracker;
    struct plan plan;
    struct world_pod pods[MOST_WORLD_PODS];
    int gone_at[MOST_WORLD_PODS * 4], removed, gone, used;
    int second, turn;
    double queue[MOST_QUEUED], due;
    int queued, taken, unsampled;
    struct dice dice;
    struct tally tally;
} world;

static inline const struct goal_state *world_goal(void)
{
    return world.slot.state;
}

static inline double world_chance(void)
{
    return roll(&world.dice, INT32_MAX) / (double)INT32_MAX;
}

static inline int world_end(UNUSED void **state)
{
    tracker_free(world.tracker);
    slot_clear(&world.slot);
    for (int i = 0; i < MOST_WORLD_PODS; i++)
        free(world.pods[i].requests);
    memset(&world, 0, sizeof world);
    return 0;
}

/* With one ready pod. `admits` is containerConcurrency. */
static inline void world_begin(const char *goal, int admits, int start_seconds)
{
    struct cluster_settings *cluster = cluster_settings_new();
    struct pair annotation = {"autoscaling.knative.dev/wait-goal", goal};

    world_end(NULL);
    settings_resolve(&world.settings, cluster, (struct pairs){&annotation, 1}, admits);
    cluster_settings_free(cluster);
    world.facts = usual_facts(&world.settings);
    world.start_seconds = start_seconds;
    world.stop_seconds = 30;
    world.used = 1;
    slot_follow(&world.slot, &world.settings);
}

/* As another process would, from what was stored. */
static inline void world_restart(bool same_revision)
{
    char *learned = slot_save(&world.slot);

    tracker_free(world.tracker);
    world.tracker = NULL;
    slot_clear(&world.slot);
    slot_follow(&world.slot, &world.settings);
    assert_true(world.slot.policy->load(world.slot.state, learned, world.facts.now, same_revision));
    free(learned);
}

/* Every pod loses its requests, and is ready again after so long. */
static inline void world_crash(int seconds)
{
    for (int i = 0; i < world.used; i++) {
        world.pods[i].ready_at = world.second + seconds;
        world.pods[i].count = 0;
    }
}

static inline void world_send(int count, double at)
{
    world.tally.requests += count;
    world.unsampled += count;
    while (count-- > 0)
        world.queue[world.queued++ % MOST_QUEUED] = at;
}

/* The pods take turns, as behind the activator. */
static inline void world_dispatch(double now)
{
    int replicas = world.facts.replicas, admits = world.direct ? 0 : world.settings.container_concurrency;

    for (; world.patience > 0 && world.taken < world.queued &&
           world.queue[world.taken % MOST_QUEUED] < now - world.patience;
         world.taken++)
        world.tally.late++;
    for (int refusals = 0; world.taken < world.queued && refusals < replicas;) {
        struct world_pod *pod =
            &world.pods[world.direct ? roll(&world.dice, replicas) : world.turn++ % replicas];

        if (pod->ready_at > world.second || (admits > 0 && pod->count >= admits)) {
            refusals++;
            continue;
        }
        pod->requests = xrealloc(pod->requests, (size_t)pod->count + 1, sizeof *pod->requests);
        pod->requests[pod->count++] =
            (struct request){world.queue[world.taken++ % MOST_QUEUED], world.request_seconds, false};
        refusals = 0;
    }
}

static inline void world_work(struct world_pod *pod, double now)
{
    int had = pod->count;

    pod->count = 0;
    for (int i = 0; i < had; i++) {
        struct request request = pod->requests[i];

        if (world.works_on == 0 || i < world.works_on) {
            world.tally.late +=
                !request.begun && now - request.arrived > in_seconds(world.settings.wait_goal.within) + 1e-6;
            request.begun = true;
            request.work_left -= world.stalled ? 0 : 1.0 / STEPS;
        }
        if (request.work_left > 1e-6)
            pod->requests[pod->count++] = request;
    }
}

/* Returns the mean concurrency, and gives that of the first pods. Pods that were removed finish their
 * requests. */
static inline double world_serve_a_second(double held[SAMPLED_PODS])
{
    double concurrency = 0;

    for (int step = 0; step < STEPS; step++) {
        double now = world.second + (double)step / STEPS;

        for (; world.rate > 0 && world.due <= now; world_send(1, now))
            world.due = fmax(world.due, now - 1.0 / STEPS) +
                        (world.random ? -log(1 - world_chance()) : 1) / world.rate;
        world_dispatch(now);
        concurrency += world.queued - world.taken;
        for (int i = 0; i < world.used; i++) {
            concurrency += world.pods[i].count;
            if (i < SAMPLED_PODS)
                held[i] += (double)world.pods[i].count / STEPS;
            world_work(&world.pods[i], now);
        }
    }
    while (world.used > world.facts.replicas && world.pods[world.used - 1].count == 0)
        world.used--;
    return concurrency / STEPS;
}

static inline void world_scale(int replicas)
{
    struct facts *facts = &world.facts;
    struct tally *tally = &world.tally;

    assert_in_range(replicas, 0, MOST_WORLD_PODS);
    for (; facts->replicas < replicas; facts->replicas++, tally->starts++)
        world.pods[facts->replicas].ready_at = world.second + world.start_seconds;
    for (; facts->replicas > replicas; facts->replicas--)
        world.gone_at[world.removed++ % COUNT_OF(world.gone_at)] = world.second + world.stop_seconds;
    while (world.gone < world.removed && world.gone_at[world.gone % COUNT_OF(world.gone_at)] <= world.second)
        world.gone++;
    facts->terminating = world.removed - world.gone;
    world.used = MAX(world.used, replicas);
    tally->pod_seconds += replicas + facts->terminating;
    tally->fewest_pods = MIN(tally->fewest_pods, replicas);
    tally->most_pods = MAX(tally->most_pods, replicas);
}

static inline void world_read_queue_signal(void)
{
    struct signal_sample sample = {.pods = world.facts.ready};

    for (int i = 0; i < world.facts.replicas; i++)
        sample.total += MAX(0, world.pods[i].count - world.works_on);
    tracker_signal(world.tracker, world.facts.now.mono, 0, sample);
}

/* As the collector does, it has no tracker while the revision sleeps. */
static inline void world_track(struct load load, const double *held)
{
    struct facts *facts = &world.facts;
    struct view view = plan_view(facts);
    msec now = facts->now.mono;

    facts->measured = tracker_measure(world.tracker, &world.slot, &view);
    if (load_is_zero(load) && tracker_may_sleep(&view, &facts->measured.demand)) {
        tracker_free(world.tracker);
        world.tracker = NULL;
        return;
    }
    if (!world.tracker)
        world.tracker =
            tracker_new(&world.slot, &view, (struct tracker_options){.hears_activators = !world.dry_run});
    tracker_follow(world.tracker, &view);
    if (world.settings.signals)
        world_read_queue_signal();
    if (world.direct || world.works_on > 0)
        tracker_sampled_pods(world.tracker, now, held, (size_t)MIN(facts->ready, SAMPLED_PODS));
    tracker_report(world.tracker, now, 0, load);
    tracker_tick(world.tracker, now);
    tracker_probe_passed(world.tracker, now);
    tracker_looked(world.tracker, now, load_is_zero(load) ? PODS_IDLE : PODS_BUSY);
    facts->measured = tracker_measure(world.tracker, &world.slot, &view);
    world.tally.admitted += facts->measured.demand.outlook.late;
}

/* Begins with `burst` requests at once. Returns what happened in these seconds alone. */
static inline struct tally world_run(int burst, int seconds)
{
    struct facts *facts = &world.facts;

    world.tally = (struct tally){.fewest_pods = INT32_MAX};
    world_send(burst, world.second);
    while (seconds-- > 0) {
        double held[SAMPLED_PODS] = {0}, concurrency = world_serve_a_second(held);

        facts->ready = 0;
        for (int i = 0; i < facts->replicas; i++)
            facts->ready += world.pods[i].ready_at <= world.second;
        facts->now.wall = facts->now.mono = NOW + ++world.second * SECOND;
        facts->proxy = !world.direct || facts->ready == 0;
        world_track(request_load(fmax(concurrency, world.announces && world.unsampled > 0), world.unsampled),
                    held);
        world.unsampled = 0;
        for (int pass = 0; pass < 2; pass++) {
            plan_make(&world.plan, facts);
            if (world.plan.activity != facts->activity || world.plan.restamp)
                facts->activity_since = facts->now.mono;
            facts->activity = world.plan.activity;
        }
        world_scale(world.plan.replicas);
    }
    return world.tally;
}

static inline struct tally world_load(double rate, double request_seconds, int seconds)
{
    world.rate = rate;
    world.request_seconds = request_seconds;
    return world_run(0, seconds);
}

static inline double late_percent(struct tally tally)
{
    return 100.0 * tally.late / tally.requests;
}

/* Whether kpad's figure is within a factor of two, or of half a percent. */
static inline bool tells_the_truth(struct tally tally)
{
    double slack = tally.requests / 200.0;

    return tally.admitted >= tally.late / 2.0 - slack && tally.admitted <= 2.0 * tally.late + slack;
}

#define WORLD_TEST(name) cmocka_unit_test_teardown(name, world_end)
