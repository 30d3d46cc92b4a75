/* Sends the writes: the most urgent first, one at a time for each object, and again, with back-off, after
 * a failure or when a write did not last.
 *
 * What is queued is only the fact that an object differs from its plan. The write is composed when its turn
 * comes, so none is stale, and the queues cannot grow beyond the number of objects. */
#pragma once

#include "apply/pacer.h"
#include "kube/client.h"
#include "observe/notify.h"
#include "store/store.h"

struct writer;

/* A write that has been composed. It owns its body and its reason; the names are borrowed
 * only until it is sent. */
struct write {
    enum kube_verb verb;
    const char *namespace, *name, *subresource;
    cJSON *body;
    const struct object *object; /* that a merge patch is for, or NULL; borrowed like the names */
    uint64_t version;            /* of the object that it was composed against; 0 for a new one */
    /* What to tell of once it is stored: a change of replicas, or a diagnosis. */
    int32_t from, to;
    const char *rule;
    char *reason;
};

/* What the writer and its handlers work on. All of it must outlive the writer. */
struct write_context {
    struct store *store;
    struct notifier *notifier;
    bool scale_forbidden; /* the role lacks deployments/scale */
};

/* How the objects of one kind are written. */
struct write_handler {
    enum kind kind;
    /* Returns false if there is nothing to write any more. `template` is NULL, or the answer to the GET that
     * this job composed just before. */
    bool (*compose)(struct write_context *context, struct work_item *item, const cJSON *template,
                    struct write *write);
    /* May be NULL. Returns true if it has dealt with the reply, and the next write is to be composed now. */
    bool (*answered)(struct write_context *context, struct work_item *item, const struct write *write,
                     const struct kube_reply *reply);
};

struct writer_options {
    struct ev_loop *loop;
    struct kube *kube; /* NULL makes a writer that writes nothing */
    struct store *store;
    struct notifier *notifier;
    double qps, burst; /* a limit on writes; 0 for none */
    /* Until when, on the monotonic clock, this replica may write for the item. */
    msec (*held_until)(void *arg, struct work_item *item);
    /* The server has this version of something of that kind, or a later one; 0 if it is not known which. */
    void (*learnt_version)(void *arg, enum kind kind, uint64_t version);
    /* The server answered with a version below one that it had given out. */
    void (*versions_went_back)(void *arg);
    /* An object as the server stored it. Borrowed. */
    void (*stored)(void *arg, enum kind kind, const cJSON *object);
    void *arg;
};

struct writer *writer_new(const struct writer_options *options);
void writer_free(struct writer *writer); /* after all items are forgotten */
bool writer_writes(const struct writer *writer);
size_t writer_waiting(const struct writer *writer);
size_t writer_in_flight(const struct writer *writer);

/* The item is queued for a new plan once the write has been stored. */
void writer_request(struct writer *writer, struct work_item *item, const struct write_handler *handler,
                    enum urgency urgency);
/* Asks for a wake-up that is sent whoever owns the item. */
void writer_request_without_lease(struct writer *writer, struct work_item *item,
                                  const struct write_handler *handler);
/* Whether a write of that kind has been asked for, and is not yet stored. */
bool writer_has_job(const struct work_item *item, enum kind kind);

/* The write of that kind that awaits its answer, or NULL. Its names and body are gone. */
const struct write *writer_write_in_flight(const struct work_item *item, enum kind kind);
/* Hangs up on it, which makes the API server drop it unless it is already being stored. */
void writer_withdraw(struct work_item *item, enum kind kind);

/* Ends the wait of a write that failed for a stale version. */
void writer_object_changed(struct work_item *item, enum kind kind);
/* Abandons the item's writes. */
void writer_forget(struct work_item *item);
/* The same, but for those that need no Lease. */
void writer_forget_leased(struct work_item *item);
