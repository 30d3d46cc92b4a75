#include "controller/writer.h"

#include <utlist.h>

#include "base/backoff.h"
#include "base/clock.h"
#include "base/json.h"
#include "controller/announce.h"
#include "controller/informers.h"
#include "controller/queue.h"
#include "controller/resources.h"
#include "controller/subject.h"
#include "kube/events.h"
#include "net/watcher.h"

#define IN_FLIGHT_LIMIT 16
#define FAILURES_UNTIL_EVENT 4
/* Routine writes leave the API server to the urgent ones, but no longer than this. */
#define ROUTINE_PATIENCE SECOND
#define FIRST_RETRY 100
#define LONGEST_URGENT_RETRY (2 * SECOND)
#define LONGEST_RETRY (15 * SECOND)

/* Writes to Knative's kinds pass its webhook, and hang when it does, so they must leave room for scaling. */
static const size_t PLACES[URGENCY_COUNT] = {[URGENCY_WAKE] = IN_FLIGHT_LIMIT,
                                             [URGENCY_SCALE_UP] = IN_FLIGHT_LIMIT,
                                             [URGENCY_PATH] = 4,
                                             [URGENCY_SCALE_DOWN] = 4,
                                             [URGENCY_ROUTINE] = 8};

enum lane_state { LANE_WAITING, LANE_SENT, LANE_RESTING, LANE_STALE };

/* The writing of one object. It exists until the object matches its plan. */
struct lane {
    struct subject *subject;
    struct lane *sibling;     /* the subject's next lane */
    struct lane *prev, *next; /* in line */
    const struct write_handler *handler;
    enum kind kind;
    enum urgency urgency;
    enum lane_state state;
    unsigned failures;
    msec waiting_since;
    struct write write;
    cJSON *template;
    struct kube_call *call;
    ev_timer rest;
};

struct writer {
    struct controller *controller;
    struct lane *lines[URGENCY_COUNT];
    size_t waiting, in_flight, sent[URGENCY_COUNT];
    double tokens;
    msec tokens_at;
    ev_timer resume;
    struct log_throttle throttles[KIND_COUNT];
};

static struct writer *writer_of(const struct lane *lane)
{
    return lane->subject->controller->writer;
}

static struct lane *find_lane(const struct subject *subject, enum kind kind)
{
    struct lane *lane = subject->lanes;

    while (lane && lane->kind != kind)
        lane = lane->sibling;
    return lane;
}

static void clear_write(struct write *write)
{
    cJSON_Delete(write->body);
    free(write->reason);
    *write = (struct write){0};
}

static void resume_in(struct writer *writer, msec delay)
{
    timer_restart(writer->controller->loop, &writer->resume, delay);
}

static void join_line(struct lane *lane)
{
    struct writer *writer = writer_of(lane);

    lane->state = LANE_WAITING;
    lane->waiting_since = clock_mono();
    DL_APPEND(writer->lines[lane->urgency], lane);
    writer->waiting++;
}

/* Takes the lane out of whatever it is doing. */
static void leave_state(struct lane *lane)
{
    struct writer *writer = writer_of(lane);

    if (lane->state == LANE_WAITING) {
        DL_DELETE(writer->lines[lane->urgency], lane);
        writer->waiting--;
    } else if (lane->state == LANE_SENT) {
        kube_cancel(lane->call);
        lane->call = NULL;
        writer->in_flight--;
        writer->sent[lane->urgency]--;
    }
    ev_timer_stop(writer->controller->loop, &lane->rest);
    lane->state = LANE_RESTING;
}

static void free_lane(struct lane *lane)
{
    leave_state(lane);
    LL_DELETE2(lane->subject->lanes, lane, sibling);
    clear_write(&lane->write);
    cJSON_Delete(lane->template);
    free(lane);
}

