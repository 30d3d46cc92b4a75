/* The few fields that kpad needs of each object that it watches. An object owns all that it points to, and no
 * text in it is NULL: what is absent is "". */
#pragma once

#include "base/pairs.h"
#include "knative/container.h"
#include "knative/footprint.h"
#include "knative/object.h"
#include "knative/pod.h"
#include "knative/replica_failure.h"
#include "knative/rollout_status.h"
#include "knative/traffic.h"

/* A count that the object does not give. */
#define UNSTATED (-1)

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
    bool kpa;        /* of the class that kpad serves */
    bool has_reason; /* in its status; the daemon never reads it back */
    /* Its status. */
    const char *service_name, *metrics_service_name;
    int32_t desired_scale, actual_scale, published_demand, published_order; /* each may be UNSTATED */
    const struct rollout_status *rollout; /* &NO_ROLLOUT_STATUS without the annotation */
    const char *summary;                  /* for summary/summary.h to read */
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
    const struct footprint *footprint;         /* may be NULL */
};

struct deployment {
    struct object object;
    const char *revision_uid;
    struct replica_failure failure;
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

struct route {
    struct object object;
    struct pairs annotations; /* those that could be settings */
    const char *service;      /* the Knative Service that it belongs to */
    const char *failure;      /* why Knative cannot assign the traffic of its spec */
    struct traffic spec, status;
    bool settled; /* Ready is True or False at this generation */
    bool gradual; /* it has a rollout-duration */
};

/* Of a Route's annotations, or a Service's. */
bool has_rollout_duration(struct pairs annotations);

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
/* Carries over what is known of an earlier version of the same object. */
void object_inherit(struct object *object, struct object *before);
void object_free(struct object *object); /* accepts NULL */

/* The resourceVersion, which rises with each change within a kind; 0 without one. */
uint64_t version_of(const cJSON *json);
/* Adds it to the metadata of a patch, which then fails if the object has changed. */
void version_add(cJSON *metadata, const struct object *object);
