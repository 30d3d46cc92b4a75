#include "controller/cache.h"

#include "base/clock.h"
#include "base/crash.h"
#include "controller/load.h"
#include "controller/queue.h"
#include "controller/routes.h"
#include "controller/subject.h"
#include "controller/writer.h"

static bool is_service_kind(enum kind kind)
{
    return kind == KIND_ROUTE || kind == KIND_SERVICE;
}

static struct key key_in(enum kind kind, const cJSON *json)
{
    const cJSON *metadata = JSON_AT(json, "metadata");
    bool by_label = kind == KIND_POD || kind == KIND_DEPLOYMENT;

    return key_of(
        json_text(JSON_AT(metadata, "namespace")),
        json_text(by_label ? JSON_AT(metadata, "labels", LABEL_REVISION) : JSON_AT(metadata, "name")));
}

/* Where an object of that name is, or would be. NULL for a pod that is not there. */
static struct object **slot_of(struct subject *subject, enum kind kind, const char *name)
{
    if (subject->is_service)
        return &as_service(subject)->objects[kind - KIND_ROUTE];

    struct entry *entry = as_entry(subject);

    if (kind < SINGLE_KINDS)
        return &entry->objects[kind];
    for (size_t i = 0; i < entry->pod_count; i++)
        if (streq(entry->pods[i]->object.name, name))
            return (struct object **)&entry->pods[i];
    return NULL;
}

static struct object **add_pod_slot(struct entry *entry)
{
    entry->pods = (struct pod **)xrealloc((void *)entry->pods, entry->pod_count + 1, sizeof(struct pod *));
    entry->pods[entry->pod_count] = NULL;
    return (struct object **)&entry->pods[entry->pod_count++];
}

static void drop_pod_slot(struct entry *entry, struct object **slot)
{
    *slot = (struct object *)entry->pods[--entry->pod_count];
    if (entry->pod_count == 0) {
        free((void *)entry->pods);
        entry->pods = NULL;
    }
}

static struct pairs annotations_of(const struct object *object)
{
    switch (object ? object->kind : KIND_COUNT) {
    case KIND_AUTOSCALER:
        return ((const struct autoscaler *)object)->annotations;
    case KIND_REVISION:
        return ((const struct revision *)object)->annotations;
    case KIND_ROUTE:
        return ((const struct route *)object)->annotations;
    default:
        return (struct pairs){0};
    }
}

/* Puts `object`, which may be NULL, in place of what the slot holds. */
static void replace(struct subject *subject, enum kind kind, struct object **slot, struct object *object)
{
    struct object *old = *slot;
    bool same_identity = old && object && streq(old->uid, object->uid);
    bool annotations_changed = !pairs_equal(annotations_of(old), annotations_of(object));

    if (same_identity)
        conditions_inherit(object->conditions, old->conditions);
    *slot = object;
    /* A PodAutoscaler's annotations are a late copy of its Revision's. */
    if (annotations_changed && (kind != KIND_AUTOSCALER || !as_entry(subject)->revision))
        subject->annotations_checked = false;
    if (kind == KIND_POD && !object)
        drop_pod_slot(as_entry(subject), slot);
    if (kind == KIND_POD)
        load_pods_changed(as_entry(subject));
    if (kind == KIND_AUTOSCALER && !same_identity)
        load_release(as_entry(subject));
    if (kind == KIND_AUTOSCALER || kind == KIND_DEPLOYMENT)
        routes_queue_dependants(as_entry(subject));
    if (kind == KIND_REVISION)
        routes_revision_changed(as_entry(subject), (struct revision *)old);
    if (kind == KIND_ROUTE)
        routes_route_changed(as_service(subject), annotations_changed);
    writer_object_changed(subject, kind);
    object_free(old);
    queue_add(subject);
}

/* A second Deployment with the revision's labels, such as someone's copy for debugging, is not the target. */
static bool is_stray_deployment(const struct entry *entry, const char *name)
{
    if (entry->autoscaler)
        return !streq(entry->autoscaler->target.name, name);
    if (!entry->deployment || streq(entry->deployment->object.name, name))
        return false;
    /* Until the PodAutoscaler has named its target, go by how Knative names it. */
    return !has_prefix(name, entry->subject.name) ||
           !streq(name + strlen(entry->subject.name), "-deployment");
}

static bool is_news(const struct object *cached, const cJSON *json, enum source source)
{
    uint64_t version = version_of(json);

    if (!cached || version == 0)
        return true;
    /* The answer to a scale write brings a Deployment's version, but only its replicas. */
    if (version == cached->version)
        return cached->kind == KIND_DEPLOYMENT;
    return version > cached->version || source == FROM_LIST;
}

void cache_put(struct controller *controller, enum kind kind, const cJSON *json, enum source source,
               uint8_t listing)
{
    struct key key = key_in(kind, json);
    const char *name = json_text(JSON_AT(json, "metadata", "name"));
    struct subject *subject = is_service_kind(kind) ? &service_ensure(controller, key.text)->subject
                                                    : &entry_ensure(controller, key.text)->subject;
    struct object **slot = slot_of(subject, kind, name);

    if (kind == KIND_DEPLOYMENT && is_stray_deployment(as_entry(subject), name))
        return;
    if (!slot)
        slot = add_pod_slot(as_entry(subject));
    crash_note_key(key.text);
    if (is_news(*slot, json, source))
        replace(subject, kind, slot, object_decode(kind, json, clock_now()));
    crash_note_key(NULL);
    (*slot)->listing = listing;
}

void cache_remove(struct controller *controller, enum kind kind, const cJSON *json)
{
    struct key key = key_in(kind, json);
    struct subject *subject = is_service_kind(kind) ? (struct subject *)service_find(controller, key.text)
                                                    : (struct subject *)entry_find(controller, key.text);
    struct object **slot =
        subject ? slot_of(subject, kind, json_text(JSON_AT(json, "metadata", "name"))) : NULL;

    if (slot && *slot && streq((*slot)->uid, json_text(JSON_AT(json, "metadata", "uid"))))
        replace(subject, kind, slot, NULL);
}

/* A `kept` that no mark can equal removes all. */
static void sweep(struct controller *controller, enum kind kind, int kept)
{
    struct subject *table = is_service_kind(kind) ? controller->services : controller->entries;

    for (struct subject *subject = table; subject; subject = subject->hh.next) {
        for (size_t i = kind == KIND_POD ? as_entry(subject)->pod_count : 1; i-- > 0;) {
            struct object **slot =
                kind == KIND_POD ? (struct object **)&as_entry(subject)->pods[i] : slot_of(subject, kind, "");

            if (*slot && (*slot)->listing != kept)
                replace(subject, kind, slot, NULL);
        }
    }
}

void cache_sweep(struct controller *controller, enum kind kind, uint8_t listing)
{
    sweep(controller, kind, listing);
}

void cache_clear(struct controller *controller)
{
    for (enum kind kind = 0; kind < KIND_CONFIG_MAP; kind++)
        sweep(controller, kind, -1);
}

void cache_set_replicas(struct entry *entry, int32_t replicas, uint64_t version)
{
    if (!entry->deployment || version <= entry->deployment->object.version)
        return;
    entry->deployment->replicas = replicas;
    entry->deployment->object.version = version;
    routes_queue_dependants(entry);
}
