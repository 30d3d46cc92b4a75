/* The few fields that kpad needs of each object that it watches. An object owns all that it points to, and no
 * text in it is NULL: what is absent is "". */
#pragma once

#include "base/pairs.h"
#include "knative/conditions.h"
#include "knative/container.h"

#define LABEL_REVISION "serving.knative.dev/revision"
#define LABEL_REVISION_UID "serving.knative.dev/revisionUID"
#define ANNOTATION_DEMAND "autoscaling.knative.dev/demand"
#define ANNOTATION_DELETION_COST "controller.kubernetes.io/pod-deletion-cost"
#define ANNOTATION_OWN_COST "autoscaling.knative.dev/deletion-cost"
#define REASON_NO_TRAFFIC "NoTraffic"
#define MESSAGE_NO_TRAFFIC "The target is not receiving traffic."

/* A count that the object does not give. */
#define UNSTATED (-1)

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

/* The first member of each struct below. */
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

struct target_ref {
    const char *api_version, *kind, *name;
};

/* A PodAutoscaler. */
struct autoscaler {
    struct object object;
    struct pairs annotations; /* those that could be settings */
    const char *service, *configuration, *revision_uid;
    struct target_ref target;
    const char *protocol;
    int32_t container_concurrency;
    bool kpa; /* of the class that kpad serves */
    /* Its status. */
    const char *service_name, *metrics_service_name;
    int32_t desired_scale, actual_scale, published_demand; /* each may be UNSTATED */
};

enum routing_state { ROUTING_UNSET, ROUTING_PENDING, ROUTING_ACTIVE, ROUTING_RESERVE };

#define DEFAULT_REQUEST_TIMEOUT (5 * MINUTE)

struct revision {
    struct object object;
    struct pairs annotations; /* those that could be settings */
    const char *configuration;
    int64_t ordinal; /* the generation of the Configuration that made it */
    enum routing_state routing_state;
    msec request_timeout;
    const struct serving_container *container; /* NULL unless it is annotated with signals */
};

struct deployment {
    struct object object;
    const char *revision_uid;
    const char *quota_error; /* why a quota refuses its pods */
    int32_t replicas, ready_replicas;
};

/* A ServerlessService. */
struct sks {
    struct object object;
    const char *owner_uid;
    struct target_ref target;
    const char *protocol;
    int32_t activators;
    bool proxy; /* the activator shall be in the path */
    const char *service_name, *private_service_name;
};

struct metric {
    struct object object;
    const char *owner_uid;
    const char *scrape_target;
    int64_t stable_window_ns, panic_window_ns;
};

enum pod_state { POD_READY, POD_UNREADY, POD_PENDING, POD_TERMINATING, POD_ENDED };

/* Why a pod does not get ready. When pods disagree, the earlier cause is the one reported. */
enum cause {
    CAUSE_IMAGE_PULL,
    CAUSE_BAD_CONFIG,
    CAUSE_OUT_OF_MEMORY,
    CAUSE_CRASH_LOOP,
    CAUSE_QUOTA,
    CAUSE_UNSCHEDULABLE,
    CAUSE_NOT_READY,
    CAUSE_NONE
};

enum cost_owner { COST_NONE, COST_OWN, COST_FOREIGN };

struct pod {
    struct object object;
    const char *revision_uid, *ip;
    const char *detail; /* of the cause, as a sentence */
    msec started;       /* on the monotonic clock */
    enum pod_state state;
    enum cause cause;
    enum cost_owner cost_owner;
    int32_t cost;
};

/* One entry of a Route's traffic. */
struct traffic_target {
    const char *revision;      /* "" in a spec that asks for a Configuration's latest */
    const char *configuration; /* set only then */
    int32_t percent;
};

struct traffic {
    const struct traffic_target *items;
    size_t count;
};

struct route {
    struct object object;
    struct pairs annotations; /* those that could be settings */
    const char *service;      /* the Knative Service that it belongs to */
    struct traffic spec, status;
};

/* A Knative Service, of which only the conditions matter. */
struct service {
    struct object object;
};

struct config_map {
    struct object object;
    struct pairs data;
};

/* Never fails: a field of the wrong type counts as absent. Free the result with object_free. */
struct object *object_decode(enum kind kind, const cJSON *json, struct instant now);
void object_free(struct object *object); /* accepts NULL */

/* The resourceVersion, which rises with each change within a kind; 0 without one. */
uint64_t version_of(const cJSON *json);
/* Adds it to the metadata of a patch, which then fails if the object has changed. */
void version_add(cJSON *metadata, const struct object *object);
