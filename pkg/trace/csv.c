#include "trace/csv.h"

#include <string.h>

char csv_guess_delimiter(const char *text)
{
    static const char CANDIDATES[] = ",;\t|";
    size_t counts[sizeof CANDIDATES] = {0}, best = 0;
    bool quoted = false;

    for (; *text && *text != '\n'; text++) {
        const char *candidate = strchr(CANDIDATES, *text);

        quoted ^= *text == '"';
        if (candidate && !quoted && ++counts[candidate - CANDIDATES] > counts[best])
            best = (size_t)(candidate - CANDIDATES);
    }
    return CANDIDATES[best];
}

/* Spreadsheets pad with no-break spaces too. Returns the length of the padding at `at`. */
static size_t padding(const char *at, char delimiter)
{
    return *at == ' ' || (*at == '\t' && delimiter != '\t') ? 1 : strncmp(at, "\xc2\xa0", 2) == 0 ? 2 : 0;
}

/* Returns the character that ended the cell. */
static char read_cell(struct csv *csv)
{
    char *from = csv->rest;

    while (padding(from, csv->delimiter))
        from += padding(from, csv->delimiter);

    char *cell = from, *to = from, *end = from;
    bool quoted = *from == '"';

    for (from += quoted; *from && (quoted || (*from != csv->delimiter && *from != '\n'));) {
        size_t pad = padding(from, csv->delimiter);

        if (quoted && *from == '"' && *++from != '"') {
            quoted = false;
            continue;
        }
        csv->next_line += *from == '\n';
        for (size_t i = 0; i < (pad ? pad : 1); i++)
            *to++ = *from++;
        end = pad ? end : to;
    }

    char ender = *from;

    csv->open_quote = quoted;
    csv->rest = from + (ender != '\0');
    *end = '\0';
    if (csv->count < CSV_COLUMNS_LIMIT)
        csv->cells[csv->count++] = cell;
    return ender;
}

bool csv_next_row(struct csv *csv)
{
    if (!*csv->rest)
        return false;
    csv->count = 0;
    csv->line = csv->next_line;
    while (read_cell(csv) == csv->delimiter)
        continue;
    csv->next_line++;
    return true;
}

const char *csv_cell(const struct csv *csv, size_t column)
{
    return column < csv->count ? csv->cells[column] : "";
}
