#include "base/prom_series.h"

#include "base/hash.h"

size_t prom_name_length(const char *bytes, size_t length)
{
    /* A table, since most of the time that a large page takes is spent here. */
    static const bool in_names[UINT8_MAX + 1] = {
        ['a' ... 'z'] = true, ['A' ... 'Z'] = true, ['0' ... '9'] = true, ['_'] = true, [':'] = true};
    size_t count = 0;

    if (length && *bytes >= '0' && *bytes <= '9')
        return 0;
    while (count < length && in_names[(uint8_t)bytes[count]])
        count++;
    return count;
}

struct reader {
    const char *at;
    struct arena *arena;
    struct err *err;
};

static bool take(struct reader *reader, const char *token)
{
    const char *at = skip_blanks(reader->at);

    if (!has_prefix(at, token))
        return false;
    reader->at = skip_blanks(at + strlen(token));
    return true;
}

static bool expected(const struct reader *reader, const char *what)
{
    if (!*reader->at)
        return err_set(reader->err, "expected %s at the end", what);
    return err_set(reader->err, "expected %s before \"%.20s\"", what, reader->at);
}

static bool read_bare(struct reader *reader, const char **name, const char *what)
{
    size_t length = prom_name_length(reader->at, SIZE_MAX);

    if (!length)
        return expected(reader, what);
    *name = memcpy(arena_alloc(reader->arena, length + 1, 1), reader->at, length);
    reader->at += length;
    return true;
}

/* A backslash before anything but n, a quote or another backslash stands for itself, as in OpenMetrics. */
static bool read_quoted(struct reader *reader, const char **text)
{
    const char *end = reader->at + 1;

    if (*reader->at != '"')
        return expected(reader, "a value in double quotes");
    for (; *end != '"'; end += *end == '\\' && end[1] ? 2 : 1)
        if (!*end)
            return err_set(reader->err, "a quote is not closed");

    char *out = arena_alloc(reader->arena, (size_t)(end - reader->at), 1);

    *text = out;
    for (const char *at = reader->at + 1; at < end; at++) {
        bool escape = *at == '\\' && strchr("n\"\\", at[1]);

        at += escape;
        *out++ = escape && *at == 'n' ? '\n' : *at;
    }
    reader->at = end + 1;
    return true;
}

static bool read_label_value(struct reader *reader, struct prom_label *label)
{
    if (take(reader, "=~") || take(reader, "!~"))
        return err_set(reader->err, "regular expressions are not supported; use = or !=");
    label->negated = take(reader, "!=");
    return (label->negated || take(reader, "=") || expected(reader, "=")) &&
           read_quoted(reader, &label->value);
}

static bool read_labels(struct reader *reader, struct prom_series *series)
{
    struct prom_label labels[PROM_LABELS_MAX];
    size_t count = 0;

    while (!take(reader, "}")) {
        struct prom_label label = {0};
        bool quoted = *reader->at == '"';

        if (quoted ? !read_quoted(reader, &label.name) : !read_bare(reader, &label.name, "a label or }"))
            return false;
        if (quoted && !series->name && !strchr("=!", *skip_blanks(reader->at)))
            series->name = label.name;
        else if (!read_label_value(reader, &label))
            return false;
        else if (count == PROM_LABELS_MAX)
            return err_set(reader->err, "there are more than %d labels", PROM_LABELS_MAX);
        else
            labels[count++] = label;
        if (!take(reader, ",") && *skip_blanks(reader->at) != '}')
            return expected(reader, "a comma or }");
    }
    series->labels =
        memcpy(arena_alloc(reader->arena, count, sizeof *labels), labels, count * sizeof *labels);
    series->label_count = count;
    return true;
}

bool prom_series_read(struct prom_series *series, const char **text, struct arena *arena, struct err *err)
{
    struct reader reader = {*text, arena, err};

    *series = (struct prom_series){0};
    if (*reader.at != '{' && !read_bare(&reader, &series->name, "a metric name"))
        return false;
    if (take(&reader, "{") && !read_labels(&reader, series))
        return false;
    *text = reader.at;
    return series->name || err_set(err, "the metric has no name");
}

static const char *label_value(const struct prom_series *series, const char *name)
{
    for (size_t i = 0; i < series->label_count; i++)
        if (streq(series->labels[i].name, name))
            return series->labels[i].value;
    return "";
}

bool prom_series_matches(const struct prom_series *series, const struct prom_series *selector)
{
    for (size_t i = 0; i < selector->label_count; i++) {
        const struct prom_label *matcher = &selector->labels[i];

        if (streq(label_value(series, matcher->name), matcher->value) == matcher->negated)
            return false;
    }
    return streq(series->name, selector->name);
}

uint64_t prom_series_id(const struct prom_series *series)
{
    uint64_t id = 0;

    for (size_t i = 0; i < series->label_count; i++) {
        const struct prom_label *label = &series->labels[i];
        uint64_t hash = fnv1a(fnv1a(fnv1a(FNV_BASIS, label->name), "="), label->value);

        /* FNV is nearly linear in its last byte: unmixed, a=1,b=2 could add up to the same as a=2,b=1. */
        if (*label->value)
            id += (hash ^ hash >> 29) * (hash | 1);
    }
    return id;
}

void prom_put_quoted(struct buf *out, const char *text)
{
    buf_puts(out, "\"");
    while (*text) {
        size_t plain = strcspn(text, "\"\\\n");

        buf_append(out, text, plain);
        text += plain;
        if (*text) {
            buf_printf(out, "\\%c", *text == '\n' ? 'n' : *text);
            text++;
        }
    }
    buf_puts(out, "\"");
}
