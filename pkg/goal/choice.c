#include "goal/choice.h"

#include <math.h>

#include "base/mem.h"

/* A pod is added once it is worth this many times its cost, and stays while it is worth its cost. */
#define RELUCTANCE 7.0
/* Counts are tried one by one up to this, and in steps of this part beyond. */
#define FINEST_STEPS 64
#define MOST_PODS 1e9
/* Spares a pod that would take next to nothing. */
#define ROUNDING 0.05
/* The goal counts as missed from this many late requests on. */
#define FEWEST_LATE 5.0

static double pods_for_slots(const struct goal_model *model, double slots)
{
    return fmax(1, fmin(MOST_PODS, ceil(slots / model->slots - ROUNDING)));
}

/* The slots that a crowd keeps busy. */
static double slots_for_crowd(const struct goal_model *model, double crowd)
{
    return crowd * model->request_seconds / model->horizon;
}

static double late_each_second(const struct goal_model *model, const struct goal_terms *terms,
                               const struct surge_risk *risk, double pods)
{
    double slots = pods * model->slots;
    double unseen = waits_unseen_share(slots_for_crowd(model, model->forecast), slots, model->request_seconds,
                                       in_seconds(terms->goal.within));

    return fmax(surge_risk_late(risk, slots * model->horizon / model->request_seconds),
                unseen * model->arrival_rate);
}

struct offer {
    double pods, cost;
};

static void keep_cheaper(struct offer *best, double pods, double price_of_late)
{
    if (pods + price_of_late < best->cost)
        *best = (struct offer){pods, pods + price_of_late};
}

/* The count at which pods and late requests together cost least. */
static double pods_for_arrivals(const struct goal_model *model, const struct goal_terms *terms,
                                double current)
{
    double pods = pods_for_slots(model, slots_for_crowd(model, model->forecast));
    struct offer adding = {pods, INFINITY}, keeping = adding;
    struct surge_risk risk;

    surges_assess(&model->surges, model->forecast, model->arrival_rate, &risk);
    while (pods < fmin(keeping.cost, MOST_PODS)) {
        double price_of_late = late_each_second(model, terms, &risk, pods) * model->price;

        keep_cheaper(&adding, pods, price_of_late / RELUCTANCE);
        keep_cheaper(&keeping, pods, price_of_late);
        pods += 1 + floor(pods / FINEST_STEPS);
    }
    return fmax(adding.pods, fmin(current, keeping.pods));
}

/* Only the queue that will be left when new pods are ready counts. They get as long again to drain it. */
static double pods_for_backlog(const struct goal_model *model, const struct goal_terms *terms, double waiting)
{
    const struct goal_sample *now = &model->latest;
    double within = in_seconds(terms->goal.within), takes = model->request_seconds;
    double start = fmax(start_time_usual(&model->start), model->start.awaited > 0 ? model->start.waited : 0);
    double throughput = (now->concurrency - waiting) / takes;
    double left = waiting + model->arrival_rate * start - throughput * fmax(start, within);
    double busy = slots_for_crowd(model, model->forecast);

    if (left <= 0)
        return 0;

    double draining = left * takes / fmax(takes, fmax(start, within));

    return pods_for_slots(model, fmin(busy + draining, fmax(now->concurrency, 2 * busy)));
}

static void raise_to(struct goal_choice *choice, double pods, enum goal_motive motive)
{
    if (pods > choice->pods) {
        choice->pods = (int32_t)pods;
        choice->motive = motive;
    }
}

static double pods_in_use(const struct goal_model *model, double slots)
{
    const struct goal_sample *now = &model->latest;
    bool queue_outlasts_start = model->request_seconds > start_time_usual(&model->start);

    /* A second's mean hides requests that came at its end. */
    if (now->arrivals > 0 && model->after_gap)
        return MOST_PODS;
    return pods_for_slots(model, queue_outlasts_start ? now->concurrency : fmin(now->concurrency, slots));
}

static void choose_for_present(struct goal_choice *choice, const struct goal_model *model,
                               const struct goal_terms *terms, int32_t before)
{
    const struct goal_sample *now = &model->latest;
    double slots = now->ready > 0 ? now->ready * model->slots : 0;

    choice->waiting = fmax(0, now->concurrency - slots);
    if (now->concurrency == 0 && now->arrivals == 0)
        return;

    raise_to(choice, fmax(1, fmin(before, pods_in_use(model, slots))), MOTIVE_IN_FLIGHT);
    if (choice->waiting == 0)
        return;
    raise_to(choice, pods_for_backlog(model, terms, choice->waiting), MOTIVE_BACKLOG);
    if (pace_is_stalled(&model->pace, slots))
        raise_to(choice, pods_for_slots(model, now->concurrency), MOTIVE_LONG_REQUESTS);
}

