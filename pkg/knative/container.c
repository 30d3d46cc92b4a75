#include "knative/container.h"

#include "knative/footprint.h"
#include "knative/words.h"

#define DEFAULT_PORT 8080

/* Of several, Knative lets only that one have a port. */
static const cJSON *find_serving(const cJSON *containers)
{
    const cJSON *container;

    cJSON_ArrayForEach (container, containers)
        if (cJSON_GetArraySize(JSON_AT(container, "ports")) > 0)
            return container;
    return cJSON_GetArrayItem(containers, 0);
}

const struct serving_container *serving_container_decode(struct arena *arena, const cJSON *spec)
{
    const cJSON *json = find_serving(JSON_AT(spec, "containers"));
    int32_t port = json_int32(JSON_AT(cJSON_GetArrayItem(JSON_AT(json, "ports"), 0), "containerPort"), 0);
    struct serving_container *container = arena_alloc(arena, 1, sizeof *container);

    *container = (struct serving_container){
        .name = keep_text(arena, JSON_AT(json, "name")),
        .port = port > 0 && port <= UINT16_MAX ? port : DEFAULT_PORT,
        .cpu_request = container_request(json, "cpu"),
        .memory_request = container_request(json, "memory"),
    };
    return container;
}
