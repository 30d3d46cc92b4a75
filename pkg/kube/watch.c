#include "kube/watch.h"

#include <stdlib.h>

#include "base/backoff.h"
#include "base/clock.h"
#include "base/log.h"
#include "kube/splitter.h"
#include "net/url.h"
#include "net/watcher.h"

enum { PAGE_SIZE = 500, OBJECT_LIMIT = 16 << 20, SHORTEST_WATCH_S = 300 };
static const msec PAGE_TIMEOUT = 65 * SECOND; /* just past the server's own */
static const msec FIRST_RETRY = 200, LONGEST_RETRY = 5 * SECOND;
/* The server sends a bookmark every minute, so a watch that says nothing for longer has probably died. */
static const msec LONGEST_SILENCE = 90 * SECOND;

struct kube_watch {
    struct kube *kube;
    struct kube_selection selection;
    const struct kube_watch_handler *handler;
    void *arg;
    char *version;   /* where the next watch starts; NULL when a list is due */
    char *next_page; /* the continue token, during a list */
    struct kube_call *call;
    struct splitter splitter;
    ev_timer timer; /* the next request: a retry, or the replacement of a silent watch */
    msec began;
    bool heard;
    bool checking; /* `call` asks the server for its version */
    bool vouched;  /* the server has just shown that it has reached `version` */
    unsigned failures;
    struct log_throttle complaints;
};

static void set_text(char **slot, const char *text)
{
    free(*slot);
    *slot = *text ? xstrdup(text) : NULL;
}

static void resume_in(struct kube_watch *watch, msec wait)
{
    timer_restart(kube_loop(watch->kube), &watch->timer, wait);
}

static void hang_up(struct kube_watch *watch)
{
    kube_cancel(watch->call);
    watch->call = NULL;
    watch->checking = false;
}

static void forget_position(struct kube_watch *watch)
{
    set_text(&watch->version, "");
    set_text(&watch->next_page, "");
}

static void back_off(struct kube_watch *watch, msec at_least)
{
    msec wait = backoff_delay(++watch->failures, FIRST_RETRY, LONGEST_RETRY);
    resume_in(watch, MAX(wait, at_least));
}

static void complain(struct kube_watch *watch, enum log_level level, const char *verb, const char *cause)
{
    if (log_due(&watch->complaints))
        LOG(level, NULL, "cannot %s %s, and will try again: %s", verb, watch->selection.resource->plural,
            cause);
}

static void on_refusal(struct kube_watch *watch, const char *verb, const struct kube_reply *reply)
{
    bool passing = reply->status == 0 || reply->status == 429 || reply->status >= 500;
    if (reply->status != 410)
        complain(watch, passing ? LOG_WARNING : LOG_ERROR, verb, reply->error);
    /* A server that is overloaded or out of reach has not refused the position, of a watch or in a list. */
    if (reply->status != 0 && reply->status != 429)
        forget_position(watch);
    back_off(watch, reply->retry_after);
}

/* NULL for an item that has to be left out. */
static cJSON *parse_item(struct kube_watch *watch, const char *text, size_t length)
{
    struct err err = {"it is over 16 MiB"};
    cJSON *item = text ? json_parse(text, length, &err) : NULL;
    if (!item && log_due(&watch->complaints))
        log_error("skipped one of the %s: %s", watch->selection.resource->plural, err.text);
    return item;
}

static bool on_list_item(void *arg, const char *text, size_t length)
{
    struct kube_watch *watch = arg;
    cJSON *object = parse_item(watch, text, length);
    if (object)
        watch->handler->present(watch->arg, object, true);
    cJSON_Delete(object);
    return true;
}

static bool on_event(void *arg, const char *text, size_t length)
{
    struct kube_watch *watch = arg;
    cJSON *event = parse_item(watch, text, length);
    const cJSON *object = JSON_AT(event, "object");
    const char *type = json_text(JSON_AT(event, "type"));
    const char *version = json_text(JSON_AT(object, "metadata", "resourceVersion"));
    if (*version && !streq(type, "ERROR")) {
        watch->heard = true;
        watch->failures = 0;
        set_text(&watch->version, version);
        if (streq(type, "DELETED"))
            watch->handler->deleted(watch->arg, object);
        else if (streq(type, "MODIFIED") && watch->handler->modified)
            watch->handler->modified(watch->arg, object);
        else if (!streq(type, "BOOKMARK"))
            watch->handler->present(watch->arg, object, false);
    } else if (text) {
        int64_t code = json_integer(JSON_AT(object, "code"), 0);
        if (event && code != 410)
            complain(watch, LOG_WARNING, "watch", json_text(JSON_AT(object, "message")));
        hang_up(watch);
        /* After an error or an unreadable event, a change may have been missed. A server that only asks for a
         * rest must not get a list instead. */
        if (code != 429)
            forget_position(watch);
        back_off(watch, 0);
    }
    cJSON_Delete(event);
    return watch->call != NULL;
}

static void on_list_bytes(void *arg, const char *bytes, size_t length)
{
    struct kube_watch *watch = arg;
    splitter_feed(&watch->splitter, bytes, length, on_list_item, watch);
}

static void on_watch_bytes(void *arg, const char *bytes, size_t length)
{
    struct kube_watch *watch = arg;
    resume_in(watch, LONGEST_SILENCE);
    splitter_feed(&watch->splitter, bytes, length, on_event, watch);
}

