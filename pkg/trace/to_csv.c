#include "trace/to_csv.h"

#include "base/buf.h"
#include "base/json.h"
#include "base/parse.h"

#define COLUMNS_LIMIT 256
#define BETWEEN_OBJECTS SPACE "[,]"
#define UNIX_MILLISECOND_DIGITS 13

struct table {
    char *titles[COLUMNS_LIMIT];
    size_t width;
    struct buf path;                   /* of the member in hand */
    const cJSON *cells[COLUMNS_LIMIT]; /* of the row in hand */
};

bool is_json_lines(const char *text)
{
    const char *first = text + strspn(text, SPACE "["), *end = first;
    cJSON *json = *first == '{' ? cJSON_ParseWithOpts(first, &end, false) : NULL;
    bool several = json && end[strspn(end, SPACE)] && !JSON_AT(json, "data", "resultType");

    cJSON_Delete(json);
    return several;
}

/* A row stays on its line, and does not pass for a comment. */
static void put_cell(struct buf *out, const char *text)
{
    const char *quote = strpbrk(text, ",;|\t\"") ? "\"" : "";

    buf_printf(out, "%s%s", quote, *text == '#' ? "'" : "");
    for (size_t plain; *text; text += plain + (text[plain] != '\0')) {
        plain = strcspn(text, "\"\r\n");
        buf_append(out, text, plain);
        buf_puts(out, text[plain] == '"' ? "\"\"" : text[plain] ? " " : "");
    }
    buf_puts(out, quote);
}

/* Returns false if there are too many columns. */
static bool place_members(struct table *table, const cJSON *object)
{
    size_t prefix = table->path.length;
    const cJSON *member;

    cJSON_ArrayForEach (member, object) {
        size_t column = 0;

        table->path.length = prefix;
        buf_puts(&table->path, prefix ? "." : "");
        buf_puts(&table->path, member->string);
        if (cJSON_IsObject(member) && !place_members(table, member))
            return false;
        if (!cJSON_IsString(member) && !cJSON_IsNumber(member))
            continue;
        while (column < table->width && !streq(table->titles[column], buf_text(&table->path)))
            column++;
        if (column == COLUMNS_LIMIT)
            return false;
        if (column == table->width)
            table->titles[table->width++] = xstrdup(buf_text(&table->path));
        table->cells[column] = member;
    }
    return true;
}

static bool put_row(struct buf *out, struct table *table, const cJSON *object, struct err *err)
{
    /* k6 declares each metric in a line of its own, among the values. */
    if (streq(json_text(JSON_AT(object, "type")), "Metric") && JSON_AT(object, "data", "contains"))
        return true;
    buf_clear(&table->path);
    if (!cJSON_IsObject(object))
        return err_set(err, "this is not a whole JSON object; was the file cut short?");
    if (!place_members(table, object))
        return err_set(err, "the objects have more than %d different keys; keep the time and the duration",
                       COLUMNS_LIMIT);
    for (size_t i = 0; i < table->width; table->cells[i++] = NULL) {
        buf_puts(out, i > 0 ? "," : "");
        if (cJSON_IsNumber(table->cells[i]))
            buf_printf(out, "%.16g", table->cells[i]->valuedouble);
        else if (table->cells[i])
            put_cell(out, json_text(table->cells[i]));
    }
    return true;
}

static bool put_rows(struct buf *out, struct table *table, const char *text, struct err *err)
{
    const char *end = text + strlen(text), *counted = text;
    int line = 1, row = 1;

    for (const char *at = text; *(at += strspn(at, BETWEEN_OBJECTS));) {
        for (; counted < at; counted++)
            line += *counted == '\n';
        for (; row < line; row++)
            buf_puts(out, "\n");

        cJSON *object = cJSON_ParseWithLengthOpts(at, (size_t)(end - at), &at, false);
        bool ok = put_row(out, table, object, err);

        cJSON_Delete(object);
        if (!ok)
            return err_prefix(err, "line %d", line);
        buf_puts(out, "\n");
        row++;
    }
    return true;
}

char *json_lines_to_csv(const char *text, struct err *err)
{
    struct table table = {0};
    struct buf rows = {0}, csv = {0};
    bool ok = put_rows(&rows, &table, text, err);

    for (size_t i = 0; i < table.width; i++) {
        put_cell(&csv, table.titles[i]);
        buf_puts(&csv, i + 1 < table.width ? "," : "\n");
        free(table.titles[i]);
    }
    buf_append(&csv, rows.data, rows.length);
    buf_free(&rows);
    buf_free(&table.path);
    if (!ok)
        buf_free(&csv);
    return ok ? buf_take(&csv) : NULL;
}

bool is_gatling_log(const char *text)
{
    return has_prefix(text, "RUN\t") || has_prefix(text, "ASSERTION\t");
}

static bool starts_with_time(const char *tab)
{
    return strspn(tab + 1, DIGITS) == UNIX_MILLISECOND_DIGITS && tab[UNIX_MILLISECOND_DIGITS + 1] == '\t';
}

/* A line of REQUEST has its start and its end side by side. What comes before them differs by release. */
char *gatling_log_to_csv(const char *text, struct err *err)
{
    struct buf csv = {0};
    int number = 1;

    buf_puts(&csv, "start,elapsed,Gatling\n");
    for (const char *line = text, *end; *line; line = end + (*end != '\0'), number++) {
        const char *at = line;

        end = strchrnul(line, '\n');
        if (!has_prefix(line, "REQUEST\t")) {
            buf_puts(&csv, "\n");
            continue;
        }
        while (at < end &&
               !(*at == '\t' && starts_with_time(at) && starts_with_time(at + UNIX_MILLISECOND_DIGITS + 1)))
            at++;
        if (at == end) {
            buf_free(&csv);
            err_set(err,
                    "line %d: this request in Gatling's log has no start and end; was the file cut short?",
                    number);
            return NULL;
        }

        long long start = strtoll(at, NULL, 10), finish = strtoll(at + UNIX_MILLISECOND_DIGITS + 1, NULL, 10);

        buf_printf(&csv, "%lld,%lld\n", start, MAX(0, finish - start));
    }
    return buf_take(&csv);
}
