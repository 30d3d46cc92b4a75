#include "kube/events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"

/* The same allowance as other controllers give themselves. */
enum { QUEUE_LIMIT = 1000, HISTORY_LIMIT = 4096, BURST = 25, REMEMBERED = 4, MESSAGE_LIMIT = 1024 };
enum { USUAL_NAMES = 128 }; /* bytes of an Event's other texts; its arena grows if they are more */
static const msec REFILL_PERIOD = 5 * MINUTE;

static const struct kube_resource event_resource = {"v1", "Event", "events"};

/* One Event object, which repeats count up. */
struct series {
    uint64_t content; /* a hash of the reason and the message */
    uint64_t serial;  /* ends the object's name */
    msec first;
    int32_t count;
};

/* One object's normal Events, or its warnings. */
struct history {
    uint64_t id;
    msec refilled_at; /* when its allowance is whole again */
    struct series series[REMEMBERED];
    unsigned oldest;
    UT_hash_handle hh;
};

struct queued {
    struct arena arena;
    struct kube_event event;
    struct series series;
    msec last;
    bool exists;
    struct queued *prev, *next;
};

struct kube_events {
    struct kube *kube;
    const char *component;
    struct history *histories; /* the least recently used first */
    struct queued *queue;
    size_t queued;
    uint64_t last_serial;
    struct kube_call *call; /* for the head of the queue */
    bool paused;
    struct log_throttle complaints;
};

static void drop_head(struct kube_events *events)
{
    struct queued *head = events->queue;
    DL_DELETE(events->queue, head);
    events->queued--;
    arena_free(head->arena);
}

static void describe(cJSON *body, const struct queued *item, const char *name, const char *component)
{
    const struct kube_event *event = &item->event;
    cJSON_AddStringToObject(cJSON_AddObjectToObject(body, "metadata"), "name", name);
    cJSON *object = cJSON_AddObjectToObject(body, "involvedObject");
    cJSON_AddStringToObject(object, "apiVersion", event->resource->api_version);
    cJSON_AddStringToObject(object, "kind", event->resource->kind);
    cJSON_AddStringToObject(object, "namespace", event->namespace);
    cJSON_AddStringToObject(object, "name", event->name);
    cJSON_AddStringToObject(object, "uid", event->uid);
    cJSON_AddStringToObject(body, "type", event->warning ? "Warning" : "Normal");
    cJSON_AddStringToObject(body, "reason", event->reason);
    cJSON_AddStringToObject(body, "message", event->message);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(body, "source"), "component", component);
    cJSON_AddStringToObject(body, "firstTimestamp", format_timestamp(item->series.first).text);
}

static void on_sent(void *arg, const struct kube_reply *reply);

static void send_next(struct kube_events *events)
{
    const struct queued *item = events->queue;
    if (!item || events->call || events->paused)
        return;
    char *name = xasprintf("%s.%" PRIx64, item->event.name, item->series.serial);
    cJSON *body = cJSON_CreateObject();
    if (!item->exists)
        describe(body, item, name, events->component);
    cJSON_AddStringToObject(body, "lastTimestamp", format_timestamp(item->last).text);
    json_add_integer(body, "count", item->series.count);
    char *text = json_finish(body);
    struct kube_request request = {item->exists ? KUBE_MERGE_PATCH : KUBE_CREATE, &event_resource,
                                   item->event.namespace, item->exists ? name : NULL, .body = text};
    events->call = kube_send(events->kube, &request, on_sent, events);
    free(text);
    free(name);
}

static void on_sent(void *arg, const struct kube_reply *reply)
{
    struct kube_events *events = arg;
    struct queued *item = events->queue;
    events->call = NULL;
    if (reply->status == 404 && item->exists) {
        item->exists = false; /* it has expired */
    } else {
        if (!kube_ok(reply) && log_due(&events->complaints))
            log_warning("could not record an Event for %s/%s: %s", item->event.namespace, item->event.name,
                        reply->error);
        drop_head(events);
    }
    send_next(events);
}

static struct history *history_of(struct kube_events *events, const struct kube_event *event)
{
    uint64_t id = fnv1a(fnv1a(FNV_BASIS, event->uid), event->warning ? "!" : "");
    struct history *history;
    HASH_FIND(hh, events->histories, &id, sizeof id, history);
    if (!history && HASH_COUNT(events->histories) == HISTORY_LIMIT)
        history = events->histories;
    if (history)
        HASH_DEL(events->histories, history);
    else
        history = xcalloc(1, sizeof *history);
    if (history->id != id)
        *history = (struct history){.id = id, .refilled_at = LONG_AGO};
    HASH_ADD(hh, events->histories, id, sizeof id, history);
    return history;
}

static struct series *series_of(struct kube_events *events, struct history *history,
                                const struct kube_event *event, msec wall)
{
    uint64_t content = fnv1a(fnv1a(FNV_BASIS, event->reason), event->message);
    for (size_t i = 0; i < REMEMBERED; i++)
        if (history->series[i].content == content)
            return &history->series[i];
    struct series *series = &history->series[history->oldest++ % REMEMBERED];
    events->last_serial = MAX(events->last_serial + 1, (uint64_t)wall * 1000000);
    *series = (struct series){content, events->last_serial, wall, 0};
    return series;
}

void kube_events_record(struct kube_events *events, const struct kube_event *event)
{
    struct instant now = clock_now();
    struct history *history = history_of(events, event);
    msec refilled_at = MAX(history->refilled_at, now.mono) + REFILL_PERIOD;
    if (refilled_at - now.mono > BURST * REFILL_PERIOD || events->queued == QUEUE_LIMIT)
        return;
    history->refilled_at = refilled_at;
    struct series *series = series_of(events, history, event, now.wall);
    series->count++;

    char *message = make_printable(xstrndup(event->message, MESSAGE_LIMIT));
    struct arena arena = arena_of_size(sizeof(struct queued) + strlen(message) + USUAL_NAMES);
    struct queued *item = arena_alloc(&arena, 1, sizeof *item);
    *item =
        (struct queued){.event = *event, .series = *series, .last = now.wall, .exists = series->count > 1};
    item->event.namespace = arena_strdup(&arena, event->namespace);
    item->event.name = arena_strdup(&arena, event->name);
    item->event.uid = arena_strdup(&arena, event->uid);
    item->event.reason = arena_strdup(&arena, event->reason);
    item->event.message = arena_strdup(&arena, message);
    item->arena = arena;
    free(message);
    DL_APPEND(events->queue, item);
    events->queued++;
    send_next(events);
}

void kube_events_pause(struct kube_events *events, bool paused)
{
    events->paused = paused;
    send_next(events);
}

struct kube_events *kube_events_new(struct kube *kube, const char *component)
{
    struct kube_events *events = xcalloc(1, sizeof *events);
    *events = (struct kube_events){.kube = kube, .component = component};
    return events;
}

void kube_events_free(struct kube_events *events)
{
    if (!events)
        return;
    kube_cancel(events->call);
    while (events->queue)
        drop_head(events);
    struct history *history = events->histories, *next;
    HASH_CLEAR(hh, events->histories);
    for (; history; history = next) {
        next = history->hh.next;
        free(history);
    }
    free(events);
}
