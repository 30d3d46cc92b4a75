#include "stats/relay.h"

#include <utlist.h>

#include "base/backoff.h"
#include "base/clock.h"
#include "base/log.h"
#include "net/watcher.h"
#include "net/websocket.h"
#include "net/websocket_dial.h"
#include "stats/wire.h"

/* An activator repeats itself each second while a request waits, so old reports are the ones to lose. */
enum { QUEUE_BYTES_MAX = 1 << 20 };
enum { DIAL_TIMEOUT = 500, FIRST_RETRY = 100, LONGEST_RETRY = SECOND };
enum { SEND_AHEAD = 16 << 10, FAILURES_BEFORE_WARNING = 3, URL_COUNT = 2 };

struct waiting {
    struct report report; /* its strings are in `text` */
    msec since;
    size_t size;
    bool stays; /* it was forwarded to this replica */
    struct waiting *prev, *next;
    char text[];
};

struct relay {
    struct ev_loop *loop;
    struct transfers *transfers;
    struct report_drops *drops;

    struct waiting *queue;        /* oldest first */
    struct waiting *next_to_send; /* all before it stay */
    size_t queued_bytes;
    ev_timer expiry;

    char *urls[URL_COUNT]; /* without gaps */
    size_t current;        /* the URL being dialled or used */
    unsigned failures;     /* of all the URLs, in a row */
    /* At most one of these three is at work. */
    ev_timer retry;
    struct websocket_dial *dial;
    struct websocket *websocket;
    struct log_throttle throttle;
};

static const char *put_text(char **at, const char *text)
{
    const char *copy = *at;
    *at = stpcpy(*at, text) + 1;
    return copy;
}

static struct waiting *waiting_new(const struct report *report)
{
    size_t size = sizeof(struct waiting) + strlen(report->namespace) + strlen(report->name) +
                  strlen(report->key) + strlen(report->sender) + 4;
    struct waiting *waiting = xcalloc(1, size);
    *waiting = (struct waiting){
        .report = *report, .since = clock_mono(), .size = size, .stays = report->timestamp != 0};
    char *at = waiting->text;
    waiting->report.namespace = put_text(&at, report->namespace);
    waiting->report.name = put_text(&at, report->name);
    waiting->report.key = put_text(&at, report->key);
    waiting->report.sender = put_text(&at, report->sender);
    if (!waiting->stays)
        waiting->report.timestamp = MAX(clock_wall() / SECOND, 1); /* which also marks it as forwarded */
    return waiting;
}

static void dequeue(struct relay *relay, struct waiting *waiting)
{
    if (relay->next_to_send == waiting)
        LL_SEARCH_SCALAR(waiting->next, relay->next_to_send, stays, false);
    DL_DELETE(relay->queue, waiting);
    relay->queued_bytes -= waiting->size;
    free(waiting);
}

static void drop_oldest(struct relay *relay, enum report_drop reason)
{
    relay->drops->by_reason[reason]++;
    dequeue(relay, relay->queue);
}

static void expire(struct relay *relay)
{
    msec now = clock_mono();
    while (relay->queue && now - relay->queue->since >= RELAY_WAIT_MAX)
        drop_oldest(relay, DROP_EXPIRED);
}

static void on_expiry(struct ev_loop *loop, ev_timer *timer, int events UNUSED)
{
    struct relay *relay = CONTAINER_OF(timer, struct relay, expiry);
    expire(relay);
    if (!relay->queue)
        ev_timer_stop(loop, timer);
}

static websocket_dial_fn on_dialled;

static void dial(struct relay *relay, size_t url)
{
    relay->current = url;
    relay->dial =
        websocket_dial(relay->loop, relay->transfers, relay->urls[url], DIAL_TIMEOUT, on_dialled, relay);
}

/* Sends what the connection has room for, or sees to it that there will be one. */
static void advance(void *arg)
{
    struct relay *relay = arg;
    expire(relay);
    while (relay->next_to_send && relay->websocket && websocket_backlog(relay->websocket) < SEND_AHEAD) {
        uint8_t bytes[WIRE_ENTRY_MAX];
        websocket_send(relay->websocket, bytes, wire_encode_report(&relay->next_to_send->report, bytes));
        dequeue(relay, relay->next_to_send);
    }
    if (relay->next_to_send && relay->urls[0] && !relay->websocket && !relay->dial &&
        !ev_is_active(&relay->retry))
        dial(relay, 0);
}

