#include "goal/goal.h"

#include "goal/summary.h"
#include "goal/words.h"

static struct goal_terms terms_of(const struct settings *settings)
{
    bool rps = settings->metric == METRIC_RPS;

    return (struct goal_terms){
        .goal = settings->wait_goal,
        .admitted = settings->container_concurrency > 0 ? settings->container_concurrency
                    : rps                               ? INFINITY
                                                        : settings->capacity,
        .rps = rps ? settings->capacity : INFINITY,
    };
}

static void observe(void *state, const struct view *view, const struct observation *seen)
{
    struct load load = seen->load;
    struct goal_state *goal = state;
    struct goal_terms terms = terms_of(view->settings);

    goal_model_observe(&goal->model, &terms,
                       (struct goal_sample){
                           .now = view->now.mono,
                           .concurrency = load.of[SIGNAL_CONCURRENCY],
                           .arrivals = load.of[SIGNAL_RPS],
                           .ready = view->ready,
                           .replicas = view->replicas,
                           .capped = goal->choice.pods > view->most_pods,
                           .unreachable = view->unreachable,
                       });
    goal_choose(&goal->choice, &goal->model, &terms);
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
static struct outlook outlook(const void *state, const struct view *view)
{
    const struct goal_state *goal = state;

    return (struct outlook){
        .wake_at = goal_wakes(goal) ? goal->choice.wake_at - SECOND : NEVER,
        .late_share = late_share(goal->model.allowance.recent),
        .allowed_share = 1 - view->settings->wait_goal.share,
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
