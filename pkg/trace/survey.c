#include "trace/survey.h"

#include <math.h>

#include "trace/cells.h"

#define INTERVALS_TO_JUDGE 4
/* Of random arrivals, about one interval in six is this close to the median. */
#define CLOSE 0.25
#define POLLED_SHARE 0.6

/* With either decimal mark, so that a number which needs --decimal-mark does not pass for text. */
static bool looks_like_number(const char *cell)
{
    static const struct trace_options ANY = {0};
    double number;

    return cell_load(cell, (struct notation){&ANY, ';'}, &number);
}

static void count_cells(struct survey *survey, const struct csv_reader *reader, const struct header *header)
{
    for (size_t i = 0; i < MIN(header->count, reader->count); i++) {
        const char *cell = csv_reader_cell(reader, i);

        if (looks_like_number(cell))
            survey->columns[i].numbers++;
        else
            survey->columns[i].texts += !cell_is_missing(cell);
        survey->columns[i].rate |= cell_is_rate(cell);
    }
}

static void judge_times(struct survey *survey, struct trace_points *times)
{
    struct trace_points intervals = {0};
    size_t close = 0;

    points_sort(times);
    for (size_t i = 1; i < times->count; i++) {
        points_add(&intervals, 0, times->items[i].time - times->items[i - 1].time);
        survey->repeats |= times->items[i].time == times->items[i - 1].time;
    }
    if (intervals.count >= INTERVALS_TO_JUDGE) {
        double usual = points_median(&intervals);

        for (size_t i = 0; i < intervals.count; i++)
            close += fabs(intervals.items[i].value - usual) <= CLOSE * usual;
        survey->polled = usual >= 1 && (double)close >= POLLED_SHARE * (double)intervals.count;
    }
    free(intervals.items);
}

struct survey survey_rows(const struct csv_reader *at, const struct header *header,
                          const struct trace_options *options, size_t label, size_t limit)
{
    struct survey survey = {.columns = xcalloc(header->count, sizeof *survey.columns)};
    struct trace_points times = {0};
    struct csv_reader reader;
    struct last_minute minute = {0};
    char *first_label = NULL;
    double time;

    csv_reader_init(&reader, at->rest, at->delimiter);
    for (; limit > 0 && csv_reader_next(&reader) && !reader.bad_quote && !row_is_header(&reader, header);
         limit--) {
        if (!cell_time(csv_reader_cell(&reader, header->time), (struct notation){options, reader.delimiter},
                       &minute, &time))
            continue;
        count_cells(&survey, &reader, header);
        if (!first_label)
            first_label = xstrdup(csv_reader_cell(&reader, label));
        if (streq(csv_reader_cell(&reader, label), first_label))
            points_add(&times, time, 0);
    }
    judge_times(&survey, &times);
    free(times.items);
    free(first_label);
    csv_reader_free(&reader);
    return survey;
}
