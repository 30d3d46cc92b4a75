#include "controller/subject.h"

#include <stdio.h>

#include "base/clock.h"
#include "controller/queue.h"
#include "controller/writer.h"

struct key key_of(const char *namespace, const char *name)
{
    struct key key;

    snprintf(key.text, sizeof key.text, "%s/%s", namespace, name);
    return key;
}

struct key key_beside(const struct subject *subject, const char *name)
{
    struct key key;

    snprintf(key.text, sizeof key.text, "%.*s%s", (int)(subject->name - subject->key), subject->key, name);
    return key;
}

static struct subject *find(struct subject *table, const char *key)
{
    struct subject *subject;

    HASH_FIND_STR(table, key, subject);
    return subject;
}

static struct subject *add(struct controller *controller, struct subject **table, const char *key,
                           size_t size)
{
    struct subject *subject = xcalloc(1, size);

    subject->controller = controller;
    subject->key = xstrdup(key);
    subject->name = strchr(subject->key, '/') + 1;
    subject->bucket = -1;
    subject->is_service = table == &controller->services;
    HASH_ADD_KEYPTR(hh, *table, subject->key, strlen(subject->key), subject);
    return subject;
}

struct entry *entry_find(const struct controller *controller, const char *key)
{
    return as_entry(find(controller->entries, key));
}

struct entry *entry_ensure(struct controller *controller, const char *key)
{
    struct entry *entry = entry_find(controller, key);

    if (!entry) {
        entry = as_entry(add(controller, &controller->entries, key, sizeof *entry));
        entry->serial = ++controller->last_serial;
    }
    return entry;
}

struct service_entry *service_find(const struct controller *controller, const char *key)
{
    return as_service(find(controller->services, key));
}

struct service_entry *service_ensure(struct controller *controller, const char *key)
{
    struct service_entry *service = service_find(controller, key);

    return service ? service : as_service(add(controller, &controller->services, key, sizeof *service));
}

void subject_free(struct subject *subject)
{
    struct controller *controller = subject->controller;
    struct subject **table = subject->is_service ? &controller->services : &controller->entries;

    writer_forget(subject);
    queue_forget(subject);
    HASH_DEL(*table, subject);
    free(subject->key);
    free(subject);
}

int subject_bucket(struct subject *subject)
{
    if (subject->bucket < 0)
        subject->bucket = (int8_t)buckets_of(subject->controller->buckets, subject->key);
    return subject->bucket;
}

msec subject_held_until(struct subject *subject)
{
    const struct controller *controller = subject->controller;

    if (!controller->buckets || controller->stopping)
        return LONG_AGO;
    return buckets_held_until(controller->buckets, subject_bucket(subject));
}

bool subject_is_owned(struct subject *subject)
{
    return subject_held_until(subject) > clock_mono();
}

struct bookmark bookmark_at(const struct entry *entry)
{
    return (struct bookmark){entry->serial, key_beside(&entry->subject, entry->subject.name)};
}

struct entry *bookmark_resume(const struct controller *controller, const struct bookmark *bookmark)
{
    struct entry *entry = entry_find(controller, bookmark->key.text);

    if (entry && entry->serial == bookmark->serial)
        return entry;
    for (entry = as_entry(controller->entries); entry && entry->serial < bookmark->serial;)
        entry = entry_next(entry);
    return entry;
}
