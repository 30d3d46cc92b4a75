#include "trace/trace.h"

#include <math.h>
#include <stdlib.h>

#include "base/text_file.h"
#include "trace/trace_rows.h"

#define FILE_LIMIT_MIB 1024
#define DAYS_LIMIT 62
#define DATED_FROM 1e9 /* 2001 */
#define EVEN_ROWS_TO_SUSPECT 5
#define SPREADSHEET_DAY_2000 36526
#define SPREADSHEET_DAY_2100 73051

static double time_of(const struct trace_rows *rows, size_t row)
{
    return rows->items[row].values[COLUMN_TIME];
}

static bool allocate(struct trace *trace, double start, double end, struct err *err)
{
    if (end - start > DAYS_LIMIT * in_seconds(24 * HOUR))
        return err_set(err, "the times span %.0f days, and the limit is %d",
                       (end - start) / in_seconds(24 * HOUR), DAYS_LIMIT);
    trace->start = (int64_t)start;
    trace->dated = start >= DATED_FROM;
    trace->count = (size_t)MAX(1, (int64_t)ceil(end) - trace->start);
    trace->seconds = xcalloc(trace->count, sizeof *trace->seconds);
    return true;
}

/* Real requests do not arrive like clockwork: these are samples under a title that kpad does not know. */
static bool looks_sampled(const struct trace_rows *rows)
{
    if (rows->count < EVEN_ROWS_TO_SUSPECT || !rows->has_other_columns)
        return false;

    double step = time_of(rows, 1) - time_of(rows, 0);
    size_t even = 0;

    for (size_t i = 1; i < rows->count; i++)
        even += time_of(rows, i) - time_of(rows, i - 1) == step;
    return step >= 1 && even >= rows->count / 2;
}

static bool spread_requests(struct trace *trace, const struct trace_rows *rows, double duration,
                            struct err *err)
{
    if (looks_sampled(rows) || rows->has[COLUMN_READY_PODS])
        return err_set(
            err, "the rows look like samples, but no column is called concurrency or rps; rename the load's");
    if (!allocate(trace, time_of(rows, 0), time_of(rows, rows->count - 1) + duration, err))
        return false;
    trace->requests = xcalloc(trace->request_count = rows->count, sizeof *trace->requests);
    for (size_t i = 0; i < rows->count; i++) {
        double begin = time_of(rows, i) - (double)trace->start, end = begin + duration;

        trace->requests[i] = (struct trace_request){begin, duration};
        trace->seconds[MIN((size_t)begin, trace->count - 1)].rps++;
        for (size_t second = (size_t)begin; (double)second < end && second < trace->count; second++)
            trace->seconds[second].concurrency += fmin(end, (double)second + 1) - fmax(begin, (double)second);
    }
    for (size_t second = 0; second < trace->count; second++)
        trace->seconds[second].ready_pods = TRACE_NO_PODS;
    return true;
}

/* Takes the mean of the rows before `end`, from `*next` on. A column without a value keeps its level. */
static void advance_levels(double levels[COLUMN_COUNT], const struct trace_rows *rows, size_t *next,
                           double end)
{
    double sums[COLUMN_COUNT] = {0}, counts[COLUMN_COUNT] = {0};

    for (; *next < rows->count && time_of(rows, *next) < end; ++*next) {
        for (enum trace_column column = 0; column < COLUMN_COUNT; column++) {
            double value = rows->items[*next].values[column];

            sums[column] += isnan(value) ? 0 : value;
            counts[column] += !isnan(value);
        }
    }
    for (enum trace_column column = 0; column < COLUMN_COUNT; column++)
        if (counts[column] > 0)
            levels[column] = sums[column] / counts[column];
}

/* A sample stands until the next; the last, for as long as the one before it. */
static bool spread_samples(struct trace *trace, const struct trace_rows *rows, double duration,
                           struct err *err)
{
    double last = time_of(rows, rows->count - 1),
           step = rows->count > 1 ? last - time_of(rows, rows->count - 2) : 1;
    double levels[COLUMN_COUNT] = {0};
    size_t next = 0;

    if (!allocate(trace, time_of(rows, 0), floor(last) + fmax(1, round(step)), err))
        return false;
    for (size_t second = 0; second < trace->count; second++) {
        advance_levels(levels, rows, &next, (double)trace->start + (double)second + 1);
        trace->seconds[second] = (struct trace_second){
            .concurrency =
                rows->has[COLUMN_CONCURRENCY] ? levels[COLUMN_CONCURRENCY] : levels[COLUMN_RPS] * duration,
            .rps = rows->has[COLUMN_RPS] ? levels[COLUMN_RPS] : levels[COLUMN_CONCURRENCY] / duration,
            .ready_pods =
                rows->has[COLUMN_READY_PODS] ? (int32_t)round(levels[COLUMN_READY_PODS]) : TRACE_NO_PODS,
        };
    }
    return true;
}

static bool is_plausible(const struct trace_rows *rows, struct err *err)
{
    double first = time_of(rows, 0), last = time_of(rows, rows->count - 1);
    size_t fractions = 0, loads = 0;

    for (size_t i = 0; i < rows->count; i++) {
        const double *values = rows->items[i].values;

        fractions += values[COLUMN_TIME] != floor(values[COLUMN_TIME]);
        loads += !isnan(values[COLUMN_CONCURRENCY]) || !isnan(values[COLUMN_RPS]);
    }
    if (fractions > 0 && first >= SPREADSHEET_DAY_2000 && last <= SPREADSHEET_DAY_2100 &&
        last - first < DAYS_LIMIT)
        return err_set(
            err, "times such as %.5f look like a spreadsheet's days; format them as 2026-01-31 14:00:00",
            last);
    if (loads == 0 && (rows->has[COLUMN_CONCURRENCY] || rows->has[COLUMN_RPS]))
        return err_set(err, "the column of the load is empty");
    return true;
}

bool trace_parse(struct trace *trace, char *text, const struct trace_options *options, struct err *err)
{
    struct trace_rows rows;
    bool ok = trace_rows_parse(&rows, text, err) && is_plausible(&rows, err);

    *trace = (struct trace){0};
    if (ok && (rows.has[COLUMN_CONCURRENCY] || rows.has[COLUMN_RPS]))
        ok = spread_samples(trace, &rows, in_seconds(options->request_time), err);
    else if (ok)
        ok = spread_requests(trace, &rows, in_seconds(options->request_time), err);
    buf_printf(&trace->description, "%zu %s over %s", rows.count, trace->requests ? "requests" : "samples",
               format_duration((msec)trace->count * SECOND).text);
    free(rows.items);
    return ok;
}

bool trace_read(struct trace *trace, const char *path, const struct trace_options *options, struct err *err)
{
    *trace = (struct trace){0};

    char *text = text_read_file(path, FILE_LIMIT_MIB, err);
    bool ok = text && (trace_parse(trace, text, options, err) || err_prefix(err, "%s", text_file_name(path)));

    free(text);
    return ok;
}

void trace_free(struct trace *trace)
{
    free(trace->seconds);
    free(trace->requests);
    buf_free(&trace->description);
    buf_free(&trace->warnings);
    *trace = (struct trace){0};
}
