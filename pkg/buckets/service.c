#include "buckets/service.h"

#include "base/backoff.h"
#include "base/log.h"
#include "net/watcher.h"

/* In the order in which they are written. */
enum part { SERVICE, SLICE, ENDPOINTS, PARTS };

static const struct {
    struct kube_resource resource;
    const char *addresses; /* the one member that a new holder rewrites */
} KINDS[] = {
    [SERVICE] = {{"v1", "Service", "services"}, NULL},
    [SLICE] = {{"discovery.k8s.io/v1", "EndpointSlice", "endpointslices"}, "endpoints"},
    [ENDPOINTS] = {{"v1", "Endpoints", "endpoints"}, "subsets"},
};
_Static_assert(COUNT_OF(KINDS) == PARTS, "each part has a kind");

struct bucket_service {
    struct ev_loop *loop;
    struct kube *kube;
    const struct buckets_options *options;
    const char *name;
    enum part part;
    enum kube_verb verb;
    bool slices_forbidden; /* by the role of Knative before 1.22, which uses Endpoints */
    struct kube_call *call;
    ev_timer retry;
    unsigned failures;
};

static cJSON *add_list_of_one(cJSON *parent, const char *key)
{
    cJSON *item = cJSON_CreateObject();
    cJSON_AddItemToArray(cJSON_AddArrayToObject(parent, key), item);
    return item;
}

static cJSON *add_port(cJSON *parent, int number)
{
    cJSON *port = add_list_of_one(parent, "ports");
    cJSON_AddStringToObject(port, "name", "http");
    cJSON_AddStringToObject(port, "protocol", "TCP");
    json_add_integer(port, "port", number);
    return port;
}

static cJSON *wanted_object(const struct bucket_service *service)
{
    const char *ip = service->options->pod_ip;
    int port = service->options->port;
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "apiVersion", KINDS[service->part].resource.api_version);
    cJSON_AddStringToObject(object, "kind", KINDS[service->part].resource.kind);
    cJSON *metadata = cJSON_AddObjectToObject(object, "metadata");
    cJSON_AddStringToObject(metadata, "name", service->name);

    if (service->part == SERVICE) {
        json_add_integer(add_port(cJSON_AddObjectToObject(object, "spec"), port), "targetPort", port);
    } else if (service->part == SLICE) {
        cJSON *labels = cJSON_AddObjectToObject(metadata, "labels");
        cJSON_AddStringToObject(labels, "kubernetes.io/service-name", service->name);
        cJSON_AddStringToObject(object, "addressType", strchr(ip, ':') ? "IPv6" : "IPv4");
        cJSON *endpoint = add_list_of_one(object, "endpoints");
        cJSON_AddItemToObject(endpoint, "addresses", cJSON_CreateStringArray(&ip, 1));
        cJSON *conditions = cJSON_AddObjectToObject(endpoint, "conditions");
        cJSON_AddTrueToObject(conditions, "ready");
        cJSON_AddTrueToObject(conditions, "serving");
        cJSON_AddFalseToObject(conditions, "terminating");
        add_port(object, port);
    } else {
        cJSON *subset = add_list_of_one(object, "subsets");
        cJSON_AddStringToObject(add_list_of_one(subset, "addresses"), "ip", ip);
        add_port(subset, port);
    }
    return object;
}

static kube_done_fn on_reply;

/* Takes over `object`, which may be NULL. */
static void send_request(struct bucket_service *service, enum kube_verb verb, cJSON *object)
{
    char *body = object ? json_finish(object) : NULL;
    struct kube_request request = {
        .verb = verb,
        .resource = &KINDS[service->part].resource,
        .namespace = service->options->namespace,
        .name = verb == KUBE_CREATE ? NULL : service->name,
        .body = body,
    };
    service->verb = verb;
    service->call = kube_send(service->kube, &request, on_reply, service);
    free(body);
}

static void begin_part(struct bucket_service *service, enum part part)
{
    service->part = part;
    if (part < PARTS)
        send_request(service, KUBE_GET, NULL);
}

static void correct(struct bucket_service *service, const cJSON *found)
{
    const char *member = KINDS[service->part].addresses;
    cJSON *wanted = wanted_object(service);
    if (!streq(json_text(JSON_AT(found, "addressType")), json_text(JSON_AT(wanted, "addressType")))) {
        send_request(service, KUBE_DELETE, NULL); /* the address type cannot be changed */
    } else if (member && !cJSON_Compare(JSON_AT(found, member), JSON_AT(wanted, member), true)) {
        cJSON *patch = cJSON_CreateObject();
        cJSON_AddStringToObject(cJSON_AddObjectToObject(patch, "metadata"), "resourceVersion",
                                json_text(JSON_AT(found, "metadata", "resourceVersion")));
        cJSON_AddItemToObject(patch, member, cJSON_DetachItemFromObjectCaseSensitive(wanted, member));
        send_request(service, KUBE_MERGE_PATCH, patch);
    } else {
        begin_part(service, service->part + 1);
    }
    cJSON_Delete(wanted);
}

static void retry_later(struct bucket_service *service, const struct kube_reply *reply)
{
    LOG(++service->failures == 1 ? LOG_WARNING : LOG_DEBUG, NULL,
        "cannot point %s %s at this pod, so peers reach it only by its IP; retrying: %s",
        KINDS[service->part].resource.kind, service->name, reply->error);
    msec delay = backoff_delay(service->failures, SECOND, 5 * MINUTE);
    timer_restart(service->loop, &service->retry, MAX(delay, reply->retry_after));
}

static void on_reply(void *arg, const struct kube_reply *reply)
{
    struct bucket_service *service = arg;
    service->call = NULL;
    bool reading = service->verb == KUBE_GET;
    bool absent = reading && reply->status == 404, forbidden = reply->status == 403;
    /* Beside a slice, Endpoints matter only if an older Knative left them: they would name a dead pod. */
    bool optional = service->part == ENDPOINTS && !service->slices_forbidden;

    if (service->part == SLICE && forbidden) {
        service->slices_forbidden = true;
        begin_part(service, ENDPOINTS);
    } else if (optional && (absent || forbidden)) {
        begin_part(service, PARTS);
    } else if (absent || (kube_ok(reply) && service->verb == KUBE_DELETE)) {
        send_request(service, KUBE_CREATE, wanted_object(service));
    } else if (!kube_ok(reply)) {
        retry_later(service, reply);
    } else if (reading) {
        correct(service, reply->body);
    } else {
        begin_part(service, service->part + 1);
    }
}

static void on_retry(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    struct bucket_service *service = CONTAINER_OF(timer, struct bucket_service, retry);
    service->slices_forbidden = false;
    begin_part(service, SERVICE);
}

struct bucket_service *bucket_service_new(struct ev_loop *loop, struct kube *kube,
                                          const struct buckets_options *options, const char *name)
{
    struct bucket_service *service = xcalloc(1, sizeof(*service));
    *service = (struct bucket_service){.loop = loop, .kube = kube, .options = options, .name = name};
    ev_init(&service->retry, on_retry);
    begin_part(service, SERVICE);
    return service;
}

void bucket_service_free(struct bucket_service *service)
{
    if (!service)
        return;
    kube_cancel(service->call);
    ev_timer_stop(service->loop, &service->retry);
    free(service);
}
