#include "collect/found_pods.h"

#include "base/clock.h"
#include "base/log.h"
#include "summary/takeover.h"

static void begin(struct revision_state *state)
{
    bool started = conditions_true(state->autoscaler->object.conditions, CONDITION_INITIALIZED);
    msec since = started ? clock_mono() : LONG_AGO;

    state->found =
        (struct found_pods){since, .inherited = {0, since}, .explained = UNSTATED, .zero_after = -1};
}

/* Pods that were running before this replica took over may be there for load that it never saw. Its watch may
 * bring the last owner's last writes only now. */
static void note_found_pods(struct revision_state *state)
{
    struct found_pods *found = &state->found;

    if (state->deployment && state->writes.count == 0 && found->since != LONG_AGO &&
        state->deployment->replicas > found->explained)
        found->inherited = (struct mark){state->deployment->replicas, MAX(found->inherited.at, found->since)};
}

/* Another replica may have woken the revision, for a request that it could not pass on. */
static void note_wake_up(struct snapshot *snapshot)
{
    struct found_pods *found = &snapshot->state->found;
    int32_t replicas = snapshot->facts.replicas;
    const struct scale_writes *writes = &snapshot->state->writes;
    bool woken = found->zero_after == writes->count && replicas > 0 && writes->ordered == 0;

    found->zero_after = snapshot->state->deployment && replicas == 0 ? writes->count : -1;
    if (!woken || !has_started(&snapshot->facts))
        return;

    struct facts before = snapshot->facts;
    struct plan plan;

    plan_first_request(&plan, &before);
    if (replicas <= plan.replicas)
        snapshot->facts.inherited = found->inherited = (struct mark){replicas, before.now.mono};
}

static void resume_history(struct snapshot *snapshot, msec absence)
{
    struct revision_state *state = snapshot->state;
    const struct autoscaler *autoscaler = state->autoscaler;
    struct view view = plain_view(&snapshot->facts);
    struct err err;

    if (!*autoscaler->summary || snapshot->facts.replicas == 0)
        return;
    state->found.explained =
        takeover_resume(autoscaler, absence, state->tracker, &view, &state->found.inherited, &err);
    snapshot->facts.inherited = state->found.inherited;
    snapshot_measure(snapshot);
    if (state->found.explained == UNSTATED)
        LOG(LOG_INFO, FIELDS(LOG_KEY(state->item.key)),
            "the stored summary is not used, and delays start afresh: %s", err.text);
}

void found_pods_follow(struct snapshot *snapshot, const struct store *store, struct collector *collector,
                       struct revision_state *state, msec absence)
{
    if (absence != NEVER)
        begin(state);
    note_found_pods(state);
    snapshot_gather(snapshot, store, state, clock_now());
    note_wake_up(snapshot);
    collector_follow(collector, snapshot);
    if (absence != NEVER)
        resume_history(snapshot, absence);
}
