#include "trace/trace_rows.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/mem.h"
#include "base/times.h"
#include "trace/csv.h"

#define NO_COLUMN SIZE_MAX
#define TITLE_LINES_LIMIT 20
#define LOAD_LIMIT 1e9
/* As seconds this is the year 5138, and as milliseconds 1973. */
#define MILLISECONDS_FROM 1e11

static const char *const COLUMN_NAMES[COLUMN_COUNT] = {"time", "concurrency", "rps", "ready_pods"};

/* "Ready Pods" becomes "_ready_pods_", so that words can be looked for between underscores. */
static void put_words(char *words, size_t size, const char *title)
{
    size_t length = 0;

    words[length++] = '_';
    for (; *title && length + 2 < size; title++)
        if (isalnum((unsigned char)*title))
            words[length++] = (char)tolower((unsigned char)*title);
        else if (words[length - 1] != '_')
            words[length++] = '_';
    if (words[length - 1] != '_')
        words[length++] = '_';
    words[length] = '\0';
}

/* 2 for the column's own name, 1 for a title that has it in it, such as a PromQL query. */
static int title_score(const char *title, enum trace_column column)
{
    char words[256], wanted[32];

    put_words(words, sizeof words, title);
    snprintf(wanted, sizeof wanted, "_%s_", COLUMN_NAMES[column]);
    if (column == COLUMN_TIME)
        return streq(words, wanted) || streq(words, "_timestamp_")                                    ? 2
               : streq(words, "_time_s_") || streq(words, "_time_utc_") || streq(words, "_datetime_") ? 1
                                                                                                      : 0;
    return streq(words, wanted) || (column == COLUMN_READY_PODS && streq(words, "_readypods_"))
               ? 2
               : strstr(words, wanted) != NULL;
}

static bool find_column(size_t *found, const struct csv *header, enum trace_column column, struct err *err)
{
    size_t rival = NO_COLUMN;
    int best = 0;

    *found = NO_COLUMN;
    for (size_t i = 0; i < header->count; i++) {
        int score = title_score(header->cells[i], column);

        if (score > best)
            best = score, *found = i, rival = NO_COLUMN;
        else if (score == best && score > 0)
            rival = i;
    }
    return rival == NO_COLUMN ||
           err_set(err, "line %d: both \"%.60s\" and \"%.60s\" could be the %s; rename one", header->line,
                   header->cells[*found], header->cells[rival], COLUMN_NAMES[column]);
}

/* Skips a title, or a spreadsheet's "sep=" line. */
static bool read_header(struct trace_rows *rows, struct csv *csv, size_t columns[COLUMN_COUNT],
                        struct err *err)
{
    size_t known = 0;

    for (columns[COLUMN_TIME] = NO_COLUMN; columns[COLUMN_TIME] == NO_COLUMN;) {
        csv->delimiter = csv_guess_delimiter(csv->rest);
        if (csv->next_line > TITLE_LINES_LIMIT || !csv_next_row(csv))
            return err_set(
                err,
                "no header has a column called time or timestamp; a trace starts like \"time,concurrency\"");
        if (!find_column(&columns[COLUMN_TIME], csv, COLUMN_TIME, err))
            return false;
    }
    for (enum trace_column column = 0; column < COLUMN_COUNT; column++) {
        if (!find_column(&columns[column], csv, column, err))
            return false;
        known += rows->has[column] = columns[column] != NO_COLUMN;
    }
    rows->has_other_columns = csv->count > known;
    return true;
}

/* Where commas do not separate cells, one may be the decimal mark; "1,234" could be either that or a
 * thousand, and is taken as a decimal only beside semicolons, which the spreadsheets of such countries write.
 */
static bool parse_number(const char *cell, char delimiter, double *number)
{
    char text[64], *end;
    char *comma = snprintf(text, sizeof text, "%s", cell) < (int)sizeof text ? strchr(text, ',') : NULL;

    if (comma && (delimiter == ';' || strlen(comma + 1) != 3 || has_prefix(text, "0,")))
        *comma = '.';
    *number = strtod(text, &end);
    return end > text && strlen(cell) == (size_t)(end - text) && isfinite(*number) && !strpbrk(text, "xX");
}

