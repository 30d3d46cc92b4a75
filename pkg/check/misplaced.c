/* Settings at the wrong level of an object, as one slip of the indentation leaves them. */
#include <ctype.h>
#include <strings.h>

#include "check/review.h"

bool is_setting_annotation(const char *key)
{
    return has_prefix(key, AUTOSCALING_PREFIX) || setting_find(ON_REVISION, key) >= 0 ||
           setting_find(ON_SERVICE, key) >= 0;
}

bool names_container_concurrency(const char *key)
{
    char letters[sizeof CONTAINER_CONCURRENCY + 1] = "";
    size_t length = 0;

    if (has_prefix(key, AUTOSCALING_PREFIX) || has_prefix(key, SERVING_PREFIX))
        key = strchr(key, '/') + 1;
    for (; *key; key++) {
        if (length == sizeof letters - 1)
            return false;
        if (!strchr("-_", *key))
            letters[length++] = (char)tolower((unsigned char)*key);
    }
    /* No other field starts like this, whatever became of the rest of the word. */
    return has_prefix(letters, "containerconc");
}

static bool is_among(const cJSON *node, const cJSON *const *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (nodes[i] == node)
            return true;
    return false;
}

#define IS_AMONG(node, array) is_among(node, array, COUNT_OF(array))

/* The field that `key` is meant to be, or NULL. */
static const char *field_meant(const struct homes *homes, const char *key, bool in_structure)
{
    if (names_container_concurrency(key) || (in_structure && strcasecmp(key, "concurrency") == 0))
        return CONTAINER_CONCURRENCY;
    for (const char *const *field = homes->fields; *field; field++)
        if (strcasecmp(*field, key) == 0)
            return *field;
    return NULL;
}

/* The annotation that a key without a prefix, such as minScale, is meant to be; or NULL. */
static const char *annotation_meant(const char *key)
{
    char whole[128];

    snprintf(whole, sizeof whole, AUTOSCALING_PREFIX "%s", key);

    int row = setting_find(ON_REVISION, whole);

    return row < 0 ? NULL : setting_table[row].keys[ON_REVISION].name;
}

static void check_member(struct review *review, const struct homes *homes, const cJSON *map,
                         const cJSON *member)
{
    bool takes_fields = IS_AMONG(map, homes->field_maps);
    bool in_structure = takes_fields || IS_AMONG(map, homes->structure);
    const char *key = member->string, *field = field_meant(homes, key, in_structure);

    if (field && !(takes_fields && streq(field, key)))
        review_error(review, member, "%.200s has no effect here; it is the field %s.%s", key,
                     homes->field_path, field);
    else if (IS_AMONG(map, homes->maps))
        return;
    else if (is_setting_annotation(key) && map->string && streq(map->string, "labels"))
        review_error(review, member, "this is a label, and has no effect; settings are annotations");
    else if (is_setting_annotation(key))
        review_error(review, member, "%.200s is misplaced, and has no effect here; it belongs in %s", key,
                     homes->annotation_path);
    else if (in_structure && annotation_meant(key))
        review_error(review, member, "%s is not a field; set %s in %s", key, annotation_meant(key),
                     homes->annotation_path);
    else if (streq(key, "name") && is_setting_annotation(json_text(member)))
        review_error(review, member, "%.200s has no effect as a name; it belongs in %s", json_text(member),
                     homes->annotation_path);
}

/* What controllers write there repeats the settings. */
static bool is_written_by_cluster(const cJSON *member)
{
    return member->string && (streq(member->string, "status") || streq(member->string, "managedFields"));
}

static void walk_workload(struct review *review, const struct homes *homes, const cJSON *node)
{
    const cJSON *child;

    cJSON_ArrayForEach (child, node) {
        if (cJSON_IsObject(node))
            check_member(review, homes, node, child);
        if (!is_written_by_cluster(child))
            walk_workload(review, homes, child);
    }
}

void find_misplaced_settings(struct review *review, const struct homes *homes)
{
    walk_workload(review, homes, review->manifest->json);
}

static void walk_config(struct review *review, const cJSON *node, const cJSON *home, const char *path)
{
    const cJSON *child;

    cJSON_ArrayForEach (child, node) {
        const char *key = cJSON_IsObject(node) ? child->string : "";

        if (setting_find(IN_CONFIG_AUTOSCALER, key) >= 0 || is_setting_annotation(key) ||
            names_container_concurrency(key))
            review_error(review, child, "%.200s is misplaced, and has no effect here; settings belong in %s",
                         key, path);
        if (child != home && !is_written_by_cluster(child))
            walk_config(review, child, home, path);
    }
}

void find_misplaced_config(struct review *review, const cJSON *home, const char *path)
{
    walk_config(review, review->manifest->json, home, path);
}
