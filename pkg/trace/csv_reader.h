/* Delimited text, row by row. libcsv splits it. */
#pragma once

#include <csv.h>

#include "base/buf.h"

struct csv_reader {
    const char *rest; /* borrowed */
    const char *row;  /* where the last row began */
    char delimiter;
    int line, next_line; /* from 1 */
    bool bad_quote;      /* the last row has a quote that is never closed, or text right after one that is */
    size_t count;        /* of the last row's cells */

    struct csv_parser parser;
    struct buf cells; /* each with its NUL */
    size_t *starts, capacity;
    bool row_ended;
};

void csv_reader_init(struct csv_reader *reader, const char *text, char delimiter);
void csv_reader_free(struct csv_reader *reader);
/* Takes the comma, semicolon, tab or bar that the next line has most of, outside quotes. */
void csv_reader_guess_delimiter(struct csv_reader *reader);
/* Returns false at the end of the text. */
bool csv_reader_next(struct csv_reader *reader);
/* Unquoted and trimmed; "" beyond the row's end. Valid until the next row is read. */
const char *csv_reader_cell(const struct csv_reader *reader, size_t column);
