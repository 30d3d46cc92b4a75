#include "base/pairs.h"

const char *pairs_get(struct pairs pairs, const char *key)
{
    for (size_t i = 0; i < pairs.count; i++)
        if (streq(pairs.items[i].key, key))
            return pairs.items[i].value;
    return NULL;
}

bool pairs_equal(struct pairs a, struct pairs b)
{
    if (a.count != b.count)
        return false;
    for (size_t i = 0; i < a.count; i++)
        if (!streq(a.items[i].key, b.items[i].key) || !streq(a.items[i].value, b.items[i].value))
            return false;
    return true;
}

static bool takes(const cJSON *member, bool (*wanted)(const char *, const char *))
{
    return member->string && cJSON_IsString(member) &&
           (!wanted || wanted(member->string, member->valuestring));
}

struct pairs pairs_from_json(struct arena *arena, const cJSON *object,
                             bool (*wanted)(const char *key, const char *value))
{
    const cJSON *member;
    size_t count = 0;
    cJSON_ArrayForEach (member, object)
        count += takes(member, wanted);
    if (!count)
        return (struct pairs){0};

    struct pair *items = arena_alloc(arena, count, sizeof *items), *next = items;
    cJSON_ArrayForEach (member, object)
        if (takes(member, wanted))
            *next++ =
                (struct pair){arena_strdup(arena, member->string), arena_strdup(arena, member->valuestring)};
    return (struct pairs){items, count};
}
