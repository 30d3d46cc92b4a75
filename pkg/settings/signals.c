#include "settings/signals.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/buf.h"
#include "base/quantity.h"

#define SEPARATORS ";\r\n"
#define MIB 0x1p20

enum { TEXT_MAX = 4096, PATH_MAX_LENGTH = 512 };

static bool needs_quotes(const char *name)
{
    return !*name || name[prom_name_length(name, SIZE_MAX)];
}

static enum signal_kind kind_named(const char *name)
{
    static const char *const names[] = {[SIGNAL_IS_CPU] = "cpu",
                                        [SIGNAL_IS_MEMORY] = "memory",
                                        [SIGNAL_IS_CONCURRENCY] = "concurrency",
                                        [SIGNAL_IS_RPS] = "rps"};

    for (enum signal_kind kind = SIGNAL_IS_CPU; kind < COUNT_OF(names); kind++)
        if (strcasecmp(name, names[kind]) == 0)
            return kind;
    return SIGNAL_IS_GAUGE;
}

static void put_series(struct buf *out, const struct prom_series *series)
{
    bool quoted = needs_quotes(series->name);
    bool braces = quoted || series->label_count || kind_named(series->name) != SIGNAL_IS_GAUGE;

    buf_printf(out, "%s%s", quoted ? "" : series->name, braces ? "{" : "");
    if (quoted)
        prom_put_quoted(out, series->name);
    for (size_t i = 0; i < series->label_count; i++) {
        const struct prom_label *label = &series->labels[i];

        buf_puts(out, quoted || i ? "," : "");
        if (needs_quotes(label->name))
            prom_put_quoted(out, label->name);
        else
            buf_puts(out, label->name);
        buf_puts(out, label->negated ? "!=" : "=");
        prom_put_quoted(out, label->value);
    }
    buf_puts(out, braces ? "}" : "");
}

static const char *spell(const struct signal_spec *signal, struct arena *arena)
{
    struct buf text = {0};

    if (signal_is_on_page(signal)) {
        buf_puts(&text, signal->kind == SIGNAL_IS_RATE ? "rate(" : "");
        put_series(&text, &signal->series);
        buf_puts(&text, signal->kind == SIGNAL_IS_RATE ? ")" : "");
    } else {
        for (const char *at = signal->series.name; *at; at++)
            buf_printf(&text, "%c", tolower((unsigned char)*at));
    }

    const char *name = arena_strdup(arena, buf_text(&text));

    buf_free(&text);
    return name;
}

/* Reads the (name) after a word that has been read as a series. */
static bool read_rate(struct signal_spec *signal, const char **at, struct arena *arena, struct err *err)
{
    if (strcasecmp(signal->series.name, "rate") != 0)
        return err_set(err, "the only function is rate(); a pod's matching series add up by themselves");
    *at = skip_blanks(*at + 1);
    if (!prom_series_read(&signal->series, at, arena, err))
        return false;
    *at = skip_blanks(*at);
    if (**at == '[')
        return err_set(err, "rate() takes no range; the revision's windows apply");
    if (**at != ')')
        return err_set(err, "rate( is not closed");
    *at = skip_blanks(*at + 1);
    signal->kind = SIGNAL_IS_RATE;
    return true;
}

static bool read_name(struct signal_spec *signal, const char **at, struct arena *arena, struct err *err)
{
    if (!prom_series_read(&signal->series, at, arena, err))
        return false;
    /* Braces make it a metric of the page, so that cpu{} can name one that is called cpu. */
    signal->kind = signal->series.labels ? SIGNAL_IS_GAUGE : kind_named(signal->series.name);
    *at = skip_blanks(*at);
    if (**at == '(' && !read_rate(signal, at, arena, err))
        return false;
    signal->name = spell(signal, arena);
    return true;
}

static size_t without_trailing_blanks(const char *text, size_t length)
{
    while (length && isblank((unsigned char)text[length - 1]))
        length--;
    return length;
}

