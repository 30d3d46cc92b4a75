/* Where a rollout stands, in words. */
#pragma once

#include "plan/words.h"

words_fn put_warm_pods, put_rollout_ceiling, put_room;

/* The revision's part in a rollout, such as "Warming"; NULL if it has none. Static. */
const char *rollout_part(const struct facts *facts);
/* Appends what that part waits for. */
void rollout_put_wait(struct buf *out, const struct facts *facts);
