#include "goal/goal.h"

#include "goal/summary.h"
#include "goal/words.h"

static void observe(void *state, const struct view *view, const struct observation *seen)
{
    struct goal_state *goal = state;

    goal_model_observe(&goal->model, view, seen, goal->choice.pods);
    goal_choose(&goal->choice, &goal->model, view);
}

static int32_t decide(void *state, const struct view *view, struct demand *demand)
{
    const struct goal_state *goal = state;

    demand->panicking = false;
    demand->own_timing = true;
    demand->wanted = goal->choice.pods;
    return limit_by_rates(view, demand);
}

/* A new tracker takes up to a period to decide. */
static msec next_wake_up(const struct goal_state *goal, const struct view *view)
{
    /* The last pod's stop is timed too. */
    if (goal->model.latest.replicas > 0 || goal->model.timing.stopping > 0)
        return view->now.mono;
    return goal->choice.wakes ? goal->choice.wake_at - SECOND : NEVER;
}

static struct outlook outlook(const void *state, const struct view *view)
{
    const struct goal_state *goal = state;
    const struct goal_model *model = &goal->model;
    double busy = fmax(model->latest.concurrency, model->pauses.idle > 0 ? 0 : model->forecast.slots);

    return (struct outlook){
        .wake_at = next_wake_up(goal, view),
        .late = model->serving.late,
        .late_share = model->partial ? NAN : late_share(model->allowance.recent),
        .spare_pods = to_pods(goal->choice.pods - (busy > 0 ? pods_for_slots(model, busy) : 0)),
        .trial_pods = to_pods(model->serving.capacity.trial.pods),
        .slots = model->serving.terms.slots,
        .needs_activator = model->serving.hides_queue,
        .allowed_share = allowed_share(view),
        .missed = goal_condition(goal),
    };
}

const struct policy GOAL_POLICY = {
    .rule = "wait-goal",
    .source = SET_WAIT_GOAL,
    .period = SECOND,
    .size = sizeof(struct goal_state),
    .decide = decide,
    .put_reason = goal_put_reason,
    .observe = observe,
    .outlook = outlook,
    .explain = goal_explain,
    .save = goal_save,
    .load = goal_load,
};