static void on_retry(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    advance(CONTAINER_OF(timer, struct relay, retry));
}

static void hang_up(struct relay *relay)
{
    ev_timer_stop(relay->loop, &relay->retry);
    websocket_dial_cancel(relay->dial);
    websocket_free(relay->websocket, WEBSOCKET_GOING_AWAY);
    relay->dial = NULL;
    relay->websocket = NULL;
}

static void retry_later(struct relay *relay)
{
    hang_up(relay);
    timer_restart(relay->loop, &relay->retry, backoff_delay(++relay->failures, FIRST_RETRY, LONGEST_RETRY));
}

/* A failure or two are part of any handover. */
static void log_failure(struct relay *relay, const char *why)
{
    bool warn = relay->failures >= FAILURES_BEFORE_WARNING && log_due(&relay->throttle);
    LOG(warn ? LOG_WARNING : LOG_DEBUG, NULL, "cannot forward reports to %s: %s", relay->urls[relay->current],
        why);
}

static void on_closed(void *arg, const char *why)
{
    log_failure(arg, why);
    retry_later(arg);
}

static void on_dialled(void *arg, int fd, struct span unread, const char *error)
{
    static const struct websocket_options options = {.client = true,
                                                     .patience = 9 * SECOND,
                                                     .backlog_max = 2 * SEND_AHEAD,
                                                     .drained = advance,
                                                     .closed = on_closed};
    struct relay *relay = arg;
    relay->dial = NULL;
    if (!error) {
        relay->failures = 0;
        relay->websocket = websocket_new(relay->loop, fd, unread, &options, relay);
        advance(relay);
        return;
    }
    log_failure(relay, error);
    if (relay->current + 1 < URL_COUNT && relay->urls[relay->current + 1])
        dial(relay, relay->current + 1);
    else
        retry_later(relay);
}

static bool is_same_url(const char *a, const char *b)
{
    return a && b ? streq(a, b) : a == b;
}

void relay_aim(struct relay *relay, const char *const urls[2])
{
    const char *const wanted[URL_COUNT] = {urls[0] ? urls[0] : urls[1], urls[0] ? urls[1] : NULL};
    if (is_same_url(wanted[0], relay->urls[0]) && is_same_url(wanted[1], relay->urls[1]))
        return;
    hang_up(relay);
    relay->failures = 0;
    for (size_t i = 0; i < URL_COUNT; i++) {
        free(relay->urls[i]);
        relay->urls[i] = wanted[i] ? xstrdup(wanted[i]) : NULL;
    }
    advance(relay);
}

bool relay_is_connected(const struct relay *relay)
{
    return relay->websocket;
}

void relay_send(struct relay *relay, const struct report *report)
{
    struct waiting *waiting = waiting_new(report);
    while (relay->queue && relay->queued_bytes + waiting->size > QUEUE_BYTES_MAX)
        drop_oldest(relay, DROP_QUEUE_FULL);
    DL_APPEND(relay->queue, waiting);
    relay->queued_bytes += waiting->size;
    if (!relay->next_to_send && !waiting->stays)
        relay->next_to_send = waiting;
    advance(relay);
    if (relay->queue && !ev_is_active(&relay->expiry))
        ev_timer_again(relay->loop, &relay->expiry);
}

void relay_drain(struct relay *relay, report_fn *deliver, void *arg)
{
    expire(relay);
    struct waiting *taken = relay->queue, *each, *next; /* `deliver` may hand one back */
    relay->queue = relay->next_to_send = NULL;
    relay->queued_bytes = 0;
    DL_FOREACH_SAFE (taken, each, next) {
        deliver(arg, &each->report);
        free(each);
    }
}

struct relay *relay_new(struct ev_loop *loop, struct transfers *transfers, struct report_drops *drops)
{
    struct relay *relay = xcalloc(1, sizeof *relay);
    *relay = (struct relay){.loop = loop, .transfers = transfers, .drops = drops};
    ev_timer_init(&relay->expiry, on_expiry, 0, 1);
    ev_init(&relay->retry, on_retry);
    return relay;
}

void relay_free(struct relay *relay)
{
    if (!relay)
        return;
    relay_aim(relay, (const char *const[URL_COUNT]){NULL, NULL});
    ev_timer_stop(relay->loop, &relay->expiry);
    struct waiting *each, *next;
    DL_FOREACH_SAFE (relay->queue, each, next)
        free(each);
    free(relay);
}
