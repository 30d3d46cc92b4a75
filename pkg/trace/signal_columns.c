#include "trace/signal_columns.h"

#include <math.h>

/* A sample stands until the next, unless that is more than so many usual intervals away. */
#define LATE 1.5

void signal_columns_assign(struct header *header, const struct trace_options *options)
{
    for (size_t i = 0; i < header->count; i++) {
        struct column *column = &header->columns[i];

        for (size_t k = 0; k < options->signal_count && column->role == ROLE_NONE; k++) {
            if (signal_is_called(options->signals[k], column->title)) {
                header_assign(header, i, ROLE_SIGNAL);
                column->listed = options->signals[k];
            }
        }
    }
}

void signal_columns_add(struct recording *recording, const struct signal_spec *signal, const char *label,
                        struct trace_point point)
{
    char *key = xasprintf("%s\n%s", signal->name, label);
    struct trace_series *series;

    HASH_FIND_STR(recording->listed, key, series);
    if (series) {
        free(key);
    } else {
        series = xcalloc(1, sizeof *series);
        *series = (struct trace_series){.key = key, .measure = xstrdup(signal->name)};
        HASH_ADD_KEYPTR(hh, recording->listed, key, strlen(key), series);
    }
    if (!isnan(point.value))
        points_add(&series->points, floor(point.time), point.value);
}

/* The points are in order of time. */
static double usual_interval(const struct trace_points *points)
{
    struct trace_points intervals = {0};

    for (size_t i = 1; i < points->count; i++)
        if (points->items[i].time > points->items[i - 1].time)
            points_add(&intervals, 0, points->items[i].time - points->items[i - 1].time);

    double usual = intervals.count > 0 ? points_median(&intervals) : 1;

    free(intervals.items);
    return usual;
}

static void add_series(double *totals, const struct trace *trace, struct trace_points *points)
{
    points_sort(points);

    double step = usual_interval(points), start = (double)trace->start;

    for (size_t i = 0; i < points->count; i++) {
        const struct trace_point *point = &points->items[i];
        double next = i + 1 < points->count ? point[1].time : INFINITY;
        double until = next - point->time <= LATE * step + 1 ? next : point->time + step;
        size_t end = (size_t)fmin(until - start, (double)trace->count);

        for (size_t second = (size_t)(point->time - start); second < end; second++)
            totals[second] = (isnan(totals[second]) ? 0 : totals[second]) + point->value;
    }
}

/* NULL if no column has the signal. */
static double *totals_of(const struct trace *trace, const struct recording *recording, const char *name)
{
    double *totals = NULL;

    for (struct trace_series *series = recording->listed; series; series = series->hh.next) {
        if (!streq(series->measure, name))
            continue;
        if (!totals) {
            totals = xcalloc(trace->count, sizeof *totals);
            for (size_t second = 0; second < trace->count; second++)
                totals[second] = NAN;
        }
        add_series(totals, trace, &series->points);
    }
    return totals;
}

void signal_columns_to_trace(struct trace *trace, struct recording *recording, struct buf *notes)
{
    for (size_t i = 0; i < recording->options.signal_count; i++) {
        const char *name = recording->options.signals[i]->name;
        double *totals = totals_of(trace, recording, name);

        if (!totals) {
            recording_warn(
                recording,
                "no column is called %.200s, so that signal asks for no pods; give its total over all "
                "pods in a CSV of samples",
                name);
            continue;
        }
        buf_puts(notes, trace->listed_count > 0 ? ", " : "; the totals of ");
        buf_put_printable(notes, name);
        trace->listed[trace->listed_count++] = (struct trace_listed){xstrdup(name), totals};
    }
}
