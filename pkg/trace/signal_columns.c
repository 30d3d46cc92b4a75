#include "trace/signal_columns.h"

#include <math.h>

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
    points_add(&series->points, point.time, point.value);
}

/* The points are merged by seconds. */
static double usual_interval(const struct trace_points *points)
{
    struct trace_points intervals = {0};

    for (size_t i = 1; i < points->count; i++)
        points_add(&intervals, 0, points->items[i].time - points->items[i - 1].time);

    double usual = intervals.count > 0 ? points_median(&intervals) : 1;

    free(intervals.items);
    return usual;
}

/* The second of the trace at which the point no longer stands. */
static size_t end_of(const struct trace *trace, const struct trace_points *points, size_t index, double step)
{
    double time = points->items[index].time;
    double next = index + 1 < points->count ? points->items[index + 1].time : INFINITY;
    double until = is_on_time(next - time, step) ? next : time + step;

    return (size_t)fmin(until - (double)trace->start, (double)trace->count);
}

static size_t start_of(const struct trace *trace, const struct trace_points *points, size_t index)
{
    return (size_t)(points->items[index].time - (double)trace->start);
}

static void add_values(struct trace_total *totals, const struct trace *trace,
                       const struct trace_points *values)
{
    double step = usual_interval(values);

    for (size_t i = 0; i < values->count; i++) {
        for (size_t second = start_of(trace, values, i), end = end_of(trace, values, i, step); second < end;
             second++) {
            double *shown = &totals[second].shown;

            *shown = (isnan(*shown) ? 0 : *shown) + values->items[i].value;
        }
    }
}

/* An empty cell is a pod without a value, unless an earlier one still stands, as where the signal is polled
 * less often than the load. */
static void add_blanks(struct trace_total *totals, const struct trace *trace,
                       const struct trace_points *blanks, const struct trace_points *values, bool sum_repeats)
{
    double step = usual_interval(blanks), value_step = usual_interval(values);

    for (size_t i = 0, passed = 0; i < blanks->count; i++) {
        size_t second = start_of(trace, blanks, i), end = end_of(trace, blanks, i, step);

        while (passed < values->count && start_of(trace, values, passed) <= second)
            passed++;

        bool of_other_pods = sum_repeats && passed > 0 && start_of(trace, values, passed - 1) == second;

        if (passed > 0 && !of_other_pods)
            second = MAX(second, end_of(trace, values, passed - 1, value_step));
        for (; second < end; second++)
            totals[second].silent += blanks->items[i].value;
    }
}

static void add_series(struct trace_total *totals, const struct trace *trace, struct recording *recording,
                       const struct trace_points *cells)
{
    bool sum_repeats = recording->options.repeats == REPEATS_SUM;
    struct trace_points values = {0}, blanks = {0}; /* the latter has each row, with 1 if its cell is empty */

    for (const struct trace_point *cell = cells->items; cell < cells->items + cells->count; cell++) {
        points_add(&blanks, cell->time, isnan(cell->value) ? 1 : 0);
        if (!isnan(cell->value))
            points_add(&values, cell->time, cell->value);
    }
    recording_warn_of_repeats(recording, points_merge_seconds(&values, sum_repeats));
    points_merge_seconds(&blanks, sum_repeats);
    add_values(totals, trace, &values);
    add_blanks(totals, trace, &blanks, &values, sum_repeats);
    free(values.items);
    free(blanks.items);
}

/* NULL if no column has the signal. */
static struct trace_total *totals_of(const struct trace *trace, struct recording *recording, const char *name)
{
    struct trace_total *totals = NULL;

    for (struct trace_series *series = recording->listed; series; series = series->hh.next) {
        if (!streq(series->measure, name))
            continue;
        if (!totals) {
            totals = xcalloc(trace->count, sizeof *totals);
            for (size_t second = 0; second < trace->count; second++)
                totals[second].shown = NAN;
        }
        add_series(totals, trace, recording, &series->points);
    }
    return totals;
}

void signal_columns_to_trace(struct trace *trace, struct recording *recording, struct buf *notes)
{
    for (size_t i = 0; i < recording->options.signal_count; i++) {
        const char *name = recording->options.signals[i]->name;
        struct trace_total *totals = totals_of(trace, recording, name);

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
