#include "goal/model.h"

/* Keeps the arithmetic finite whatever a report claims. */
#define LARGEST_LOAD 1e9
/* What is late before the model knows anything says nothing about the price. */
#define LEARNING_SECONDS 300.0

static void rest(struct goal_model *model, const struct view *view, double seconds)
{
    forecast_rest(&model->forecast, seconds);
    risk_rest(&model->risk, seconds);
    allowance_spend(&model->allowance, (struct spending){.seconds = seconds}, allowed_share(view));
    model->serving.waits = (struct waits){0};
    model->pauses.opening_left = 0;
    model->pauses.idle += seconds;
    model->steady_for += seconds;
    model->age += seconds;
}

static void observe_trouble(struct goal_model *model, const struct second *before)
{
    const struct serving *serving = &model->serving;
    bool lost_pods = model->latest.ready < MIN(before->ready, model->latest.replicas);
    bool is_short = model->latest.concurrency > 0 &&
                    (serving->waiting > 0 || model->latest.ready < model->latest.replicas);
    bool has_cause = model->disturbed || model->capped || timing_is_overdue(&model->timing) ||
                     !pace_is_known(&serving->pace) || lost_pods;

    model->disturbed =
        serving->pace.unusual_for > 0 || serving->capacity.trial.pods > 0 || (is_short && has_cause);
    model->steady_for = model->disturbed ? 0 : model->steady_for + 1;
}

/* Spare pods count half. If they counted whole, each would raise the price and invite the next. */
static void spend(struct goal_model *model, const struct view *view)
{
    const struct second *now = &model->latest;

    allowance_spend(&model->allowance,
                    (struct spending){
                        .seconds = 1,
                        .pods = (ceil(model->forecast.busy / model->serving.terms.slots) + now->replicas) / 2,
                        .arrivals = now->arrivals,
                        .late = model->serving.late,
                        .burstiness = rate_burstiness(&model->forecast.rate),
                        .blocked = model->capped || timing_is_overdue(&model->timing),
                        .disturbed = model->disturbed,
                        .excused = model->age < LEARNING_SECONDS,
                    },
                    allowed_share(view));
    if (now->arrivals > 0 || model->price == 0)
        model->price = allowance_price(&model->allowance, allowed_share(view));
}

/* A burst that comes by the clock is no surprise, and is no reason to keep pods in between. */
static void observe_demand(struct goal_model *model, const struct second *before, double start)
{
    const struct terms *terms = &model->serving.terms;
    struct forecast *forecast = &model->forecast;
    double busy = forecast->busy, expected = forecast_for_now(forecast);

    forecast_observe(
        forecast, &model->latest, terms,
        (struct forecast_sample){model->serving.waiting, start, model->serving.pace.usual.finished >= 1});
    if (model->age <= start + 1)
        return;

    enum burst_news news =
        periods_observe(&model->periods, terms,
                        (struct period_sample){model->latest.wall, start, forecast->needed, expected});

    if (news == PATTERN_FOUND)
        model->risk = (struct risk){0};
    /* A request that came late in its second shows whole only in the next. */
    if (news == NO_PATTERN && model->steady_for > start)
        risk_observe(&model->risk, terms,
                     (struct risk_sample){expected, busy, before->arrivals,
                                          fmin(fmax(busy, forecast->busy), busy + 1), start});
}

static double sane(double load)
{
    return load > 0 ? fmin(load, LARGEST_LOAD) : 0;
}

void goal_model_observe(struct goal_model *model, const struct view *view, const struct observation *seen,
                        int32_t wanted)
{
    double skipped = round(in_seconds(view->now.mono - model->observed)) - 1;
    struct second before = model->latest, *now = &model->latest;

    *now = (struct second){
        .wall = in_seconds(view->now.wall),
        .concurrency = sane(seen->load.of[SIGNAL_CONCURRENCY]),
        .arrivals = sane(seen->load.of[SIGNAL_RPS]),
        .ready = view->ready,
        .replicas = view->replicas,
        .terminating = view->terminating,
    };
    if (model->age > 0 && skipped > 0 && before.concurrency == 0)
        rest(model, view, skipped);
    model->observed = view->now.mono;
    model->partial = seen->partial;
    model->capped = wanted > view->most_pods;
    model->age++;

    timing_observe(&model->timing, &before, now);
    serving_observe(&model->serving,
                    (struct serving_sample){view, seen, &before, now, model->forecast.slots});
    observe_trouble(model, &before);
    spend(model, view);
    observe_demand(model, &before, timing_start(&model->timing));
    pauses_observe(&model->pauses, now, model->forecast.needed, timing_start(&model->timing));
}
