#include "pool/appetite.h"

#include <math.h>

#include "knative/pod.h"

/* A start counts as within these, and as the first before one has been seen. */
#define SHORTEST_START (4 * SECOND)
#define LONGEST_START (2 * MINUTE)

/* A burst that is over before a new pod is ready is not worth a move, so these times are counted in starts.
 * Longer ones move fewer pods, and follow a change later. On the pools of docs/pools.md, halving one of the
 * holds changes the late requests by a percent or two; halving TURN_WAIT adds four. */
#define LOAD_MEMORY 2       /* of the mean and the spread */
#define PRESENCE_MEMORY 1.5 /* short enough that a busy first pod is steady while still young */
#define YOUTH 2             /* after a pod is ready */
#define STANDING_QUEUE 4    /* the pods that a queue asks for are steady once it is this old */
#define PEAK_SPAN 3         /* a pod that had work stays needed for one or two of these */
#define FIRST_POD_HOLD 2    /* and the first pod for this long after the last request */
#define TURN_WAIT 20 /* requests have found no pod for so long in all; then it takes one from its equals */
/* Worth does not go by starts, since it must tell a rare load from none. */
#define WORTH_MEMORY (5 * MINUTE)
#define SHORTEST_HOLD (15 * SECOND)
#define SHORTEST_YOUTH (20 * SECOND)
#define SHORTEST_TURN_WAIT (40 * SECOND)
#define LONGEST_TURN_WAIT (20 * MINUTE)

/* Needed pods reach this many spreads above the mean load, and steady ones end this many below it. */
#define NEED_SPREADS 0.5
#define STEADY_SPREADS 2
/* A pod that it lacks is needed for a peak if this share of its requests would have used that pod. */
#define OFTEN 0.1
/* A first pod is steady if this share of the seconds has a request. */
#define STEADY_PRESENCE 0.7
/* Without a pod, one request waits through many seconds. So a queue counts only if it would fill more pods.
 */
#define PRESENT_WAITING 3
/* So does one whose callers have waited this long. Sooner moves more pods for single requests; later, a stop
 * and the longest start would come near Knative's default timeout of five minutes. */
#define PATIENT_WAIT (90 * SECOND)
/* The pods that a standing queue asks for, for each start that it lasts. */
#define QUEUE_GROWTH 0.5
/* But not while the arrivals are this many times what its pods serve, and so tell the need themselves. */
#define EXPLAINED 1.2
/* A load that fills its pods exactly is measured a little above or below that. */
#define NOISE 0.03
/* A sample says nothing about the time in which a revision slept. */
#define LONGEST_SAMPLE (5 * SECOND)
#define MOST_LOAD 1e5

static int64_t second_of(struct instant now, msec mono)
{
    return wall_at(now, mono) / SECOND;
}

static msec starts(const struct appetite *appetite, double count)
{
    return (msec)(count * (double)MIN(MAX(appetite->start_took, SHORTEST_START), LONGEST_START));
}

static void fade_towards(double *mean, double value, msec passed, double memory)
{
    *mean = value + (*mean - value) * exp(-(double)passed / memory);
}

struct appetite appetite_begin(const struct pool_sample *sample, const struct pool_claim *earlier)
{
    struct appetite appetite = {
        .last = {.now = sample->now, .ordered = sample->ready, .ready = sample->ready},
        .queued_since = NEVER,
        .last_load = LONG_AGO,
        .ordered_at = NEVER,
        .placed_at = sample->now.mono,
    };

    if (!earlier)
        return appetite;
    appetite.claim = *earlier;
    appetite.mean = appetite.load_need = earlier->need;
    appetite.mean_square = appetite.mean * appetite.mean;
    appetite.mean_load = (double)earlier->load / LOAD_SCALE;
    appetite.presence = earlier->steady > 0;
    if (earlier->need > 0)
        appetite.last_load = sample->now.mono;
    for (int i = 0; i < WORTH_POINTS; i++)
        appetite.worth[i] = (double)earlier->worth[i] / WORTH_SCALE;
    return appetite;
}

static bool has_queue(const struct pool_sample *sample)
{
    return sample->load > sample->ready * (1 + NOISE);
}

/* Little's law gives the time of a request. Callers who give up would spoil it, so it is learnt without a
 * queue. */
static void learn_request_time(struct appetite *appetite, const struct pool_sample *sample, msec passed)
{
    double departures =
        sample->arrivals * in_seconds(passed) - (sample->in_flight - appetite->last.in_flight);

    if (has_queue(sample) || has_queue(&appetite->last) || (sample->load == 0 && appetite->last.load == 0))
        return;
    fade_towards(&appetite->busy_seconds, sample->in_flight, passed, (double)HOUR);
    fade_towards(&appetite->departures, departures / in_seconds(passed), passed, (double)HOUR);
}

