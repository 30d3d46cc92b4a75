/* A revision under a wait goal, request by request, in steps of a hundredth of a second. */
#pragma once

#include <math.h>

#include "seeded.h"
#include "unit.h"

#include "goal/choice.h"

#define STEPS 100 /* in a second */
#define MOST_QUEUED 65536
#define MOST_WORLD_PODS 128
#define MOST_ADMITTED 16

struct world_pod {
    int ready_at; /* a second */
    int admitted;
    struct {
        double arrived, work_left;
        bool begun;
    } requests[MOST_ADMITTED];
};

struct tally {
    int requests, late, pod_seconds, fewest_pods, most_pods, changes;
};

struct world {
    /* These may be changed between runs. */
    struct goal_terms terms;
    int admits, works_on; /* requests of one pod; `works_on` is 0 for all */
    int start_seconds, max_scale;
    double rate, request_seconds;
    bool random;  /* independent arrivals, not regular ones */
    double noise; /* the most by which a sample is off, as a share */

    struct goal_state goal;
    struct world_pod pods[MOST_WORLD_PODS];
    int replicas, second, turn;
    double queue[MOST_QUEUED], due;
    int queued, taken, unsampled;
    struct dice dice;
    struct tally tally;
};

static inline double world_chance(struct world *world)
{
    return roll(&world->dice, INT32_MAX) / (double)INT32_MAX;
}

/* The caller frees it. */
static inline struct world *world_new(const char *goal, int admits, int start_seconds)
{
    struct world *world = xcalloc(1, sizeof *world);

    world->terms = (struct goal_terms){.admitted = admits, .rps = INFINITY};
    assert_true(wait_goal_parse(goal, &world->terms.goal));
    world->admits = admits;
    world->start_seconds = start_seconds;
    world->max_scale = MOST_WORLD_PODS;
    world->replicas = 1;
    return world;
}

static inline void world_send(struct world *world, int count, double at)
{
    world->tally.requests += count;
    world->unsampled += count;
    while (count-- > 0)
        world->queue[world->queued++ % MOST_QUEUED] = at;
}

/* The pods take turns, as behind the activator. */
static inline void world_dispatch(struct world *world)
{
    for (int refusals = 0; world->taken < world->queued && refusals < world->replicas;) {
        struct world_pod *pod = &world->pods[world->turn++ % world->replicas];

        if (pod->ready_at > world->second || pod->admitted == world->admits) {
            refusals++;
            continue;
        }
        pod->requests[pod->admitted].arrived = world->queue[world->taken++ % MOST_QUEUED];
        pod->requests[pod->admitted].work_left = world->request_seconds;
        pod->requests[pod->admitted++].begun = false;
    }
}

/* Returns the requests that the pod had. */
static inline int world_work(struct world *world, struct world_pod *pod, double now)
{
    int had = pod->admitted, kept = 0;

    for (int i = 0; i < had; i++) {
        if (world->works_on == 0 || i < world->works_on) {
            world->tally.late += !pod->requests[i].begun &&
                                 now - pod->requests[i].arrived > in_seconds(world->terms.goal.within);
            pod->requests[i].begun = true;
            pod->requests[i].work_left -= 1.0 / STEPS;
        }
        if (pod->requests[i].work_left > 1e-9)
            pod->requests[kept++] = pod->requests[i];
    }
    pod->admitted = kept;
    return had;
}

/* Returns the mean concurrency. Pods that were removed finish their requests. */
static inline double world_serve_a_second(struct world *world)
{
    double concurrency = 0;

    for (int step = 0; step < STEPS; step++) {
        double now = world->second + (double)step / STEPS;

        for (; world->rate > 0 && world->due <= now; world_send(world, 1, now))
            world->due = fmax(world->due, now - 1.0 / STEPS) +
                         (world->random ? -log(1 - world_chance(world)) : 1) / world->rate;
        world_dispatch(world);
        concurrency += world->queued - world->taken;
        for (int i = 0; i < MIN(MOST_WORLD_PODS, world->replicas + 8); i++)
            concurrency += world_work(world, &world->pods[i], now);
    }
    return concurrency / STEPS;
}

static inline void world_scale(struct world *world, int replicas)
{
    struct tally *tally = &world->tally;

    tally->changes += replicas != world->replicas;
    for (; world->replicas < replicas; world->replicas++)
        world->pods[world->replicas].ready_at = world->second + world->start_seconds;
    world->replicas = replicas;
    tally->pod_seconds += replicas;
    tally->fewest_pods = MIN(tally->fewest_pods, replicas);
    tally->most_pods = MAX(tally->most_pods, replicas);
}

/* Begins with `burst` requests at once. Returns what happened in these seconds alone. */
static inline struct tally world_run(struct world *world, int burst, int seconds)
{
    world->tally = (struct tally){.fewest_pods = INT32_MAX};
    world_send(world, burst, world->second);
    while (seconds-- > 0) {
        struct goal_sample sample = {.concurrency = world_serve_a_second(world), .replicas = world->replicas};

        sample.concurrency *= 1 + world->noise * (2 * world_chance(world) - 1);
        sample.arrivals = world->unsampled * (1 + world->noise * (2 * world_chance(world) - 1));
        world->unsampled = 0;
        for (int i = 0; i < world->replicas; i++)
            sample.ready += world->pods[i].ready_at <= world->second;
        sample.now = ++world->second * SECOND;
        sample.capped = world->goal.choice.pods > world->max_scale;
        goal_model_observe(&world->goal.model, &world->terms, sample);
        goal_choose(&world->goal.choice, &world->goal.model, &world->terms);
        world_scale(world, MIN(world->goal.choice.pods, world->max_scale));
    }
    return world->tally;
}

static inline struct tally world_load(struct world *world, double rate, double request_seconds, int seconds)
{
    world->rate = rate;
    world->request_seconds = request_seconds;
    return world_run(world, 0, seconds);
}
