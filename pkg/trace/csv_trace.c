#include "trace/csv_trace.h"

#include <math.h>

#include "trace/cells.h"
#include "trace/date_order.h"
#include "trace/roles.h"
#include "trace/running_count.h"
#include "trace/signal_columns.h"
#include "trace/sub_results.h"
#include "trace/tools.h"

#define TITLE_LINES_LIMIT 20

struct reading {
    struct recording *recording;
    struct csv_reader reader;
    struct header header;
    struct buf label, key; /* of the row's series */
    struct last_minute minute;
    struct sub_results sub_results;
    struct running_count running_count;
    size_t rows_before, rows_left_out; /* before this table, and by its tool's filter */
    bool several_headers, warned_of_thousands;
};

static bool try_header(struct reading *reading, struct err *err)
{
    header_free(&reading->header);
    header_init(&reading->header, &reading->reader);
    return roles_find_time(&reading->header, &reading->recording->options, err);
}

static bool refuse_headless(const struct trace_options *options, const char *titles, struct err *err)
{
    if (!*titles)
        return err_set(err, "the file has no rows");
    if (options->time_column)
        return err_set(err, "no header has a column called \"%.60s\"; the columns seem to be %s",
                       options->time_column, titles);
    return err_set(err,
                   "no header has a column called time or timestamp; the columns seem to be %s. Name the "
                   "time's with --time-column, or with --end-column if it is when requests ended",
                   titles);
}

/* A flag can name a cell of the first row as the time's column, where a file has no header. */
static bool check_is_header(const struct header *header, struct err *err)
{
    const char *title = header->columns[header->time].title;
    double time;

    return !cell_time(title, (struct notation){&(struct trace_options){0}, ','}, &(struct last_minute){0},
                      &time) ||
           time < DATED_FROM ||
           err_set(
               err,
               "\"%.60s\" is a time, not the title of a column; put a header such as time,duration on top",
               title);
}

/* Skips a title, or a spreadsheet's "sep=" line. */
static bool find_header(struct reading *reading, struct err *err)
{
    struct csv_reader *reader = &reading->reader;
    struct buf widest = {0};
    size_t width = 0;
    bool ok = true, found = false;

    while (ok && !found) {
        csv_reader_guess_delimiter(reader);
        if (reader->next_line > TITLE_LINES_LIMIT || !csv_reader_next(reader)) {
            ok = refuse_headless(&reading->recording->options, buf_text(&widest), err);
            break;
        }
        ok = try_header(reading, err) || err_prefix(err, "line %d", reader->line);
        found = reading->header.time != NO_COLUMN;
        if (reader->count > width && !row_is_blank(reader)) {
            width = reader->count;
            buf_clear(&widest);
            header_put_titles(&widest, &reading->header, ROLE_NONE);
        }
    }
    buf_free(&widest);
    return ok && check_is_header(&reading->header, err);
}

static void put_source(struct buf *out, const struct header *header, const struct trace_options *options)
{
    static const char *const WORDS[] = {
        [ROLE_DURATION] = "durations", [ROLE_VALUE] = "values", [ROLE_LABEL] = "series"};

    if (header->tool)
        buf_printf(out, "%s's ", header->tool->name);
    buf_printf(out, "%s in ", !header->of_requests ? "times" : options->time_is_end ? "ends" : "arrivals");
    header_put_titles(out, header, ROLE_TIME);
    for (enum column_role role = ROLE_DURATION; role < COUNT_OF(WORDS); role++) {
        if (header_count_role(header, role) > 0) {
            buf_printf(out, ", %s in ", WORDS[role]);
            header_put_titles(out, header, role);
        }
    }
}

static bool start_table(struct reading *reading, struct err *err)
{
    struct recording *recording = reading->recording;
    const struct header *header = &reading->header;

    if (recording->rows == 0 && !recording->options.time_format)
        recording->options.time_format = date_order_format(&reading->reader, header->time);
    if (!roles_assign(&reading->header, &reading->reader, recording, err))
        return false;
    if (recording->rows > 0 && recording->of_requests != header->of_requests)
        return err_set(err,
                       "this header and the one before disagree on whether rows are requests; say --kind");
    recording->of_requests = header->of_requests;
    recording->has_durations |= header->of_requests && header->duration != NO_COLUMN;
    if (recording->rows == 0) {
        buf_clear(&recording->source);
        put_source(&recording->source, header, &recording->options);
        if (header->running_count != NO_COLUMN)
            buf_puts(&recording->source, " corrected by its running count");
    }
    return true;
}

