/* One watch for each kind, feeding the cache, and the suspicion that one of them has gone silent. */
#pragma once

#include "controller/config.h"
#include "kube/client.h"
#include "store/cache.h"

struct informers;

/* All that it points to must outlive the informers. */
struct informers_options {
    struct ev_loop *loop;
    struct kube *kube;
    const char *namespace; /* of the ConfigMaps */
    const struct cache *cache;
    struct config *config;
    /* Called once, when every kind has been listed and config-autoscaler is there. */
    void (*synced)(void *arg);
    void *arg;
};

struct informers *informers_new(const struct informers_options *options);
void informers_free(struct informers *informers); /* accepts NULL */

/* Puts the answer to a write in the cache. */
void informers_take_answer(struct informers *informers, enum kind kind, const cJSON *json);
/* The server is known to have this version of something, or a later one. If the watch brings nothing for a
 * while, it is taken to be stuck, and the kind is listed again. 0 expects anything new. */
void informers_expect(struct informers *informers, enum kind kind, uint64_t version);
/* The server has gone back in time, as after a restore of etcd. Lists every kind again, unless it has just
 * done so. */
void informers_distrust(struct informers *informers);
