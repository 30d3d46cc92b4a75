#include "goal/choice.h"

/* Counts are tried one by one up to this, and in steps of this part beyond. */
#define FINEST_STEPS 64
#define MOST_PODS 1e9
/* A pod that is worth this many times its cost is added at once. One that is worth less must first have been
 * missed for so many turnovers, and a pod goes once it has been superfluous for that part of one. Higher
 * values mean fewer starts and slower growth; tuned. */
#define RELUCTANCE 7.0
#define TURNOVERS_TO_ADD 10.0
#define TURNOVERS_TO_REMOVE 0.6
#define LACK_KEPT 0.99
/* No risk justifies more slots than so many times the forecast, or the recent peak. */
#define REACH_OF_FORECAST 3.0
#define REACH_OF_PEAK 1.2
/* Where requests are few, one late one misses the goal, so a cold start counts for this much more; tuned.
 * Pauses under SHORT_PAUSE are seldom slept through. */
#define CAUTION 1.5
#define SHORT_PAUSE 30.0
/* The goal counts as missed from this many late requests on. */
#define FEWEST_LATE 5.0

/* It spares a pod that would take next to nothing. */
double pods_for_slots(const struct goal_model *model, double slots)
{
    double per_pod = model->serving.terms.slots;

    return fmax(1, fmin(MOST_PODS, ceil((slots - fmin(0.5, per_pod / 20)) / per_pod)));
}

/* The pod-seconds that are lost when a pod goes and another must come. */
static double cost_of_turnover(const struct goal_model *model)
{
    return timing_start(&model->timing) + model->timing.stop;
}

static double lead_of(const struct goal_model *model)
{
    return timing_lead(&model->timing, model->serving.terms.within);
}

static void raise_to(struct goal_choice *choice, double pods, enum goal_motive motive)
{
    if (pods > choice->pods) {
        choice->pods = (int32_t)fmin(pods, MOST_PODS);
        choice->motive = motive;
    }
}

static double late_each_second(const struct goal_model *model, const struct odds *odds, double pods)
{
    const struct forecast *forecast = &model->forecast;

    return fmax(odds_late(odds, pods),
                forecast->arrivals * serving_unseen_share(&model->serving, forecast->slots, pods));
}

static struct odds present_odds(const struct goal_model *model)
{
    return risk_assess(&model->risk, &model->serving.terms, model->forecast.slots, model->forecast.arrivals);
}

double goal_expected_late(const struct goal_model *model, double pods)
{
    struct odds odds = present_odds(model);

    return pods < pods_for_slots(model, model->forecast.slots) ? model->forecast.arrivals
                                                               : late_each_second(model, &odds, pods);
}

/* In pods: 0.02 late requests a second at a price of 40 pod-seconds cost as much as 0.8 pods. */
static double cost_of_late(const struct goal_model *model, const struct odds *odds, double pods)
{
    return model->price * late_each_second(model, odds, pods);
}

struct offer {
    double pods, cost;
};

static void keep_cheaper(struct offer *best, double pods, double cost_of_late)
{
    if (pods + cost_of_late < best->cost)
        *best = (struct offer){pods, pods + cost_of_late};
}

struct quote {
    double urgent, best; /* the cheapest counts, with and without reluctance */
    double regret;       /* what each pod between the present count and `best` loses in a second */
};

static struct quote quote_for_arrivals(const struct goal_model *model, double present)
{
    const struct forecast *forecast = &model->forecast;
    struct odds odds = present_odds(model);
    double reach =
        1 + pods_for_slots(model, fmax(REACH_OF_FORECAST * forecast->slots, REACH_OF_PEAK * forecast->peak));
    double pods = pods_for_slots(model, forecast->slots);
    struct offer urgent = {pods, INFINITY}, best = urgent;

    while (pods < best.cost && pods <= reach) {
        double cost = cost_of_late(model, &odds, pods);

        keep_cheaper(&urgent, pods, cost / RELUCTANCE);
        keep_cheaper(&best, pods, cost);
        pods += 1 + floor(pods / FINEST_STEPS);
    }
    if (present == best.pods || present > reach)
        return (struct quote){urgent.pods, best.pods, present > reach};
    return (struct quote){urgent.pods, best.pods,
                          (present + cost_of_late(model, &odds, present) - best.cost) /
                              fabs(present - best.pods)};
}

/* The count at which pods and late requests together cost least, but for changes that would not pay. Pods
 * that are there for another motive stay if they are worth their cost. */