/* With 3 pods full and a queue, 2 arrivals a second that take 10 s each, and 4 requests to a pod, 5 pods are
 * offered. Callers who wait for one answer before they ask again show no more arrivals than the pods serve,
 * so a queue that stands also asks for more the longer it does, up to twice the pods. */
static void estimate_offered(struct appetite *appetite, const struct pool_sample *sample, msec passed)
{
    double takes = appetite->departures > 0 ? appetite->busy_seconds / appetite->departures : 0;
    msec now = sample->now.mono;

    if (!has_queue(sample)) {
        appetite->offered = fmin(sample->load, sample->ready);
        appetite->unqueued = sample->in_flight;
        appetite->queued_since = NEVER;
        return;
    }
    /* Requests that wait for a first pod say nothing of how many more are needed. */
    if (appetite->queued_since == NEVER || appetite->last.ready == 0)
        appetite->queued_since = now;
    fade_towards(&appetite->unqueued, sample->arrivals * takes, passed, fmax(1, takes * SECOND));

    double by_arrivals = sample->in_flight > 0 ? sample->load * appetite->unqueued / sample->in_flight : 0;

    if (by_arrivals > sample->ready * EXPLAINED + 0.25)
        appetite->queued_since = now;

    double growth = fmin(sample->ready + 1,
                         QUEUE_GROWTH * (double)(now - appetite->queued_since) / (double)starts(appetite, 1));

    appetite->offered = fmin(sample->load, fmax(by_arrivals, sample->ready + (growth > 1 ? growth : 0)));
}

static void remember_load(struct appetite *appetite, const struct pool_sample *sample, msec passed)
{
    double lately = (double)starts(appetite, LOAD_MEMORY), offered = appetite->offered;
    /* A request that streams or waits counts once more each minute. */
    double requests = fmin(sample->arrivals + sample->in_flight / in_seconds(MINUTE), MOST_LOAD);
    bool present = sample->arrivals > 0 || sample->load > (sample->ready > 0 ? 0 : PRESENT_WAITING);

    fade_towards(&appetite->mean_load, sample->load, passed, lately);
    fade_towards(&appetite->mean, offered, passed, lately);
    fade_towards(&appetite->mean_square, offered * offered, passed, lately);
    fade_towards(&appetite->presence, present, passed, (double)starts(appetite, PRESENCE_MEMORY));
    for (int i = 0; i < WORTH_POINTS; i++)
        fade_towards(&appetite->worth[i], i == 0 || offered > WORTH_PODS[i] - 1 ? requests : 0, passed,
                     (double)WORTH_MEMORY);
    if (sample->now.mono >= appetite->peaks_turned + starts(appetite, PEAK_SPAN)) {
        appetite->peaks[1] = passed > LONGEST_SAMPLE ? 0 : appetite->peaks[0];
        appetite->peaks[0] = 0;
        appetite->peaks_turned = sample->now.mono;
    }
    appetite->peaks[0] = fmax(appetite->peaks[0], offered);
    if (sample->load > 0)
        appetite->last_load = sample->now.mono;
}

static void follow_patience(struct appetite *appetite, const struct pool_sample *sample, msec passed)
{
    bool all_wait = sample->ordered == 0 && sample->in_flight > appetite->last.in_flight * (1 - NOISE);

    appetite->outwaited = all_wait ? appetite->outwaited + passed : 0;
    if (appetite->outwaited >= PATIENT_WAIT)
        appetite->presence = 1;
}

/* A pod is young while it starts, and for a while after. */
static void follow_pods(struct appetite *appetite, const struct pool_sample *sample)
{
    const struct pool_sample *last = &appetite->last;
    struct instant now = sample->now;
    bool starting = sample->ready < sample->ordered;
    bool more_ready = sample->ready > last->ready;

    if (starting && sample->ordered > last->ordered) {
        appetite->ordered_at = MIN(appetite->ordered_at, now.mono);
        appetite->claim.young_until = second_of(now, now.mono + sample->longest_start);
    }
    if (more_ready && appetite->ordered_at != NEVER)
        appetite->start_took = now.mono - appetite->ordered_at;
    if (more_ready || !starting)
        appetite->ordered_at = NEVER;
    if (!starting && last->ready < last->ordered)
        appetite->claim.young_until = second_of(now, now.mono + MAX(SHORTEST_YOUTH, starts(appetite, YOUTH)));
}

static msec turn_wait(const struct appetite *appetite)
{
    return MIN(MAX(TURN_WAIT * appetite->start_took, SHORTEST_TURN_WAIT), LONGEST_TURN_WAIT);
}

/* A turn lasts twice as long as the move before it, so Services that take turns serve two thirds of the time.
 * The waits of callers who gave up count towards the next. */
