#include "store/snapshot.h"

#include "plan/rollout_rules.h"
#include "store/pools.h"
#include "store/routes.h"
#include "store/siblings.h"
#include "tracker/tracker.h"

/* Any Knative may show a Revision's resources as available for a moment, when a write of its own fails. */
#define EARLY_AVAILABILITY (3 * SECOND)

static void gather_symptoms(struct snapshot *snapshot)
{
    const struct revision_state *state = snapshot->state;
    const struct shortage *shortage = &state->shortage;
    msec missing_since = MIN(snapshot->starts.waiting_since,
                             shortage->ordered > 0 ? shortage->missing_since : snapshot->facts.now.mono);

    for (size_t i = 0; i < state->pod_count; i++)
        if (revision_has_pod(state, state->pods[i]))
            symptom_add_eviction(&snapshot->symptom, state->pods[i], missing_since);
    snapshot->hindrance = snapshot->symptom;
    if (state->deployment)
        symptom_add_deployment(&snapshot->hindrance, state->deployment);
    /* A quota that lets some pods start does not keep the revision from waking. */
    if (snapshot->pods.not_ready == snapshot->pods.terminating)
        snapshot->symptom = snapshot->hindrance;
}

static void gather_pods(struct snapshot *snapshot)
{
    const struct revision_state *state = snapshot->state;

    snapshot->pods = (struct pod_counts){0};
    snapshot->starts = NO_POD_STARTS;
    snapshot->symptom = NO_SYMPTOM;
    snapshot->facts.last_progress = LONG_AGO;
    for (size_t i = 0; i < state->pod_count; i++) {
        const struct pod *pod = state->pods[i];

        if (pod->state == POD_ENDED || !revision_has_pod(state, pod))
            continue;
        snapshot->pods.ready += pod->state == POD_READY;
        snapshot->pods.not_ready += pod->state != POD_READY;
        snapshot->pods.pending += pod->state == POD_PENDING;
        snapshot->pods.terminating += pod->state == POD_TERMINATING;
        if (pod->state == POD_READY)
            snapshot->facts.last_progress = MAX(snapshot->facts.last_progress, pod->started);
        pod_starts_add(&snapshot->starts, pod, &snapshot->settings);
        symptom_add_pod(&snapshot->symptom, pod);
    }
    gather_symptoms(snapshot);
    snapshot->facts.ready = snapshot->pods.ready;
    snapshot->facts.terminating = snapshot->pods.terminating;
    snapshot->facts.replicas = revision_replicas(state);
}

static msec true_since(struct conditions conditions, const char *type)
{
    return conditions_true(conditions, type) ? conditions_find(conditions, type)->since : NEVER;
}

static void gather_status(struct snapshot *snapshot)
{
    const struct autoscaler *autoscaler = snapshot->state->autoscaler;
    struct conditions conditions = autoscaler->object.conditions;
    const struct condition *active = conditions_find(conditions, CONDITION_ACTIVE);
    const struct condition *health = conditions_find(conditions, CONDITION_ACTIVATION_HEALTHY);
    struct facts *facts = &snapshot->facts;

    facts->started_at = true_since(conditions, CONDITION_INITIALIZED);
    facts->pinned = conditions_true(conditions, CONDITION_SCALE_PINNED);
    facts->activity = activity_of(autoscaler);
    facts->activity_since =
        active && !streq(active->reason, REASON_NOT_OWNED) ? active->since : facts->now.mono;
    facts->pods_failed = facts->ready == 0 && health && cause_named(health->reason) <= CAUSE_CRASH_LOOP;
    facts->failing_since = NEVER;
    if (facts->ready == 0 && symptom_is_failure(snapshot->symptom, facts->now.mono))
        facts->failing_since = health && streq(health->reason, cause_name(snapshot->symptom.cause))
                                   ? health->since
                                   : facts->now.mono;
}

static void gather_network(struct snapshot *snapshot)
{
    const struct revision_state *state = snapshot->state;
    const struct sks *sks = state->sks;
    const char *uid = state->autoscaler->object.uid;
    struct facts *facts = &snapshot->facts;

    snapshot->foreign = sks && !streq(sks->owner_uid, uid)                       ? KIND_SKS
                        : state->metric && !streq(state->metric->owner_uid, uid) ? KIND_METRIC
                                                                                 : KIND_COUNT;
    facts->networked =
        sks && snapshot->foreign == KIND_COUNT && *sks->private_service_name && *sks->service_name;
    facts->proxy = !sks || sks->proxy;
    facts->activator_since =
        sks && sks->proxy ? true_since(sks->object.conditions, CONDITION_ACTIVATOR_IN_PATH) : NEVER;
}

/* A Knative that waits for ScaleTargetInitialized keeps ResourcesAvailable Unknown until then. One that does
 * not sets it as soon as the Deployment progresses, and so gives itself away before any pod is ready. */
static bool routes_early(const struct revision_state *state, const struct facts *facts)
{
    const struct sibling *own = facts->rollout_input.own;

    if (!own || !state->revision || has_started(facts))
        return false;

    msec available = true_since(state->revision->object.conditions, "ResourcesAvailable");

    return available != NEVER && (own->percent > 0 || facts->now.mono >= available + EARLY_AVAILABILITY);
}

void snapshot_measure(struct snapshot *snapshot)
{
    struct view view = plain_view(&snapshot->facts);

    snapshot->facts.measured = tracker_measure(snapshot->state->tracker, &snapshot->state->policy, &view);
    rollout_follow(&snapshot->facts);
}

void snapshot_gather(struct snapshot *snapshot, const struct store *store, struct revision_state *state,
                     struct instant now)
{
    snapshot->state = state;
    revision_settings(store, state, &snapshot->settings);
    snapshot->facts = (struct facts){
        .now = now,
        .settings = &snapshot->settings,
        .routes = routes_state(store, state, now.wall),
        .pool = revision_pool_room(store, state, now.mono),
        .created = state->revision ? state->revision->object.created : state->autoscaler->object.created,
        .request_timeout = state->revision ? state->revision->request_timeout : DEFAULT_REQUEST_TIMEOUT,
        .inherited = state->found.inherited,
    };
    gather_pods(snapshot);
    gather_status(snapshot);
    gather_network(snapshot);
    snapshot->facts.rollout_input = siblings_gather(snapshot->siblings, store, state, &snapshot->facts);
    snapshot->facts.rollout_input.routes_early = routes_early(state, &snapshot->facts);
    snapshot_measure(snapshot);
}

bool snapshot_take(struct snapshot *snapshot, const struct store *store, struct revision_state *state,
                   struct instant now)
{
    if (!state->managed || !revision_is_scalable(state))
        return false;
    snapshot_gather(snapshot, store, state, now);
    plan_make(&snapshot->plan, &snapshot->facts);
    return true;
}
