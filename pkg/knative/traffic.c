#include "knative/traffic.h"

#include "knative/words.h"

static int compare_targets(const void *first, const void *second)
{
    const struct traffic_target *a = first, *b = second;
    int order = strcmp(a->revision, b->revision);

    return order != 0 ? order : strcmp(a->configuration, b->configuration);
}

struct traffic traffic_decode(struct arena *arena, const cJSON *array)
{
    if (!cJSON_IsArray(array) || !array->child)
        return (struct traffic){0};

    size_t count = (size_t)cJSON_GetArraySize(array), shares = 0, tags = 0;
    struct traffic_target *targets = arena_alloc(arena, count, sizeof *targets);
    const cJSON *item;

    cJSON_ArrayForEach (item, array) {
        int32_t percent = json_int32(JSON_AT(item, "percent"), 0);
        struct traffic_target *target = &targets[percent > 0 ? shares++ : count - ++tags];

        target->revision = keep_text(arena, JSON_AT(item, "revisionName"));
        target->configuration = *target->revision ? "" : keep_text(arena, JSON_AT(item, "configurationName"));
        target->percent = MAX(0, MIN(100, percent));
    }
    qsort(targets + shares, tags, sizeof *targets, compare_targets);
    return (struct traffic){targets, count, tags};
}

bool traffic_has_tag(struct traffic traffic, const char *revision, const char *configuration)
{
    return traffic.tags > 0 && bsearch(&(struct traffic_target){revision, configuration, 0},
                                       traffic.items + traffic_shares(traffic), traffic.tags,
                                       sizeof *traffic.items, compare_targets);
}
