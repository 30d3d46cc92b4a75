/* Follows one collection for ever: a paged list, then watches, and a new list whenever history is lost. */
#pragma once

#include "kube/client.h"

struct kube_watch;

/* Objects are borrowed until the callback returns. A callback may not free its watch. */
struct kube_watch_handler {
    /* A list starts. It may fail part-way and start again. */
    void (*list_begins)(void *arg);
    /* An object exists: `listed` from a list, else from an ADDED or MODIFIED event. */
    void (*present)(void *arg, const cJSON *object, bool listed);
    void (*deleted)(void *arg, const cJSON *object);
    /* The list is whole: what was not present since list_begins no longer exists. */
    void (*list_ends)(void *arg);
    /* May be NULL. Takes the MODIFIED events in place of `present`. */
    void (*modified)(void *arg, const cJSON *object);
    /* May be NULL. The server's versions have gone back, so other watches may be wrong too. A list follows.
     */
    void (*went_back)(void *arg);
};

/* The strings and the resource must outlive the watch. */
struct kube_selection {
    const struct kube_resource *resource;
    const char *namespace, *label_selector, *field_selector; /* each may be NULL */
    const char *const *unread; /* members that the handler can do without, as kube/splitter.h has them */
    /* The first list may come from the API server's cache, as client-go's does. That costs the server a tenth
     * as much, and the watch then brings what the cache had not seen. */
    bool starts_from_cache;
};

struct kube_watch *kube_watch_new(struct kube *kube, const struct kube_selection *selection,
                                  const struct kube_watch_handler *handler, void *arg);
void kube_watch_free(struct kube_watch *watch); /* accepts NULL */
/* Drops the watch and lists again, for a caller with evidence that it has gone silent. */
void kube_watch_resync(struct kube_watch *watch);
/* Watches again from where it is, on a new connection, for a caller that only suspects so. */
void kube_watch_reopen(struct kube_watch *watch);