static void on_page_done(void *arg, const struct kube_reply *reply)
{
    struct kube_watch *watch = arg;
    watch->call = NULL;
    if (!kube_ok(reply)) {
        on_refusal(watch, "list", reply);
        return;
    }
    struct err err;
    cJSON *list = json_parse(buf_text(&watch->splitter.envelope), watch->splitter.envelope.length, &err);
    const char *version = json_text(JSON_AT(list, "metadata", "resourceVersion"));
    if (!*version) {
        on_refusal(watch, "list", &(struct kube_reply){.error = "the answer is not a whole list"});
    } else {
        resume_in(watch, 0);
        set_text(&watch->next_page, json_text(JSON_AT(list, "metadata", "continue")));
        if (!watch->next_page) {
            set_text(&watch->version, version);
            watch->vouched = true;
            watch->handler->list_ends(watch->arg);
        }
    }
    cJSON_Delete(list);
}

static void on_watch_done(void *arg, const struct kube_reply *reply)
{
    struct kube_watch *watch = arg;
    watch->call = NULL;
    if (watch->heard || (clock_mono() - watch->began >= SECOND && kube_ok(reply))) {
        watch->failures = 0;
        resume_in(watch, 0);
    } else if (!kube_ok(reply)) {
        on_refusal(watch, "watch", reply);
    } else {
        forget_position(watch);
        back_off(watch, 0);
    }
}

/* A server that was restored from a backup takes a watch from a version in its future, and says nothing until
 * it gets there. One that cannot be reached may come back restored, and get there before it is asked. */
static void on_version_checked(void *arg, const struct kube_reply *reply)
{
    struct kube_watch *watch = arg;
    const char *current = json_text(JSON_AT(reply->body, "metadata", "resourceVersion"));
    watch->call = NULL;
    if (!kube_ok(reply)) {
        if (reply->status == 0)
            forget_position(watch);
        on_refusal(watch, "watch", reply);
        return;
    }
    watch->vouched = strtoull(current, NULL, 10) >= strtoull(watch->version, NULL, 10);
    if (!watch->vouched) {
        log_warning(
            "the version of %s has gone back from %s to %s, as after a restore of etcd; listing them again",
            watch->selection.resource->plural, watch->version, current);
        forget_position(watch);
        if (watch->handler->went_back)
            watch->handler->went_back(watch->arg);
    }
    resume_in(watch, 0);
}

static void add_parameter(struct buf *query, const char *name, const char *value)
{
    if (value) {
        buf_printf(query, "&%s=", name);
        url_put_escaped(query, value);
    }
}

static void on_timer(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    struct kube_watch *watch = CONTAINER_OF(timer, struct kube_watch, timer);
    struct kube_request request = {.resource = watch->selection.resource,
                                   .namespace = watch->selection.namespace};
    struct buf query = {0};
    bool listing = !watch->version;
    hang_up(watch);
    if (!listing && !watch->vouched) {
        watch->checking = true;
        watch->call = kube_stream(watch->kube, &request, "limit=1", NULL, on_version_checked, watch);
        return;
    }
    watch->vouched = false;
    if (listing) {
        request.timeout = PAGE_TIMEOUT;
        buf_printf(&query, "limit=%d", PAGE_SIZE);
        add_parameter(&query, "continue", watch->next_page);
        add_parameter(&query, "resourceVersion", watch->selection.starts_from_cache ? "0" : NULL);
        watch->selection.starts_from_cache = false;
        if (!watch->next_page)
            watch->handler->list_begins(watch->arg);
    } else {
        /* Spread out, so that watches that began together do not end together. */
        int seconds = SHORTEST_WATCH_S + (int)(random() % SHORTEST_WATCH_S);
        request.timeout = (seconds + 10) * SECOND;
        buf_printf(&query, "watch=true&allowWatchBookmarks=true&timeoutSeconds=%d", seconds);
        add_parameter(&query, "resourceVersion", watch->version);
        resume_in(watch, LONGEST_SILENCE);
    }
    add_parameter(&query, "labelSelector", watch->selection.label_selector);
    add_parameter(&query, "fieldSelector", watch->selection.field_selector);
    splitter_free(&watch->splitter);
    splitter_init(&watch->splitter, listing, OBJECT_LIMIT);
    watch->splitter.unread = watch->selection.unread;
    watch->began = clock_mono();
    watch->heard = false;
    watch->call =
        kube_stream(watch->kube, &request, buf_text(&query), listing ? on_list_bytes : on_watch_bytes,
                    listing ? on_page_done : on_watch_done, watch);
    buf_free(&query);
}

struct kube_watch *kube_watch_new(struct kube *kube, const struct kube_selection *selection,
                                  const struct kube_watch_handler *handler, void *arg)
{
    struct kube_watch *watch = xcalloc(1, sizeof *watch);
    *watch = (struct kube_watch){.kube = kube, .selection = *selection, .handler = handler, .arg = arg};
    ev_init(&watch->timer, on_timer);
    resume_in(watch, 0);
    return watch;
}

void kube_watch_free(struct kube_watch *watch)
{
    if (!watch)
        return;
    hang_up(watch);
    forget_position(watch);
    ev_timer_stop(kube_loop(watch->kube), &watch->timer);
    splitter_free(&watch->splitter);
    free(watch);
}

void kube_watch_resync(struct kube_watch *watch)
{
    if (!watch->version)
        return; /* a list is under way or due */
    hang_up(watch);
    forget_position(watch);
    resume_in(watch, 0);
}

void kube_watch_reopen(struct kube_watch *watch)
{
    if (watch->version && watch->call && !watch->checking)
        resume_in(watch, 0);
}
