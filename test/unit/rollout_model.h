/* A small Knative and Kubernetes around the real plan. Each part acts by itself, one pod or one write at a
 * time, and each revision has its own kpad, whose view of the others lags. */
#pragma once

#include "seeded.h"
#include "usual.h"

#include "plan/rollout_rules.h"

#define REVISIONS 3

struct model_revision {
    bool exists, broken;
    bool unseen; /* kpad has not acted since the Route asked for it */
    struct standby_request standby;
    struct settings settings;
    int32_t replicas, pending, starting, ready, terminating;
    bool over_quota, claimed;
    int32_t percent;
    double load; /* the stable average, which outlasts the traffic */
    msec last_load, started_at, activity_since, broken_since;
    enum activity activity;
    struct rollout_status status;
};

struct objects {
    struct model_revision revisions[REVISIONS];
    int asked; /* the revision that the Route's spec asks for */
    bool settled;
};

struct model {
    struct objects stored, seen[REVISIONS];
    msec now;
    int32_t room; /* in pods */
    bool quota;   /* or else it is the nodes that have this room */
    bool gradual, watches_lag;
    bool routes_early;         /* as kpad sees it; the test moves the traffic */
    bool route_stuck;          /* it moves no traffic */
    const char *route_failure; /* and says why */
    int32_t service_min, service_max;
    double load;
};

static inline int32_t created(const struct model_revision *revision)
{
    return revision->pending + revision->starting + revision->ready;
}

static inline struct sibling model_sibling(const struct objects *objects,
                                           const struct model_revision *revision, int which)
{
    static const char *const NAMES[REVISIONS] = {"a", "b", "c"};

    return (struct sibling){
        .name = NAMES[which],
        .percent = objects->revisions[which].percent,
        .coming = which == objects->asked ? 100 : 0,
        .named = which == objects->asked || objects->revisions[which].percent > 0,
        .draining = !objects->settled && objects->revisions[which].percent == 0 && revision->claimed &&
                    revision->started_at != NEVER,
        .over_quota = revision->over_quota,
        .replicas = revision->replicas,
        .created = created(revision),
        .placed = revision->starting + revision->ready,
        .ready = revision->ready,
        .refused = revision->pending,
        .terminating = revision->terminating,
        .status = &revision->status,
    };
}

/* Requests queue at a revision that is short of pods, which raises its concurrency but not its rps. */
static inline struct demand model_demand(const struct model_revision *own)
{
    bool queues = own->percent > 0 && own->ready < pods_for(own->load, own->settings.target);
    struct load load = request_load(own->load * (queues ? 2 : 1), own->load);
    int32_t pods = pods_for(load.of[SIGNAL_CONCURRENCY], own->settings.target);

    return (struct demand){.sampled = true,
                           .stable_load = load,
                           .panic_load = load,
                           .wanted = pods,
                           .allowed = pods,
                           .pods = pods,
                           .last_load = own->last_load,
                           .last_wanted = own->last_load};
}

/* A replica's writes are conditional, so it never acts on an old view of its own revision. */
static inline struct facts model_facts(const struct model *model, int which,
                                       struct sibling siblings[REVISIONS])
{
    const struct model_revision *own = &model->stored.revisions[which];
    const struct objects *seen = &model->seen[which];
    struct facts facts = usual_facts(&own->settings);
    struct rollout_input *in = &facts.rollout_input;

    *in = (struct rollout_input){
        .siblings = siblings,
        .settled = seen->settled,
        .gradual = model->gradual,
        .routes_early = model->routes_early && own->started_at == NEVER,
        .service_max = model->service_max,
        .route_failure = model->route_failure,
        .standby = own->standby.percent > 0 && model->now < own->standby.ends ? &own->standby : NULL};
    for (int i = 0; i < REVISIONS; i++) {
        in->own = i == which ? &siblings[in->count] : in->own;
        if (i == which || seen->revisions[i].exists)
            siblings[in->count++] = model_sibling(seen, i == which ? own : &seen->revisions[i], i);
    }
    facts.now = (struct instant){model->now, model->now};
    facts.routes.reachability = in->own->named || own->claimed ? REACHABLE : UNREACHABLE;
    facts.routes.lineage = (struct lineage){.newest = which == seen->asked};
    for (int i = which + 1; i < REVISIONS; i++)
        facts.routes.lineage.superseded |= seen->revisions[i].percent > 0;
    if (model->service_min > 0 && share_due(in->own) > 0)
        facts.routes.min = (struct share){.route = "shop", .pods = model->service_min, .ends = NEVER};
    facts.replicas = own->replicas;
    facts.ready = own->ready;
    facts.failing_since = own->broken && own->starting > 0 ? own->broken_since : NEVER;
    facts.started_at = own->started_at;
    facts.activity = own->activity;
    facts.activity_since = own->activity_since;
    facts.measured.demand = model_demand(own);
    facts.measured.probe_passed = facts.measured.pods_idle = model->now;
    rollout_follow(&facts);
    return facts;
}

static inline struct plan model_plan(const struct model *model, int which)
{
    struct sibling siblings[REVISIONS];
    struct facts facts = model_facts(model, which, siblings);
    struct plan plan;

    plan_make(&plan, &facts);
    return plan;
}

static inline void kpad_scales(struct model *model, int which)
{
    model->stored.revisions[which].replicas = model_plan(model, which).replicas;
}

static inline void kpad_stores_status(struct model *model, int which)
{
    struct model_revision *own = &model->stored.revisions[which];
    struct sibling siblings[REVISIONS];
    struct facts facts = model_facts(model, which, siblings);
    struct plan plan;

    plan_make(&plan, &facts);
    own->status = facts.rollout.status;
    own->unseen = false;
    if (plan.activity != own->activity || plan.restamp)
        own->activity_since = model->now;
    own->activity = plan.activity;
    if (plan.started && own->started_at == NEVER)
        own->started_at = model->now;
}

