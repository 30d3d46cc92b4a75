#include "scaling/goal_policy.h"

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

static void observe(void *state, const struct policy_input *input, struct load load)
{
    struct goal_state *goal = state;
    struct goal_terms terms = terms_of(input->settings);

    goal_model_observe(&goal->model, &terms,
                       (struct goal_sample){
                           .now = input->now,
                           .concurrency = load.of[SIGNAL_CONCURRENCY],
                           .arrivals = load.of[SIGNAL_RPS],
                           .ready = input->ready,
                           .replicas = input->replicas,
                           .capped = goal->choice.pods > input->most_pods,
                           .unreachable = input->unreachable,
                       });
    goal_choose(&goal->choice, &goal->model, &terms);
}

static int32_t decide(void *state, const struct policy_input *input, struct demand *demand)
{
    const struct goal_state *goal = state;

    demand->panicking = false;
    demand->wanted = goal->choice.pods;
    return limit_by_rates(input, demand);
}

const struct policy GOAL_POLICY = {.period = SECOND, .observe = observe, .decide = decide};

/* A new tracker takes up to a period to decide. */
msec goal_alarm(const struct goal_state *goal)
{
    bool is_set = goal && goal->model.age > 0 && goal->choice.wake_at != NEVER;

    return is_set ? goal->choice.wake_at - GOAL_POLICY.period : NEVER;
}
