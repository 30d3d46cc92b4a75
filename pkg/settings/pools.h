/* The pools of config-autoscaler:
 *
 *   pool.a100: "16 nvidia.com/gpu on gpu-type=a100"
 *   pool.a100.search: "guarantee=6 limit=12 priority=10"
 *
 * An amount is a whole number of thousandths of the resource, so that sums of cores are exact. */
#pragma once

#include <math.h>

#include "settings/settings.h"

#define POOL_PREFIX "pool."

/* What one namespace may have of a pool. */
struct pool_terms {
    const char *namespace;
    double guarantee, limit; /* amounts; the limit may be infinite */
    int32_t priority;
};

struct pool_spec {
    const char *name, *resource;
    struct pairs node_selector;
    double size; /* an amount */
    struct pool_terms *terms;
    size_t term_count;
};

/* Zeroed, there are none. It owns all that it points to, until the next load. */
struct pool_specs {
    struct pool_spec *items; /* by name */
    size_t count;
    struct pairs given; /* the keys as the ConfigMap has them */
    struct pairs texts; /* the keys in force, each with its last good value */
    int mistakes;       /* keys whose present value is not valid */
    struct arena arena;
};

/* Takes the pool keys of the ConfigMap's whole data, as cluster_settings_load takes the others. */
bool pool_specs_load(struct pool_specs *specs, struct pairs data, const struct findings *findings);
/* One pool's keys in force, as JSON, for a later process. The caller frees the text. */
char *pool_specs_save(const struct pool_specs *specs, const char *name);
/* Takes from such a text the last good values that it lacks. Returns true if that changes anything. */
bool pool_specs_recall(struct pool_specs *specs, const char *saved, const struct findings *findings);
void pool_specs_free(struct pool_specs *specs);

const struct pool_spec *pool_spec_named(const struct pool_specs *specs, const char *name); /* or NULL */
/* `key` is NAMESPACE/NAME. A namespace that has no key has no guarantee, no limit and priority 0. */
struct pool_terms pool_terms_for(const struct pool_spec *spec, const char *key);

static inline double amount_of(double quantity)
{
    return round(quantity * 1000);
}

/* As Kubernetes would take it: 16, 2.5 or 64Gi. */
struct time_text format_quantity(double amount);
