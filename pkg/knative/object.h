/* What every watched object has, whatever its kind. */
#pragma once

#include "base/mem.h"
#include "knative/conditions.h"

enum kind {
    KIND_AUTOSCALER,
    KIND_REVISION,
    KIND_DEPLOYMENT,
    KIND_SKS,
    KIND_METRIC,
    KIND_POD,
    KIND_ROUTE,
    KIND_SERVICE,
    KIND_CONFIG_MAP,
    KIND_COUNT
};

/* The first member of the struct of each kind. */
struct object {
    struct arena arena;
    const char *namespace, *name, *uid;
    uint64_t version;
    struct conditions conditions; /* of Knative's kinds */
    int64_t generation, observed_generation;
    msec created; /* on the monotonic clock */
    enum kind kind;
    bool deleting;
    uint8_t listing; /* the cache's to use */
};

/* The whole of an object of a known kind: OBJECT_AS(pod, object) is a struct pod *. */
#define OBJECT_AS(type, pointer) CONTAINER_OF(pointer, struct type, object)