/* Year first, as no other order can be told from the text. Without a zone it is UTC. */
static bool parse_date(const char *cell, double *seconds)
{
    char text[64];
    size_t length = strlen(cell);
    msec wall;

    if (length < strlen("2006-01-02 15:04") || length > sizeof text - 8)
        return false;
    memcpy(text, cell, length + 1);
    if (text[4] == '/' && text[7] == '/')
        text[4] = text[7] = '-';
    if (text[10] == ' ')
        text[10] = 'T';
    if (streq(text + length - 4, " UTC"))
        text[length -= 4] = '\0';
    if (length == strlen("2006-01-02 15:04"))
        length += (size_t)snprintf(text + length, 4, ":00");
    if (length > 11 && !strpbrk(text + 11, "Zz+-"))
        snprintf(text + length, 2, "Z");
    if (!parse_timestamp(text, &wall))
        return false;
    *seconds = in_seconds(wall);
    return true;
}

static bool parse_time(const char *cell, char delimiter, double *seconds)
{
    if (!parse_number(cell, delimiter, seconds) && !parse_date(cell, seconds))
        return false;
    if (*seconds >= MILLISECONDS_FROM)
        *seconds /= SECOND;
    return *seconds >= 0 && *seconds < MILLISECONDS_FROM;
}

static bool is_gap(const char *cell)
{
    return !*cell || !strcasecmp(cell, "null") || !strcasecmp(cell, "nan") || !strcasecmp(cell, "undefined");
}

static bool parse_row(struct trace_row *row, const struct csv *csv, const size_t columns[COLUMN_COUNT],
                      struct err *err)
{
    const char *time = csv_cell(csv, columns[COLUMN_TIME]);

    if (!parse_time(time, csv->delimiter, &row->values[COLUMN_TIME]))
        return err_set(err, "the time \"%.60s\" is neither seconds nor a timestamp like 2026-01-31 14:00:00",
                       time);
    for (enum trace_column column = COLUMN_TIME + 1; column < COLUMN_COUNT; column++) {
        const char *cell = csv_cell(csv, columns[column]);
        double *value = &row->values[column];

        if (is_gap(cell))
            *value = NAN;
        else if (!parse_number(cell, csv->delimiter, value) || *value < 0 || *value > LOAD_LIMIT)
            return err_set(err, "the %s \"%.60s\" is not a plain number from 0 to %.0f, such as 1234.5",
                           COLUMN_NAMES[column], cell, LOAD_LIMIT);
    }
    return true;
}

/* Empty, a comment, or the header again where two exports were joined. */
static bool is_filler(const struct csv *csv, size_t time_column)
{
    const char *time = csv_cell(csv, time_column);
    size_t filled = 0;

    for (size_t i = 0; i < csv->count; i++)
        filled += *csv->cells[i] != '\0';
    return filled == 0 || *csv->cells[0] == '#' ||
           (!isdigit((unsigned char)*time) && title_score(time, COLUMN_TIME) > 0);
}

static int by_time(const void *a, const void *b)
{
    double left = ((const struct trace_row *)a)->values[COLUMN_TIME];
    double right = ((const struct trace_row *)b)->values[COLUMN_TIME];

    return (left > right) - (left < right);
}

bool trace_rows_parse(struct trace_rows *rows, char *text, struct err *err)
{
    struct csv csv = {.next_line = 1};
    size_t columns[COLUMN_COUNT], capacity = 0;

    csv.rest = text;
    *rows = (struct trace_rows){0};
    if (!read_header(rows, &csv, columns, err))
        return false;

    size_t width = csv.count;

    while (csv_next_row(&csv)) {
        if (csv.open_quote)
            return err_set(err, "line %d: a quote is never closed", csv.line);
        if (is_filler(&csv, columns[COLUMN_TIME]))
            continue;
        if (*csv_cell(&csv, width))
            return err_set(err, "line %d has more cells than the header; is a comma a decimal mark?",
                           csv.line);
        if (rows->count == capacity)
            rows->items = xrealloc(rows->items, capacity = 2 * capacity + 1024, sizeof *rows->items);
        if (!parse_row(&rows->items[rows->count++], &csv, columns, err))
            return err_prefix(err, "line %d", csv.line);
    }
    if (rows->count == 0)
        return err_set(err, "there are no rows under the header");
    qsort(rows->items, rows->count, sizeof *rows->items, by_time);
    return true;
}
