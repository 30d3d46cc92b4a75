/* The container of a Revision that serves its requests. */
#pragma once

#include "base/arena.h"
#include "base/json.h"

struct serving_container {
    const char *name;
    int32_t port;
    double cpu_request, memory_request; /* cores and bytes; 0 for none */
};

/* From a Revision's spec. The result lives in `arena`. */
const struct serving_container *serving_container_decode(struct arena *arena, const cJSON *spec);
