#include "store/cache.h"

#include "base/crash.h"
#include "store/revision.h"
#include "store/routes.h"
#include "store/siblings.h"

/* For a sweep that removes everything: no object is marked with it. */
#define KEEP_NONE (-1)

static bool is_service_kind(enum kind kind)
{
    return kind == KIND_ROUTE || kind == KIND_SERVICE;
}

static bool is_filed_by_label(enum kind kind)
{
    return kind == KIND_POD || kind == KIND_DEPLOYMENT;
}

struct key cache_key(enum kind kind, const cJSON *json)
{
    const cJSON *metadata = JSON_AT(json, "metadata");

    return key_of(json_text(JSON_AT(metadata, "namespace")),
                  json_text(is_filed_by_label(kind) ? JSON_AT(metadata, "labels", LABEL_REVISION)
                                                    : JSON_AT(metadata, "name")));
}

/* For any kind but pods. */
static struct object **slot_of(struct work_item *item, enum kind kind)
{
    return is_service_kind(kind) ? &as_service_state(item)->objects[kind - KIND_ROUTE]
                                 : &as_revision_state(item)->objects[kind];
}

/* NULL if there is none. Only pods are told apart by name. */
static struct object *cached_object(struct work_item *item, enum kind kind, const char *name)
{
    if (kind != KIND_POD)
        return *slot_of(item, kind);

    struct pod *pod = revision_find_pod(as_revision_state(item), name);

    return pod ? &pod->object : NULL;
}

/* Either may be NULL. */
static void swap_pod(struct revision_state *state, const struct object *old, struct object *object)
{
    uint32_t at = 0;

    while (at < state->pod_count && &state->pods[at]->object != old)
        at++;
    if (at == state->pod_count)
        state->pods = xrealloc(state->pods, ++state->pod_count, sizeof(struct pod *));
    state->pods[at] = object ? OBJECT_AS(pod, object) : state->pods[--state->pod_count];
    if (state->pod_count == 0) {
        free(state->pods);
        state->pods = NULL;
    }
    state->pod_changes++;
}

static struct pairs annotations_of(struct object *object)
{
    switch (object ? object->kind : KIND_COUNT) {
    case KIND_AUTOSCALER:
        return OBJECT_AS(autoscaler, object)->annotations;
    case KIND_REVISION:
        return OBJECT_AS(revision, object)->annotations;
    case KIND_ROUTE:
        return OBJECT_AS(route, object)->annotations;
    default:
        return (struct pairs){0};
    }
}

/* Puts `object` in the place of `old`, and frees that. Either may be NULL. */
static void replace(const struct cache *cache, struct work_item *item, enum kind kind, struct object *old,
                    struct object *object)
{
    bool same_object = old && object && streq(old->uid, object->uid);
    bool annotations_changed = !pairs_equal(annotations_of(old), annotations_of(object));

    if (same_object)
        object_inherit(object, old);
    if (kind == KIND_POD)
        swap_pod(as_revision_state(item), old, object);
    else
        *slot_of(item, kind) = object;
    /* A PodAutoscaler's annotations are a late copy of its Revision's. */
    if (annotations_changed && (kind != KIND_AUTOSCALER || !as_revision_state(item)->revision))
        item->annotations_checked = false;
    if (kind == KIND_AUTOSCALER || kind == KIND_DEPLOYMENT)
        routes_queue_dependants(cache->store, as_revision_state(item));
    if (kind == KIND_AUTOSCALER)
        siblings_autoscaler_changed(cache->store, old ? OBJECT_AS(autoscaler, old) : NULL,
                                    as_revision_state(item)->autoscaler);
    if (kind == KIND_REVISION)
        routes_revision_changed(cache->store, as_revision_state(item), old ? OBJECT_AS(revision, old) : NULL);
    if (kind == KIND_ROUTE)
        routes_route_changed(cache->store, as_service_state(item), annotations_changed);
    if (!item->is_service)
        siblings_queue(cache->store, as_revision_state(item));
    if (cache->changed)
        cache->changed(cache->arg, item, kind, same_object);
    object_free(old);
    store_enqueue(cache->store, item);
}

