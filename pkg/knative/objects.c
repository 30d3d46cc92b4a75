#include "knative/objects.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "knative/pod.h"
#include "knative/words.h"

#define CLASS_ANNOTATION "autoscaling.knative.dev/class"
#define SIGNALS_ANNOTATION "autoscaling.knative.dev/signals"
#define CLASS_KPA "kpa.autoscaling.knative.dev"

static const cJSON *label(const cJSON *json, const char *key)
{
    return JSON_AT(json, "metadata", "labels", key);
}

/* Misspelt keys are kept too, so that they can be warned of; Knative's own bookkeeping is not. */
static bool could_be_setting(const char *key, UNUSED const char *value)
{
    static const char *const BOOKKEEPING[] = {
        "serving.knative.dev/creator",
        "serving.knative.dev/lastModifier",
        "serving.knative.dev/routes",
        "serving.knative.dev/routingStateModified",
    };

    for (size_t i = 0; i < COUNT_OF(BOOKKEEPING); i++)
        if (streq(key, BOOKKEEPING[i]))
            return false;
    return has_prefix(key, "autoscal") || has_prefix(key, "serving.");
}

static struct pairs decode_annotations(struct arena *arena, const cJSON *json)
{
    return pairs_from_json(arena, JSON_AT(json, "metadata", "annotations"), could_be_setting);
}

static struct target_ref decode_target(struct arena *arena, const cJSON *reference)
{
    return (struct target_ref){
        .api_version = keep_text(arena, JSON_AT(reference, "apiVersion")),
        .kind = keep_text(arena, JSON_AT(reference, "kind")),
        .name = keep_text(arena, JSON_AT(reference, "name")),
    };
}

static const char *decode_owner_uid(struct arena *arena, const cJSON *json)
{
    const cJSON *owner;

    cJSON_ArrayForEach (owner, JSON_AT(json, "metadata", "ownerReferences"))
        if (cJSON_IsTrue(JSON_AT(owner, "controller")))
            return keep_text(arena, JSON_AT(owner, "uid"));
    return "";
}

static int32_t count_in_text(const cJSON *string)
{
    int32_t count;

    return parse_int32(json_text(string), &count) && count >= 0 ? count : UNSTATED;
}

static const struct rollout_status *decode_rollout(struct arena *arena, const cJSON *annotation)
{
    if (!annotation)
        return &NO_ROLLOUT_STATUS;

    struct rollout_status *status = arena_alloc(arena, 1, sizeof *status);

    *status = rollout_status_parse(json_text(annotation));
    return status;
}

static void decode_autoscaler(struct object *object, const cJSON *json, UNUSED struct instant now)
{
    struct autoscaler *pa = OBJECT_AS(autoscaler, object);
    struct arena *arena = &object->arena;
    const cJSON *spec = JSON_AT(json, "spec"), *status = JSON_AT(json, "status");

    pa->annotations = decode_annotations(arena, json);
    pa->kpa = streq(json_text(JSON_AT(json, "metadata", "annotations", CLASS_ANNOTATION)), CLASS_KPA);
    pa->service = keep_text(arena, label(json, "serving.knative.dev/service"));
    pa->configuration = keep_text(arena, label(json, "serving.knative.dev/configuration"));
    pa->revision_uid = keep_text(arena, label(json, LABEL_REVISION_UID));
    pa->target = decode_target(arena, JSON_AT(spec, "scaleTargetRef"));
    pa->protocol = keep_text(arena, JSON_AT(spec, "protocolType"));
    pa->container_concurrency = MAX(0, json_int32(JSON_AT(spec, "containerConcurrency"), 0));
    pa->service_name = keep_text(arena, JSON_AT(status, "serviceName"));
    pa->metrics_service_name = keep_text(arena, JSON_AT(status, "metricsServiceName"));
    pa->summary = keep_text(arena, JSON_AT(status, "annotations", ANNOTATION_SUMMARY));
    pa->has_reason = JSON_AT(status, "annotations", ANNOTATION_REASON);
    pa->desired_scale = json_int32(JSON_AT(status, "desiredScale"), UNSTATED);
    pa->actual_scale = json_int32(JSON_AT(status, "actualScale"), UNSTATED);
    pa->published_demand = count_in_text(JSON_AT(status, "annotations", ANNOTATION_DEMAND));
    pa->rollout = decode_rollout(arena, JSON_AT(status, "annotations", ANNOTATION_ROLLOUT));
    pa->published_order = count_in_text(JSON_AT(status, "annotations", ANNOTATION_ORDERED));
}

