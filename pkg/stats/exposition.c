#include "stats/exposition.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/parse.h"
#include "base/text_file.h"

void selection_clear(struct selection *selection)
{
    free(selection->values);
    *selection = (struct selection){.selector = selection->selector};
}

double selection_sum(const struct selection *selection)
{
    double sum = 0;

    for (size_t i = 0; i < selection->count; i++)
        sum += selection->values[i].value;
    return sum;
}

struct growth selection_advance(struct selection *counters, const struct selection *marks)
{
    struct growth growth = {0};
    for (size_t m = 0, c = 0; m < marks->count && c < counters->count;) {
        struct series_value mark = marks->values[m], counter = counters->values[c];
        if (mark.id == counter.id) {
            *(counter.value < mark.value ? &growth.behind : &growth.ahead) +=
                fabs(counter.value - mark.value);
            counters->values[c].value = fmax(counter.value, mark.value);
        }
        m += mark.id <= counter.id;
        c += counter.id <= mark.id;
    }
    return growth;
}

static bool select_value(struct selection *selection, struct series_value value, struct err *err)
{
    size_t count = selection->count;

    /* OpenMetrics lets a series have several points in a row, the newest last. */
    if (count && selection->values[count - 1].id == value.id)
        count--;
    else if (count == EXPOSITION_SERIES_MAX)
        return err_set(err, "more than %d series of %.100s match", EXPOSITION_SERIES_MAX,
                       selection->selector->name);
    else if ((count & (count - 1)) == 0)
        selection->values = xrealloc(selection->values, MAX(1, 2 * count), sizeof value);
    selection->values[count] = value;
    selection->count = count + 1;
    return true;
}

/* Cuts the next word out of a line; "" at its end. */
static char *next_word(char **at)
{
    char *word = *at + strspn(*at, " \t"), *end = word + strcspn(word, " \t");

    *at = *end ? end + 1 : end;
    *end = '\0';
    return word;
}

/* VALUE [TIMESTAMP] [# EXEMPLAR]. A value stands for the time of the scrape, whatever its timestamp. */
static bool read_value(char *rest, double *value, struct err *err)
{
    const char *word = next_word(&rest);
    double timestamp;

    *value = NAN;
    if (strcasecmp(word, "nan") != 0 && !parse_float(word, value))
        return *word ? err_set(err, "\"%.40s\" is not a number", word) : err_set(err, "the value is missing");
    word = next_word(&rest);
    if (parse_float(word, &timestamp))
        word = next_word(&rest);
    return !*word || *word == '#' || err_set(err, "\"%.40s\" follows the value", word);
}

static bool read_sample(struct exposition *page, char *line, struct err *err)
{
    struct arena arena = {0};
    struct prom_series series;
    const char *rest = line;
    double value;
    bool ok = prom_series_read(&series, &rest, &arena, err) && read_value(line + (rest - line), &value, err);

    for (size_t i = 0; ok && i < page->selection_count; i++) {
        struct selection *selection = &page->selections[i];

        selection->named |= streq(series.name, selection->selector->name);
        if (prom_series_matches(&series, selection->selector))
            ok = select_value(selection, (struct series_value){prom_series_id(&series), value}, err);
    }
    arena_free(arena);
    return ok;
}

/* OpenMetrics declares a counter without the _total that its samples have. */
static void read_comment(struct exposition *page, char *rest)
{
    char *keyword = next_word(&rest), *name = next_word(&rest), *type = next_word(&rest);
    if (*name == '"') { /* as around "queue.depth" */
        name++;
        *strchrnul(name, '"') = '\0';
    }

    page->at_eof = streq(keyword, "EOF") && !*name;
    if (!streq(keyword, "TYPE") || !streq(type, "counter"))
        return;
    for (size_t i = 0; i < page->selection_count; i++) {
        const char *wanted = page->selections[i].selector->name;

        page->selections[i].counter |=
            streq(wanted, name) ||
            (page->openmetrics && has_prefix(wanted, name) && streq(wanted + strlen(name), "_total"));
    }
}

static bool has_at(const char *line, size_t length, size_t at, const char *text)
{
    return length >= at + strlen(text) && memcmp(line + at, text, strlen(text)) == 0;
}

