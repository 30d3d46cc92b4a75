#include "check/review.h"

#include <math.h>

#include "base/hash.h"
#include "check/scalar.h"

void review_remark(struct review *review, const cJSON *node, enum finding finding, const char *format, ...)
{
    char *message = FORMATTED(format);

    remarks_add(&review->manifests->remarks, &review->manifests->arena, review->manifest->file,
                yaml_line(node ? node : review->manifest->json), finding, message);
    free(message);
}

static const char *type_of(const cJSON *node)
{
    static const char *const SCALARS[] = {
        [SCALAR_STRING] = "a string", [SCALAR_BOOLEAN] = "a boolean", [SCALAR_NUMBER] = "a number"};
    double number;

    return cJSON_IsObject(node)  ? "a map"
           : cJSON_IsArray(node) ? "a list"
                                 : SCALARS[scalar_resolve(node, &number)];
}

bool expect_map(struct review *review, const cJSON *node)
{
    if (node && !cJSON_IsObject(node) && !cJSON_IsNull(node))
        review_error(review, node, "%.200s must be a map of keys to values, not %s", node->string,
                     type_of(node));
    return cJSON_IsObject(node);
}

bool expect_string(struct review *review, const cJSON *node)
{
    double number;

    if (!node)
        return false;
    if (!cJSON_IsString(node))
        review_error(review, node, "%.200s must be a string, not %s", node->string, type_of(node));
    else if (scalar_resolve(node, &number) != SCALAR_STRING)
        review_error(review, node,
                     "%.200s must be a string, and Kubernetes refuses %s here; write \"%.100s\"",
                     node->string, type_of(node), json_text(node));
    return cJSON_IsString(node);
}

bool expect_count(struct review *review, const cJSON *node, int32_t *count)
{
    double number;

    if (!node)
        return false;
    if (scalar_resolve(node, &number) != SCALAR_NUMBER) {
        review_error(review, node, "%s must be a whole number without quotes, and Kubernetes refuses %s here",
                     node->string, type_of(node));
        return false;
    }
    if (number < 0 || number > INT32_MAX || number != floor(number)) {
        review_error(review, node, "%s must be a whole number of 0 or more, not %.100s", node->string,
                     json_text(node));
        return false;
    }
    *count = (int32_t)number;
    return true;
}

void expect_fields(struct review *review, const cJSON *map, const char *const *known)
{
    const cJSON *member;

    if (!expect_map(review, map))
        return;
    cJSON_ArrayForEach (member, map) {
        const char *const *name = known;

        while (*name && !streq(*name, member->string))
            name++;
        if (!*name)
            review_error(review, member, "%s has no field \"%.200s\", and Kubernetes refuses it",
                         map->string ? map->string : review->manifest->kind, member->string);
    }
}

/* A fragment is worth checking too, so what is missing is only a warning, where the kind is beyond doubt. */
void expect_identity(struct review *review, const char *api_version)
{
    const struct manifest *manifest = review->manifest;
    const cJSON *metadata = JSON_AT(manifest->json, "metadata");

    if (!*manifest->api_version && !streq(manifest->kind, "Service"))
        review_warning(review, NULL, "this %s has no apiVersion; kubectl would refuse it", manifest->kind);
    else if (api_version && !streq(manifest->api_version, api_version))
        review_error(review, JSON_AT(manifest->json, "apiVersion"),
                     "the apiVersion of this %s must be %s, not \"%.100s\"", manifest->kind, api_version,
                     manifest->api_version);
    if (!JSON_AT(metadata, "name") && !JSON_AT(metadata, "generateName"))
        review_warning(review, metadata, "this %s has no name; kubectl would refuse it", manifest->kind);
}

struct string_map string_map_new(struct review *review, size_t capacity, const cJSON *whole)
{
    struct arena *arena = &review->manifests->arena;

    return (struct string_map){.items = arena_alloc(arena, capacity, sizeof(struct pair)),
                               .nodes = (const cJSON **)arena_alloc(arena, capacity, sizeof(cJSON *)),
                               .slots = arena_alloc(arena, 2 * capacity + 1, sizeof(size_t)),
                               .slot_count = 2 * capacity + 1,
                               .whole = whole};
}

/* The slot that has the key, or else the empty one that would. */
static size_t *slot_of(const struct string_map *map, const char *key)
{
    size_t at = fnv1a(FNV_BASIS, key) % map->slot_count;

    while (map->slots[at] && !streq(map->items[map->slots[at] - 1].key, key))
        at = (at + 1) % map->slot_count;
    return &map->slots[at];
}

void string_map_add(struct string_map *map, const char *key, const char *value, const cJSON *node)
{
    map->items[map->count] = (struct pair){key, value};
    map->nodes[map->count++] = node;
    if (!string_map_node(map, key))
        *slot_of(map, key) = map->count;
}

struct pairs string_map_pairs(const struct string_map *map)
{
    return (struct pairs){map->items, map->count};
}

const cJSON *string_map_node(const struct string_map *map, const char *key)
{
    size_t number = map->slots ? *slot_of(map, key) : 0;

    return number ? map->nodes[number - 1] : NULL;
}

static bool is_setting(const char *key)
{
    return is_setting_annotation(key) || setting_find(IN_CONFIG_AUTOSCALER, key) >= 0;
}

struct string_map take_string_map(struct review *review, const cJSON *node)
{
    struct string_map map = string_map_new(review, (size_t)cJSON_GetArraySize(node), node);
    const cJSON *member;

    if (!expect_map(review, node))
        return map;
    cJSON_ArrayForEach (member, node) {
        if (!cJSON_IsNull(member) && expect_string(review, member))
            string_map_add(&map, member->string, member->valuestring, member);
        else if (cJSON_IsNull(member) && is_setting(member->string))
            review_warning(review, member, "%.200s has no value, so it sets nothing", member->string);
    }
    return map;
}

struct string_map take_metadata(struct review *review, const cJSON *holder)
{
    const cJSON *metadata = JSON_AT(holder, "metadata");

    expect_map(review, metadata);
    expect_string(review, JSON_AT(metadata, "name"));
    expect_string(review, JSON_AT(metadata, "namespace"));
    take_string_map(review, JSON_AT(metadata, "labels"));
    return take_string_map(review, JSON_AT(metadata, "annotations"));
}

void report_in_map(void *arg, enum finding finding, const char *key, const char *message)
{
    const struct map_findings *where = arg;
    const cJSON *node = string_map_node(where->map, key);

    if (finding == FINDING_ERROR || finding == FINDING_WARNING)
        review_remark(where->review, node ? node : where->map->whole, finding, "%s", message);
}