static void decode_revision(struct object *object, const cJSON *json, UNUSED struct instant now)
{
    struct revision *revision = OBJECT_AS(revision, object);
    const char *state = json_text(label(json, "serving.knative.dev/routingState"));
    int32_t timeout = json_int32(JSON_AT(json, "spec", "timeoutSeconds"), 0);

    revision->annotations = decode_annotations(&object->arena, json);
    revision->configuration = keep_text(&object->arena, label(json, "serving.knative.dev/configuration"));
    revision->ordinal = count_in_text(label(json, "serving.knative.dev/configurationGeneration"));
    revision->routing_state = streq(state, "active")    ? ROUTING_ACTIVE
                              : streq(state, "reserve") ? ROUTING_RESERVE
                              : streq(state, "pending") ? ROUTING_PENDING
                                                        : ROUTING_UNSET;
    revision->request_timeout = timeout > 0 ? timeout * SECOND : DEFAULT_REQUEST_TIMEOUT;
    revision->footprint = footprint_decode(&object->arena, JSON_AT(json, "spec"));
    if (pairs_get(revision->annotations, SIGNALS_ANNOTATION))
        revision->container = serving_container_decode(&object->arena, JSON_AT(json, "spec"));
}

static void decode_deployment(struct object *object, const cJSON *json, UNUSED struct instant now)
{
    struct deployment *deployment = OBJECT_AS(deployment, object);

    deployment->revision_uid = keep_text(&object->arena, label(json, LABEL_REVISION_UID));
    deployment->replicas = MAX(0, json_int32(JSON_AT(json, "spec", "replicas"), 1));
    deployment->ready_replicas = json_int32(JSON_AT(json, "status", "readyReplicas"), 0);
    deployment->failure = replica_failure_decode(&object->arena, JSON_AT(json, "status"));
}

static void decode_sks(struct object *object, const cJSON *json, UNUSED struct instant now)
{
    struct sks *sks = OBJECT_AS(sks, object);
    struct arena *arena = &object->arena;
    const cJSON *spec = JSON_AT(json, "spec");

    sks->owner_uid = decode_owner_uid(arena, json);
    sks->target = decode_target(arena, JSON_AT(spec, "objectRef"));
    sks->protocol = keep_text(arena, JSON_AT(spec, "protocolType"));
    sks->activators = json_int32(JSON_AT(spec, "numActivators"), 0);
    sks->proxy = streq(json_text(JSON_AT(spec, "mode")), "Proxy");
    sks->service_name = keep_text(arena, JSON_AT(json, "status", "serviceName"));
    sks->private_service_name = keep_text(arena, JSON_AT(json, "status", "privateServiceName"));
}

static void decode_metric(struct object *object, const cJSON *json, UNUSED struct instant now)
{
    struct metric *metric = OBJECT_AS(metric, object);

    metric->owner_uid = decode_owner_uid(&object->arena, json);
    metric->scrape_target = keep_text(&object->arena, JSON_AT(json, "spec", "scrapeTarget"));
    metric->stable_window_ns = json_integer(JSON_AT(json, "spec", "stableWindow"), 0);
    metric->panic_window_ns = json_integer(JSON_AT(json, "spec", "panicWindow"), 0);
}

bool has_rollout_duration(struct pairs annotations)
{
    const char *text = pairs_get(annotations, "serving.knative.dev/rollout-duration");
    int64_t duration;

    text = text ? text : pairs_get(annotations, "serving.knative.dev/rolloutDuration");
    return text && parse_duration(text, &duration) && duration > 0;
}

static void decode_route(struct object *object, const cJSON *json, UNUSED struct instant now)
{
    struct route *route = OBJECT_AS(route, object);
    const cJSON *ready = find_condition(JSON_AT(json, "status"), CONDITION_READY);
    const cJSON *assigned = find_condition(JSON_AT(json, "status"), "AllTrafficAssigned");

    route->annotations = decode_annotations(&object->arena, json);
    route->service = keep_text(&object->arena, label(json, "serving.knative.dev/service"));
    route->spec = traffic_decode(&object->arena, JSON_AT(json, "spec", "traffic"));
    route->status = traffic_decode(&object->arena, JSON_AT(json, "status", "traffic"));
    route->settled = object->observed_generation == object->generation && ready &&
                     !streq(json_text(JSON_AT(ready, "status")), "Unknown");
    route->failure = streq(json_text(JSON_AT(assigned, "status")), "False")
                         ? keep_quote(&object->arena, json_text(JSON_AT(assigned, "message")))
                         : "";
    route->gradual = has_rollout_duration(route->annotations);
}