static void follow_arrivals(struct goal_choice *choice, const struct goal_model *model, double before)
{
    struct quote quote = quote_for_arrivals(model, choice->steady);
    double wanted = fmax(quote.urgent, fmin(before, quote.best)), turnover = cost_of_turnover(model);

    choice->lack = choice->steady < quote.best ? choice->lack + quote.regret : choice->lack * LACK_KEPT;
    if (choice->lack > TURNOVERS_TO_ADD * turnover) {
        wanted = fmax(wanted, fmin(quote.best, choice->steady + 1 + floor(choice->steady / FINEST_STEPS)));
        choice->lack = 0;
    }
    choice->most_wanted = fmax(choice->most_wanted, wanted);
    choice->surplus += fmin(1, quote.regret);
    if (wanted >= choice->steady || choice->surplus >= TURNOVERS_TO_REMOVE * turnover) {
        choice->steady = choice->most_wanted;
        choice->surplus = choice->most_wanted = 0;
    }
    raise_to(choice, wanted, MOTIVE_ARRIVALS);
    raise_to(choice, choice->steady, MOTIVE_TURNOVER);
}

/* Only the queue that will be left when new pods are ready counts. They get as long again to drain it, or
 * less where that is cheaper: twice the slots halve the time in which new arrivals are late, and cost twice
 * the turnover, so the best number is a square root. */
static double pods_for_backlog(const struct goal_model *model)
{
    const struct serving *serving = &model->serving;
    const struct terms *terms = &serving->terms;
    const struct forecast *forecast = &model->forecast;
    double in_flight = model->latest.concurrency;
    double start =
        fmax(timing_start(&model->timing), model->timing.missing); /* new pods will be no quicker */
    double time = fmax(start, terms->within);
    double left =
        serving->waiting + forecast->arrivals * start - (in_flight - serving->waiting) / terms->length * time;

    /* While pods do not come, ordering more is of no use. */
    if (left <= 0 || (model->latest.ready > 0 && timing_is_overdue(&model->timing)))
        return 0;
    if (serving->queues_in_pods)
        return pods_for_slots(model, fmin(in_flight, 2 * forecast->arrivals * terms->length));

    double soon = left * terms->length / fmax(terms->length, time);
    double cheapest = sqrt(model->price * forecast->arrivals * fmin(left, serving->waiting) * terms->length *
                           terms->slots / (start + model->timing.stop)) /
                      2;

    return pods_for_slots(model,
                          fmin(forecast->slots + fmax(soon, cheapest), fmax(in_flight, 2 * forecast->slots)));
}

static void choose_for_present(struct goal_choice *choice, const struct goal_model *model, double before)
{
    const struct second *now = &model->latest;
    bool waiting = model->serving.waiting > 0;
    bool starting = now->ready < now->replicas && !timing_is_overdue(&model->timing);
    /* A second's mean hides the requests that came at its end. */
    bool opening = now->arrivals > 0 && model->pauses.patience == 0;

    if (waiting && pace_is_known(&model->serving.pace))
        raise_to(choice, pods_for_backlog(model), MOTIVE_BACKLOG);
    else if (waiting)
        raise_to(choice, pods_for_slots(model, now->concurrency), MOTIVE_LONG_REQUESTS);
    if (now->concurrency > 0)
        raise_to(choice,
                 waiting || starting || opening ? before
                                                : fmin(before, pods_for_slots(model, now->concurrency)),
                 MOTIVE_IN_FLIGHT);
}

/* In pod-seconds. The more the pauses differ, the less they say about the next, so the more careful it is. */
static double cost_of_cold_start(const struct goal_model *model)
{
    double requests = fmax(fmax(1, model->pauses.opening_requests),
                           model->forecast.arrivals * timing_start(&model->timing));
    double caution = CAUTION * sqrt(gaps_spread(&model->pauses.gaps, SHORT_PAUSE));
    bool in_time = lead_of(model) == 0;

    return cost_of_turnover(model) + (in_time ? 0 : caution * model->price * requests);
}

/* Returns the seconds until a pod must be asked for. One is worth having in each second whose chance of a
 * request, times the cost of a cold start, is above 1. It stays through a lull that is too short to pay for
 * its stop and its next start. */
static double seconds_to_spare(struct goal_choice *choice, const struct goal_model *model,
                               const struct view *view)
{
    const struct pauses *pauses = &model->pauses;
    double lead = lead_of(model);
    double first_wait = in_seconds(view->settings->stable_window + view->settings->grace_period) +
                        timing_start(&model->timing);

    if (model->latest.concurrency > 0 || model->latest.arrivals > 0 || pauses->idle < pauses->patience)
        return 0;
    if (view->unreachable)
        return INFINITY;
    if (!pauses->has_had_request)
        return model->latest.replicas > 0 && pauses->idle < first_wait ? 0 : INFINITY;
    if (choice->likely_after <= pauses->idle) {
        struct lull lull =
            gaps_lull(&pauses->gaps, fmax(SHORTEST_GAP, pauses->idle + 1), cost_of_cold_start(model));

        choice->likely_after = lull.ends;
        choice->worth_sleeping = choice->pods == 0 || lull.saving > lull.lasts * (lead + model->timing.stop);
    }
    return choice->worth_sleeping ? choice->likely_after - lead - pauses->idle : 0;
}