/* Where files were joined, the rows of the others would hide that one has nothing to read. */
static void end_table(struct reading *reading)
{
    const struct trace_tool *tool = reading->header.tool;

    if (reading->rows_left_out > 0 && reading->recording->rows == reading->rows_before)
        recording_warn(reading->recording, "a table of %s's has no %s, so its %zu rows were left out",
                       tool->name, tool->kept, reading->rows_left_out);
    reading->rows_before = reading->recording->rows;
    reading->rows_left_out = 0;
    reading->running_count = (struct running_count){0};
}

static bool next_table(struct reading *reading, struct err *err)
{
    bool same = reading->reader.count == reading->header.count;

    end_table(reading);
    for (size_t i = 0; same && i < reading->header.count; i++)
        same = streq(csv_reader_cell(&reading->reader, i), reading->header.columns[i].title);
    if (same)
        return true;
    reading->several_headers = true;
    return try_header(reading, err) &&
           (reading->header.time != NO_COLUMN || err_set(err, "this header lacks the column of the time")) &&
           start_table(reading, err);
}

static struct trace_series *add_series(struct reading *reading, const struct column *column,
                                       const char *label)
{
    char *name = xasprintf("%s%s%s", column->title, *label ? " " : "", label);
    enum trace_signal signal = column->signal != SIGNAL_UNNAMED ? column->signal : title_signal(name);
    struct buf measure = {0};

    /* Columns that the user named add up, whatever their titles. */
    if (reading->recording->options.value_column_count == 0)
        title_put_measure(&measure, column->title);
    title_put_measure(&measure, label);

    struct trace_series *series = recording_add_series(
        reading->recording, buf_text(&reading->key),
        *label && title_is(column->title, "value") ? label : name, buf_text(&measure), signal);

    buf_free(&measure);
    free(name);
    return series;
}

static struct trace_series *series_of(struct reading *reading, size_t index)
{
    const struct column *column = &reading->header.columns[index];
    /* Each pod's row has the count of them all. */
    const char *label = column->signal == SIGNAL_OF_READY_PODS ? "" : buf_text(&reading->label);

    buf_clear(&reading->key);
    buf_printf(&reading->key, "%zu\n%s\n%s", index, column->title, label);

    struct trace_series *series = recording_find_series(reading->recording, buf_text(&reading->key));

    return series ? series : add_series(reading, column, label);
}

static struct notation notation_of(const struct reading *reading)
{
    return (struct notation){&reading->recording->options, reading->reader.delimiter};
}

static void warn_of_thousands(struct reading *reading, const char *cell)
{
    if (reading->warned_of_thousands || !cell_may_be_thousands(cell, notation_of(reading)))
        return;
    reading->warned_of_thousands = true;
    recording_warn(reading->recording,
                   "line %d: \"%.60s\" was read as a decimal; say --decimal-mark comma if its point marks "
                   "thousands, or --decimal-mark point",
                   reading->reader.line, cell);
}

static bool refuse_number(const char *what, const char *cell, const char *wanted, struct err *err)
{
    return err_set(err, "the %s \"%.60s\" is not %s%s", what, cell, wanted,
                   strchr(cell, ',') ? "; --decimal-mark point or comma says what its comma means" : "");
}

static bool read_signal(struct reading *reading, const struct signal_spec *signal, const char *cell,
                        double time, struct err *err)
{
    double total;

    if (!cell_signal(cell, notation_of(reading), signal, &total, err))
        return false;
    warn_of_thousands(reading, cell);
    signal_columns_add(reading->recording, signal, buf_text(&reading->label),
                       (struct trace_point){time, total});
    return true;
}

static void add_sample(struct reading *reading, struct trace_points *points, double time, double value)
{
    const char *cell = csv_reader_cell(&reading->reader, reading->header.running_count);
    double count;

    points_add(points, time, value);
    if (*cell && cell_load(cell, notation_of(reading), &count))
        running_count_note(&reading->running_count, points, count);
    else
        reading->running_count = (struct running_count){0};
}