static void decode_config_map(struct object *object, const cJSON *json, UNUSED struct instant now)
{
    OBJECT_AS(config_map, object)->data = pairs_from_json(&object->arena, JSON_AT(json, "data"), NULL);
}

/* An object is allocated and freed through its struct object. */
#define STARTS_WITH_OBJECT(type) \
    _Static_assert(offsetof(struct type, object) == 0, #type " starts with its object")
STARTS_WITH_OBJECT(autoscaler);
STARTS_WITH_OBJECT(revision);
STARTS_WITH_OBJECT(deployment);
STARTS_WITH_OBJECT(sks);
STARTS_WITH_OBJECT(metric);
STARTS_WITH_OBJECT(pod);
STARTS_WITH_OBJECT(route);
STARTS_WITH_OBJECT(service);
STARTS_WITH_OBJECT(config_map);

static const struct {
    size_t size;
    void (*decode)(struct object *object, const cJSON *json, struct instant now); /* may be NULL */
    bool has_conditions;
} DECODERS[] = {
    [KIND_AUTOSCALER] = {sizeof(struct autoscaler), decode_autoscaler, true},
    [KIND_REVISION] = {sizeof(struct revision), decode_revision, true},
    [KIND_DEPLOYMENT] = {sizeof(struct deployment), decode_deployment, false},
    [KIND_SKS] = {sizeof(struct sks), decode_sks, true},
    [KIND_METRIC] = {sizeof(struct metric), decode_metric, true},
    [KIND_POD] = {sizeof(struct pod), pod_decode, false},
    [KIND_ROUTE] = {sizeof(struct route), decode_route, false},
    [KIND_SERVICE] = {sizeof(struct service), NULL, true},
    [KIND_CONFIG_MAP] = {sizeof(struct config_map), decode_config_map, false},
};
_Static_assert(COUNT_OF(DECODERS) == KIND_COUNT, "each kind has a decoder");

static struct object *decode_into(struct arena first, enum kind kind, const cJSON *json, struct instant now)
{
    struct object *object = arena_alloc(&first, 1, DECODERS[kind].size);
    struct arena *arena = &object->arena;
    const cJSON *metadata = JSON_AT(json, "metadata"), *status = JSON_AT(json, "status");
    msec created;

    *arena = first;
    object->kind = kind;
    object->namespace = keep_text(arena, JSON_AT(metadata, "namespace"));
    object->name = keep_text(arena, JSON_AT(metadata, "name"));
    object->uid = keep_text(arena, JSON_AT(metadata, "uid"));
    object->version = version_of(json);
    object->generation = json_integer(JSON_AT(metadata, "generation"), 0);
    object->observed_generation = json_integer(JSON_AT(status, "observedGeneration"), 0);
    object->deleting = *json_text(JSON_AT(metadata, "deletionTimestamp"));
    object->created = parse_timestamp(json_text(JSON_AT(metadata, "creationTimestamp")), &created)
                          ? mono_of_stamp(now, created)
                          : now.mono;
    if (DECODERS[kind].has_conditions)
        object->conditions = conditions_decode(arena, JSON_AT(status, "conditions"), now);
    if (DECODERS[kind].decode)
        DECODERS[kind].decode(object, json, now);
    return object;
}

/* Objects are most of kpad's memory, so each is decoded once to measure it, and then into a block that fits.
 */
struct object *object_decode(enum kind kind, const cJSON *json, struct instant now)
{
    struct object *draft = decode_into((struct arena){0}, kind, json, now);
    size_t size = arena_used(draft->arena);

    object_free(draft);
    return decode_into(arena_of_size(size), kind, json, now);
}

void object_inherit(struct object *object, struct object *before)
{
    conditions_inherit(object->conditions, before->conditions);
    if (object->kind == KIND_POD)
        pod_inherit(OBJECT_AS(pod, object), OBJECT_AS(pod, before));
}

void object_free(struct object *object)
{
    if (object)
        arena_free(object->arena);
}

uint64_t version_of(const cJSON *json)
{
    return strtoull(json_text(JSON_AT(json, "metadata", "resourceVersion")), NULL, 10);
}

void version_add(cJSON *metadata, const struct object *object)
{
    json_add_format(metadata, "resourceVersion", "%ju", (uintmax_t)object->version);
}