/* Also true for the start of a wanted name, unless it must be `whole`. */
static bool is_wanted(const struct exposition *page, const char *name, size_t length, bool whole)
{
    for (size_t i = 0; i < page->selection_count; i++) {
        const char *wanted = page->selections[i].selector->name;

        if (strncmp(wanted, name, length) == 0 && !(whole && wanted[length]))
            return true;
    }
    return false;
}

/* Tells at a glance that a line, spelt as exporters spell it, is about another metric. */
static bool is_of_no_interest(const struct exposition *page, const char *line, size_t length)
{
    size_t start = has_at(line, length, 0, "# TYPE ") ? strlen("# TYPE ") : 0;
    size_t name = prom_name_length(line + start, length - start);

    if (name == 0)
        return has_at(line, length, 0, "# HELP ");
    if (start > 0)
        return !is_wanted(page, line + start, name, false);

    bool is_sample = name + 1 < length &&
                     (line[name] == '{' || (line[name] == ' ' && isdigit((unsigned char)line[name + 1])));

    return is_sample && !is_wanted(page, line, name, true);
}

static bool parse_line(struct exposition *page, const char *line, size_t length, bool too_long,
                       struct err *err)
{
    char copy[EXPOSITION_LINE_MAX + 1];

    memcpy(copy, line, length);
    copy[length] = '\0';
    if (*copy == '#') {
        read_comment(page, copy + 1);
        return true;
    }
    if (too_long)
        return err_set(err, "line %zu is longer than %d KiB", page->line_number, EXPOSITION_LINE_MAX >> 10);
    if (strlen(copy) < length)
        return err_set(err, "line %zu is not text", page->line_number);
    return read_sample(page, copy, err) || err_prefix(err, "line %zu", page->line_number);
}

/* `length` is over the limit for a line of which only the start was kept. */
static bool read_line(struct exposition *page, const char *line, size_t length, struct err *err)
{
    bool too_long = length > EXPOSITION_LINE_MAX;
    const char *end = line + MIN(length, EXPOSITION_LINE_MAX);

    if (++page->line_number == 1 && has_at(line, length, 0, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    while (line < end && (*line == ' ' || *line == '\t'))
        line++;
    length = (size_t)(end - line) - (line < end && end[-1] == '\r');
    if (length == 0 && !too_long)
        return true;
    page->at_eof = false;
    return is_of_no_interest(page, line, length) || parse_line(page, line, length, too_long, err);
}

static void keep_partial(struct exposition *page, const char *bytes, size_t length)
{
    buf_append(&page->partial, bytes, MIN(length, EXPOSITION_LINE_MAX + 1 - page->partial.length));
}

static bool read_partial(struct exposition *page, struct err *err)
{
    bool ok = read_line(page, page->partial.data, page->partial.length, err);

    buf_clear(&page->partial);
    return ok;
}

bool exposition_feed(struct exposition *page, const char *bytes, size_t length, struct err *err)
{
    const char *end = bytes + length, *newline;

    page->size += length;
    if (page->size > EXPOSITION_SIZE_MAX)
        return err_set(err, "the page is larger than %d MiB", EXPOSITION_SIZE_MAX >> 20);
    for (; (newline = memchr(bytes, '\n', (size_t)(end - bytes))); bytes = newline + 1) {
        size_t rest = (size_t)(newline - bytes);
        bool continued = page->partial.length > 0;

        if (continued)
            keep_partial(page, bytes, rest);
        if (continued ? !read_partial(page, err) : !read_line(page, bytes, rest, err))
            return false;
    }
    if (bytes < end)
        keep_partial(page, bytes, (size_t)(end - bytes));
    return true;
}

static int compare_ids(const void *a, const void *b)
{
    const struct series_value *first = a, *second = b;

    return (first->id > second->id) - (first->id < second->id);
}

bool exposition_finish(struct exposition *page, struct err *err)
{
    if (page->partial.length && !read_partial(page, err))
        return false;
    if (page->openmetrics && !page->at_eof)
        return err_set(err, "the page is OpenMetrics, but does not end with # EOF");
    for (size_t i = 0; i < page->selection_count; i++) {
        struct selection *selection = &page->selections[i];

        if (selection->count)
            qsort(selection->values, selection->count, sizeof *selection->values, compare_ids);
    }
    return true;
}

void exposition_free(struct exposition *page)
{
    buf_free(&page->partial);
}
