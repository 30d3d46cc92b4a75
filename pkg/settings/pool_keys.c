/* Reads the keys of pools. */
#include "base/json.h"
#include "base/parse.h"
#include "base/quantity.h"
#include "settings/findings.h"

#define POOL_EXAMPLE "\"16 nvidia.com/gpu\" or \"16 nvidia.com/gpu on gpu-type=a100\""
#define TERMS_EXAMPLE "\"guarantee=6 limit=12 priority=10\""
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz" DIGITS "-"
#define LABEL_LETTERS NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_./"
#define SEPARATORS SPACE ",;"

enum { LONGEST_NAME = 63 };

static bool is_name(const char *text, size_t length)
{
    return length > 0 && length <= LONGEST_NAME && strspn(text, NAME_LETTERS) >= length && *text != '-' &&
           text[length - 1] != '-';
}

static bool is_label(const char *text)
{
    return !text[strspn(text, LABEL_LETTERS)];
}

static bool is_in_bytes(const char *resource)
{
    return streq(resource, "memory") || streq(resource, "ephemeral-storage");
}

static bool is_resource(const char *text)
{
    const char *slash = strchr(text, '/');

    if (!slash)
        return streq(text, "cpu") || streq(text, "pods") || is_in_bytes(text);
    return slash > text && slash[1] && is_label(text) &&
           strspn(text, NAME_LETTERS ".") == (size_t)(slash - text);
}

static bool read_amount(double *amount, const char *text, const char *resource, struct err *err)
{
    double quantity;

    if (!parse_quantity(text, &quantity) || quantity < 0 || quantity > 0x1p60)
        return err_set(err, "\"%.60s\" is not a quantity of 0 or more", text);
    if (is_in_bytes(resource) && quantity > 0 && quantity < 0x1p20)
        return err_set(err, "%s of %s is less than 1Mi; give a unit, as in 64Gi", text, resource);
    if (!is_in_bytes(resource) && !streq(resource, "cpu") && quantity != floor(quantity))
        return err_set(err, "%.60s of %.100s is not a whole number", text, resource);
    *amount = amount_of(quantity);
    return true;
}

/* A copy to cut into words, in which "limit = 12" is one. */
static char *words_of(struct arena *arena, const char *text)
{
    char *words = arena_alloc(arena, strlen(text) + 1, 1), *end = words;

    for (; *text; text++)
        if (!strchr(SPACE, *text) || !(text[strspn(text, SPACE)] == '=' || (end > words && end[-1] == '=')))
            *end++ = *text;
    return words;
}

static bool read_selector(struct pairs *selector, char *rest, struct arena *arena, struct err *err)
{
    struct pair *labels = arena_alloc(arena, strlen(rest) + 1, sizeof *labels);

    *selector = (struct pairs){labels, 0};
    for (char *word; (word = strtok_r(NULL, SEPARATORS, &rest));) {
        char *value = word, *key = strsep(&value, "=");

        if (!value || !*key || !is_label(key) || !is_label(value))
            return err_set(err, "\"%.100s%s%.100s\" is not a node's LABEL=VALUE", key, value ? "=" : "",
                           value ? value : "");
        if (pairs_get(*selector, key))
            return err_set(err, "a node has only one value for %.100s", key);
        labels[selector->count++] = (struct pair){key, value};
    }
    return selector->count > 0 || err_set(err, "\"on\" needs a node's LABEL=VALUE");
}

static bool read_pool(struct pool_spec *spec, const char *text, struct arena *arena, struct err *err)
{
    char *rest, *size = strtok_r(words_of(arena, text), SPACE, &rest);

    spec->resource = size ? strtok_r(NULL, SPACE, &rest) : NULL;
    if (!spec->resource)
        return err_set(err, "a pool needs a size and a resource");
    if (!is_resource(spec->resource))
        return err_set(err, "\"%.100s\" is not cpu, memory, pods or a resource with its domain",
                       spec->resource);
    if (!read_amount(&spec->size, size, spec->resource, err))
        return false;

    const char *on = strtok_r(NULL, SPACE, &rest);

    if (on && !streq(on, "on"))
        return err_set(err, "only \"on\" can follow the resource, and not \"%.100s\"", on);
    return !on || read_selector(&spec->node_selector, rest, arena, err);
}

