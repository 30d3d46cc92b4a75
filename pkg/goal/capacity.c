#include "goal/capacity.h"

#define RECENT_REQUESTS 20.0
#define SHORTEST_MEMORY 5.0
#define LONGEST_MEMORY 120.0
/* Requests are slow at this many times their usual length, and quicker at this part of what they took. */
#define SLOW 1.5
#define QUICKER 0.8
/* Pods fill up just when their requests happen to be long, so then it takes more. */
#define SLOW_WHEN_FULL 2.0
/* A trial goes on while they keep falling to this part. */
#define DRAINING 0.95
#define LONGEST_DRAIN 600.0
/* A trial has this many times the pods that would just keep up. */
#define TRIAL_PODS 2.0
/* A limit may have been a database's bad minute, so it doubles in this time, until another trial is due.
 * One that both have found is settled. */
#define DOUBLING 300.0
#define SETTLED_DOUBLING (7 * 86400.0)
#define PROOF_MEMORY 1800.0
/* A queue that builds up slowly must not pass for requests that have become longer. More finds slower ones,
 * and makes more trials of healthy pods. */
#define CALM_MEMORY 900.0

static void add(struct throughput *sums, struct capacity_sample sample, double kept)
{
    *sums =
        (struct throughput){sums->held * kept + sample.held,         sums->arrivals * kept + sample.arrivals,
                            sums->admitted * kept + sample.admitted, sums->finished * kept + sample.finished,
                            sums->pods * kept + sample.pods,         sums->seconds * kept + 1};
}

static double memory_of(const struct throughput *recent)
{
    return fmax(SHORTEST_MEMORY,
                fmin(LONGEST_MEMORY, RECENT_REQUESTS * recent->seconds / fmax(1, recent->finished)));
}

/* Never too high while the load changes, since it divides by the larger count. */
static double length_of(const struct throughput *sums)
{
    return sums->held / fmax(1, fmax(sums->admitted, sums->finished));
}

/* Whether pods hold so much more than requests of that length explain that it is no chance. What full pods
 * hold is fixed, and only what they finish varies. */
static bool holds_more(const struct throughput *sums, struct capacity_sample sample, double length)
{
    double rate = fmax(sums->admitted, sums->finished) / sums->seconds,
           held = fmin(sample.held, sums->held / sums->seconds);
    double slow = sample.full ? SLOW_WHEN_FULL : SLOW;
    double doubt =
        sample.full ? length * doubt_about(sums->finished) / sums->seconds : doubt_about(rate * length);

    return held > rate * length + doubt && held > rate * fmax(slow * length, length + sample.within / 2);
}

/* A pod with a queue of 4 on average is still idle at times: it is at about 4 / (4 + 1) of its limit. */
static double limit_in_trial(const struct capacity *capacity, struct capacity_sample sample)
{
    const struct throughput *before = &capacity->trial.before;
    double queue = fmax(2, (before->held - before->finished * capacity->calm_length) / before->pods);

    return fmax(1, before->finished) / before->pods *
           (sample.unlimited && capacity->tried ? 1 + 1 / queue : 1);
}

/* Without a usual length to go by, the pods only double at each step. */
static double pods_to_try(const struct capacity *capacity, struct capacity_sample sample)
{
    double needed = capacity->recent.arrivals / capacity->recent.seconds / limit_in_trial(capacity, sample);

    return ceil(TRIAL_PODS * fmin(needed, sample.pods * (capacity->tried ? TRIAL_PODS : 1)));
}

static void watch(struct capacity *capacity, struct capacity_sample sample)
{
    const struct throughput *recent = &capacity->recent;
    bool slow = holds_more(recent, sample, capacity->calm_length);
    bool suspect = slow || (sample.unlimited && !capacity->tried &&
                            holds_more(recent, sample, 2 * capacity->first_answer));
    bool may_queue = (sample.unlimited || sample.full || capacity->limit > 0) &&
                     recent->arrivals > QUICKER * recent->finished;
    /* What is left in the first pods after a trial would make each next one find a lower limit. */
    bool draining =
        sample.lopsided && capacity->limit > 0 && recent->finished / recent->pods < QUICKER * capacity->found;

    capacity->slow_for = suspect && may_queue && !draining && sample.finishing ? capacity->slow_for + 1 : 0;
    if (sample.pods > 1)
        capacity->limit *= exp2(1 / (capacity->settled ? SETTLED_DOUBLING : DOUBLING));
    if (recent->finished < RECENT_REQUESTS / 2 ||
        capacity->slow_for <= SHORTEST_MEMORY + (slow ? capacity->calm_length : 0))
        return;
    capacity->trial =
        (struct trial){.before = *recent, .length = length_of(recent), .former_limit = capacity->limit};
    capacity->tried |= slow;
    capacity->trial.pods = fmax(sample.pods + 1, pods_to_try(capacity, sample));
    capacity->limit = slow ? fmax(capacity->proven, limit_in_trial(capacity, sample)) : 0;
    capacity->slow_for = 0;
}

