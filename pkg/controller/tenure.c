#include "controller/tenure.h"

#include "apply/deletion_cost.h"
#include "base/clock.h"
#include "base/log.h"
#include "observe/notes.h"
#include "observe/waste.h"
#include "summary/takeover.h"

static void begin(struct revision_state *state)
{
    bool started = conditions_true(state->autoscaler->object.conditions, CONDITION_INITIALIZED);
    msec began = started ? clock_mono() : LONG_AGO;

    state->tenure = (struct tenure){.managed = true,
                                    .began = began,
                                    .inherited = {0, began},
                                    .explained = UNSTATED,
                                    .raised_at = LONG_AGO};
}

/* Pods that were running before this replica took over may be there for load that it never saw. Its watch may
 * bring the last owner's last writes only now. */
static void note_found_pods(struct revision_state *state)
{
    struct tenure *tenure = &state->tenure;

    if (state->deployment && !tenure->has_scaled && tenure->began != LONG_AGO &&
        state->deployment->replicas > tenure->explained)
        tenure->inherited =
            (struct mark){state->deployment->replicas, MAX(tenure->inherited.at, tenure->began)};
}

/* Another replica may have woken the revision, for a request that it could not pass on. */
static void note_wake_up(struct snapshot *snapshot)
{
    struct tenure *tenure = &snapshot->state->tenure;
    int32_t replicas = snapshot->facts.replicas;
    bool woken = tenure->at_zero && replicas > 0 && tenure->ordered == 0;

    tenure->at_zero = snapshot->state->deployment && replicas == 0;
    if (!woken || !has_started(&snapshot->facts))
        return;

    struct facts before = snapshot->facts;
    struct plan plan;

    plan_first_request(&plan, &before);
    if (replicas <= plan.replicas)
        snapshot->facts.inherited = tenure->inherited = (struct mark){replicas, before.now.mono};
}

static void resume_history(struct snapshot *snapshot, const struct ownership *ownership)
{
    struct revision_state *state = snapshot->state;
    const struct autoscaler *autoscaler = state->autoscaler;
    struct view view = plain_view(&snapshot->facts);
    struct err err;

    if (!*autoscaler->summary || snapshot->facts.replicas == 0)
        return;
    state->tenure.explained = takeover_resume(autoscaler, ownership_absence(ownership, &state->item),
                                              state->tracker, &view, &state->tenure.inherited, &err);
    snapshot->facts.inherited = state->tenure.inherited;
    snapshot_measure(snapshot);
    if (state->tenure.explained == UNSTATED)
        LOG(LOG_INFO, FIELDS(LOG_KEY(state->item.key)),
            "the stored summary is not used, and delays start afresh: %s", err.text);
}

void tenure_follow(struct snapshot *snapshot, const struct store *store, struct collector *collector,
                   const struct ownership *ownership, struct revision_state *state)
{
    bool begins = !state->tenure.managed;

    if (begins)
        begin(state);
    note_found_pods(state);
    snapshot_gather(snapshot, store, state, clock_now());
    note_wake_up(snapshot);
    collector_follow(collector, snapshot);
    if (begins)
        resume_history(snapshot, ownership);
}

void tenure_pause(struct revision_state *state)
{
    deletion_cost_release(state);
    state->tenure.ordered = 0;
    state->tenure.announcing_since = 0;
}

void tenure_end(struct revision_state *state)
{
    collector_release(state);
    deletion_cost_release(state);
    notes_release(state);
    waste_pause(state, clock_mono());
    state->tenure = (struct tenure){0};
}