static bool read_terms(struct pool_terms *terms, const char *text, const char *resource, struct arena *arena,
                       struct err *err)
{
    enum { GUARANTEE, LIMIT, PRIORITY, PARTS };
    static const char *const NAMES[PARTS] = {"guarantee=", "limit=", "priority="};
    const char *values[PARTS] = {0};
    char *rest = words_of(arena, text);

    for (const char *word; (word = strtok_r(NULL, SEPARATORS, &rest));) {
        int part = 0;

        while (part < PARTS && !has_prefix(word, NAMES[part]))
            part++;
        if (part == PARTS)
            return err_set(err, "\"%.100s\" is not guarantee=N, limit=N or priority=N", word);
        if (values[part])
            return err_set(err, "%s is given twice", NAMES[part]);
        values[part] = word + strlen(NAMES[part]);
    }
    *terms = (struct pool_terms){.limit = INFINITY};
    if ((values[GUARANTEE] && !read_amount(&terms->guarantee, values[GUARANTEE], resource, err)) ||
        (values[LIMIT] && !read_amount(&terms->limit, values[LIMIT], resource, err)))
        return false;
    if (values[PRIORITY] && !parse_int32(values[PRIORITY], &terms->priority))
        return err_set(err, "the priority \"%.60s\" is not a whole number", values[PRIORITY]);
    return terms->guarantee <= terms->limit || err_set(err, "the guarantee is above the limit");
}

/* The dot between a pool's name and a namespace, or NULL. */
static const char *second_dot(const char *key)
{
    return strchr(key + strlen(POOL_PREFIX), '.');
}

static bool add_pool(struct pool_specs *specs, const char *key, const char *text, struct err *err)
{
    struct pool_spec spec = {.name = key + strlen(POOL_PREFIX)};

    if (!is_name(spec.name, strlen(spec.name)))
        return err_set(err, "a pool's name has up to %d lower-case letters, digits and dashes", LONGEST_NAME);
    if (!read_pool(&spec, text, &specs->arena, err))
        return false;
    specs->items[specs->count++] = spec;
    return true;
}

/* The keys are sorted, so the terms of one pool come together, and `room` is the place after the last. */
static bool add_terms(struct pool_specs *specs, const char *key, const char *text, struct pool_terms *room,
                      struct err *err)
{
    const char *name = key + strlen(POOL_PREFIX), *namespace = second_dot(key) + 1;
    char *pool = xstrndup(name, (size_t)(namespace - 1 - name));
    struct pool_spec *spec = (struct pool_spec *)pool_spec_named(specs, pool);

    free(pool);
    if (!spec)
        return err_set(err, "there is no %.*s", (int)(namespace - 1 - key), key);
    if (!is_name(namespace, strlen(namespace)))
        return err_set(err, "\"%.100s\" cannot be the name of a namespace", namespace);
    if (spec->term_count == 0)
        spec->terms = room;
    if (!read_terms(&spec->terms[spec->term_count], text, spec->resource, &specs->arena, err))
        return false;
    spec->terms[spec->term_count++].namespace = namespace;
    return true;
}

static bool add_key(struct pool_specs *specs, const char *key, const char *text, struct pool_terms *room,
                    struct err *err)
{
    return second_dot(key) ? add_terms(specs, key, text, room, err) : add_pool(specs, key, text, err);
}

/* Returns the value that is in force, or NULL. */
static const char *take_key(struct pool_specs *specs, struct pair pair, const char *last_good,
                            struct pool_terms *room, const struct findings *findings)
{
    struct err err, ignored;

    if (add_key(specs, pair.key, pair.value, room, &err)) {
        if (!last_good || !streq(last_good, pair.value))
            findings_report(findings, FINDING_CHANGE, pair.key, CONFIG_AUTOSCALER " %s changed from %s to %s",
                            pair.key, last_good ? last_good : "nothing", pair.value);
        return pair.value;
    }

    specs->mistakes++;

    bool kept = last_good && add_key(specs, pair.key, last_good, room, &ignored);

    findings_report(findings, FINDING_ERROR, pair.key,
                    CONFIG_AUTOSCALER " %.200s: \"%.200s\" is not valid: %s; an example is %s; it %s%s",
                    pair.key, pair.value, err.text, second_dot(pair.key) ? TERMS_EXAMPLE : POOL_EXAMPLE,
                    kept ? "stays at " : "has no effect", kept ? last_good : "");
    return kept ? last_good : NULL;
}

