#include "goal/period.h"

#include <stddef.h>

/* A burst needs this many times the forecast, and this much more than it on square roots, where chance is
 * 0.5. It is measured until it has been over for some seconds, or for so many start times that the forecast
 * has caught up with it. */
#define BURST_RATIO 1.8
#define BURST_MARGIN 2.0
#define CALM_SECONDS 10.0
#define MEASURED_STARTS 4.0
/* Bursts are of one kind if neither is this many times the other. */
#define SIMILAR 2.0
/* A daily pattern survives a weekend. */
#define MOST_MISSES 3
/* Schedules are mostly written in multiples of five minutes. */
#define ROUND_TIME 300.0
/* A pattern gets pods once chance would make it less often than this, and gets this many times what it
 * needed. */
#define COINCIDENCE 0.02
#define HEADROOM 1.1

#define FOR_EACH_BURST(burst, periods)                                                                    \
    for (typeof (&(periods)->bursts[0])(burst) = (periods)->bursts; (burst) < (periods)->bursts + BURSTS; \
         (burst)++)

/* How early or late a pattern's pods wait for it. */
static double margin_of(const struct burst *pattern)
{
    return 2 * pattern->jitter + 2;
}

/* A job may take a while to get going: 11 s is on time for a period of 2 minutes, and 60 s for an hour. */
static double tolerance_of(const struct burst *pattern)
{
    return fmax(sqrt(pattern->period), margin_of(pattern));
}

static double lateness(const struct burst *pattern, double at)
{
    return at - pattern->at - pattern->period;
}

bool burst_is_trusted(const struct burst *burst)
{
    return burst->period > 0 && pow(margin_of(burst) / burst->period, burst->hits) < COINCIDENCE;
}

double burst_slots(const struct burst *pattern)
{
    return HEADROOM * pattern->slots;
}

static bool is_similar(const struct burst *a, const struct burst *b)
{
    return a->slots < SIMILAR * b->slots && b->slots < SIMILAR * a->slots;
}

/* The pattern for which the latest burst is on time, or NULL. */
static struct burst *due_pattern(struct periods *periods)
{
    FOR_EACH_BURST (pattern, periods)
        if (pattern->period > 0 && fabs(lateness(pattern, periods->latest.at)) <= tolerance_of(pattern))
            return pattern;
    return NULL;
}

/* The pattern that the latest burst may stand in for at another time, or NULL. It may do so once. */
static struct burst *strayed_pattern(struct periods *periods)
{
    FOR_EACH_BURST (pattern, periods)
        if (burst_is_trusted(pattern) && pattern->hits > 1 && !pattern->has_strayed &&
            periods->latest.slots < SIMILAR * pattern->slots)
            return pattern;
    return NULL;
}

static double in_whole_minutes(double period, double doubt)
{
    double off = remainder(period, 60);

    return fabs(off) <= fmin(doubt, CALM_SECONDS) ? period - off : period;
}

/* Each figure is a mean of the last four bursts. */
static void confirm(struct burst *pattern, const struct burst *burst)
{
    double off = lateness(pattern, burst->at), weight = 1 / fmin(++pattern->hits, 4);

    pattern->at += pattern->period + off * weight;
    pattern->period = in_whole_minutes(pattern->period + off * weight * weight, margin_of(pattern));
    pattern->jitter += (fabs(off) - pattern->jitter) * weight;
    pattern->slots += (burst->slots - pattern->slots) * weight;
    pattern->misses = 0;
    pattern->has_strayed = false;
}

/* The last single burst before that time that is like the latest, or NULL. */
static struct burst *predecessor(struct periods *periods, double before)
{
    struct burst *last = NULL;

    FOR_EACH_BURST (other, periods)
        if (other->period == 0 && is_similar(other, &periods->latest) && other->at < before &&
            (!last || other->at > last->at))
            last = other;
    return last;
}

/* Returns the pattern that the latest burst makes with earlier ones, or NULL. */
static const struct burst *begin_pattern(struct periods *periods)
{
    const struct burst *third = &periods->latest;
    struct burst *second = predecessor(periods, third->at);
    double period = second ? third->at - second->at : 0;

    if (!second || period < SHORTEST_PERIOD || period > LONGEST_PERIOD)
        return NULL;

    struct burst *first = predecessor(periods, second->at);
    double off = first ? fabs(second->at - first->at - period) : INFINITY;

    if (first && off <= sqrt(period)) {
        period = (third->at - first->at) / 2;
        *first = (struct burst){0};
    } else {
        off = fabs(remainder(period, ROUND_TIME));
        if (off > sqrt(period) / 8)
            return NULL;
    }
    *second = (struct burst){third->at, (third->slots + second->slots) / 2, in_whole_minutes(period, off + 2),
                             off, .hits = 1};
    return second;
}

