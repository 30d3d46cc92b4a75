#include "goal/model.h"

#include <math.h>

/* Keeps the arithmetic finite whatever a report claims. */
#define LARGEST_LOAD 1e9
/* Seconds of silence that each second of unbroken arrivals excuses. */
#define PATIENCE_EARNED 0.25
#define OPENINGS_KEPT 0.97
/* What is late before the model knows anything says nothing about the price. */
#define LEARNING_SECONDS 300.0

static double allowed_share(const struct goal_terms *terms)
{
    return 1 - terms->goal.share;
}

static void rest(struct goal_model *model, const struct goal_terms *terms, double seconds)
{
    rate_rest(&model->rate, seconds);
    surges_observe(&model->surges, 0, (struct surge){0}, seconds);
    allowance_spend(&model->allowance, (struct spending){.seconds = seconds}, allowed_share(terms));
    model->waits = (struct waits){0};
    model->crowd *= exp(-seconds / model->horizon);
    for (int i = 0; i < PAST_FORECASTS; i++)
        model->past_forecasts[i] *= exp(-seconds / model->horizon);
    model->openings.seconds_left -= seconds;
    model->age += seconds;
    model->idle += seconds;
}

static void observe_pods(struct goal_model *model, const struct goal_terms *terms, struct goal_sample sample)
{
    start_time_observe(&model->start, sample.ready, sample.replicas);
    pace_observe(&model->pace,
                 (struct pace_sample){sample.concurrency, sample.arrivals, sample.ready, terms->admitted});
    model->request_seconds = pace_request_seconds(&model->pace);
    model->slots = fmin(pace_slots(&model->pace, terms->admitted), terms->rps * model->request_seconds);
    model->horizon = fmax(1, model->request_seconds + in_seconds(terms->goal.within));
}

static void observe_waits(struct goal_model *model, const struct goal_terms *terms, struct goal_sample sample)
{
    struct queue queue = {sample.concurrency, sample.arrivals,
                          sample.ready > 0 ? sample.ready * model->slots : 0, model->request_seconds};
    bool blocked = sample.capped || start_time_is_overdue(&model->start);

    allowance_spend(&model->allowance,
                    (struct spending){
                        .seconds = 1,
                        .pods = sample.replicas,
                        .arrivals = sample.arrivals,
                        .late = waits_observe(&model->waits, queue, in_seconds(terms->goal.within)),
                        .burstiness = rate_burstiness(&model->rate),
                        .blocked = blocked,
                        .excused = blocked || model->age < LEARNING_SECONDS,
                    },
                    allowed_share(terms));
}

static void observe_gap(struct goal_model *model, double start_seconds)
{
    struct openings *openings = &model->openings;

    model->after_gap = model->has_had_request && model->idle >= SHORTEST_GAP + model->patience;
    model->patience =
        model->after_gap ? 0 : fmin(model->patience + PATIENCE_EARNED, fmax(start_seconds, SHORTEST_GAP));
    if (model->has_had_request && model->idle >= SHORTEST_GAP)
        gaps_observe(&model->gaps, model->idle);
    if (model->idle > start_seconds)
        *openings = (struct openings){
            .count = openings->count * OPENINGS_KEPT + 1,
            .requests = openings->requests * OPENINGS_KEPT,
            .crowds = openings->crowds * OPENINGS_KEPT,
            .seconds_left = start_seconds,
        };
    model->has_had_request = true;
    model->idle = 0;
}

static void observe_opening(struct openings *openings, double arrivals, double crowd)
{
    if (openings->seconds_left-- <= 0)
        return;
    openings->requests += arrivals;
    openings->crowds += fmax(0, crowd - openings->largest_crowd);
    openings->largest_crowd = fmax(crowd, openings->largest_crowd);
}

/* The arrivals are taken to be spread over their second, but for those of an opening. */
static void observe_crowd(struct goal_model *model, double arrivals, double start_seconds)
{
    double kept = exp(-1 / model->horizon);
    struct surge surge = {arrivals, model->crowd,
                          model->crowd * kept + arrivals * model->horizon * (1 - kept)};

    observe_opening(&model->openings, arrivals, model->crowd * kept + arrivals);
    model->crowd = surge.after;
    if (model->age > start_seconds)
        surges_observe(&model->surges, model->past_forecasts[PAST_FORECASTS - 1], surge, 1);
}

/* Requests that are long beside a pod's start will still be there when it is ready. */
static void forecast(struct goal_model *model, double start_seconds)
{
    double staying = exp(-start_seconds / model->horizon);

    model->arrival_rate = rate_estimate(&model->rate, fmin(model->horizon, start_seconds));
    model->forecast = staying * model->crowd + (1 - staying) * model->arrival_rate * model->horizon;
    if (++model->since_forecast < start_seconds / (PAST_FORECASTS - 0.5))
        return;
    for (int i = PAST_FORECASTS - 1; i > 0; i--)
        model->past_forecasts[i] = model->past_forecasts[i - 1];
    model->past_forecasts[0] = model->forecast;
    model->since_forecast = 0;
}

static double sane(double load)
{
    return load > 0 ? fmin(load, LARGEST_LOAD) : 0;
}

void goal_model_observe(struct goal_model *model, const struct goal_terms *terms, struct goal_sample sample)
{
    double skipped = round(in_seconds(sample.now - model->latest.now)) - 1;

    if (model->age > 0 && skipped > 0 && model->latest.concurrency == 0)
        rest(model, terms, skipped);
    sample.concurrency = sane(sample.concurrency);
    sample.arrivals = sane(sample.arrivals);
    model->latest = sample;
    model->age++;
    model->idle++;

    observe_pods(model, terms, sample);
    observe_waits(model, terms, sample);

    double start_seconds = start_time_usual(&model->start);

    if (sample.arrivals > 0) {
        observe_gap(model, start_seconds);
        model->price = allowance_price(&model->allowance, allowed_share(terms));
    }
    rate_observe(&model->rate, sample.arrivals);
    observe_crowd(model, sample.arrivals, start_seconds);
    forecast(model, start_seconds);
}