/* A second Deployment with the revision's labels, such as someone's copy for debugging, is not the target. */
static bool is_stray_deployment(const struct revision_state *state, const char *name)
{
    if (state->autoscaler)
        return !streq(state->autoscaler->target.name, name);
    if (!state->deployment || streq(state->deployment->object.name, name))
        return false;
    /* Until the PodAutoscaler has named its target, go by how Knative names it. */
    return !has_prefix(name, state->item.name) || !streq(name + strlen(state->item.name), "-deployment");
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

void cache_put(const struct cache *cache, enum kind kind, const cJSON *json, struct sighting sighting)
{
    struct key key = cache_key(kind, json);
    const char *name = json_text(JSON_AT(json, "metadata", "name"));
    struct work_item *item = is_service_kind(kind) ? &store_ensure_service(cache->store, key.text)->item
                                                   : &store_ensure_revision(cache->store, key.text)->item;
    struct object *object = cached_object(item, kind, name);

    if (kind == KIND_DEPLOYMENT && is_stray_deployment(as_revision_state(item), name))
        return;
    crash_note_key(key.text);
    if (is_news(object, json, sighting.source)) {
        struct object *old = object;

        object = object_decode(kind, json, sighting.now);
        replace(cache, item, kind, old, object);
    }
    crash_note_key(NULL);
    object->listing = sighting.listing;
}

static struct work_item *find_item(const struct store *store, enum kind kind, const char *key)
{
    if (is_service_kind(kind)) {
        struct service_state *service = store_find_service(store, key);

        return service ? &service->item : NULL;
    }

    struct revision_state *state = store_find_revision(store, key);

    return state ? &state->item : NULL;
}

/* That very object, by its UID; or NULL. Accepts NULL. */
static struct object *filed_under(struct work_item *item, enum kind kind, const cJSON *json)
{
    struct object *object =
        item ? cached_object(item, kind, json_text(JSON_AT(json, "metadata", "name"))) : NULL;

    return object && streq(object->uid, json_text(JSON_AT(json, "metadata", "uid"))) ? object : NULL;
}

void cache_remove(const struct cache *cache, enum kind kind, const cJSON *json)
{
    struct work_item *item = find_item(cache->store, kind, cache_key(kind, json).text);
    struct object *object = filed_under(item, kind, json);

    if (object)
        replace(cache, item, kind, object, NULL);
}

/* It is too rare to be worth an index. */
void cache_follow_relabelling(const struct cache *cache, enum kind kind, const cJSON *json)
{
    if (!is_filed_by_label(kind) ||
        filed_under(find_item(cache->store, kind, cache_key(kind, json).text), kind, json))
        return;
    for (struct revision_state *each = store_first_revision(cache->store); each; each = revision_next(each)) {
        struct object *object = filed_under(&each->item, kind, json);

        if (object) {
            replace(cache, &each->item, kind, object, NULL);
            return;
        }
    }
}

static void sweep_object(const struct cache *cache, struct work_item *item, struct object *object, int kept)
{
    if (object && object->listing != kept)
        replace(cache, item, object->kind, object, NULL);
}

static void sweep(const struct cache *cache, enum kind kind, int kept)
{
    if (is_service_kind(kind)) {
        for (struct service_state *each = store_first_service(cache->store); each; each = service_next(each))
            sweep_object(cache, &each->item, *slot_of(&each->item, kind), kept);
        return;
    }
    for (struct revision_state *each = store_first_revision(cache->store); each; each = revision_next(each)) {
        if (kind != KIND_POD)
            sweep_object(cache, &each->item, each->objects[kind], kept);
        else
            for (size_t i = each->pod_count; i-- > 0;)
                sweep_object(cache, &each->item, &each->pods[i]->object, kept);
    }
}

void cache_sweep(const struct cache *cache, enum kind kind, uint8_t listing)
{
    sweep(cache, kind, listing);
}

void cache_clear(const struct cache *cache)
{
    for (enum kind kind = 0; kind < KIND_CONFIG_MAP; kind++)
        sweep(cache, kind, KEEP_NONE);
}

void cache_set_replicas(struct store *store, struct revision_state *state, int32_t replicas, uint64_t version)
{
    if (!state->deployment || version <= state->deployment->object.version)
        return;
    state->deployment->replicas = replicas;
    state->deployment->object.version = version;
    routes_queue_dependants(store, state);
}
