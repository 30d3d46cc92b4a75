#include "scaling/goal_choice.h"

#include <math.h>

#include "base/mem.h"

/* A pod is added once it is worth this many times its cost, and stays while it is worth its cost. */
#define RELUCTANCE 5.0
/* Counts are tried one by one up to this, and in steps of this part beyond. */
#define FINEST_STEPS 64
#define MOST_PODS 1e9
/* No price justifies planning for more than this many times the allowed share of late requests. */
#define MOST_OVERSPENDING 3.0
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
    const struct allowance *allowance = &model->allowance;
    double usual_rate = allowance->lasting.requests / allowance->seconds;
    double most_late = MOST_OVERSPENDING * (1 - terms->goal.share) * (model->arrival_rate + usual_rate);
    double pods = pods_for_slots(model, slots_for_crowd(model, model->forecast));
    struct offer adding = {pods, INFINITY}, keeping = adding;
    struct surge_risk risk;

    surges_assess(&model->surges, model->forecast, model->arrival_rate, &risk);
    while (pods < fmin(keeping.cost, MOST_PODS)) {
        double late = late_each_second(model, terms, &risk, pods);

        if (late <= most_late) {
            keep_cheaper(&adding, pods, late * model->price / RELUCTANCE);
            keep_cheaper(&keeping, pods, late * model->price);
        }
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

static void choose_for_load(struct goal_choice *choice, const struct goal_model *model,
                            const struct goal_terms *terms)
{
    const struct goal_sample *now = &model->latest;
    double before = choice->pods, slots = now->ready > 0 ? now->ready * model->slots : 0;

    choice->pods = 0;
    choice->waiting = fmax(0, now->concurrency - slots);
    raise_to(choice, pods_for_arrivals(model, terms, before), MOTIVE_ARRIVALS);
    raise_to(choice, fmin(before, pods_for_slots(model, now->concurrency - choice->waiting)),
             MOTIVE_IN_FLIGHT);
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
    double requests = (openings->requests + 1) / (openings->count + 1);
    bool in_time = start + 2 * model->start.deviation <= in_seconds(terms->goal.within);

    return fmax(start, in_time ? 0 : model->price * requests);
}

/* A pod is worth having in each second whose chance of a request, times the cost of a cold start, is above 1.
 */
static void choose_for_next_request(struct goal_choice *choice, const struct goal_model *model,
                                    const struct goal_terms *terms, int32_t before)
{
    double cost = cost_of_cold_start(model, terms), lead = ceil(start_time_lead(&model->start));

    if (choice->likely_after <= model->idle)
        choice->likely_after = gaps_next_likely(&model->gaps, model->idle + 1, 1 / cost);

    bool may_be_called = model->has_had_request && !model->latest.unreachable;
    double until_wake = may_be_called ? choice->likely_after - lead - model->idle : INFINITY;

    if (until_wake > 0) {
        choice->pods = 0;
        choice->motive = MOTIVE_IDLE;
        choice->has_slept = true;
        choice->wake_at = isinf(until_wake) ? NEVER : model->latest.now + (msec)until_wake * SECOND;
        return;
    }
    if (choice->pods == 1)
        choice->motive = MOTIVE_NEXT_REQUEST;
    if (choice->has_slept) {
        double crowd = model->openings.crowds / fmax(1, model->openings.count);
        /* These requests come together, so a slot serves a second one in time only if requests are short. */
        double slots = crowd * fmin(1, model->request_seconds / in_seconds(terms->goal.within));
        double affordable = floor(gaps_hazard(&model->gaps, model->idle + lead) * cost);

        raise_to(choice, fmin(pods_for_slots(model, slots), fmax(before, affordable)), MOTIVE_NEXT_REQUEST);
    }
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

    choice->wake_at = NEVER;
    choose_for_load(choice, model, terms);
    if (model->idle == 0) {
        choice->likely_after = 0;
        choice->has_slept = false;
    } else if (model->latest.concurrency == 0) {
        choose_for_next_request(choice, model, terms, before);
    }
    choice->obstacle = find_obstacle(choice, model, terms);
}
