#include "trace/header.h"

#include <ctype.h>

#define TITLES_SHOWN 6

void header_init(struct header *header, const struct csv_reader *reader)
{
    *header = (struct header){
        .columns = xcalloc(reader->count + 1, sizeof *header->columns),
        .count = reader->count,
        .text = reader->row,
        .time = NO_COLUMN,
        .duration = NO_COLUMN,
        .filter = NO_COLUMN,
        .running_count = NO_COLUMN,
        .sampler = NO_COLUMN,
        .thread = NO_COLUMN,
    };
    for (size_t i = 0; i < header->count; i++)
        header->columns[i].title = xstrdup(csv_reader_cell(reader, i));
}

void header_free(struct header *header)
{
    for (size_t i = 0; i < header->count; i++)
        free(header->columns[i].title);
    free(header->columns);
    *header = (struct header){0};
}

size_t header_find(const struct header *header, const char *names)
{
    for (size_t i = 0; names && i < header->count; i++)
        if (title_is(header->columns[i].title, names))
            return i;
    return NO_COLUMN;
}

size_t header_count_role(const struct header *header, enum column_role role)
{
    size_t count = 0;

    for (size_t i = 0; i < header->count; i++)
        count += header->columns[i].role == role;
    return count;
}

size_t header_assign(struct header *header, size_t column, enum column_role role)
{
    if (column != NO_COLUMN)
        header->columns[column].role = role;
    return column;
}

void header_put_titles(struct buf *out, const struct header *header, enum column_role role)
{
    size_t count = 0;

    for (const struct column *column = header->columns; column < header->columns + header->count; column++)
        if (column->role == role && count++ < TITLES_SHOWN)
            buf_printf(out, "%s\"%.60s\"", count > 1 ? ", " : "", column->title);
    if (count > TITLES_SHOWN)
        buf_printf(out, " and %zu more", count - TITLES_SHOWN);
}

/* A spreadsheet's errors, such as #DIV/0!, start like comments. */
static bool is_comment(const char *cell)
{
    return *cell == '#' && !streq(cell, "#N/A") && (cell[strlen(cell) - 1] != '!' || strchr(cell, ' '));
}

bool row_is_blank(const struct csv_reader *reader)
{
    for (size_t i = 0; i < reader->count; i++)
        if (*csv_reader_cell(reader, i))
            return i == 0 && is_comment(csv_reader_cell(reader, i));
    return true;
}

bool row_is_header(const struct csv_reader *reader, const struct header *header)
{
    const char *time = csv_reader_cell(reader, header->time);

    return !isdigit((unsigned char)*time) &&
           (strcasecmp(time, header->columns[header->time].title) == 0 || title_time_score(time) > 0);
}
