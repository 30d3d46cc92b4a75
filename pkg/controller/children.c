#include "controller/children.h"

#include "controller/awake.h"
#include "controller/patch.h"
#include "controller/resources.h"

#define NANOSECONDS_PER_MSEC 1000000

static void add_copy(cJSON *object, const char *key, const cJSON *value)
{
    if (value)
        cJSON_AddItemToObject(object, key, cJSON_Duplicate(value, true));
}

static cJSON *owner_reference(const struct object *owner)
{
    cJSON *reference = cJSON_CreateObject();

    cJSON_AddStringToObject(reference, "apiVersion", RESOURCES[owner->kind].api_version);
    cJSON_AddStringToObject(reference, "kind", RESOURCES[owner->kind].kind);
    cJSON_AddStringToObject(reference, "name", owner->name);
    cJSON_AddStringToObject(reference, "uid", owner->uid);
    cJSON_AddTrueToObject(reference, "controller");
    cJSON_AddTrueToObject(reference, "blockOwnerDeletion");
    return reference;
}

/* A child takes all of the PodAutoscaler's labels and annotations, which are too bulky to cache. So this
 * first composes a GET of it, and returns NULL; given the answer, it composes the creation, and returns its
 * spec. */
static cJSON *create_child(struct write *write, enum kind kind, const struct object *owner,
                           const cJSON *template)
{
    write->namespace = owner->namespace;
    if (!template) {
        write->verb = KUBE_GET;
        write->name = owner->name;
        return NULL;
    }
    write->verb = KUBE_CREATE;
    write->body = cJSON_CreateObject();
    cJSON_AddStringToObject(write->body, "apiVersion", RESOURCES[kind].api_version);
    cJSON_AddStringToObject(write->body, "kind", RESOURCES[kind].kind);

    cJSON *metadata = cJSON_AddObjectToObject(write->body, "metadata");

    cJSON_AddStringToObject(metadata, "name", owner->name);
    add_copy(metadata, "labels", JSON_AT(template, "metadata", "labels"));
    add_copy(metadata, "annotations", JSON_AT(template, "metadata", "annotations"));
    if (kind == KIND_SKS)
        cJSON_DeleteItemFromObjectCaseSensitive(cJSON_GetObjectItem(metadata, "annotations"),
                                                AUTOSCALING_PREFIX "metric");
    cJSON_AddItemToArray(cJSON_AddArrayToObject(metadata, "ownerReferences"), owner_reference(owner));
    return cJSON_AddObjectToObject(write->body, "spec");
}

static bool sks_differs(const struct view *view)
{
    const struct autoscaler *autoscaler = view->entry->autoscaler;
    const struct sks *sks = view->entry->sks;

    if (!sks)
        return true;
    if (view->foreign == KIND_SKS || sks->object.deleting)
        return false;
    return sks->proxy != view->plan.proxy || sks->activators != view->plan.activators ||
           !streq(sks->protocol, autoscaler->protocol) || !streq(sks->target.name, autoscaler->target.name) ||
           !streq(sks->target.kind, autoscaler->target.kind) ||
           !streq(sks->target.api_version, autoscaler->target.api_version);
}

static bool compose_sks(struct subject *subject, const cJSON *template, struct write *write)
{
    struct view view;

    if (!view_make(&view, as_entry(subject)) || !sks_differs(&view))
        return false;

    const struct autoscaler *autoscaler = view.entry->autoscaler;
    const struct sks *sks = view.entry->sks;
    cJSON *spec =
        sks ? patch_spec(write, &sks->object) : create_child(write, KIND_SKS, &autoscaler->object, template);

    if (!spec)
        return true;

    cJSON *target = cJSON_AddObjectToObject(spec, "objectRef");

    cJSON_AddStringToObject(target, "apiVersion", autoscaler->target.api_version);
    cJSON_AddStringToObject(target, "kind", autoscaler->target.kind);
    cJSON_AddStringToObject(target, "name", autoscaler->target.name);
    cJSON_AddStringToObject(spec, "protocolType", autoscaler->protocol);
    cJSON_AddStringToObject(spec, "mode", view.plan.proxy ? "Proxy" : "Serve");
    json_add_integer(spec, "numActivators", view.plan.activators);
    return true;
}

static const char *scrape_target(const struct view *view)
{
    return view->settings.burst_capacity < 0 ? "" : view->entry->sks->private_service_name;
}

static bool metric_spec_differs(const struct view *view)
{
    const struct metric *metric = view->entry->metric;

    return !metric || !streq(metric->scrape_target, scrape_target(view)) ||
           metric->stable_window_ns != view->settings.stable_window * NANOSECONDS_PER_MSEC ||
           metric->panic_window_ns != view->settings.panic_window * NANOSECONDS_PER_MSEC;
}

static struct condition metric_readiness(const struct view *view)
{
    if (view->facts.blind_since == NEVER)
        return (struct condition){.status = TRUTH_TRUE};
    return (struct condition){
        .status = TRUTH_FALSE, .reason = "CollectionFailed", .message = "No pod can be scraped."};
}

static bool metric_differs(const struct view *view)
{
    const struct metric *metric = view->entry->metric;
    struct condition ready = metric_readiness(view);

    if (!view->facts.networked || (metric && metric->object.deleting))
        return false;
    return metric_spec_differs(view) || metric->object.observed_generation != metric->object.generation ||
           !condition_same(conditions_find(metric->object.conditions, CONDITION_READY), &ready);
}

static bool compose_metric(struct subject *subject, const cJSON *template, struct write *write)
{
    struct view view;

    if (!view_make(&view, as_entry(subject)) || !metric_differs(&view))
        return false;

    const struct metric *metric = view.entry->metric;

    if (!metric_spec_differs(&view)) {
        struct condition ready = metric_readiness(&view);
        struct condition_edit edit = {.type = CONDITION_READY, .value = &ready};

        json_add_integer(patch_conditions(write, &metric->object, &edit, 1), "observedGeneration",
                         metric->object.generation);
        return true;
    }

    cJSON *spec = metric ? patch_spec(write, &metric->object)
                         : create_child(write, KIND_METRIC, &view.entry->autoscaler->object, template);

    if (spec) {
        json_add_integer(spec, "stableWindow", view.settings.stable_window * NANOSECONDS_PER_MSEC);
        json_add_integer(spec, "panicWindow", view.settings.panic_window * NANOSECONDS_PER_MSEC);
        cJSON_AddStringToObject(spec, "scrapeTarget", scrape_target(&view));
    }
    return true;
}

void children_sync(const struct view *view)
{
    static const struct write_handler SKS_HANDLER = {.compose = compose_sks};
    static const struct write_handler METRIC_HANDLER = {.compose = compose_metric};
    struct subject *subject = &view->entry->subject;
    /* Under load, putting the activator in the path is what protects the pods from a burst. */
    bool protects = view->plan.proxy && !view->facts.proxy && view->facts.demand.allowed > 0;

    if (sks_differs(view))
        writer_request(subject, KIND_SKS, &SKS_HANDLER, protects ? URGENCY_PATH : URGENCY_ROUTINE);
    if (metric_differs(view))
        writer_request(subject, KIND_METRIC, &METRIC_HANDLER, URGENCY_ROUTINE);
}