static inline bool has_room(const struct model *model)
{
    int32_t taken = 0;

    for (const struct model_revision *each = model->stored.revisions;
         each < model->stored.revisions + REVISIONS; each++)
        taken += each->starting + each->ready + each->terminating + (model->quota ? each->pending : 0);
    return taken < model->room;
}

/* It removes pods without a node first, then those that are not ready. */
static inline void replica_set_acts(struct model *model, int which)
{
    struct model_revision *own = &model->stored.revisions[which];

    own->over_quota = created(own) < own->replicas && model->quota && !has_room(model);
    if (created(own) < own->replicas && !own->over_quota) {
        *(model->quota || has_room(model) ? &own->starting : &own->pending) += 1;
    } else if (created(own) > own->replicas && own->pending > 0) {
        own->pending--;
    } else if (created(own) > own->replicas) {
        *(own->starting > 0 ? &own->starting : &own->ready) -= 1;
        own->terminating++;
    }
}

static inline void move_pod(int32_t *from, int32_t *to, bool allowed)
{
    if (allowed && *from > 0) {
        --*from;
        ++*to;
    }
}

static inline void scheduler_acts(struct model *model, int which)
{
    struct model_revision *own = &model->stored.revisions[which];

    move_pod(&own->pending, &own->starting, has_room(model));
}

static inline void kubelet_starts_pod(struct model *model, int which)
{
    struct model_revision *own = &model->stored.revisions[which];

    move_pod(&own->starting, &own->ready, !own->broken);
    if (own->starting > 0)
        own->broken_since = MIN(own->broken_since, model->now);
}

static inline void kubelet_ends_pod(struct model *model, int which)
{
    move_pod(&model->stored.revisions[which].terminating, &(int32_t){0}, true);
}

static inline bool is_ready_for_knative(const struct model_revision *revision)
{
    return revision->exists && revision->started_at != NEVER && !revision->over_quota &&
           (revision->ready > 0 || revision->pending == 0);
}

static inline void load_flows(struct model *model, int which)
{
    struct model_revision *own = &model->stored.revisions[which];

    if (own->percent > 0 && model->load > 0)
        own->last_load = model->now;
    if (own->percent > 0 || model->now > own->last_load + own->settings.stable_window)
        own->load = model->load * own->percent / 100;
}

/* Traffic goes to the newest Ready revision, up to the one that is asked for. */
static inline void route_acts(struct model *model, int which)
{
    struct objects *objects = &model->stored;
    struct model_revision *to = &objects->revisions[which];

    for (int i = which + 1; i <= objects->asked; i++)
        if (objects->revisions[i].percent > 0 || is_ready_for_knative(&objects->revisions[i]))
            return;
    /* A Route whose revision has failed is not Ready, which is settled too. */
    objects->settled |= to->percent == 100 && !is_ready_for_knative(to);
    if (model->route_stuck || which > objects->asked || !is_ready_for_knative(to))
        return;
    objects->settled = to->percent == 100;
    for (int i = 0, step = model->gradual ? 10 : 100; i < REVISIONS; i++) {
        int32_t moved = i == which ? 0 : MIN(step, objects->revisions[i].percent);

        objects->revisions[i].percent -= moved;
        to->percent += moved;
        step -= moved;
    }
    load_flows(model, which);
}

static inline void labeler_acts(struct model *model, int which)
{
    struct model_revision *own = &model->stored.revisions[which];

    own->claimed =
        which == model->stored.asked || own->percent > 0 || (own->claimed && !model->stored.settled);
}

static inline void watch_catches_up(struct model *model, int which)
{
    model->seen[which] = model->stored;
}

/* Knative creates the Deployment with its initial scale, before kpad has a say. */
static inline void model_deploy(struct model *model, int which, struct settings settings, bool broken)
{
    model->stored.asked = which;
    model->stored.revisions[which] = (struct model_revision){
        .exists = true,
        .broken = broken,
        .unseen = true,
        .settings = settings,
        .replicas = settings.initial_scale,
        .claimed = true,
        .last_load = LONG_AGO,
        .started_at = NEVER,
        .activity_since = model->now,
        .broken_since = NEVER,
    };
    watch_catches_up(model, which);
}

/* Revision 0 has had all the traffic for long, on these pods. */
static inline void model_begin(struct model *model, struct settings settings, int32_t pods)
{
    struct model_revision *first = &model->stored.revisions[0];

    model->now = NOW;
    model->stored.settled = true;
    model_deploy(model, 0, settings, false);
    first->replicas = first->ready = pods;
    first->unseen = false;
    first->percent = 100;
    first->status.percent = settings.rollout.warm ? 100 : 0;
    first->started_at = first->activity_since = 0;
    first->activity = ACTIVITY_ACTIVE;
    load_flows(model, 0);
    watch_catches_up(model, 0);
}

typedef void actor_fn(struct model *model, int which);

/* Lets one part act on one revision. */
static inline void model_step(struct model *model, struct dice *dice)
{
    static actor_fn *const ACTORS[] = {kpad_scales,    kpad_stores_status, watch_catches_up, replica_set_acts,
                                       scheduler_acts, kubelet_starts_pod, kubelet_ends_pod, route_acts,
                                       labeler_acts,   load_flows};
    actor_fn *actor = ACTORS[roll(dice, COUNT_OF(ACTORS))];
    int which = roll(dice, REVISIONS);

    model->now += roll(dice, 60);
    if (!model->watches_lag)
        watch_catches_up(model, which);
    if (model->stored.revisions[which].exists)
        actor(model, which);
}
