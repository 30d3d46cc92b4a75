#include "store/store.h"

#include <stdio.h>
#include <utlist.h>

struct store {
    struct cluster_settings *settings;
    struct pool_shelf *pools;
    bool routes_are_gradual;
    struct work_item *revisions, *services; /* hash tables */
    struct configuration *configurations;
    uint64_t last_serial;
    int live_rollouts;
    struct work_item *queue;
    size_t queue_depth;
};

struct store *store_new(void)
{
    struct store *store = xcalloc(1, sizeof *store);

    store->settings = cluster_settings_new();
    store->pools = xcalloc(1, sizeof *store->pools);
    return store;
}

void store_free(struct store *store)
{
    cluster_settings_free(store->settings);
    free(store->pools);
    free(store);
}

struct cluster_settings *store_settings(const struct store *store)
{
    return store->settings;
}

struct pool_shelf *store_pools(const struct store *store)
{
    return store->pools;
}

bool store_routes_are_gradual(const struct store *store)
{
    return store->routes_are_gradual;
}

void store_set_routes_gradual(struct store *store, bool gradual)
{
    store->routes_are_gradual = gradual;
}

struct key key_of(const char *namespace, const char *name)
{
    struct key key;

    snprintf(key.text, sizeof key.text, "%s/%s", namespace, name);
    return key;
}

struct key key_beside(const struct work_item *item, const char *name)
{
    struct key key;

    snprintf(key.text, sizeof key.text, "%.*s%s", (int)(item->name - item->key), item->key, name);
    return key;
}

static struct work_item *find(struct work_item *table, const char *key)
{
    struct work_item *item;

    HASH_FIND_STR(table, key, item);
    return item;
}

static void add(struct work_item **table, struct work_item *item, const char *key)
{
    item->key = xstrdup(key);
    item->name = strchr(item->key, '/') + 1;
    item->bucket = -1;
    HASH_ADD_KEYPTR(hh, *table, item->key, strlen(item->key), item);
}

struct revision_state *store_find_revision(const struct store *store, const char *key)
{
    return as_revision_state(find(store->revisions, key));
}

struct revision_state *store_ensure_revision(struct store *store, const char *key)
{
    struct revision_state *state = store_find_revision(store, key);

    if (!state) {
        state = xcalloc(1, sizeof *state);
        state->serial = ++store->last_serial;
        add(&store->revisions, &state->item, key);
    }
    return state;
}

struct service_state *store_find_service(const struct store *store, const char *key)
{
    return as_service_state(find(store->services, key));
}

struct service_state *store_ensure_service(struct store *store, const char *key)
{
    struct service_state *service = store_find_service(store, key);

    if (!service) {
        service = xcalloc(1, sizeof *service);
        service->item.is_service = true;
        add(&store->services, &service->item, key);
    }
    return service;
}

struct configuration *store_ensure_configuration(struct store *store, const char *key)
{
    struct configuration *configuration;

    HASH_FIND_STR(store->configurations, key, configuration);
    if (!configuration) {
        configuration = xcalloc(1, sizeof *configuration);
        configuration->key = xstrdup(key);
        configuration->newest = configuration->newest_ready = -1;
        HASH_ADD_KEYPTR(hh, store->configurations, configuration->key, strlen(key), configuration);
    }
    return configuration;
}

void store_drop_configuration_if_unused(struct store *store, struct configuration *configuration)
{
    if (configuration->members || configuration->links)
        return;
    HASH_DEL(store->configurations, configuration);
    free(configuration->key);
    free(configuration);
}

bool item_is_unused(struct work_item *item)
{
    if (item->is_service)
        return !as_service_state(item)->route && !as_service_state(item)->service;

    const struct revision_state *state = as_revision_state(item);

    for (enum kind kind = 0; kind < SINGLE_KINDS; kind++)
        if (state->objects[kind])
            return false;
    return state->pod_count == 0 && !state->links && !state->standby_links;
}

static void leave_queue(struct store *store, struct work_item *item)
{
    DL_DELETE(store->queue, item);
    item->prev = NULL;
    store->queue_depth--;
}

void store_drop(struct store *store, struct work_item *item)
{
    struct work_item **table = item->is_service ? &store->services : &store->revisions;

    if (item->prev)
        leave_queue(store, item);
    HASH_DEL(*table, item);
    free(item->key);
    if (item->is_service)
        free(as_service_state(item));
    else
        free(as_revision_state(item));
}

struct revision_state *store_first_revision(const struct store *store)
{
    return as_revision_state(store->revisions);
}

struct service_state *store_first_service(const struct store *store)
{
    return as_service_state(store->services);
}

struct revision_state *revision_next(const struct revision_state *state)
{
    return as_revision_state(state->item.hh.next);
}

struct service_state *service_next(const struct service_state *service)
{
    return as_service_state(service->item.hh.next);
}

size_t store_revision_count(const struct store *store)
{
    return HASH_COUNT(store->revisions);
}

int store_live_rollouts(const struct store *store)
{
    return store->live_rollouts;
}

void store_count_live_rollouts(struct store *store, int change)
{
    store->live_rollouts += change;
}

struct bookmark bookmark_at(const struct revision_state *state)
{
    return (struct bookmark){state->serial, key_beside(&state->item, state->item.name)};
}

struct revision_state *bookmark_resume(const struct store *store, const struct bookmark *bookmark)
{
    struct revision_state *state = store_find_revision(store, bookmark->key.text);

    if (state && state->serial == bookmark->serial)
        return state;
    for (state = store_first_revision(store); state && state->serial < bookmark->serial;)
        state = revision_next(state);
    return state;
}

void store_enqueue(struct store *store, struct work_item *item)
{
    if (item->prev)
        return;
    DL_APPEND(store->queue, item);
    store->queue_depth++;
}

void store_enqueue_all(struct store *store)
{
    for (struct work_item *item = store->revisions; item; item = item->hh.next)
        store_enqueue(store, item);
    for (struct work_item *item = store->services; item; item = item->hh.next)
        store_enqueue(store, item);
}

struct work_item *store_dequeue(struct store *store)
{
    struct work_item *item = store->queue;

    if (item)
        leave_queue(store, item);
    return item;
}

size_t store_queue_depth(const struct store *store)
{
    return store->queue_depth;
}
