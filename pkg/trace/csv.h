/* Splits delimited text into rows and cells, in place. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define CSV_COLUMNS_LIMIT 256

struct csv {
    char *rest; /* borrowed, and overwritten as it is read */
    char delimiter;
    int line;        /* on which the last row began, from 1 */
    int next_line;   /* start at 1 */
    bool open_quote; /* the last row's quote was never closed */
    size_t count;
    char *cells[CSV_COLUMNS_LIMIT]; /* unquoted and trimmed; further ones are skipped */
};

/* The comma, semicolon, tab or bar that the first line has most of, outside quotes. */
char csv_guess_delimiter(const char *text);
/* Returns false at the end of the text. */
bool csv_next_row(struct csv *csv);
/* "" beyond the row's end. */
const char *csv_cell(const struct csv *csv, size_t column);
