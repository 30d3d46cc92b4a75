/* The tables of revisions, Services and Configurations, and the queue of those that need a new plan. No I/O.
 */
#pragma once

#include "store/items.h"

struct store;

struct store *store_new(void);
void store_free(struct store *store); /* after all items */
/* The cluster's defaults. Whoever changes them queues all items. */
struct cluster_settings *store_settings(const struct store *store);
struct pool_shelf *store_pools(const struct store *store);
/* Whether config-network gives every Route a rollout-duration. */
bool store_routes_are_gradual(const struct store *store);
void store_set_routes_gradual(struct store *store, bool gradual);

/* Long enough for any namespace and name that Kubernetes accepts. */
struct key {
    char text[320];
};

struct key key_of(const char *namespace, const char *name);
/* The key of another name in the same namespace. */
struct key key_beside(const struct work_item *item, const char *name);

struct revision_state *store_find_revision(const struct store *store, const char *key); /* or NULL */
struct revision_state *store_ensure_revision(struct store *store, const char *key);
struct service_state *store_find_service(const struct store *store, const char *key); /* or NULL */
struct service_state *store_ensure_service(struct store *store, const char *key);
struct configuration *store_ensure_configuration(struct store *store, const char *key);
void store_drop_configuration_if_unused(struct store *store, struct configuration *configuration);

/* Whether it holds no object, and no Route names it. */
bool item_is_unused(struct work_item *item);
/* Frees an unused item. The other packages must have let go of it. */
void store_drop(struct store *store, struct work_item *item);

/* In the order in which they were added. Each returns NULL at the end. */
struct revision_state *store_first_revision(const struct store *store);
struct service_state *store_first_service(const struct store *store);
struct revision_state *revision_next(const struct revision_state *state);
struct service_state *service_next(const struct service_state *service);
size_t store_revision_count(const struct store *store);

/* PodAutoscalers with a part in a rollout. While there are none, no revision need look at its siblings. */
int store_live_rollouts(const struct store *store);
void store_count_live_rollouts(struct store *store, int change);

/* Remembers a place in the table of revisions while the table changes. Zeroed, it is the start. */
struct bookmark {
    uint64_t serial;
    struct key key;
};

struct bookmark bookmark_at(const struct revision_state *state);
struct revision_state *bookmark_resume(const struct store *store, const struct bookmark *bookmark);

/* The work queue holds each item at most once. */
void store_enqueue(struct store *store, struct work_item *item);
void store_enqueue_all(struct store *store);
struct work_item *store_dequeue(struct store *store); /* NULL when it is empty */
size_t store_queue_depth(const struct store *store);
