#include "trace/samples.h"

#include <math.h>

#include "trace/series.h"

/* Intervals between samples, as multiples of the usual one. */
#define EARLY 0.75
#define GAP 2.5
#define SHORTEST_GAP 5 /* seconds */
#define INTERVALS_TO_JUDGE 5
#define UNEVEN_SHARE 0.2

/* When the series of one signal were sampled. */
struct polling {
    enum trace_signal signal;
    size_t series_count;
    struct trace_points seconds;   /* in which any of them has a sample, in order */
    struct trace_points intervals; /* between the samples of each */
    double step;                   /* the usual interval; 0 if there is none */
    size_t repeats;                /* samples with the very time of another of their series */
};

static struct polling polling_of(struct recording *recording, enum trace_signal signal)
{
    struct polling polling = {.signal = signal, .series_count = series_count(recording, signal)};
    bool sum_repeats = recording->options.repeats == REPEATS_SUM && signal != SIGNAL_OF_READY_PODS;

    for (struct trace_series *series = recording->series; series; series = series->hh.next) {
        const struct trace_point *items = series->points.items;

        if (series->signal != signal)
            continue;
        polling.repeats += points_merge_seconds(&series->points, sum_repeats);
        for (size_t i = 0; i < series->points.count; i++) {
            points_add(&polling.seconds, items[i].time, 0);
            if (i > 0)
                points_add(&polling.intervals, items[i].time, items[i].time - items[i - 1].time);
        }
    }
    points_merge_seconds(&polling.seconds, false);
    polling.step = polling.intervals.count > 0 ? points_median(&polling.intervals) : 0;
    return polling;
}

static bool is_gap(const struct polling *polling, double interval)
{
    return polling->step > 0 && interval > GAP * polling->step && interval >= SHORTEST_GAP;
}