static bool read_samples(struct reading *reading, double time, struct err *err)
{
    const struct csv_reader *reader = &reading->reader;
    const struct column *columns = reading->header.columns;
    size_t count = MIN(reading->header.count, reader->count);

    buf_clear(&reading->label);
    for (size_t i = 0; i < count; i++)
        if (columns[i].role == ROLE_LABEL)
            buf_printf(&reading->label, "%s%s", reading->label.length ? " " : "", csv_reader_cell(reader, i));
    for (size_t i = 0; i < count; i++) {
        const char *cell = csv_reader_cell(reader, i);
        double value;

        if (columns[i].role == ROLE_SIGNAL && !read_signal(reading, columns[i].listed, cell, time, err))
            return false;
        if (columns[i].role != ROLE_VALUE || cell_is_missing(cell))
            continue;
        if (!cell_load(cell, notation_of(reading), &value))
            return refuse_number(TRACE_SIGNAL_NAMES[columns[i].signal], cell,
                                 "a number from 0 to a billion, such as 1234.5", err);
        warn_of_thousands(reading, cell);
        add_sample(reading, &series_of(reading, i)->points, time, value);
    }
    return true;
}

static bool read_row(struct reading *reading, struct err *err)
{
    const struct csv_reader *reader = &reading->reader;
    const struct header *header = &reading->header;
    struct recording *recording = reading->recording;
    struct trace_options *options = &recording->options;
    const char *time_cell = csv_reader_cell(reader, header->time),
               *duration_cell = csv_reader_cell(reader, header->duration);
    double time, duration = NAN;

    if (!cell_time(time_cell, notation_of(reading), &reading->minute, &time))
        return err_set(err,
                       "the time \"%.60s\" is neither seconds nor a timestamp like 2026-01-31 14:00:00; "
                       "other dates need a --time-format such as '%%d/%%m/%%Y %%H:%%M:%%S'",
                       time_cell);
    if (!cell_is_missing(duration_cell) && !cell_duration(duration_cell, notation_of(reading), &duration))
        return refuse_number("duration", duration_cell, "a number from 0 up, such as 0.25 or 250ms", err);
    recording->has_bare_durations |= !isnan(duration) && !strpbrk(duration_cell, "smh");
    warn_of_thousands(reading, time_cell);
    warn_of_thousands(reading, duration_cell);
    recording_add_row(recording, time);
    if (header->of_requests) {
        points_add(&recording->requests, time, duration);
        if (header->sampler != NO_COLUMN)
            sub_results_note(&reading->sub_results, recording, csv_reader_cell(reader, header->thread),
                             csv_reader_cell(reader, header->sampler));
        return true;
    }
    /* Locust's mean so far. The last row has that of the whole test. */
    if (duration > 0) {
        options->request_time = MAX(1, llround(duration * SECOND));
        recording->has_durations = true;
    }
    return read_samples(reading, time, err);
}

static bool read_rows(struct reading *reading, struct err *err)
{
    struct csv_reader *reader = &reading->reader;
    const struct header *header = &reading->header;

    while (csv_reader_next(reader)) {
        bool ok = true;

        if (reader->bad_quote)
            return err_set(err, "line %d: a quote is never closed, or has text right after it", reader->line);
        if (row_is_blank(reader))
            continue;
        if (row_is_header(reader, header))
            ok = next_table(reading, err);
        else if (*csv_reader_cell(reader, header->count))
            return err_set(err, "line %d has more cells than the header; is a comma a decimal mark?",
                           reader->line);
        else if (header->filter == NO_COLUMN || header->tool->keeps(csv_reader_cell(reader, header->filter)))
            ok = read_row(reading, err);
        else
            reading->rows_left_out++;
        if (!ok)
            return err_prefix(err, "line %d", reader->line);
    }
    end_table(reading);
    if (reading->several_headers)
        buf_puts(&reading->recording->source, ", and the tables that follow");
    if (reading->recording->rows == 0 && header->filter != NO_COLUMN)
        return err_set(err, "this file of %s's has no %s", header->tool->name, header->tool->kept);
    return reading->recording->rows > 0 || err_set(err, "there are no rows under the header");
}

bool csv_trace_read(struct recording *recording, const char *text, int first_line, struct err *err)
{
    struct reading reading = {.recording = recording};

    csv_reader_init(&reading.reader, text, ',');
    reading.reader.next_line = first_line;

    bool ok = find_header(&reading, err) && start_table(&reading, err) && read_rows(&reading, err);

    sub_results_finish(&reading.sub_results, recording);
    csv_reader_free(&reading.reader);
    header_free(&reading.header);
    buf_free(&reading.label);
    buf_free(&reading.key);
    return ok;
}
