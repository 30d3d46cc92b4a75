/* Works off the store's queue in short turns, and puts items back in it when their time has come. */
#pragma once

#include <ev.h>

#include "store/store.h"

struct worker;

/* `reconcile` may drop its item. */
struct worker *worker_new(struct ev_loop *loop, struct store *store,
                          void (*reconcile)(void *arg, struct work_item *item), void *arg);
void worker_free(struct worker *worker); /* once no item has a time */
/* The longest turn of the event loop so far, in seconds. */
double worker_longest_stall(const struct worker *worker);

/* Queues the item at that monotonic time, or NEVER, in place of any time given before. */
void worker_enqueue_at(struct worker *worker, struct work_item *item, msec when);
