/* The subjects that need a new plan. Each is in it at most once, and it is worked off in short turns. */
#pragma once

#include "controller/state.h"

/* `reconcile` may free its subject. */
struct queue *queue_new(struct controller *controller, void (*reconcile)(struct subject *subject));
void queue_free(struct queue *queue); /* after all subjects */
size_t queue_depth(const struct queue *queue);

void queue_add(struct subject *subject);
void queue_add_all(struct controller *controller);
/* Adds it at that monotonic time, or NEVER, in place of any time given before. */
void queue_add_at(struct subject *subject, msec when);
void queue_forget(struct subject *subject);