/* In pod-seconds. A cold start that makes nobody late still wastes the time that the pod takes to start. */
static double cost_of_cold_start(const struct goal_model *model, const struct goal_terms *terms)
{
    const struct openings *openings = &model->openings;
    double start = start_time_usual(&model->start);
    double requests = fmax((openings->requests + 1) / (openings->count + 1), model->arrival_rate * start);
    bool in_time = start + 2 * model->start.deviation <= in_seconds(terms->goal.within);

    return fmax(start, in_time ? 0 : model->price * requests);
}

/* Returns the seconds until a pod must be asked for. One is worth having in each second whose chance of a
 * request, times the cost of a cold start, is above 1. */
static double seconds_to_spare(struct goal_choice *choice, const struct goal_model *model,
                               const struct goal_terms *terms)
{
    if (model->idle < model->patience)
        return 0;
    if (!model->has_had_request || model->latest.unreachable)
        return INFINITY;
    if (choice->likely_after <= model->idle)
        choice->likely_after = gaps_next_likely(&model->gaps, fmax(SHORTEST_GAP, model->idle + 1),
                                                1 / cost_of_cold_start(model, terms));
    return choice->likely_after - ceil(start_time_lead(&model->start)) - model->idle;
}

/* Requests that end a sleep come together, so a slot serves a second one in time only if they are short. */
static double pods_for_opening(const struct goal_model *model, const struct goal_terms *terms, double before)
{
    double crowd = model->openings.crowds / fmax(1, model->openings.count);
    double slots = crowd * fmin(1, model->request_seconds / in_seconds(terms->goal.within));
    double hazard = gaps_hazard(&model->gaps, model->idle + ceil(start_time_lead(&model->start)));

    return fmin(pods_for_slots(model, slots), fmax(before, floor(hazard * cost_of_cold_start(model, terms))));
}

static void choose_for_future(struct goal_choice *choice, const struct goal_model *model,
                              const struct goal_terms *terms, int32_t before)
{
    double to_spare = seconds_to_spare(choice, model, terms);

    if (to_spare > 0) {
        choice->has_slept = true;
        choice->wake_at = isinf(to_spare) ? NEVER : model->latest.now + (msec)to_spare * SECOND;
        return;
    }
    raise_to(choice, model->latest.concurrency == 0 && model->idle > 0, MOTIVE_NEXT_REQUEST);
    raise_to(choice, pods_for_arrivals(model, terms, before), MOTIVE_ARRIVALS);
    if (choice->has_slept)
        raise_to(choice, pods_for_opening(model, terms, before), MOTIVE_NEXT_REQUEST);
}

/* It takes less to stay than to begin, so that the condition does not flap. */
static enum goal_obstacle find_obstacle(const struct goal_choice *choice, const struct goal_model *model,
                                        const struct goal_terms *terms)
{
    const struct allowance *allowance = &model->allowance;
    double allowed = 1 - terms->goal.share, ease = choice->obstacle == OBSTACLE_NONE ? 1 : 0.5;
    bool was_blocked = choice->obstacle == OBSTACLE_MAXIMUM || choice->obstacle == OBSTACLE_MISSING_PODS;

    if (allowance->recent_blocked > ease * fmax(FEWEST_LATE, allowed * allowance->recent.requests)) {
        if (start_time_is_overdue(&model->start))
            return OBSTACLE_MISSING_PODS;
        if (model->latest.capped)
            return OBSTACLE_MAXIMUM;
        if (was_blocked && choice->pods > 0)
            return choice->obstacle;
    }
    if (allowance->debt >= ease * MOST_DEBT &&
        allowance->lasting.late > fmax(FEWEST_LATE, allowed * allowance->lasting.requests))
        return OBSTACLE_SLOW_START;
    return OBSTACLE_NONE;
}

void goal_choose(struct goal_choice *choice, const struct goal_model *model, const struct goal_terms *terms)
{
    int32_t before = choice->pods;

    choice->pods = 0;
    choice->motive = MOTIVE_IDLE;
    choice->wake_at = NEVER;
    if (model->latest.arrivals > 0) {
        choice->likely_after = 0;
        choice->has_slept = false;
    }
    choose_for_future(choice, model, terms, before);
    choose_for_present(choice, model, terms, before);
    choice->obstacle = find_obstacle(choice, model, terms);
}
