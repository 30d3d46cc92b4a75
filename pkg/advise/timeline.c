#include "advise/timeline.h"

/* More pods, or requests in a step, than any cluster has. It keeps every later sum and cast in range. */
#define LARGEST_SAMPLE 1e9
/* Pods that are not ready for longer than this are broken or have no node, and say nothing about a start. */
#define LONGEST_START_SECONDS 1200
/* So many samples must have caught a pod starting, unless many pods started and few were caught. With fewer,
 * chance can make a start of 8 s look like 45 s. */
#define FEWEST_SIGHTINGS 6
#define MANY_STARTS 20
/* Pods are evicted and replaced, so even a minimum is not there all the time. */
#define SHARE_BELOW_FLOOR 0.02

float *timeline_blank_column(const struct timeline *timeline)
{
    float *samples = xcalloc(timeline->count, sizeof *samples);

    for (size_t i = 0; i < timeline->count; i++)
        samples[i] = NAN;
    return samples;
}

void timeline_add(struct timeline *timeline, enum column column, int64_t time, double value)
{
    int64_t step = (time - timeline->start) / timeline->step - 1;
    float **samples = &timeline->columns[column];

    if (step < 0 || (size_t)step >= timeline->count || !(value >= 0 && value <= LARGEST_SAMPLE))
        return;
    if (!*samples)
        *samples = timeline_blank_column(timeline);
    (*samples)[step] = (float)fmax((*samples)[step], value);
}

void timeline_free(struct timeline *timeline)
{
    for (enum column column = 0; column < COLUMN_COUNT; column++)
        free(timeline->columns[column]);
}

double timeline_pods(const struct timeline *timeline, size_t step)
{
    return timeline_at(timeline, COLUMN_READY, step) + or_zero(timeline_at(timeline, COLUMN_NOT_READY, step));
}

bool timeline_was_cold(const struct timeline *timeline, size_t step, int32_t seconds)
{
    for (size_t back = 0; back <= (size_t)((seconds + timeline->step - 1) / timeline->step); back++)
        if (timeline_at(timeline, COLUMN_READY, step - back) == 0)
            return true;
    return false;
}

static double starting_pods(const struct timeline *timeline, size_t step)
{
    return timeline_at(timeline, COLUMN_NOT_READY, step) - timeline_at(timeline, COLUMN_TERMINATING, step);
}

/* The fewest that were starting throughout the last 20 minutes have been so for all that time. */
double timeline_stuck_pod_hours(const struct timeline *timeline)
{
    size_t patience = (size_t)(LONGEST_START_SECONDS / timeline->step);
    double sum = 0;

    for (size_t i = patience; i < timeline->count; i++) {
        double stuck = or_zero(starting_pods(timeline, i));

        for (size_t back = 1; back <= patience && stuck > 0; back++)
            stuck = fmin(stuck, or_zero(starting_pods(timeline, i - back)));
        sum += fmax(0, stuck);
    }
    return timeline_hours(timeline, sum);
}

/* A start is often shorter than a step, but the chance that a sample catches it is in proportion to its
 * length. If 40 pods got ready, and samples 30 s apart caught 12 starting, each took 12 * 30 / 40 = 9 s. */
msec timeline_start_time(const struct timeline *timeline)
{
    double started = 0, caught = 0, caught_lately = 0;
    int sightings = 0, steps_lately = 0;

    for (size_t i = 0; i < timeline->count; i++) {
        double gained = timeline_at(timeline, COLUMN_READY, i) - timeline_at(timeline, COLUMN_READY, i - 1);
        double starting = starting_pods(timeline, i);

        if (gained > 0 && (int64_t)steps_lately * timeline->step <= LONGEST_START_SECONDS) {
            started += gained;
            caught += caught_lately;
            sightings += steps_lately;
        }
        if (gained > 0 || !(starting > 0))
            caught_lately = steps_lately = 0;
        if (starting > 0) {
            caught_lately += starting;
            steps_lately++;
        }
    }
    if (sightings < (started < MANY_STARTS ? FEWEST_SIGHTINGS : 1))
        return 0;
    return (msec)ceil(fmin(caught * timeline->step / started, LONGEST_START_SECONDS)) * SECOND;
}

static bool is_floor(const struct timeline *timeline, int32_t pods)
{
    size_t below = 0, others = 0;

    for (size_t i = 0; i < timeline->count; i++) {
        below += timeline_at(timeline, COLUMN_READY, i) < pods;
        others += timeline_at(timeline, COLUMN_READY, i) >= pods;
    }
    return (double)below < SHARE_BELOW_FLOOR * (double)others;
}

int32_t timeline_floor(const struct timeline *timeline)
{
    int32_t floor = 0;

    for (int32_t more = 1 << 16; more > 0; more /= 2)
        if (is_floor(timeline, floor + more))
            floor += more;
    return floor;
}
