#include "explain_objects.h"

#include "base/clock.h"
#include "base/parse.h"
#include "explain_members.h"
#include "explain_merge.h"
#include "knative/names.h"
#include "knative/objects.h"
#include "knative/resources.h"
#include "session.h"
#include "settings/service_settings.h"
#include "settings/table.h"

#define EVENTS_SHOWN 8

static const struct kube_resource EVENTS = {"v1", "Event", "events"};

struct inquiry {
    const char *name;
    cJSON *routes, *revisions;
};

static void take_route(void *arg, const cJSON *json)
{
    cJSON_AddItemToArray(((struct inquiry *)arg)->routes, cJSON_Duplicate(json, true));
}

static const char *name_of(const cJSON *object)
{
    return text(JSON_AT(object, "metadata"), "name");
}

/* -1 if the Route does not name the revision. */
static int32_t percent_from(const cJSON *route, const char *revision)
{
    const cJSON *target;
    int64_t percent = -1;

    cJSON_ArrayForEach (target, JSON_AT(route, "status", "traffic"))
        if (streq(text(target, "revisionName"), revision))
            percent = MAX(percent, 0) + json_int32(JSON_AT(target, "percent"), 0);
    return (int32_t)MIN(percent, 100);
}

/* The one of the revision's Service, or else the first that names it; or NULL. */
static const cJSON *route_of(const struct inquiry *inquiry, const struct autoscaler *autoscaler)
{
    const cJSON *route, *found = NULL;

    cJSON_ArrayForEach (route, inquiry->routes) {
        bool names_it = percent_from(route, autoscaler->object.name) >= 0;

        if (names_it && streq(name_of(route), inquiry->name))
            return route;
        if (streq(name_of(route), autoscaler->service) || (names_it && !found))
            found = route;
    }
    return found;
}

static void add_finding(void *arg, enum finding finding, UNUSED const char *key, const char *message)
{
    if (finding == FINDING_ERROR || finding == FINDING_WARNING)
        cJSON_AddItemToArray(arg, cJSON_CreateString(message));
}

/* A team cannot read config-autoscaler. Knative admitted the revision, so that allows its initial-scale. */
static void add_findings(cJSON *array, const struct autoscaler *autoscaler, const cJSON *route_json)
{
    static const struct pair ZERO_ALLOWED = {"allow-zero-initial-scale", "true"};
    struct cluster_settings *cluster = cluster_settings_new();
    struct findings findings = {add_finding, array};
    struct object *route = object_decode(KIND_ROUTE, route_json, clock_now());

    cluster_settings_load(cluster, CONFIG_AUTOSCALER, (struct pairs){&ZERO_ALLOWED, 1}, NULL);
    settings_check_annotations(cluster, autoscaler->annotations, &findings);
    service_settings_free(service_settings_parse(OBJECT_AS(route, route)->annotations, &findings));
    object_free(route);
    cluster_settings_free(cluster);
}

/* A reason for another desiredScale was left behind when Knative's own autoscaler took over. */
static void add_count(cJSON *json, const struct autoscaler *autoscaler, const cJSON *status)
{
    const char *stored = text(JSON_AT(status, "annotations"), ANNOTATION_REASON);
    cJSON *reason = json_parse(stored, strlen(stored), &(struct err){0});
    bool current =
        reason && json_int32(JSON_AT(reason, "desiredScale"), UNSTATED) == autoscaler->desired_scale;
    int32_t desired = MAX(0, autoscaler->desired_scale);

    cJSON_AddNumberToObject(json, "replicas",
                            current ? json_int32(JSON_AT(reason, "replicas"), desired) : desired);
    cJSON_AddNumberToObject(json, "readyPods", MAX(0, autoscaler->actual_scale));
    if (current) {
        cJSON_AddStringToObject(json, "rule", text(reason, "rule"));
        cJSON_AddStringToObject(json, "reason", text(reason, "reason"));
        cJSON_AddStringToObject(json, "asOf", text(reason, "time"));
    }
    cJSON_Delete(reason);
}

