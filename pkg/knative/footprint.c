#include "knative/footprint.h"

#include "base/quantity.h"
#include "knative/words.h"

/* No node has more kinds than this for one pod. */
#define RESOURCES_MAX 16

/* Kubernetes takes the limit for a request that is not given. */
double container_request(const cJSON *container, const char *resource)
{
    const cJSON *request = JSON_AT(container, "resources", "requests", resource);
    const cJSON *given = request ? request : JSON_AT(container, "resources", "limits", resource);
    double amount;

    if (cJSON_IsNumber(given))
        return given->valuedouble;
    return parse_quantity(json_text(given), &amount) ? amount : 0;
}

/* As the scheduler counts: an init container runs alone, beside the sidecars that were started before it. */
static double pod_request(const cJSON *spec, const char *resource)
{
    const cJSON *container;
    double lasting = 0, at_start = 0;

    cJSON_ArrayForEach (container, JSON_AT(spec, "initContainers")) {
        double amount = container_request(container, resource);

        at_start = MAX(at_start, lasting + amount);
        if (streq(json_text(JSON_AT(container, "restartPolicy")), "Always"))
            lasting += amount;
    }
    cJSON_ArrayForEach (container, JSON_AT(spec, "containers"))
        lasting += container_request(container, resource);
    return MAX(lasting, at_start);
}

struct draft {
    const cJSON *spec;
    struct resource_request requests[RESOURCES_MAX];
    size_t count;
};

static void add_resources(struct draft *draft, const cJSON *resources)
{
    const cJSON *resource;

    cJSON_ArrayForEach (resource, resources) {
        size_t at = 0;

        if (!resource->string)
            return;
        while (at < draft->count && !streq(draft->requests[at].resource, resource->string))
            at++;

        double amount = at == draft->count ? pod_request(draft->spec, resource->string) : 0;

        if (amount > 0 && at < RESOURCES_MAX)
            draft->requests[draft->count++] = (struct resource_request){resource->string, amount};
    }
}

static void add_containers(struct draft *draft, const cJSON *containers)
{
    const cJSON *container;

    cJSON_ArrayForEach (container, containers) {
        add_resources(draft, JSON_AT(container, "resources", "requests"));
        add_resources(draft, JSON_AT(container, "resources", "limits"));
    }
}

const struct footprint *footprint_decode(struct arena *arena, const cJSON *spec)
{
    struct draft draft = {.spec = spec};
    const cJSON *selector = JSON_AT(spec, "nodeSelector");

    add_containers(&draft, JSON_AT(spec, "containers"));
    add_containers(&draft, JSON_AT(spec, "initContainers"));
    if (draft.count == 0 && !selector)
        return NULL;

    struct footprint *footprint =
        arena_alloc(arena, 1, sizeof *footprint + draft.count * sizeof *footprint->requests);

    if (selector)
        footprint->node_selector = pairs_from_json(arena, selector, NULL);
    footprint->count = draft.count;
    for (size_t i = 0; i < draft.count; i++)
        footprint->requests[i] =
            (struct resource_request){keep_word(arena, draft.requests[i].resource), draft.requests[i].amount};
    return footprint;
}

double footprint_amount(const struct footprint *footprint, const char *resource)
{
    for (size_t i = 0; footprint && i < footprint->count; i++)
        if (streq(footprint->requests[i].resource, resource))
            return footprint->requests[i].amount;
    return streq(resource, "pods");
}

/* Each maker's device plugin has its own name for them: nvidia.com/gpu, amd.com/gpu, gpu.intel.com/i915. */
double footprint_gpus(const struct footprint *footprint)
{
    double gpus = 0;

    for (size_t i = 0; footprint && i < footprint->count; i++) {
        const char *name = footprint->requests[i].resource;

        if (streq(strchrnul(name, '/'), "/gpu") || streq(name, "gpu.intel.com/i915") ||
            streq(name, "gpu.intel.com/xe"))
            gpus += footprint->requests[i].amount;
    }
    return gpus;
}

bool footprint_selects(const struct footprint *footprint, struct pairs labels)
{
    for (size_t i = 0; i < labels.count; i++) {
        const char *value = footprint ? pairs_get(footprint->node_selector, labels.items[i].key) : NULL;

        if (!value || !streq(value, labels.items[i].value))
            return false;
    }
    return true;
}
