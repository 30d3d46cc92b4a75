#include "trace/recording.h"

#include <math.h>
#include <stdio.h>

#define DAYS_LIMIT 62

void points_add(struct trace_points *points, double time, double value)
{
    if (points->count == points->capacity)
        points->items =
            xrealloc(points->items, points->capacity = 2 * points->count + 4, sizeof *points->items);
    points->items[points->count++] = (struct trace_point){time, value};
}

static int by_value(const void *a, const void *b)
{
    const struct trace_point *left = a, *right = b;

    return (left->value > right->value) - (left->value < right->value);
}

static int by_time(const void *a, const void *b)
{
    const struct trace_point *left = a, *right = b;

    return (left->time > right->time) - (left->time < right->time);
}

void points_sort(struct trace_points *points)
{
    for (size_t i = 1; i < points->count; i++) {
        if (points->items[i].time < points->items[i - 1].time) {
            qsort(points->items, points->count, sizeof *points->items, by_time);
            return;
        }
    }
}

size_t points_merge_seconds(struct trace_points *points, bool sum_repeats)
{
    struct trace_point *items = points->items;
    size_t kept = 0, repeats = 0;

    if (!items)
        return 0;
    points_sort(points);
    for (size_t from = 0, to; from < points->count; from = to) {
        double second = floor(items[from].time), sum = 0;
        size_t same = 0;

        for (to = from; to < points->count && items[to].time < second + 1; to++) {
            sum += items[to].value;
            same += to > from && items[to].time == items[to - 1].time;
        }
        items[kept++] = (struct trace_point){second, sum / (double)(to - from - (sum_repeats ? same : 0))};
        repeats += same;
    }
    points->count = kept;
    return repeats;
}

double points_median(struct trace_points *points)
{
    qsort(points->items, points->count, sizeof *points->items, by_value);
    return points->items[(points->count - 1) / 2].value;
}

void recording_add_row(struct recording *recording, double time)
{
    if (recording->rows++ == 0) {
        recording->first = recording->last = time;
        recording->before_last = -INFINITY;
    }
    if (time != recording->last)
        recording->before_last = MAX(recording->before_last, MIN(time, recording->last));
    recording->first = MIN(recording->first, time);
    recording->last = MAX(recording->last, time);
    recording->has_fractions |= time != floor(time);
}

struct trace_series *recording_find_series(const struct recording *recording, const char *key)
{
    struct trace_series *series;

    HASH_FIND_STR(recording->series, key, series);
    return series;
}

struct trace_series *recording_add_series(struct recording *recording, const char *key, const char *name,
                                          const char *measure, enum trace_signal signal)
{
    struct trace_series *series = xcalloc(1, sizeof *series);

    *series = (struct trace_series){
        .key = xstrdup(key), .name = xstrdup(name), .measure = xstrdup(measure), .signal = signal};
    HASH_ADD_KEYPTR(hh, recording->series, series->key, strlen(series->key), series);
    return series;
}

void recording_warn(struct recording *recording, const char *format, ...)
{
    char *text = make_printable(FORMATTED(format));

    buf_printf(recording->warnings, "warning: %s\n", text);
    free(text);
}

void recording_warn_of_repeats(struct recording *recording, size_t repeats)
{
    if (repeats == 0 || recording->options.repeats != REPEATS_UNSAID || recording->warned_of_repeats)
        return;
    recording->warned_of_repeats = true;
    recording_warn(recording,
                   "%zu samples repeat the time of another, and were averaged with it; if they are of "
                   "different pods, say --series-column or --repeats sum, or else --repeats mean",
                   repeats);
}

bool recording_is_dated(const struct recording *recording)
{
    return recording->first >= DATED_FROM;
}

struct time_text recording_time_text(const struct recording *recording, double time)
{
    struct time_text text;

    if (recording_is_dated(recording))
        return format_timestamp((msec)time * SECOND);
    snprintf(text.text, sizeof text.text, "second %.0f", floor(time));
    return text;
}

bool recording_open_trace(const struct recording *recording, struct trace *trace, double start, double end,
                          struct err *err)
{
    double days = (end - start) / in_seconds(24 * HOUR);

    if (days > DAYS_LIMIT)
        return err_set(
            err, "the times span %.0f days, and the limit is %d; if they are not seconds, give --time-unit%s",
            days, DAYS_LIMIT, recording->has_durations ? " or --duration-unit" : "");
    trace->start = (int64_t)fmax(0, start);
    trace->dated = recording_is_dated(recording);
    trace->count = (size_t)fmax(1, ceil(end) - floor(start));
    trace->seconds = xcalloc(trace->count, sizeof *trace->seconds);
    return true;
}

static void free_table(struct trace_series *table)
{
    struct trace_series *series = table;

    HASH_CLEAR(hh, table);
    for (struct trace_series *next; series; series = next) {
        next = series->hh.next;
        free(series->key);
        free(series->name);
        free(series->measure);
        free(series->points.items);
        free(series);
    }
}

void recording_free(struct recording *recording)
{
    free_table(recording->series);
    free_table(recording->listed);
    free(recording->requests.items);
    buf_free(&recording->source);
}
