#include "sim/follow.h"

#include <math.h>
#include <strings.h>

#include "base/parse.h"
#include "base/text_file.h"
#include "trace/cells.h"

#define HEADER "time,concurrency,rps,ready_pods"
#define PADDING " \t\r\n\""

enum { LINE_LIMIT = 4096, CELLS_LIMIT = 64 };
enum column { TIME, CONCURRENCY, RPS, READY_PODS, TERMINATING_PODS, COLUMN_COUNT };

static const struct {
    const char *title;
    double most;
    bool whole, optional;
} COLUMNS[COLUMN_COUNT] = {
    [TIME] = {"time", 1e11, false, false},
    [CONCURRENCY] = {"concurrency", 1e12, false, false},
    [RPS] = {"rps", 1e12, false, false},
    [READY_PODS] = {"ready_pods", 1e9, true, false},
    [TERMINATING_PODS] = {"terminating_pods", 1e9, true, true},
};

struct cells {
    const char *items[CELLS_LIMIT];
    size_t count;
};

struct follower {
    FILE *out;
    struct simulation_options options;
    size_t width;                /* of the header; 0 until it has come */
    size_t places[COLUMN_COUNT]; /* `width` for one that is left out */
    struct trace_options listed; /* has the signals that need a column */
    size_t signal_places[SIGNALS_MAX];
    struct simulation *simulation; /* NULL until the first row */
    double time;                   /* of the last row */
};

/* Cells are numbers and plain words, and each line needs its answer at once: no case for a CSV parser. */
static bool split(struct cells *cells, char *line, struct err *err)
{
    for (cells->count = 0; line; cells->count++) {
        if (cells->count == CELLS_LIMIT)
            return err_set(err, "there are more than %d cells", CELLS_LIMIT);

        char *cell = strsep(&line, ",");

        for (size_t end = strlen(cell); end > 0 && strchr(PADDING, cell[end - 1]); end--)
            cell[end - 1] = '\0';
        cells->items[cells->count] = cell + strspn(cell, PADDING);
    }
    return true;
}

static bool find_signals(struct follower *follower, const struct cells *cells, struct err *err)
{
    for (size_t i = 0; i < follower->listed.signal_count; i++) {
        const struct signal_spec *signal = follower->listed.signals[i];
        size_t *place = &follower->signal_places[i];

        while (*place < cells->count && !signal_is_called(signal, cells->items[*place]))
            ++*place;
        if (*place == cells->count)
            return err_set(err, "the header needs one column \"%.200s\", for that signal's total",
                           signal->name);
    }
    return true;
}

static bool read_signals(struct follower *follower, const struct cells *cells, struct err *err)
{
    for (size_t i = 0; i < follower->listed.signal_count; i++) {
        const struct signal_spec *signal = follower->listed.signals[i];
        double total;

        if (!cell_signal(cells->items[follower->signal_places[i]], (struct notation){&follower->listed, ','},
                         signal, &total, err))
            return false;
        simulation_set_signal(follower->simulation, signal->name, (struct trace_total){.shown = total});
    }
    return true;
}

static bool answer_header(struct follower *follower, const struct cells *cells, struct err *err)
{
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        size_t found = 0;

        follower->places[column] = cells->count;
        for (size_t i = 0; i < cells->count; i++) {
            if (strcasecmp(cells->items[i], COLUMNS[column].title) == 0) {
                follower->places[column] = i;
                found++;
            }
        }
        if (found > 1 || (found == 0 && !COLUMNS[column].optional))
            return err_set(err, "the header needs one column \"%s\", as in " HEADER, COLUMNS[column].title);
    }
    if (!find_signals(follower, cells, err))
        return false;
    follower->width = cells->count;
    fprintf(follower->out, "time,replicas,demand,rule%s\n",
            has_wait_goal(follower->options.settings) ? ",late" : "");
    return true;
}

static bool read_row(double values[COLUMN_COUNT], const struct follower *follower, const struct cells *cells,
                     struct err *err)
{
    if (cells->count != follower->width)
        return err_set(err, "there are %zu cells, and the header has %zu", cells->count, follower->width);
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        const char *text =
            follower->places[column] < cells->count ? cells->items[follower->places[column]] : "0";
        double *value = &values[column];

        if (!parse_float(text, value) || *value < 0 || *value > COLUMNS[column].most ||
            (COLUMNS[column].whole && *value != floor(*value)))
            return err_set(err, "%s \"%.40s\" is not a %snumber from 0 to %g", COLUMNS[column].title, text,
                           COLUMNS[column].whole ? "whole " : "", COLUMNS[column].most);
    }
    if (follower->simulation && round(values[TIME] - follower->time) != 1)
        return err_set(err, "time %.15g follows %.15g, but there must be one row a second", values[TIME],
                       follower->time);
    return true;
}

static bool answer_row(struct follower *follower, const struct cells *cells, struct err *err)
{
    double values[COLUMN_COUNT] = {0};

    if (!read_row(values, follower, cells, err))
        return false;

    struct trace_second second = {values[CONCURRENCY], values[RPS], (int32_t)values[READY_PODS]};

    if (!follower->simulation) {
        follower->options.first_second = (int64_t)values[TIME];
        follower->options.pods = second.ready_pods;
        follower->simulation = simulation_new(follower->options);
    }
    follower->time = values[TIME];
    if (follower->places[TERMINATING_PODS] < cells->count)
        simulation_set_terminating(follower->simulation, (int32_t)values[TERMINATING_PODS]);
    if (!read_signals(follower, cells, err))
        return false;

    struct simulation_output output = simulation_advance(follower->simulation, second);

    fprintf(follower->out, "%s,%d,%d,%s", cells->items[follower->places[TIME]], output.replicas,
            output.demand, output.rule);
    /* Only a wait goal judges waits. */
    if (has_wait_goal(follower->options.settings))
        fprintf(follower->out, ",%.6g", output.late);
    fputc('\n', follower->out);
    return true;
}

static bool answer_line(struct follower *follower, char *line, struct err *err)
{
    struct cells cells;

    if (strlen(line) > LINE_LIMIT)
        return err_set(err, "it is longer than %d bytes", LINE_LIMIT);
    if (has_prefix(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    if (line[strspn(line, PADDING ",")] == '\0')
        return true;
    return split(&cells, line, err) &&
           (follower->width > 0 ? answer_row(follower, &cells, err) : answer_header(follower, &cells, err)) &&
           (fflush(follower->out) == 0 || err_set(err, "cannot write the answer: %m"));
}

bool follow_run(FILE *in, FILE *out, struct simulation_options options, struct err *err)
{
    struct follower follower = {.out = out, .options = options};
    char line[LINE_LIMIT + 2];
    bool ok = trace_options_add_signals(&follower.listed, options.signals, err);

    for (size_t number = 1; ok && fgets(line, sizeof line, in); number++)
        ok = answer_line(&follower, line, err) || err_prefix(err, "line %zu", number);
    if (ok && ferror(in))
        ok = err_set(err, "%m");
    if (ok && follower.width == 0)
        ok = err_set(err, "there is no header, such as " HEADER);
    simulation_free(follower.simulation);
    return ok;
}
