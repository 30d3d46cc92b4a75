/* Sends the writes: the most urgent first, one at a time for each object, and again after a failure.
 *
 * What waits in line is only the fact that an object differs from its plan. The write is composed when its
 * turn comes, so none is stale, and the line cannot grow beyond the number of objects. */
#pragma once

#include "controller/state.h"

enum urgency {
    URGENCY_WAKE,
    URGENCY_SCALE_UP,
    URGENCY_PATH,
    URGENCY_SCALE_DOWN,
    URGENCY_ROUTINE,
    URGENCY_COUNT
};

/* A write that has been composed. It owns its body and its reason; the names are borrowed
 * only until it is sent. */
struct write {
    enum kube_verb verb;
    const char *namespace, *name, *subresource;
    cJSON *body;
    uint64_t version; /* of the object that it was composed against; 0 for a new one */
    /* What to tell of once it is stored: a change of replicas, or a diagnosis. */
    int32_t from, to;
    const char *rule;
    char *reason;
};

/* How the objects of one kind are written. */
struct write_handler {
    /* Returns false if there is nothing to write any more. `template` is NULL, or the answer to the GET that
     * this lane composed just before. */
    bool (*compose)(struct subject *subject, const cJSON *template, struct write *write);
    /* May be NULL. Returns true if it has dealt with a failure, and the write is to be composed again now. */
    bool (*answered)(struct subject *subject, const struct write *write, const struct kube_reply *reply);
};

struct writer *writer_new(struct controller *controller);
void writer_free(struct writer *writer); /* after all subjects */
size_t writer_waiting(const struct writer *writer);
size_t writer_in_flight(const struct writer *writer);

/* The subject is queued again once the write has been stored. */
void writer_request(struct subject *subject, enum kind kind, const struct write_handler *handler,
                    enum urgency urgency);

/* Ends the wait of a write that failed for a stale version. */
void writer_object_changed(struct subject *subject, enum kind kind);
/* Abandons the subject's writes. */
void writer_forget(struct subject *subject);
