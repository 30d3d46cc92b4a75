#include "goal/serving.h"

#define GUESSED_LENGTH 1.0
#define ANY_NUMBER 1e9
/* Of the requests that containerConcurrency lets queue inside a pod, the part that is planned for. More
 * saves pods, and leaves less room for a burst. */
#define HELD_IN_TIME 0.5

static bool is_limited(const struct settings *settings)
{
    return settings->container_concurrency > 0;
}

static double slots_by_settings(const struct settings *settings)
{
    if (is_limited(settings))
        return settings->container_concurrency;
    return settings->metric == METRIC_RPS ? ANY_NUMBER : settings->capacity;
}

static double slots_found(const struct serving *serving)
{
    if (serving->own_queue.slots > 0)
        return serving->own_queue.slots;
    return serving->capacity.limit > 0 ? fmax(1, serving->capacity.limit * serving->capacity.calm_length)
                                       : INFINITY;
}

/* The pods show what has reached them, and the rest waits at the activators, also for a pod that has room. A
 * scrape is up to a second older or newer than a report, and may be of some pods only, so only a difference
 * that neither explains counts. */
static double waiting_outside(struct serving *serving, struct serving_sample sample, double admitted)
{
    const struct second *now = sample.now;
    const struct pod_loads *pods = sample.seen->pods;
    double room = now->ready * admitted, beyond_room = fmax(0, now->concurrency - room);
    double earlier = serving->in_pods, in_pods = 0;

    serving->in_pods = INFINITY;
    if (!pods || now->ready == 0)
        return beyond_room;
    for (int i = 0; i < pods->count; i++)
        in_pods += pods->held[i] * (double)now->ready / pods->count;
    serving->in_pods = in_pods;

    double most = fmax(in_pods, earlier) + room * sqrt(fmax(0, 1.0 / pods->count - 1.0 / now->ready));

    /* Pods that drain, or are not ready, hold requests that no scrape shows. */
    if (now->terminating > 0 || now->ready < now->replicas)
        return now->terminating > 0 && most + 1 <= room ? 0 : beyond_room;
    return fmax(beyond_room, floor(fmin(now->concurrency, sample.before->concurrency) - most));
}

/* Whether some pods hold a backlog beside others that have none. They need not be among the sampled ones. */
static bool is_lopsided(struct serving_sample sample, double held)
{
    const struct pod_loads *pods = sample.seen->pods;
    double most = 0, least = INFINITY, total = 0;

    for (int i = 0; pods && i < pods->count; i++) {
        most = fmax(most, pods->held[i]);
        least = fmin(least, pods->held[i]);
        total += pods->held[i] * (double)sample.now->ready / pods->count;
    }
    return pods && (most > 2 * least + doubt_about(most) ||
                    (pods->count < sample.now->ready && held > total + 2 * doubt_about(total)));
}

/* An activator announces a request that ends a pause as a whole second's work, however short it is. Then the
 * pods know better. */
static double working_now(const struct serving *serving, struct serving_sample sample)
{
    const struct pod_loads *pods = sample.seen->pods;
    const struct second *now = sample.now;
    double total = 0;

    if (!pods || pods->count < now->ready || now->concurrency >= 2)
        return now->concurrency - serving->waiting;
    for (int i = 0; i < pods->count; i++)
        total += fmin(pods->held[i], serving->terms.slots);
    return total;
}

/* No request finishes without a ready pod: those that leave then have failed. */
static void learn(struct serving *serving, struct serving_sample sample, double held)
{
    const struct settings *settings = sample.view->settings;
    const struct second *now = sample.now, *before = sample.before;
    double finished = (now->arrivals + before->arrivals) / 2 - (now->concurrency - before->concurrency);
    double working = working_now(serving, sample);
    bool idle = now->concurrency == 0 && working == 0 && finished == 0 && serving->capacity.trial.pods == 0;

    if (now->ready == 0 || before->ready == 0 || idle)
        return;
    pace_observe(&serving->pace,
                 (struct pace_sample){working, now->arrivals, finished, held < now->concurrency});
    if (!isnan(sample.seen->own_queue)) {
        serving->capacity = (struct capacity){0};
        own_queue_observe(&serving->own_queue, sample.seen, held, now->ready);
        return;
    }

    double unhurried = capacity_observe(
        &serving->capacity,
        (struct capacity_sample){
            .held = held,
            .arrivals = now->arrivals,
            .admitted = is_limited(settings) ? finished + held - serving->held : now->arrivals,
            .finished = finished,
            .pods = now->ready,
            .usual_length = pace_usual(&serving->pace),
            .within = in_seconds(settings->wait_goal.within),
            .finishing = pace_is_known(&serving->pace),
            .unlimited = !is_limited(settings),
            .full = settings->container_concurrency > 1 && held < now->concurrency,
            .lopsided = is_lopsided(sample, held),
        });

    if (unhurried > 0)
        pace_accept(&serving->pace, unhurried);
}