/* The first second from `time` on in which any series has a sample. */
static double next_poll(const struct polling *polling, double time)
{
    size_t low = 0, high = polling->seconds.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (polling->seconds.items[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low < polling->seconds.count ? polling->seconds.items[low].time : INFINITY;
}

/* A sample stands until the next of its series. But a pod is gone once the others are polled without it. */
static double stands_until(const struct polling *polling, double time, double next)
{
    if (is_on_time(next - time, polling->step))
        return next;
    return fmin(next, next_poll(polling, time + fmax(1, EARLY * polling->step)));
}

/* Returns the sum of the signal's series for each second, which the caller frees. */
static double *add_up(const struct recording *recording, const struct polling *polling,
                      const struct trace *trace)
{
    double *sums = xcalloc(trace->count, sizeof *sums);
    double start = (double)trace->start, end = start + (double)trace->count;
    bool keep_gaps = recording->options.gaps == GAPS_KEEP, zero_gaps = recording->options.gaps == GAPS_ZERO;

    for (const struct trace_series *series = recording->series; series; series = series->hh.next) {
        for (size_t i = 0; series->signal == polling->signal && i < series->points.count; i++) {
            const struct trace_point *point = &series->points.items[i];
            double next = i + 1 < series->points.count ? point[1].time : INFINITY;
            double until =
                keep_gaps && next < end ? next : fmin(end, stands_until(polling, point->time, next));

            if (zero_gaps && is_gap(polling, until - point->time))
                until = point->time + polling->step;
            for (size_t second = (size_t)(point->time - start); second < (size_t)(until - start); second++)
                sums[second] += point->value;
        }
    }
    return sums;
}

static void warn_of_gaps(struct recording *recording, const struct polling *polling)
{
    const struct trace_points *seconds = &polling->seconds;
    size_t gaps = 0, uneven = 0;
    double longest = 0, from = 0;

    for (size_t i = 0; i < seconds->count; i++) {
        double time = seconds->items[i].time;
        double interval = (i + 1 < seconds->count ? seconds->items[i + 1].time : recording->last) - time;

        gaps += is_gap(polling, interval);
        if (interval > longest)
            longest = interval, from = time;
    }
    for (size_t i = 0; i < polling->intervals.count; i++) {
        double interval = polling->intervals.items[i].value;

        uneven += fabs(interval - polling->step) > fmax(1, (1 - EARLY) * polling->step);
    }

    struct time_text step = format_duration((msec)polling->step * SECOND);

    if (seconds->count > 0 && is_gap(polling, seconds->items[0].time - recording->first))
        recording_warn(recording,
                       "the %s has no samples before %s, and counts as zero until then; say --gaps zero if "
                       "that is right",
                       TRACE_SIGNAL_NAMES[polling->signal],
                       recording_time_text(recording, seconds->items[0].time).text);
    if (gaps > 0)
        recording_warn(
            recording,
            "samples of %s come every %s, but there is a gap of %s after %s%s; the last value stands "
            "through it: say --gaps zero if there was no load, or --gaps keep",
            TRACE_SIGNAL_NAMES[polling->signal], step.text, format_duration((msec)longest * SECOND).text,
            recording_time_text(recording, from).text, gaps > 1 ? ", and it is not the only one" : "");
    else if (polling->intervals.count >= INTERVALS_TO_JUDGE &&
             (double)uneven >= UNEVEN_SHARE * (double)polling->intervals.count)
        recording_warn(
            recording,
            "the polling is uneven: %zu of %zu intervals are far from the usual %s; each sample stands until "
            "the next: say --gaps keep if that is right, or --kind requests if the rows are requests",
            uneven, polling->intervals.count, step.text);
}

/* A series that breaks off while the others go on, and then comes back. Returns whether it warned. */
static bool warn_of_absences(struct recording *recording, const struct polling *polling)
{
    for (const struct trace_series *series = recording->series; series; series = series->hh.next) {
        for (size_t i = 1; series->signal == polling->signal && i < series->points.count; i++) {
            double time = series->points.items[i - 1].time, next = series->points.items[i].time;
            double until = stands_until(polling, time, next);

            if (next - until < EARLY * polling->step || until == next)
                continue;
            recording_warn(recording,
                           "\"%.100s\" has no samples for %s from %s, while other series have, and counts as "
                           "zero then; say --gaps keep if its last value stands, or --gaps zero",
                           series->name, format_duration((msec)(next - until) * SECOND).text,
                           recording_time_text(recording, until).text);
            return true;
        }
    }
    return false;
}

static bool polled_alike(const struct polling *a, const struct polling *b)
{
    bool alike = a->seconds.count == b->seconds.count;

    for (size_t i = 0; alike && i < a->seconds.count; i++)
        alike = a->seconds.items[i].time == b->seconds.items[i].time;
    return alike;
}

static void warn(struct recording *recording, const struct polling *pollings)
{
    const struct polling *concurrency = &pollings[SIGNAL_OF_CONCURRENCY], *rps = &pollings[SIGNAL_OF_RPS];
    const struct trace_options *options = &recording->options;

    if (options->gaps == GAPS_UNSAID) {
        warn_of_gaps(recording, concurrency);
        if (!polled_alike(concurrency, rps))
            warn_of_gaps(recording, rps);
        if (!warn_of_absences(recording, concurrency))
            warn_of_absences(recording, rps);
    }
    recording_warn_of_repeats(recording, MAX(concurrency->repeats, rps->repeats));
    if (options->scales_on_rps && rps->series_count == 0 && !options->request_time_said)
        recording_warn(recording,
                       "the revision scales on rps, which no column has, so it follows from the concurrency "
                       "as if each request took %s; say --request-time",
                       format_duration(options->request_time).text);
}

/* The last sample stands for as long as the one before it. */
static double end_of(const struct recording *recording, const struct polling *load)
{
    double interval = isfinite(recording->before_last) ? recording->last - recording->before_last : 1;

    if (load->series_count > 1 || (recording->options.gaps == GAPS_ZERO && is_gap(load, interval)))
        interval = load->step;
    return floor(recording->last) + fmax(1, round(interval));
}

static void fill(struct trace *trace, const struct recording *recording, const struct polling *pollings)
{
    double request_time = in_seconds(recording->options.request_time), *sums[TRACE_SIGNAL_COUNT] = {0};

    for (enum trace_signal signal = SIGNAL_UNNAMED + 1; signal < TRACE_SIGNAL_COUNT; signal++)
        if (pollings[signal].series_count > 0)
            sums[signal] = add_up(recording, &pollings[signal], trace);

    const double *concurrency = sums[SIGNAL_OF_CONCURRENCY], *rps = sums[SIGNAL_OF_RPS],
                 *pods = sums[SIGNAL_OF_READY_PODS];

    for (size_t i = 0; i < trace->count; i++) {
        struct trace_second *second = &trace->seconds[i];

        second->concurrency = concurrency ? concurrency[i] : rps ? rps[i] * request_time : 0;
        second->rps = rps ? rps[i] : second->concurrency / request_time;
        second->ready_pods = pods ? (int32_t)fmin(round(pods[i]), INT32_MAX) : TRACE_NO_PODS;
    }
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        free(sums[i]);
}

static void put_signals(struct buf *notes, const struct recording *recording, const struct polling *pollings)
{
    const char *separator = "; read as ";

    for (enum trace_signal signal = SIGNAL_UNNAMED + 1; signal < TRACE_SIGNAL_COUNT; signal++) {
        if (pollings[signal].series_count == 0)
            continue;
        buf_printf(notes, "%s%s", separator, TRACE_SIGNAL_NAMES[signal]);
        if (pollings[signal].series_count > 1)
            buf_printf(notes, " (the sum of %zu series)", pollings[signal].series_count);
        separator = " and ";
    }
    if (pollings[SIGNAL_OF_CONCURRENCY].series_count == 0 ||
        (recording->options.scales_on_rps && pollings[SIGNAL_OF_RPS].series_count == 0))
        buf_printf(notes, "; a request takes %s%s", format_duration(recording->options.request_time).text,
                   recording->has_durations ? "" : " (--request-time)");
}

bool samples_to_trace(struct trace *trace, struct recording *recording, struct buf *notes, struct err *err)
{
    struct polling pollings[TRACE_SIGNAL_COUNT] = {0};

    if (!series_choose(recording, err))
        return false;
    for (enum trace_signal signal = SIGNAL_UNNAMED + 1; signal < TRACE_SIGNAL_COUNT; signal++)
        pollings[signal] = polling_of(recording, signal);

    const struct polling *load =
        &pollings[pollings[SIGNAL_OF_CONCURRENCY].series_count > 0 ? SIGNAL_OF_CONCURRENCY : SIGNAL_OF_RPS];
    bool ok = recording_open_trace(recording, trace, recording->first, end_of(recording, load), err);

    if (ok) {
        fill(trace, recording, pollings);
        put_signals(notes, recording, pollings);
        warn(recording, pollings);
    }
    for (size_t i = 0; i < COUNT_OF(pollings); i++) {
        free(pollings[i].seconds.items);
        free(pollings[i].intervals.items);
    }
    return ok;
}
