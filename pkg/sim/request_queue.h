/* The activator and the pods behind it: requests wait in order of arrival until a ready pod has a free slot.
 * Times are in seconds since the start of the trace. */
#pragma once

#include "trace/trace.h"

struct request_queue;

/* What the activator would report of the time since its last report. */
struct queue_report {
    double request_seconds; /* spent waiting or being served */
    size_t arrivals;
};

/* `slots` is the containerConcurrency, so 0 is unlimited. Borrows the trace, and `waits`, which gets each
 * request's wait when that is over. There are no pods yet. */
struct request_queue *request_queue_new(const struct trace *trace, int32_t slots, msec *waits);
void request_queue_free(struct request_queue *queue); /* accepts NULL */

/* The least busy pods leave first. One that leaves takes no more requests, and finishes those it has. */
void request_queue_set_pods(struct request_queue *queue, int32_t ready);
/* Plays all arrivals before that time, and all answers up to it. */
void request_queue_advance(struct request_queue *queue, double until);
struct queue_report request_queue_take_report(struct request_queue *queue);
/* Ends the waits that still go on, and returns how many there were. */
size_t request_queue_give_up(struct request_queue *queue);

/* The pods that were removed by that time, and still have requests. */
int32_t request_queue_draining_pods(const struct request_queue *queue, double removed_by);
/* When the first in the queue arrived; infinite if none waits. */
double request_queue_waiting_since(const struct request_queue *queue);
bool request_queue_is_done(const struct request_queue *queue); /* every request has its answer */
