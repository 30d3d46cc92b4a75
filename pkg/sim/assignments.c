#include "sim/assignments.h"

#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"

static void add_part(struct assignments *list, const char *text, size_t length)
{
    list->items = (char **)xrealloc((void *)list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = xstrndup(text, length);
}

void assignments_add(struct assignments *list, const char *assignment)
{
    add_part(list, assignment, strlen(assignment));
}

void assignments_addf(struct assignments *list, const char *format, ...)
{
    char *assignment = FORMATTED(format);

    assignments_add(list, assignment);
    free(assignment);
}

static bool ends_value(const char *comma)
{
    const char *key = comma + strspn(comma, ", ");

    return *key == '\0' || key[strspn(key, KEY_CHARACTERS)] == '=';
}

/* The first comma outside the braces of a signal's labels, or the end of the text. */
static const char *next_comma(const char *text)
{
    bool in_braces = false, in_quotes = false;

    for (; *text && (in_braces || *text != ','); text++) {
        if (in_quotes && *text == '\\' && text[1])
            text++;
        else if (in_braces && *text == '"')
            in_quotes = !in_quotes;
        else if (!in_quotes && (*text == '{' || *text == '}'))
            in_braces = *text == '{';
    }
    return text;
}

void assignments_add_list(struct assignments *list, const char *text)
{
    for (text += strspn(text, ", "); *text; text += strspn(text, ", ")) {
        const char *end = next_comma(text);

        while (*end && !ends_value(end))
            end = next_comma(end + 1);
        while (end[-1] == ' ')
            end--;
        add_part(list, text, (size_t)(end - text));
        text = end;
    }
}

void assignments_put(struct buf *out, const struct assignments *list, const char *separator)
{
    for (size_t i = 0; i < list->count; i++) {
        buf_puts(out, i > 0 ? separator : "");
        buf_put_printable(out, list->items[i]);
    }
}

void assignments_put_yaml(struct buf *out, const struct assignments *list, const char *indent)
{
    for (size_t i = 0; i < list->count; i++) {
        const char *change = list->items[i], *value = strchr(change, '=');

        buf_printf(out, "%s%.*s: \"%s\"\n", indent, (int)(value - change), change, value + 1);
    }
}

void assignments_add_json(cJSON *json, const struct assignments *list)
{
    cJSON *annotations = cJSON_AddObjectToObject(json, "annotations");

    for (size_t i = 0; i < list->count; i++) {
        char *key = xstrdup(list->items[i]), *value = key;

        strsep(&value, "=");
        cJSON_AddStringToObject(annotations, key, value);
        free(key);
    }
}

void assignments_free(struct assignments *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free((void *)list->items);
    *list = (struct assignments){0};
}
