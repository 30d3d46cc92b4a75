#include "trace/survey.h"

#include <math.h>

#include "trace/cells.h"

#define INTERVALS_TO_JUDGE 4
/* Of random arrivals, about one interval in six is this close to the median. */
#define CLOSE 0.25
#define POLLED_SHARE 0.6
/* A column whose text changes in this many rows in a row may name pods that take turns. */
#define TURNS_TO_JUDGE 3
#define TURNS_TO_AWAIT 1000 /* more than a revision has pods */

/* How the text of one column changes from row to row. */
struct turns {
    struct buf last;
    struct buf awaited; /* an earlier text, which a pod's name returns to and a request's id does not */
    size_t count;       /* of changes in a row */
    bool returned;
};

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

/* Pods take turns row by row, or else each has its rows together, and the time starts over for the next. */
static void follow_turns(struct column_survey *column, struct turns *turns, const char *cell,
                         bool starts_over)
{
    bool first = turns->last.length == 0;

    if (!*cell || (*cell == '-' && looks_like_number(cell + 1)))
        return;
    if (streq(cell, buf_text(&turns->last))) {
        turns->count = 0;
        return;
    }
    buf_clear(&turns->last);
    buf_puts(&turns->last, cell);
    if (first)
        return;
    turns->returned |= streq(cell, buf_text(&turns->awaited));
    turns->count++;
    if (turns->count % TURNS_TO_AWAIT == 1) {
        buf_clear(&turns->awaited);
        buf_puts(&turns->awaited, cell);
    }
    column->varies = true;
    column->interleaved |= starts_over || (turns->returned && turns->count >= TURNS_TO_JUDGE);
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
    struct turns *turns = xcalloc(header->count, sizeof *turns);
    double time, last_time = NAN, last_step = NAN;

    csv_reader_init(&reader, at->rest, at->delimiter);
    for (; limit > 0 && csv_reader_next(&reader) && !reader.bad_quote && !row_is_header(&reader, header);
         limit--) {
        if (!cell_time(csv_reader_cell(&reader, header->time), (struct notation){options, reader.delimiter},
                       &minute, &time))
            continue;
        count_cells(&survey, &reader, header);
        for (size_t i = 0; i < header->count; i++)
            if (header->columns[i].role == ROLE_NONE)
                follow_turns(&survey.columns[i], &turns[i], csv_reader_cell(&reader, i),
                             (time - last_time) * last_step < 0);
        last_step = time - last_time;
        last_time = time;
        if (!first_label)
            first_label = xstrdup(csv_reader_cell(&reader, label));
        if (streq(csv_reader_cell(&reader, label), first_label))
            points_add(&times, time, 0);
    }
    judge_times(&survey, &times);
    for (size_t i = 0; i < header->count; i++) {
        buf_free(&turns[i].last);
        buf_free(&turns[i].awaited);
    }
    free(turns);
    free(times.items);
    free(first_label);
    csv_reader_free(&reader);
    return survey;
}