static void follow_turns(struct appetite *appetite, const struct pool_sample *sample, bool waited,
                         msec passed)
{
    struct pool_claim *claim = &appetite->claim;
    struct instant now = sample->now;

    appetite->waited =
        sample->ready > 0 ? 0 : appetite->waited + (waited && appetite->last.load > 0 ? passed : 0);
    if (sample->ordered > 0 && appetite->last.ordered == 0) {
        appetite->placed_at = now.mono;
        claim->turn_at = second_of(now, now.mono + sample->longest_start);
    }
    if (sample->ready > 0 && appetite->last.ready == 0)
        claim->turn_at = second_of(now, now.mono + 2 * (DRAIN_TIME + appetite->start_took));
    if (sample->ordered == 0 && claim->need > 0 && !waited)
        claim->turn_at = second_of(now, now.mono + turn_wait(appetite) - appetite->waited);
}

/* The pods that had work at the last peak, as far as it holds them or would often use them. */
static int32_t pods_for_peak(const struct appetite *appetite, int32_t held)
{
    int32_t pods = (int32_t)ceil(fmax(appetite->peaks[0], appetite->peaks[1]) - NOISE);

    while (pods > held && claim_worth(&appetite->claim, pods) <= OFTEN * claim_worth(&appetite->claim, 1))
        pods -= MAX(1, (pods - held) / 8);
    return pods;
}

static bool needs_first_pod(const struct appetite *appetite, const struct pool_sample *sample)
{
    bool wakes = sample->ordered > 0 && sample->ready == 0 && appetite->claim.need > 0;
    msec hold =
        sample->ordered > 0 ? MAX(SHORTEST_HOLD, starts(appetite, FIRST_POD_HOLD)) : starts(appetite, 1);

    return wakes || sample->now.mono < appetite->last_load + hold;
}

/* A load of 2.8 pods with a spread of 0.6 has 2 steady pods and needs 4; a constant 3.0 has and needs 3. */
static void count_pods(struct appetite *appetite, const struct pool_sample *sample)
{
    struct pool_claim *claim = &appetite->claim;
    double spread = sqrt(fmax(0, appetite->mean_square - appetite->mean * appetite->mean));
    double often = ceil(appetite->mean + NEED_SPREADS * spread - NOISE);
    double always = ceil(appetite->mean - STEADY_SPREADS * spread - NOISE);

    if (sample->now.mono >= appetite->queued_since + starts(appetite, STANDING_QUEUE))
        always = fmax(always, ceil(appetite->offered - NOISE));
    /* A load that has just ended has a large spread, which must not raise the need. */
    appetite->load_need = (int32_t)fmin(often, fmax(appetite->load_need, ceil(appetite->offered - NOISE)));

    int32_t for_peak = pods_for_peak(appetite, sample->ordered), most = MAX(for_peak, appetite->load_need);
    int32_t need = most > 1 ? most : needs_first_pod(appetite, sample);
    int32_t steady = always > 1 ? (int32_t)always : appetite->presence > STEADY_PRESENCE;

    if (sample->unrouted)
        need = MIN(need, (int32_t)ceil(sample->load));
    claim->want = sample->want;
    claim->floor = MIN(claim->want, sample->floor);
    claim->need = MIN(claim->want, MAX(sample->assumed, need));
    /* More pods would fail too. One is enough to recover on, and no caller depends on a deploy. */
    if (sample->failing)
        claim->need = MIN(claim->need, sample->deploying ? 0 : 1);
    claim->steady = MIN(claim->need, MAX(sample->assumed, steady));
}

void appetite_follow(struct appetite *appetite, const struct pool_sample *given)
{
    struct pool_claim *claim = &appetite->claim;
    struct pool_sample sample = *given;
    msec gap = sample.now.mono - appetite->last.now.mono, passed = MIN(gap, LONGEST_SAMPLE);
    bool waited = claim->need > 0 && appetite->last.ordered == 0;

    sample.load = fmin(sample.load, MOST_LOAD);
    if (gap > passed && appetite->last.load == 0)
        remember_load(appetite, &appetite->last, gap - passed);
    if (passed > 0)
        learn_request_time(appetite, &sample, passed);
    estimate_offered(appetite, &sample, passed);
    remember_load(appetite, &sample, passed);
    follow_patience(appetite, &sample, passed);
    follow_pods(appetite, &sample);
    count_pods(appetite, &sample);
    follow_turns(appetite, &sample, waited, passed);
    appetite->last = sample;

    claim->priority = sample.priority;
    claim->deploying = sample.deploying;
    claim->load = (int32_t)(fmin(fmax(appetite->mean_load, sample.assumed), MOST_LOAD) * LOAD_SCALE);
    for (int i = 0; i < WORTH_POINTS; i++)
        claim->worth[i] = (int32_t)(appetite->worth[i] * WORTH_SCALE);
    if (claim->need > 0 || claim->idle_since == 0)
        claim->idle_since = claim->need > 0 ? 0 : second_of(sample.now, sample.now.mono);
}
