/* Files each watched object under its work item, and queues whatever it bears on. */
#pragma once

#include "store/store.h"

/* The writing end of a store. */
struct cache {
    struct store *store;
    /* An object came, changed or went. Unless it is `same_object`, its UID is another. May be NULL. */
    void (*changed)(void *arg, struct work_item *item, enum kind kind, bool same_object);
    void *arg;
};

enum source {
    FROM_LIST,  /* the truth, even if the cache holds a later version: the cluster may have been restored */
    FROM_EVENT, /* of a watch, which may be behind the answers to writes */
    FROM_ANSWER,
};

/* How an object reached kpad. */
struct sighting {
    enum source source;
    uint8_t listing; /* marks it as seen since that list began */
    struct instant now;
};

void cache_put(const struct cache *cache, enum kind kind, const cJSON *json, struct sighting sighting);
void cache_remove(const struct cache *cache, enum kind kind, const cJSON *json);
/* Call it before putting an object that was modified. If its revision label is what changed, it leaves the
 * revision that it was filed under. */
void cache_follow_relabelling(const struct cache *cache, enum kind kind, const cJSON *json);
/* Removes the objects of a kind that do not carry this mark. */
void cache_sweep(const struct cache *cache, enum kind kind, uint8_t listing);
/* Removes every object. The items stay, queued. */
void cache_clear(const struct cache *cache);
/* Takes in the answer to a write of the Deployment's replicas. */
void cache_set_replicas(struct store *store, struct revision_state *state, int32_t replicas,
                        uint64_t version);
/* The key of the item that an object belongs to. */
struct key cache_key(enum kind kind, const cJSON *json);
