#include "observe/notes.h"

#include "knative/names.h"

struct notes *notes_of(struct revision_state *state)
{
    if (!state->notes)
        state->notes = xcalloc(1, sizeof *state->notes);
    return state->notes;
}

void notes_take(const struct snapshot *snapshot)
{
    const struct demand *demand = &snapshot->facts.measured.demand;
    struct notes *notes = notes_of(snapshot->state);
    struct conditions stored = snapshot->state->autoscaler->object.conditions;
    const struct condition *goal = conditions_find(stored, CONDITION_WAIT_GOAL_MET);
    const struct share *pin = &snapshot->facts.routes.pin;

    notes->gauges = (struct gauges){
        .pods = snapshot->pods,
        .desired = demand->pods,
        .requested = snapshot->plan.replicas,
        .rule = rule_name(snapshot->plan.rule, &snapshot->facts),
        .stable = demand->stable,
        .panic = demand->panic,
        .target = snapshot->settings.target,
        .excess_burst = snapshot->plan.excess_burst,
        .late_share = demand->outlook.late_share,
        .allowed_share = demand->outlook.allowed_share,
        .signal = target_signal(&snapshot->settings),
        .panicking = demand->panicking,
        .goal_missed = goal && goal->status == TRUTH_FALSE,
        .limited = conditions_true(stored, CONDITION_SCALING_LIMITED),
        .pinned = pin->route,
        .pinned_for_ever = pin->ends == NEVER,
        .budgeted = snapshot->settings.rollout.budgeted,
        .blocked = snapshot->facts.rollout.status.rollout.step == STEP_BLOCKED,
    };
    if (demand->allowed == 0)
        notes->woken = 0;
}

void notes_release(struct revision_state *state)
{
    free(state->notes);
    state->notes = NULL;
}
