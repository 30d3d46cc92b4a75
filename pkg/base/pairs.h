/* A short list of keys and values: annotations, or a ConfigMap's data. It owns nothing. */
#pragma once

#include <cjson/cJSON.h>

#include "base/arena.h"
#include "base/mem.h"

struct pair {
    const char *key, *value;
};

struct pairs {
    const struct pair *items;
    size_t count;
};

const char *pairs_get(struct pairs pairs, const char *key); /* NULL when absent */
bool pairs_equal(struct pairs a, struct pairs b);

/* Copies into `arena` the string members of `object` that `wanted` accepts (all, if it is NULL). */
struct pairs pairs_from_json(struct arena *arena, const cJSON *object,
                             bool (*wanted)(const char *key, const char *value));