static void end_trial(struct capacity *capacity, double limit)
{
    capacity->limit = limit;
    capacity->trial = (struct trial){0};
    capacity->tried = true;
}

/* Pods that once finished more were held up by something else, unless it happens again in the same way. Pods
 * that finished as much as ever, and still fell behind, leave no doubt; unless a few long requests may have
 * filled them. */
static void confirm(struct capacity *capacity, struct capacity_sample sample, double limit)
{
    const struct throughput *before = &capacity->trial.before;
    bool twice = limit < SLOW * capacity->found && capacity->found < SLOW * limit;
    bool fell_behind = sample.unlimited && capacity->tried && QUICKER * before->arrivals > before->finished &&
                       before->finished / before->pods >= capacity->proven * QUICKER;

    if (twice)
        limit = fmax(limit, capacity->found);
    capacity->found = limit;
    capacity->settled = fell_behind || (twice && SLOW * limit > capacity->proven);
    end_trial(capacity, twice ? limit : fmax(limit, capacity->proven));
}

/* What waits inside the first pods cannot move, and may take long to show that new requests are quicker. */
static double patience(const struct capacity *capacity, struct capacity_sample sample)
{
    const struct trial *trial = &capacity->trial;

    if (sample.lopsided && sample.held < trial->held + doubt_about(trial->held))
        return LONGEST_DRAIN;
    return fmin(trial->length / 2, LONGEST_MEMORY) + 2 * memory_of(&capacity->recent);
}

static double judge(struct capacity *capacity, struct capacity_sample sample)
{
    struct trial *trial = &capacity->trial;
    const struct throughput *recent = &capacity->recent;
    double held = recent->held / recent->seconds, length = length_of(recent),
           limit = limit_in_trial(capacity, sample);
    bool as_busy = recent->finished / recent->pods > QUICKER * QUICKER * limit;

    if (!sample.finishing || held < 1) {
        end_trial(capacity, trial->former_limit);
    } else if (held + doubt_about(held) / 2 < QUICKER * trial->length * recent->arrivals / recent->seconds) {
        confirm(capacity, sample, limit);
        return capacity->calm_length;
    } else if (sample.pods < trial->pods && ++trial->missing_for > LONGEST_DRAIN) {
        end_trial(capacity, capacity->limit); /* a cap allows no answer */
    } else if (sample.pods < trial->pods) {
        if (length >= trial->length && as_busy)
            add(&trial->before, sample, 1);
        trial->held = fmax(trial->held, sample.held);
        trial->shortest = trial->length = fmax(trial->length, length);
    } else if (++trial->ready_for > memory_of(recent) && as_busy &&
               pods_to_try(capacity, sample) > trial->pods) {
        trial->pods = pods_to_try(capacity, sample);
        trial->ready_for = 0;
    } else if (length < trial->shortest * DRAINING) {
        trial->shortest = length;
        trial->ready_for = 0;
    } else if (trial->ready_for > patience(capacity, sample)) {
        end_trial(capacity, trial->former_limit);
        return capacity->calm_length = length;
    }
    return 0;
}

double capacity_observe(struct capacity *capacity, struct capacity_sample sample)
{
    struct throughput *recent = &capacity->recent;
    double calm_rise = 1 / (sample.unlimited ? CALM_MEMORY : LONGEST_MEMORY);

    capacity->answered |= recent->finished >= A_FEW;
    capacity->first_answer += !capacity->answered;
    add(recent, sample, 1 - 1 / memory_of(recent));

    double surely = (recent->finished - doubt_about(recent->finished)) / recent->pods;

    capacity->proven = fmax(capacity->proven * (1 - 1 / PROOF_MEMORY), surely);
    if (capacity->calm_length == 0 || sample.usual_length < capacity->calm_length || !capacity->answered)
        capacity->calm_length = sample.usual_length;
    else if (capacity->slow_for == 0 && capacity->trial.pods == 0)
        capacity->calm_length = fmin(sample.usual_length, capacity->calm_length * (1 + calm_rise));
    /* The usual length of pods that were full from the start includes their queue; a lull's does not. */
    if (++capacity->age < CALM_MEMORY && !capacity->tried && !sample.unlimited &&
        recent->finished >= RECENT_REQUESTS / 2)
        capacity->calm_length = fmin(capacity->calm_length, length_of(recent));
    if (capacity->limit > 0)
        capacity->limit = fmax(capacity->limit, surely);
    if (capacity->trial.pods > 0)
        return judge(capacity, sample);
    if (capacity->answered)
        watch(capacity, sample);
    return 0;
}
