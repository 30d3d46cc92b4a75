/* The tables of revisions and Services, and who owns each. */
#pragma once

#include "controller/state.h"

/* Long enough for any namespace and name that Kubernetes accepts. */
struct key {
    char text[320];
};

struct key key_of(const char *namespace, const char *name);
/* The key of another name in the same namespace. */
struct key key_beside(const struct subject *subject, const char *name);

struct entry *entry_find(const struct controller *controller, const char *key); /* or NULL */
struct entry *entry_ensure(struct controller *controller, const char *key);
struct service_entry *service_find(const struct controller *controller, const char *key); /* or NULL */
struct service_entry *service_ensure(struct controller *controller, const char *key);
/* Frees a subject that holds no object, link or load any more. */
void subject_free(struct subject *subject);

int subject_bucket(struct subject *subject);
/* Until when, on the monotonic clock, this replica may write for it. */
msec subject_held_until(struct subject *subject);
bool subject_is_owned(struct subject *subject);

/* Remembers a place in the table of revisions while the table changes. Zeroed, it is the start. */
struct bookmark {
    uint64_t serial;
    struct key key;
};

struct bookmark bookmark_at(const struct entry *entry);
struct entry *bookmark_resume(const struct controller *controller, const struct bookmark *bookmark);

static inline struct entry *entry_next(const struct entry *entry)
{
    return entry->subject.hh.next;
}