/* A burst of twice the size is remembered 16 times as long. */
static double prominence(const struct burst *burst, double wall)
{
    return pow(burst->slots, 4) / fmax(1, wall - burst->at);
}

static void remember(struct periods *periods)
{
    struct burst *least = NULL;

    FOR_EACH_BURST (other, periods)
        if (other->period == 0 &&
            (!least || prominence(other, periods->latest.at) < prominence(least, periods->latest.at)))
            least = other;
    if (least)
        *least = periods->latest;
}

/* A pattern that gets no pods yet explains nothing. */
static enum burst_news news_of_pattern(const struct periods *periods, const struct burst *pattern)
{
    FOR_EACH_BURST (other, periods)
        if (other->period == 0 && other->slots * 2 > periods->latest.slots)
            return NO_PATTERN;
    return burst_is_trusted(pattern) ? PATTERN_FOUND : NO_PATTERN;
}

static enum burst_news conclude(struct periods *periods)
{
    struct burst *due = due_pattern(periods), *strayed = strayed_pattern(periods);

    periods->measuring = false;
    if (due && periods->latest.slots * SIMILAR > due->slots) {
        bool is_new = due->hits == 1 || !burst_is_trusted(due);

        confirm(due, &periods->latest);
        return is_new ? news_of_pattern(periods, due) : NO_PATTERN;
    }
    if (strayed && is_similar(strayed, &periods->latest))
        strayed->has_strayed = true;

    const struct burst *begun = begin_pattern(periods);

    if (begun)
        return news_of_pattern(periods, begun);
    remember(periods);
    return NO_PATTERN;
}

/* Periods that passed unwatched count as one miss. */
static void note_misses(struct periods *periods, double wall)
{
    FOR_EACH_BURST (pattern, periods) {
        if (pattern->period == 0 || lateness(pattern, wall) <= tolerance_of(pattern))
            continue;
        pattern->at +=
            pattern->period * floor((wall - pattern->at - tolerance_of(pattern)) / pattern->period);
        if (++pattern->misses >= MOST_MISSES)
            *pattern = (struct burst){0};
    }
}

enum burst_news periods_observe(struct periods *periods, const struct terms *terms,
                                struct period_sample sample)
{
    struct burst *latest = &periods->latest;
    double base = periods->base = periods->measuring ? periods->base : sample.expected;
    bool high = sample.needed > fmax(terms->slots, BURST_RATIO * base) &&
                sqrt(sample.needed) > sqrt(base) + BURST_MARGIN / sqrt(requests_per_slot(terms));

    if (!periods->measuring && !high) {
        note_misses(periods, sample.wall);
        return NO_PATTERN;
    }
    if (!periods->measuring)
        *latest = (struct burst){.at = sample.wall};
    periods->measuring = true;
    periods->last_high = high ? sample.wall : periods->last_high;
    latest->slots = fmax(latest->slots, sample.needed);
    if (sample.wall > fmin(periods->last_high, latest->at + MEASURED_STARTS * sample.start) + CALM_SECONDS)
        return conclude(periods);

    const struct burst *due = due_pattern(periods);

    return (due && burst_is_trusted(due)) || strayed_pattern(periods) ? BURST_EXPECTED : NO_PATTERN;
}

/* A burst that has begun keeps its pods through a lull as long as it has lasted. */
double periods_slots(const struct periods *periods, double wall, double ahead)
{
    double began = periods->latest.at, slots = 0;
    bool goes_on = periods->measuring && wall - periods->last_high <= periods->last_high - began;

    FOR_EACH_BURST (pattern, periods) {
        double margin = margin_of(pattern);
        bool is_due = lateness(pattern, wall + ahead) >= -margin && lateness(pattern, wall) <= margin + 2;

        if (burst_is_trusted(pattern) &&
            (is_due || (goes_on && fabs(lateness(pattern, began)) <= tolerance_of(pattern))))
            slots = fmax(slots, burst_slots(pattern));
    }
    return slots;
}

double periods_next(const struct periods *periods)
{
    double next = INFINITY;

    FOR_EACH_BURST (pattern, periods)
        if (burst_is_trusted(pattern))
            next = fmin(next, pattern->at + pattern->period - margin_of(pattern));
    return next;
}