static void rest(struct lane *lane, enum lane_state state, msec at_least)
{
    msec longest = lane->urgency == URGENCY_ROUTINE ? LONGEST_RETRY : LONGEST_URGENT_RETRY;
    msec delay = backoff_delay(++lane->failures, FIRST_RETRY, longest);

    lane->state = state;
    timer_restart(lane->subject->controller->loop, &lane->rest, MAX(at_least, delay));
}

static void handle_failure(struct lane *lane, const struct kube_reply *reply)
{
    struct writer *writer = writer_of(lane);
    const char *kind = RESOURCES[lane->kind].kind, *key = lane->subject->key;
    bool stale = reply->status == 409 || (reply->status == 404 && lane->write.version != 0);
    bool doomed = reply->status == 404 || strstr(reply->error, "is being terminated");
    bool loud = !stale && !doomed && log_due(&writer->throttles[lane->kind]);

    LOG(loud ? LOG_WARNING : LOG_DEBUG, FIELDS(LOG_KEY(key)), "cannot write the %s, and will try again: %s",
        kind, reply->error);
    if (!stale && !doomed && reply->status != 0 && lane->failures + 1 == FAILURES_UNTIL_EVENT)
        announce_refusal(lane->subject, kind, reply->error);
    if (stale)
        informers_expect(writer->controller->informers, lane->kind,
                         lane->write.version ? lane->write.version + 1 : 0);
    rest(lane, stale ? LANE_STALE : LANE_RESTING, doomed && !stale ? LONGEST_RETRY : reply->retry_after);
}

static void handle_success(struct lane *lane, const struct kube_reply *reply)
{
    struct informers *informers = lane->subject->controller->informers;
    uint64_t version = version_of(reply->body);

    /* The server dropped what was asked for, or a webhook undid it: asking again at once would never end. */
    if (version == lane->write.version) {
        rest(lane, LANE_STALE, 0);
        return;
    }
    informers_expect(informers, lane->kind, version);
    if (lane->kind != KIND_DEPLOYMENT)
        informers_take_answer(informers, lane->kind, reply->body);
    queue_add(lane->subject);
    free_lane(lane);
}

static void send_all(struct writer *writer);

static void answered(void *arg, const struct kube_reply *reply)
{
    struct lane *lane = arg;
    struct writer *writer = writer_of(lane);

    lane->call = NULL;
    leave_state(lane);
    if (kube_ok(reply) && lane->write.verb == KUBE_GET) {
        lane->template = cJSON_Duplicate(reply->body, true);
        join_line(lane);
    } else if (lane->handler->answered && lane->handler->answered(lane->subject, &lane->write, reply)) {
        join_line(lane);
    } else if (kube_ok(reply)) {
        handle_success(lane, reply);
    } else {
        handle_failure(lane, reply);
    }
    send_all(writer);
}

static void send_one(struct lane *lane)
{
    struct writer *writer = writer_of(lane);
    struct write *write = &lane->write;

    leave_state(lane);
    clear_write(write);
    if (!subject_is_owned(lane->subject) || !lane->handler->compose(lane->subject, lane->template, write)) {
        free_lane(lane);
        return;
    }

    char *body = write->body ? json_finish(write->body) : NULL;
    struct kube_request request = {
        .verb = write->verb,
        .resource = &RESOURCES[write->verb == KUBE_GET ? KIND_AUTOSCALER : lane->kind],
        .namespace = write->namespace,
        .name = write->name,
        .subresource = write->subresource,
        .body = body,
        .not_after = subject_held_until(lane->subject),
    };

    write->body = NULL;
    cJSON_Delete(lane->template);
    lane->template = NULL;
    lane->state = LANE_SENT;
    lane->call = kube_send(writer->controller->kube, &request, answered, lane);
    writer->in_flight++;
    writer->sent[lane->urgency]++;
    writer->tokens--;
    free(body);
}