static int pools_first(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;
    int order = !second_dot(b->key) - !second_dot(a->key);

    return order ? order : strcmp(a->key, b->key);
}

static void check_guarantees(const struct pool_spec *spec, const struct findings *findings)
{
    char *key = xasprintf(POOL_PREFIX "%s", spec->name);
    double sum = 0;

    for (size_t i = 0; i < spec->term_count; i++)
        sum += spec->terms[i].guarantee;
    if (sum > spec->size)
        findings_report(findings, FINDING_WARNING, key,
                        CONFIG_AUTOSCALER
                        " %s has %s %s, but its guarantees add up to %s, so not all can be met",
                        key, format_quantity(spec->size).text, spec->resource, format_quantity(sum).text);
    free(key);
}

static void report_removals(struct pairs before, struct pairs after, const struct findings *findings)
{
    for (size_t i = 0; i < before.count; i++)
        if (!pairs_get(after, before.items[i].key))
            findings_report(findings, FINDING_CHANGE, before.items[i].key,
                            CONFIG_AUTOSCALER " %s was removed", before.items[i].key);
}

static bool load(struct pool_specs *specs, struct pairs data, struct pairs recalled,
                 const struct findings *findings)
{
    struct pool_specs next = {0};
    struct pair *given = arena_alloc(&next.arena, data.count + 1, sizeof *given);
    struct pair *texts = arena_alloc(&next.arena, data.count + 1, sizeof *texts);
    struct pool_terms *terms = arena_alloc(&next.arena, data.count + 1, sizeof *terms);
    size_t count = 0;

    for (size_t i = 0; i < data.count; i++)
        if (has_prefix(data.items[i].key, POOL_PREFIX))
            given[count++] = (struct pair){arena_strdup(&next.arena, data.items[i].key),
                                           arena_strdup(&next.arena, data.items[i].value)};
    qsort(given, count, sizeof *given, pools_first);
    next.given = (struct pairs){given, count};
    next.items = arena_alloc(&next.arena, count + 1, sizeof *next.items);
    next.texts.items = texts;
    for (size_t i = 0; i < count; i++) {
        const char *key = given[i].key, *last_good = pairs_get(specs->texts, key);
        const char *value = take_key(&next, given[i], last_good ? last_good : pairs_get(recalled, key),
                                     &terms[next.texts.count], findings);

        if (value)
            texts[next.texts.count++] = (struct pair){key, arena_strdup(&next.arena, value)};
    }
    for (size_t i = 0; i < next.count; i++)
        check_guarantees(&next.items[i], findings);
    report_removals(specs->texts, next.texts, findings);

    bool changed = !pairs_equal(specs->texts, next.texts);

    pool_specs_free(specs);
    *specs = next;
    return changed;
}

bool pool_specs_load(struct pool_specs *specs, struct pairs data, const struct findings *findings)
{
    return load(specs, data, (struct pairs){0}, findings);
}

char *pool_specs_save(const struct pool_specs *specs, const char *name)
{
    cJSON *json = cJSON_CreateObject();

    for (const struct pair *pair = specs->texts.items; pair < specs->texts.items + specs->texts.count;
         pair++) {
        const char *rest = pair->key + strlen(POOL_PREFIX);

        if (has_prefix(rest, name) && strcspn(rest, ".") == strlen(name))
            cJSON_AddStringToObject(json, pair->key, pair->value);
    }
    return json_finish(json);
}

bool pool_specs_recall(struct pool_specs *specs, const char *saved, const struct findings *findings)
{
    struct arena arena = {0};
    struct err ignored;
    cJSON *json = json_parse(saved, strlen(saved), &ignored);
    struct pairs recalled = pairs_from_json(&arena, json, NULL);
    bool lacks = false;

    for (size_t i = 0; i < recalled.count; i++)
        lacks |=
            pairs_get(specs->given, recalled.items[i].key) && !pairs_get(specs->texts, recalled.items[i].key);

    bool changed = lacks && load(specs, specs->given, recalled, findings);

    arena_free(arena);
    cJSON_Delete(json);
    return changed;
}
