#include "trace/csv_reader.h"

#define NO_BREAK_SPACE "\xc2\xa0"

static void *grow(void *memory, size_t size)
{
    return xrealloc(memory, size, 1);
}

void csv_reader_init(struct csv_reader *reader, const char *text, char delimiter)
{
    *reader = (struct csv_reader){.rest = text, .delimiter = delimiter, .next_line = 1};
    csv_init(&reader->parser, 0);
    csv_set_realloc_func(&reader->parser, grow);
    csv_set_blk_size(&reader->parser, 1 << 16);
}

void csv_reader_free(struct csv_reader *reader)
{
    csv_free(&reader->parser);
    buf_free(&reader->cells);
    free(reader->starts);
}

void csv_reader_guess_delimiter(struct csv_reader *reader)
{
    static const char CANDIDATES[] = ",;\t|";
    size_t counts[sizeof CANDIDATES] = {0}, best = 0;
    bool quoted = false;

    for (const char *at = reader->rest; *at && *at != '\n'; at++) {
        const char *candidate = strchr(CANDIDATES, *at);

        quoted ^= *at == '"';
        if (candidate && !quoted && ++counts[candidate - CANDIDATES] > counts[best])
            best = (size_t)(candidate - CANDIDATES);
    }
    reader->delimiter = CANDIDATES[best];
}

/* The length of the one space that these bytes are or start with. Spreadsheets pad with no-break ones too. */
static size_t space_at(const char *at, size_t length)
{
    if (length >= 1 && (*at == ' ' || *at == '\t'))
        return 1;
    return length >= 2 && memcmp(at, NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

static void on_cell(void *bytes, size_t length, void *context)
{
    struct csv_reader *reader = context;
    char *cell = bytes;

    for (size_t space; (space = space_at(cell, length)); length -= space)
        cell += space;
    while (length && space_at(cell + length - 1, 1))
        length--;
    while (length >= 2 && space_at(cell + length - 2, 2) == 2)
        length -= 2;
    cell[length] = '\0'; /* CSV_APPEND_NULL leaves room */
    if (reader->count == reader->capacity)
        reader->starts = xrealloc(reader->starts, reader->capacity = 2 * reader->count + 16, sizeof(size_t));
    reader->starts[reader->count++] = reader->cells.length;
    buf_append(&reader->cells, cell, length + 1);
}

static void on_row(UNUSED int ending, void *context)
{
    ((struct csv_reader *)context)->row_ended = true;
}

static void start_row(struct csv_reader *reader, unsigned char options)
{
    csv_fini(&reader->parser, NULL, NULL, NULL);
    csv_set_opts(&reader->parser, options | CSV_REPALL_NL | CSV_APPEND_NULL);
    csv_set_delim(&reader->parser, (unsigned char)reader->delimiter);
    buf_clear(&reader->cells);
    reader->count = 0;
    reader->row_ended = false;
    reader->rest = reader->row;
    reader->next_line = reader->line;
}

static bool feed_line(struct csv_reader *reader)
{
    const char *line = reader->rest;
    size_t length = (size_t)(strchrnul(line, '\n') - line);
    bool ended = line[length] == '\n';

    length += ended;
    reader->rest += length;
    reader->next_line++;
    return csv_parse(&reader->parser, line, length, on_cell, on_row, reader) == length &&
           (ended || csv_parse(&reader->parser, "\n", 1, on_cell, on_row, reader) == 1);
}

bool csv_reader_next(struct csv_reader *reader)
{
    if (!*reader->rest)
        return false;
    reader->row = reader->rest;
    reader->line = reader->next_line;
    start_row(reader, 0);
    feed_line(reader);

    /* Stray quotes are common, as in PromQL. But one must not swallow the lines that follow it. */
    if (!reader->row_ended) {
        start_row(reader, CSV_STRICT);
        while (*reader->rest && feed_line(reader) && !reader->row_ended)
            continue;
    }
    reader->bad_quote = !reader->row_ended;
    if (reader->bad_quote) {
        start_row(reader, 0);
        feed_line(reader);
    }
    return true;
}

const char *csv_reader_cell(const struct csv_reader *reader, size_t column)
{
    return column < reader->count ? reader->cells.data + reader->starts[column] : "";
}