/* How long KUBE_API_QPS makes the next write wait. */
static msec rate_limit_wait(struct writer *writer, msec now)
{
    const struct controller_options *options = &writer->controller->options;

    if (options->qps <= 0)
        return 0;
    writer->tokens = MIN(options->burst, writer->tokens + in_seconds(now - writer->tokens_at) * options->qps);
    writer->tokens_at = now;
    return writer->tokens >= 1 ? 0 : 1 + (msec)((1 - writer->tokens) / options->qps * SECOND);
}

static bool has_urgent_work(const struct writer *writer)
{
    return writer->lines[URGENCY_WAKE] || writer->lines[URGENCY_SCALE_UP] || writer->sent[URGENCY_WAKE] > 0 ||
           writer->sent[URGENCY_SCALE_UP] > 0;
}

static struct lane *next_in_line(const struct writer *writer)
{
    for (enum urgency urgency = 0; urgency < URGENCY_COUNT && writer->in_flight < IN_FLIGHT_LIMIT; urgency++)
        if (writer->lines[urgency] && writer->sent[urgency] < PLACES[urgency])
            return writer->lines[urgency];
    return NULL;
}

static void send_all(struct writer *writer)
{
    for (struct lane *lane; (lane = next_in_line(writer));) {
        msec now = clock_mono(), wait = rate_limit_wait(writer, now);

        if (lane->urgency == URGENCY_ROUTINE && has_urgent_work(writer))
            wait = MAX(wait, lane->waiting_since + ROUTINE_PATIENCE - now);
        if (wait > 0) {
            resume_in(writer, wait);
            break;
        }
        send_one(lane);
    }
    kube_events_pause(writer->controller->events, has_urgent_work(writer));
}

static void resume(struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    ev_timer_stop(loop, timer);
    send_all(CONTAINER_OF(timer, struct writer, resume));
}

static void rested(struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    struct lane *lane = CONTAINER_OF(timer, struct lane, rest);

    ev_timer_stop(loop, timer);
    join_line(lane);
    send_all(writer_of(lane));
}

struct writer *writer_new(struct controller *controller)
{
    struct writer *writer = xcalloc(1, sizeof *writer);

    writer->controller = controller;
    writer->tokens = controller->options.burst;
    writer->tokens_at = clock_mono();
    ev_init(&writer->resume, resume);
    return writer;
}

void writer_free(struct writer *writer)
{
    ev_timer_stop(writer->controller->loop, &writer->resume);
    free(writer);
}

size_t writer_waiting(const struct writer *writer)
{
    return writer->waiting;
}

size_t writer_in_flight(const struct writer *writer)
{
    return writer->in_flight;
}

void writer_request(struct subject *subject, enum kind kind, const struct write_handler *handler,
                    enum urgency urgency)
{
    struct lane *lane = find_lane(subject, kind);

    if (!lane) {
        lane = xcalloc(1, sizeof *lane);
        *lane = (struct lane){.subject = subject, .handler = handler, .kind = kind, .state = LANE_RESTING};
        ev_init(&lane->rest, rested);
        LL_PREPEND2(subject->lanes, lane, sibling);
    } else if (lane->state == LANE_SENT || urgency >= lane->urgency) {
        return;
    }
    leave_state(lane);
    lane->urgency = urgency;
    join_line(lane);
    /* The rest can wait for the end of this turn, when all that is urgent has shown itself. */
    if (urgency == URGENCY_WAKE)
        send_all(subject->controller->writer);
    else
        resume_in(subject->controller->writer, 0);
}

void writer_object_changed(struct subject *subject, enum kind kind)
{
    struct lane *lane = find_lane(subject, kind);

    if (lane && lane->state == LANE_STALE) {
        leave_state(lane);
        join_line(lane);
        resume_in(subject->controller->writer, 0);
    }
}

void writer_forget(struct subject *subject)
{
    if (subject->lanes)
        resume_in(subject->controller->writer, 0);
    for (struct lane *lane = subject->lanes, *next; lane; lane = next) {
        next = lane->sibling;
        free_lane(lane);
    }
}
