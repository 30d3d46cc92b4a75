/* Records Events: aggregated, rate-limited, and on a best-effort basis, from a bounded queue. */
#pragma once

#include "kube/client.h"

struct kube_events;

/* Nothing in it needs to outlive kube_events_record. */
struct kube_event {
    const struct kube_resource *resource;
    const char *namespace, *name, *uid;
    bool warning;
    const char *reason, *message;
};

struct kube_events *kube_events_new(struct kube *kube, const char *component); /* borrows the name */
void kube_events_free(struct kube_events *events);                             /* accepts NULL */
void kube_events_record(struct kube_events *events, const struct kube_event *event);
/* While paused, Events queue up and none is sent. Cheap enough to call on every turn of the loop. */
void kube_events_pause(struct kube_events *events, bool paused);
