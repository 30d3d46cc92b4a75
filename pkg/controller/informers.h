/* One watch for each kind, feeding the cache, and the suspicion that one of them has gone silent. */
#pragma once

#include "controller/state.h"

/* Calls `synced` once, when every kind has been listed and config-autoscaler is there. */
struct informers *informers_new(struct controller *controller, void (*synced)(struct controller *controller));
void informers_free(struct informers *informers); /* accepts NULL */

/* Puts the answer to a write in the cache, and expects the watch to bring it too. */
void informers_take_answer(struct informers *informers, enum kind kind, const cJSON *json);
/* The server is known to have this version of something, or a later one. If the watch brings nothing for a
 * while, it is taken to be stuck, and the kind is listed again. 0 expects anything new. */
void informers_expect(struct informers *informers, enum kind kind, uint64_t version);