/* Requests that end a pause come together. Each pod for them must pay for itself, so they dwindle to one if
 * none comes. A new one must also be worth its turnover. A burst that comes by the clock has pods of its own.
 */
static double pods_for_opening(const struct goal_model *model, double before)
{
    const struct pauses *pauses = &model->pauses;
    double slots = model->serving.terms.slots, lead = lead_of(model), pods = 1;

    if (pauses->idle < timing_start(&model->timing) || pauses_overflow(pauses, slots) == 0 ||
        isfinite(periods_next(&model->periods)))
        return 1;

    double hazard = 0;

    for (int half = 0; half <= 2; half++)
        hazard = fmax(hazard, gaps_hazard(&pauses->gaps, pauses->idle + half * lead / 2));
    while (pods < MOST_PODS) {
        double step = 1 + floor(pods / FINEST_STEPS);
        double worth =
            model->price *
            (pauses_overflow(pauses, pods * slots) - pauses_overflow(pauses, (pods + step) * slots)) / step;

        if (pods < before ? hazard * worth < 1 : hazard * (worth - cost_of_turnover(model)) < RELUCTANCE)
            break;
        pods += step;
    }
    return pods;
}

/* Pods stay for a burst that is due before they would be gone. */
static double pods_for_period(const struct goal_model *model, double before)
{
    double lead = lead_of(model), wall = model->latest.wall;
    double due = periods_slots(&model->periods, wall, lead);
    double soon = periods_slots(&model->periods, wall, lead + model->timing.stop);

    return fmax(due > 0 ? pods_for_slots(model, due) : 0,
                soon > 0 ? fmin(before, pods_for_slots(model, soon)) : 0);
}

static void choose_for_future(struct goal_choice *choice, const struct goal_model *model, double before)
{
    if (!model->pauses.has_had_request) {
        raise_to(choice, 1, MOTIVE_FIRST_REQUEST);
        return;
    }
    if (model->latest.concurrency == 0 && model->latest.arrivals == 0)
        raise_to(choice, pods_for_opening(model, before), MOTIVE_NEXT_REQUEST);
    /* The first call or two are no rate, and must not start a second pod. */
    if (fmax(model->allowance.requests, model->allowance.lasting.requests) >= A_FEW)
        follow_arrivals(choice, model, before);
    else
        raise_to(choice, 1, MOTIVE_IN_FLIGHT);
    raise_to(choice, model->serving.capacity.trial.pods, MOTIVE_TRIAL);
}

/* It takes less to stay than to begin, so that the condition does not flap. */
static enum goal_obstacle find_obstacle(const struct goal_choice *choice, const struct goal_model *model,
                                        double allowed)
{
    const struct allowance *allowance = &model->allowance;
    double ease = choice->obstacle == OBSTACLE_NONE ? 1 : 0.5;
    double too_many = ease * fmax(FEWEST_LATE, allowed * allowance->recent.requests);
    bool was_blocked = choice->obstacle == OBSTACLE_MAXIMUM || choice->obstacle == OBSTACLE_MISSING_PODS;

    if (allowance->recent_blocked > too_many) {
        if (timing_is_overdue(&model->timing))
            return OBSTACLE_MISSING_PODS;
        if (model->capped)
            return OBSTACLE_MAXIMUM;
        if (was_blocked && choice->pods > 0)
            return choice->obstacle;
    }
    /* The price can go no higher, and requests are still late. */
    if (allowance->debt >= ease * MOST_DEBT &&
        allowance->recent.late - allowance->recent_blocked > too_many &&
        late_share(allowance->lasting) > 2 * ease * allowed)
        return OBSTACLE_SLOW_START;
    return OBSTACLE_NONE;
}

void goal_choose(struct goal_choice *choice, const struct goal_model *model, const struct view *view)
{
    double next_burst = view->unreachable ? INFINITY : periods_next(&model->periods);
    double before = choice->pods;

    /* Whoever decided before had reasons for the pods that are there. */
    if (model->age == 1)
        before = choice->steady = view->replicas;
    if (model->latest.arrivals > 0)
        choice->likely_after = 0;

    double to_spare = seconds_to_spare(choice, model, view);

    choice->pods = 0;
    choice->motive = MOTIVE_IDLE;
    if (to_spare <= 0)
        choose_for_future(choice, model, before);
    else
        choice->steady = choice->surplus = choice->most_wanted = 0;
    if (isfinite(next_burst)) {
        raise_to(choice, pods_for_period(model, before), MOTIVE_PERIOD);
        to_spare = fmin(to_spare, next_burst - lead_of(model) - model->latest.wall);
    }
    choose_for_present(choice, model, before);
    choice->wakes = choice->pods == 0 && isfinite(to_spare);
    choice->wake_at = choice->wakes ? view->now.mono + (msec)to_spare * SECOND : 0;
    choice->obstacle = model->partial ? OBSTACLE_NONE : find_obstacle(choice, model, allowed_share(view));
}
