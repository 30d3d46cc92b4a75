/* A Route's traffic, arranged so that a question about one revision does not cost a walk over every tag. */
#pragma once

#include "base/arena.h"
#include "base/json.h"

struct traffic_target {
    const char *revision;      /* "" in a spec that asks for a Configuration's latest */
    const char *configuration; /* set only then */
    int32_t percent;
};

struct traffic {
    const struct traffic_target *items;
    size_t count;
    size_t tags; /* so many of the last items get no traffic, and are sorted. The others keep their order */
};

struct traffic traffic_decode(struct arena *arena, const cJSON *array);

/* The number of items before the tags. Their percents add up to 100, so they are few. */
static inline size_t traffic_shares(struct traffic traffic)
{
    return traffic.count - traffic.tags;
}

/* Whether one of the tags is for just that. One of the two names is "". */
bool traffic_has_tag(struct traffic traffic, const char *revision, const char *configuration);