static void set_terms(struct serving *serving, const struct settings *settings, double slots)
{
    double length = serving->pace.length > 0 ? serving->pace.length : GUESSED_LENGTH;

    /* A pod's limit is a rate, so what requests take beyond their usual length is no more work. */
    if (serving->capacity.limit > 0 && serving->hides_queue)
        length = fmin(length, serving->capacity.calm_length);
    if (settings->metric == METRIC_RPS)
        slots = fmin(slots, settings->capacity * length);
    serving->terms = (struct terms){slots, length, in_seconds(settings->wait_goal.within)};
    if (serving->capacity.limit > 0 && is_limited(settings))
        serving->terms.within += fmax(0, settings->container_concurrency / slots - 1) * length * HELD_IN_TIME;
}

double serving_unseen_share(const struct serving *serving, double busy, double pods)
{
    const struct terms *terms = &serving->terms;
    double queues = serving->queues_in_pods ? pods : fmin(serving->queues, pods);
    /* With one queue, only waits of under a second are hidden, and less so behind long requests. */
    double hidden = queues > 1 ? 1 : fmax(0, 1 - terms->within) * exp(-terms->length);

    return hidden > 0 && pods > 0
               ? hidden * waits_by_chance(terms, busy / queues, pods * terms->slots / queues)
               : 0;
}

static double share_late_in_pods(const struct serving *serving, struct serving_sample sample)
{
    if (!sample.seen->pods || !serving->queues_in_pods)
        return serving_unseen_share(serving, sample.usual_busy, sample.now->ready);

    double share = waits_in_pods(&serving->terms, sample.seen->pods);

    /* The activator picks the less busy of two pods. */
    return sample.view->proxy && sample.now->ready > 1 ? share * share : share;
}

void serving_observe(struct serving *serving, struct serving_sample sample)
{
    const struct settings *settings = sample.view->settings;
    const struct second *now = sample.now;
    bool limited = is_limited(settings), by_signal = !isnan(sample.seen->own_queue);
    double admitted = slots_by_settings(settings), slots = fmin(admitted, slots_found(serving));
    double outside = limited          ? waiting_outside(serving, sample, admitted)
                     : now->ready > 0 ? 0
                                      : now->concurrency;
    double held = now->concurrency - outside;
    double inside = by_signal
                        ? fmin(held, sample.seen->own_queue)
                        : fmax(0, (limited ? fmin(held, now->ready * admitted) : held) - now->ready * slots);

    if (!settings->signals)
        serving->own_queue.slots = 0;
    serving->queues = limited ? MAX(1, sample.seen->activators) : 1;
    serving->waiting = outside + inside;
    learn(serving, sample, held);
    serving->held = held;
    if (slots_found(serving) > 2 * admitted) /* it has been tried higher until it says nothing */
        serving->capacity.limit = 0;
    /* A trial that has just ended changes both the slots and the length. */
    slots = fmin(admitted, slots_found(serving));
    serving->hides_queue = slots < admitted;
    serving->queues_in_pods = limited ? !sample.view->proxy : serving->hides_queue;
    set_terms(serving, settings, slots);

    /* Within containerConcurrency, a pod has taken the request, unless the application itself says otherwise.
     */
    double counted = limited && !by_signal && sample.view->proxy ? outside : serving->waiting;

    /* A backlog in a few pods does not hold up the requests that go to the others. */
    if (!limited && serving->queues_in_pods && is_lopsided(sample, held))
        counted = outside;
    serving->late = fmax(waits_observe(&serving->waits, now, counted, in_seconds(settings->wait_goal.within)),
                         now->arrivals * share_late_in_pods(serving, sample));
}
