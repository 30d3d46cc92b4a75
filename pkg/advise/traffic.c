#include "advise/traffic.h"

/* Knative's default, for so long a wait for the first pod shows in the stable average. */
#define STABLE_WINDOW_SECONDS 60
#define SHORTEST_REQUEST 0.001
#define LONGEST_REQUEST 86400.0

struct reading {
    const struct timeline *timeline;
    int32_t capacity;
    double length;
};

/* The activator's times include waits, so only steps without a queue count, if there are any. */
static double length_at_activator(const struct timeline *timeline, int32_t capacity)
{
    struct {
        double seconds, answers;
    } all = {0}, prompt = {0};

    for (size_t i = 0; i < timeline->count; i++) {
        double seconds = timeline_at(timeline, COLUMN_ANSWER_SECONDS, i);
        double answers = timeline_at(timeline, COLUMN_ANSWERS, i);
        double slots = capacity > 0 ? capacity * timeline_at(timeline, COLUMN_READY, i - 1) : INFINITY;

        if (!(seconds > 0 && answers > 0))
            continue;
        all.seconds += seconds;
        all.answers += answers;
        if (!timeline_was_cold(timeline, i, 2 * timeline->step) && seconds < slots * timeline->step) {
            prompt.seconds += seconds;
            prompt.answers += answers;
        }
    }
    return prompt.answers > 0 ? prompt.seconds / prompt.answers
           : all.answers > 0  ? all.seconds / all.answers
                              : 0;
}

/* A gauge of the stable window, and its sibling of the panic window. Each stands in for the other. */
struct averages {
    double stable, panic;
};

static struct averages averages_at(const struct timeline *timeline, enum column stable, enum column panic,
                                   size_t step)
{
    double slow = timeline_at(timeline, stable, step), quick = timeline_at(timeline, panic, step);

    return (struct averages){or_zero(isnan(slow) ? quick : slow), or_zero(isnan(quick) ? slow : quick)};
}

static struct averages concurrency_at(const struct timeline *timeline, size_t step)
{
    return averages_at(timeline, COLUMN_CONCURRENCY_STABLE, COLUMN_CONCURRENCY_PANIC, step);
}

static struct averages rps_at(const struct timeline *timeline, size_t step)
{
    return averages_at(timeline, COLUMN_RPS_STABLE, COLUMN_RPS_PANIC, step);
}

/* Little's law: 3 requests in flight, of 0.5 s each, are 6 a second. */
static struct averages arrivals_at(const struct reading *reading, size_t step)
{
    const struct timeline *timeline = reading->timeline;
    struct averages concurrency = concurrency_at(timeline, step), rps = rps_at(timeline, step);

    return (struct averages){(concurrency.stable / reading->length + rps.stable) * timeline->step,
                             (concurrency.panic / reading->length + rps.panic) * timeline->step};
}

/* The stable average misses no request but flattens bursts, and the panic average does the opposite. */
static double arrivals_from_load(const struct reading *reading, size_t step)
{
    const struct timeline *timeline = reading->timeline;
    struct averages now = arrivals_at(reading, step);
    double arrivals = (now.stable + now.panic) / 2;

    if (timeline_at(timeline, COLUMN_READY, step) == 0) /* Nothing ends, so the new ones are the increase. */
        arrivals = fmax(0, concurrency_at(timeline, step).panic - concurrency_at(timeline, step - 1).panic) +
                   rps_at(timeline, step).panic * timeline->step;
    else if (timeline_was_cold(timeline, step, STABLE_WINDOW_SECONDS))
        arrivals = now.panic;
    return now.stable > 0 && arrivals_at(reading, step - 1).stable == 0 ? fmax(1, arrivals) : arrivals;
}

/* A counter shows a request when it ends. */
static double arrivals_counted(const struct reading *reading, size_t step)
{
    const struct timeline *timeline = reading->timeline;

    return timeline_at(timeline, COLUMN_ANSWERS, step + (size_t)lround(reading->length / timeline->step));
}

/* The activator counts only while it is in the request path. It is out when there is far more load than its
 * count explains, unless that load is a queue. */
static bool counter_misses_requests(const struct reading *reading, size_t step)
{
    const struct timeline *timeline = reading->timeline;
    struct averages implied = arrivals_at(reading, step), concurrency = concurrency_at(timeline, step);
    double ready =
        fmin(timeline_at(timeline, COLUMN_READY, step - 1), timeline_at(timeline, COLUMN_READY, step));
    double nearby = 0, slots = reading->capacity * ready;

    for (size_t i = 0; i < 3; i++)
        nearby += or_zero(arrivals_counted(reading, step + i - 1)) / 3;
    nearby = fmax(nearby, arrivals_counted(reading, step));

    bool queued = nearby > 0 && slots > 0 && fmax(concurrency.stable, concurrency.panic) > slots;

    return !queued && !timeline_was_cold(timeline, step, timeline->step) &&
           fmin(implied.stable, implied.panic) > 2 * nearby + 1;
}

static bool shows_load(const struct timeline *timeline, size_t step)
{
    for (enum column column = COLUMN_CONCURRENCY_STABLE; column <= COLUMN_RPS_PANIC; column++)
        if (!isnan(timeline_at(timeline, column, step)))
            return true;
    return false;
}

/* Knative's autoscaler goes on showing the last averages of a revision that it no longer measures. */
static bool is_asleep(const struct timeline *timeline, size_t step)
{
    return timeline_pods(timeline, step) == 0 && !(timeline_pods(timeline, step + 1) > 0);
}

struct traffic traffic_of(const struct timeline *timeline, int32_t capacity, double assumed_length)
{
    double measured =
        timeline->request_time > 0 ? timeline->request_time : length_at_activator(timeline, capacity);
    struct traffic traffic = {
        .arrivals = xcalloc(timeline->count, sizeof *traffic.arrivals),
        .length = fmin(fmax(measured > 0 ? measured : assumed_length, SHORTEST_REQUEST), LONGEST_REQUEST),
        .length_measured = measured > 0,
    };
    struct reading reading = {timeline, capacity, traffic.length};

    for (size_t i = 0; i < timeline->count; i++) {
        double arrivals = arrivals_counted(&reading, i);

        if (isnan(timeline_pods(timeline, i)))
            arrivals = NAN;
        else if (!isnan(arrivals) && !counter_misses_requests(&reading, i))
            traffic.counted += arrivals;
        else if (is_asleep(timeline, i))
            arrivals = 0;
        else if (shows_load(timeline, i))
            arrivals = arrivals_from_load(&reading, i);
        traffic.arrivals[i] = (float)arrivals;
        traffic.requests += or_zero(arrivals);
    }
    return traffic;
}

void traffic_free(struct traffic *traffic)
{
    free(traffic->arrivals);
}