static cJSON *describe(const struct autoscaler *autoscaler, const cJSON *object, const cJSON *route)
{
    const cJSON *status = JSON_AT(object, "status"), *conditions = JSON_AT(status, "conditions");
    const char *reachability = text(JSON_AT(object, "spec"), "reachability");
    int32_t percent = percent_from(route, autoscaler->object.name), generation = 0;
    cJSON *json = cJSON_CreateObject();

    parse_int32(text(JSON_AT(object, "metadata", "labels"), "serving.knative.dev/configurationGeneration"),
                &generation);
    cJSON_AddStringToObject(json, "namespace", autoscaler->object.namespace);
    cJSON_AddStringToObject(json, "name", autoscaler->object.name);
    cJSON_AddStringToObject(json, "uid", autoscaler->object.uid);
    cJSON_AddStringToObject(json, "service", autoscaler->service);
    cJSON_AddNumberToObject(json, "generation", generation);
    cJSON_AddBoolToObject(json, "managed", autoscaler->kpa);
    cJSON_AddBoolToObject(json, "retired",
                          percent < 0 && streq(reachability, "Unreachable") && autoscaler->actual_scale <= 0);
    if (percent >= 0) {
        cJSON_AddStringToObject(json, "route", name_of(route));
        cJSON_AddNumberToObject(json, "percent", percent);
    }
    add_count(json, autoscaler, status);
    cJSON_AddItemToObject(json, "conditions",
                          conditions ? cJSON_Duplicate(conditions, true) : cJSON_CreateArray());
    add_findings(cJSON_AddArrayToObject(json, "findings"), autoscaler, route);
    cJSON_AddArrayToObject(json, "events");
    return json;
}

static void take_autoscaler(void *arg, const cJSON *json)
{
    struct inquiry *inquiry = arg;
    struct object *object = object_decode(KIND_AUTOSCALER, json, clock_now());
    const struct autoscaler *autoscaler = OBJECT_AS(autoscaler, object);
    const cJSON *route = route_of(inquiry, autoscaler);
    const char *name = inquiry->name;

    if (!*name || streq(name, object->name) || streq(name, autoscaler->service) ||
        streq(name, name_of(route)))
        cJSON_AddItemToArray(inquiry->revisions, describe(autoscaler, json, route));
    object_free(object);
}

static void take_event(void *arg, const cJSON *event)
{
    const cJSON *revision;

    cJSON_ArrayForEach (revision, ((struct inquiry *)arg)->revisions) {
        if (!streq(text(revision, "uid"), text(JSON_AT(event, "involvedObject"), "uid")))
            continue;

        cJSON *events = cJSON_GetObjectItem(revision, "events"), *json = cJSON_CreateObject();

        cJSON_AddStringToObject(json, "time",
                                text(event, JSON_AT(event, "lastTimestamp") ? "lastTimestamp" : "eventTime"));
        cJSON_AddStringToObject(json, "type", text(event, "type"));
        cJSON_AddStringToObject(json, "reason", text(event, "reason"));
        cJSON_AddStringToObject(json, "message", text(event, "message"));
        cJSON_AddNumberToObject(json, "count", json_int32(JSON_AT(event, "count"), 1));
        cJSON_AddItemToArray(events, json);
        json_sort(events, compare_times);
        if (cJSON_GetArraySize(events) > EVENTS_SHOWN)
            cJSON_DeleteItemFromArray(events, 0);
    }
}

/* A Service's newest revision is never left out of the text: if it has failed, it is the one to look at. */
static void keep_newest(cJSON *revisions)
{
    cJSON *revision, *newest = revisions->child;

    cJSON_ArrayForEach (revision, revisions)
        if (number(revision, "generation") >= number(newest, "generation"))
            newest = revision;
    if (newest)
        cJSON_ReplaceItemInObject(newest, "retired", cJSON_CreateFalse());
}

/* Knative makes no PodAutoscaler for a revision whose image it cannot find. */
static bool check_found(const struct inquiry *inquiry, struct err *err)
{
    const cJSON *route;

    cJSON_ArrayForEach (route, inquiry->routes)
        if (!inquiry->revisions->child && streq(name_of(route), inquiry->name))
            return err_set(err, "no revision of %s has a PodAutoscaler yet; kubectl get revisions says why",
                           inquiry->name);
    return true;
}

cJSON *explain_from_objects(struct kube *kube, const char *namespace, const char *name, struct err *err)
{
    cJSON *answer = cJSON_CreateObject();
    struct inquiry inquiry = {name, cJSON_CreateArray(), cJSON_AddArrayToObject(answer, "revisions")};
    struct kube_selection routes = {.resource = &RESOURCES[KIND_ROUTE], .namespace = namespace};
    struct kube_selection autoscalers = {.resource = &RESOURCES[KIND_AUTOSCALER], .namespace = namespace};
    struct kube_selection events = {
        .resource = &EVENTS, .namespace = namespace, .field_selector = "involvedObject.kind=PodAutoscaler"};
    bool ok = session_list(kube, routes, take_route, &inquiry, err) &&
              session_list(kube, autoscalers, take_autoscaler, &inquiry, err) &&
              session_list(kube, events, take_event, &inquiry, err) && check_found(&inquiry, err);

    if (*name)
        keep_newest(inquiry.revisions);
    cJSON_Delete(inquiry.routes);
    if (!ok)
        cJSON_Delete(answer);
    return ok ? answer : NULL;
}