static bool read_target(struct signal_spec *signal, const char **at, struct arena *arena, struct err *err)
{
    if (**at != '=')
        return err_set(err, "expected = and what one pod should carry, after %.100s", signal->name);

    const char *start = skip_blanks(*at + 1);
    size_t length = without_trailing_blanks(start, strcspn(start, SEPARATORS));

    *at = skip_blanks(start + length);
    signal->of_request = length && start[length - 1] == '%';
    length = without_trailing_blanks(start, length - signal->of_request);

    const char *number = memcpy(arena_alloc(arena, length + 1, 1), start, length);

    if (strchr(number, '='))
        return err_set(err, "put ; between signals");
    signal->is_queue = strcasecmp(number, "queue") == 0 && !signal->of_request;
    if (signal->is_queue && signal->kind != SIGNAL_IS_GAUGE)
        return err_set(err, "only a gauge on the application's page can be its queue");
    if (!parse_quantity(signal->is_queue ? "1" : number, &signal->target) || signal->target <= 0)
        return err_set(err, "the target \"%.40s\" is not a number or quantity above 0", number);
    if (signal->of_request && !signal_is_resource(signal))
        return err_set(err,
                       "only cpu and memory take a percentage; give the target in the metric's own unit");
    if (signal->kind == SIGNAL_IS_MEMORY && !signal->of_request && signal->target < MIB)
        return err_set(err, "the target is in bytes; write a quantity such as 512Mi, or a percentage");
    return true;
}

static bool read_entry(struct signal_list *list, const char **at, struct err *err)
{
    struct signal_spec signal = {0};

    if (!read_name(&signal, at, &list->arena, err) || !read_target(&signal, at, &list->arena, err))
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (streq(list->items[i].name, signal.name))
            return err_set(err, "%.100s is listed twice", signal.name);
    if (list->count == SIGNALS_MAX)
        return err_set(err, "there are more than %d signals", SIGNALS_MAX);
    list->items[list->count++] = signal;
    return true;
}

static bool read_entries(struct signal_list *list, const char *at, struct err *err)
{
    if (strlen(at) > TEXT_MAX)
        return err_set(err, "the list is longer than %d bytes", TEXT_MAX);
    while (*(at += strspn(at, SEPARATORS " \t"))) {
        const char *entry = at;

        if (!read_entry(list, &at, err))
            return err_prefix(err, "in \"%.*s\"", (int)MIN(strcspn(entry, SEPARATORS), 100), entry);
    }
    return true;
}

struct signal_list *signal_list_parse(const char *text, struct err *err)
{
    struct signal_list *list = xcalloc(1, sizeof *list);

    list->text = arena_strdup(&list->arena, text);
    if (read_entries(list, text, err))
        return list;
    signal_list_free(list);
    return NULL;
}

void signal_list_free(struct signal_list *list)
{
    if (list)
        arena_free(list->arena);
    free(list);
}

bool signal_is_called(const struct signal_spec *signal, const char *title)
{
    struct signal_spec called = {0};
    struct arena arena = {0};
    struct err err;
    const char *at = skip_blanks(title);
    bool same = read_name(&called, &at, &arena, &err) && !*at && strcasecmp(called.name, signal->name) == 0;

    arena_free(arena);
    return same;
}

struct amount_text signal_amount(const struct signal_spec *signal, double amount)
{
    bool in_mib = signal->kind == SIGNAL_IS_MEMORY && !signal->of_request;
    const char *unit = signal->of_request ? "%" : in_mib ? "Mi" : "";
    struct amount_text out;

    amount /= in_mib ? MIB : 1;
    if (amount >= 100)
        snprintf(out.text, sizeof out.text, "%.10g%s", round(amount), unit);
    else
        snprintf(out.text, sizeof out.text, "%.3g%s", amount, unit);
    return out;
}

/* At these, queue-proxy would count a scrape as a request, or take it for the order to drain. */
bool signals_port_is_valid(int32_t port)
{
    return port > 0 && port <= UINT16_MAX && port != 8012 && port != 8013 && port != 8112 && port != 8022;
}

/* It goes into a request line as it is. */
bool signals_path_is_valid(const char *path)
{
    for (const char *at = path; *at; at++)
        if (!isgraph((unsigned char)*at) || *at == '#')
            return false;
    return *path == '/' && strlen(path) <= PATH_MAX_LENGTH;
}
