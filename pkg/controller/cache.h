/* Files each watched object under its subject, and queues whatever it bears on. */
#pragma once

#include "controller/state.h"

enum source {
    FROM_LIST,  /* the truth, even if the cache holds a later version: the cluster may have been restored */
    FROM_EVENT, /* of a watch, which may be behind the answers to writes */
    FROM_ANSWER,
};

/* `listing` marks the object as seen since that list began. */
void cache_put(struct controller *controller, enum kind kind, const cJSON *json, enum source source,
               uint8_t listing);
void cache_remove(struct controller *controller, enum kind kind, const cJSON *json);
/* Removes the objects of a kind that do not carry this mark. */
void cache_sweep(struct controller *controller, enum kind kind, uint8_t listing);
/* Takes in the answer to a write of the Deployment's replicas. */
void cache_set_replicas(struct entry *entry, int32_t replicas, uint64_t version);
/* Removes every object. The subjects stay, queued. */
void cache_clear(struct controller *controller);
