#include "apply/writer.h"

#include <utlist.h>

#include "apply/narrow.h"
#include "base/backoff.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "knative/names.h"
#include "knative/resources.h"
#include "net/watcher.h"

#define FAILURES_UNTIL_EVENT 4
/* A conflict or two are usual, and mean that the cache was a moment behind. */
#define CONFLICTS_UNTIL_NARROW 3
/* Routine writes leave the API server to the urgent ones, but no longer than this. */
#define ROUTINE_PATIENCE SECOND
#define FIRST_RETRY 100
#define LONGEST_URGENT_RETRY (2 * SECOND)
#define LONGEST_RETRY (15 * SECOND)

/* An admission webhook may take 30 s, and the API server gives up a few seconds later. */
#define WRITE_TIMEOUT (40 * SECOND)
/* A job is remembered for this long after its write, to see whether the same is asked for again. */
#define REPEAT_MEMORY (2 * SECOND)
/* A write that needs no Lease must leave this soon after it was composed. */
#define UNLEASED_LIFE (3 * SECOND)

enum job_phase { JOB_WAITING, JOB_SENT, JOB_RESTING, JOB_STALE, JOB_DONE };

/* The writing of one object. It exists until the object matches its plan. */
struct write_job {
    struct writer *writer;
    struct work_item *item;
    struct write_job *sibling;     /* the item's next job */
    struct write_job *prev, *next; /* in its queue */
    const struct write_handler *handler;
    enum urgency urgency;
    enum job_phase phase;
    bool needs_lease;
    bool narrow;                    /* the write that was sent; see narrow.h */
    unsigned conflicts;             /* in a row */
    unsigned failures;              /* in a row; a write that had to be repeated is one */
    uint64_t digest, stored_digest; /* of the write, and of the last one that was stored */
    msec waiting_since;
    struct write write;
    cJSON *template;
    struct kube_call *call;
    ev_timer rest;
};

struct writer {
    struct writer_options options;
    struct write_context context;
    struct write_job *queues[URGENCY_COUNT];
    size_t waiting;
    struct pacer pacer;
    ev_timer resume;
    struct log_throttle throttles[KIND_COUNT];
};

static struct write_job *find_job(const struct work_item *item, enum kind kind)
{
    struct write_job *job = item->jobs;

    while (job && job->handler->kind != kind)
        job = job->sibling;
    return job;
}

static void clear_write(struct write *write)
{
    cJSON_Delete(write->body);
    free(write->reason);
    *write = (struct write){0};
}

static void resume_in(struct writer *writer, msec delay)
{
    timer_restart(writer->options.loop, &writer->resume, delay);
}

static void begin_waiting(struct write_job *job)
{
    job->phase = JOB_WAITING;
    job->waiting_since = clock_mono();
    job->writer->waiting++;
}

static void enqueue(struct write_job *job)
{
    begin_waiting(job);
    DL_APPEND(job->writer->queues[job->urgency], job);
}

/* For a job whose GET has been answered, and whose write is next. */
static void enqueue_first(struct write_job *job)
{
    begin_waiting(job);
    DL_PREPEND(job->writer->queues[job->urgency], job);
}

/* Takes the job out of whatever it is doing. */
static void leave_phase(struct write_job *job)
{
    struct writer *writer = job->writer;

    if (job->phase == JOB_WAITING) {
        DL_DELETE(writer->queues[job->urgency], job);
        writer->waiting--;
    } else if (job->phase == JOB_SENT) {
        kube_cancel(job->call);
        job->call = NULL;
        pacer_return_slot(&writer->pacer, job->urgency);
    }
    ev_timer_stop(writer->options.loop, &job->rest);
    job->phase = JOB_RESTING;
}

static void free_job(struct write_job *job)
{
    leave_phase(job);
    LL_DELETE2(job->item->jobs, job, sibling);
    clear_write(&job->write);
    cJSON_Delete(job->template);
    free(job);
}

static void rest(struct write_job *job, enum job_phase phase, msec at_least)
{
    msec longest = job->urgency == URGENCY_ROUTINE ? LONGEST_RETRY : LONGEST_URGENT_RETRY;
    msec delay = backoff_delay(++job->failures, FIRST_RETRY, longest);

    job->phase = phase;
    timer_restart(job->writer->options.loop, &job->rest, MAX(at_least, delay));
}

static void finish(struct write_job *job)
{
    job->phase = JOB_DONE;
    clear_write(&job->write);
    timer_restart(job->writer->options.loop, &job->rest, REPEAT_MEMORY);
}

static void handle_failure(struct write_job *job, const struct kube_reply *reply)
{
    struct writer *writer = job->writer;
    const char *kind = RESOURCES[job->handler->kind].kind, *key = job->item->key;
    bool stale = reply->status == 409 || (reply->status == 404 && job->write.version != 0);
    bool doomed = reply->status == 404 || strstr(reply->error, "is being terminated");
    bool loud = !stale && !doomed && log_due(&writer->throttles[job->handler->kind]);

    LOG(loud ? LOG_WARNING : LOG_DEBUG, FIELDS(LOG_KEY(key)), "cannot write the %s, and will try again: %s",
        kind, reply->error);
    if (!stale && !doomed && reply->status != 0 && job->failures + 1 == FAILURES_UNTIL_EVENT)
        notify_refusal(writer->options.notifier, job->item, kind, reply->error);
    if (stale)
        writer->options.learnt_version(writer->options.arg, job->handler->kind,
                                       job->write.version ? job->write.version + 1 : 0);
    rest(job, stale ? JOB_STALE : JOB_RESTING, doomed && !stale ? LONGEST_RETRY : reply->retry_after);
}

static void handle_success(struct write_job *job, const struct kube_reply *reply)
{
    const struct writer_options *options = &job->writer->options;
    uint64_t version = version_of(reply->body);

    /* The server dropped what was asked for, or a webhook undid it: asking again at once would never end. */
    if (version == job->write.version) {
        rest(job, JOB_STALE, 0);
        return;
    }
    if (version != 0 && version < job->write.version)
        options->versions_went_back(options->arg);
    options->learnt_version(options->arg, job->handler->kind, version);
    if (job->handler->kind != KIND_DEPLOYMENT)
        options->stored(options->arg, job->handler->kind, reply->body);
    store_enqueue(options->store, job->item);
    /* Something undid the last write, or the cache did not take it in. */
    if (job->digest == job->stored_digest) {
        rest(job, JOB_RESTING, 0);
        return;
    }
    job->stored_digest = job->digest;
    job->failures = 0;
    finish(job);
}

static void send_all(struct writer *writer);

static void answered(void *arg, const struct kube_reply *reply)
{
    struct write_job *job = arg;
    struct writer *writer = job->writer;

    job->call = NULL;
    leave_phase(job);
    job->conflicts = reply->status == 409 ? job->conflicts + 1 : 0;
    if (job->narrow && reply->status == 422) {
        /* One of its tests has failed. If it is something else, the usual write will show what. */
        rest(job, JOB_STALE, 0);
    } else if (kube_ok(reply) && job->write.verb == KUBE_GET) {
        job->template = cJSON_Duplicate(reply->body, true);
        enqueue(job);
    } else if (job->handler->answered &&
               job->handler->answered(&writer->context, job->item, &job->write, reply)) {
        enqueue_first(job);
    } else if (kube_ok(reply)) {
        handle_success(job, reply);
    } else {
        handle_failure(job, reply);
    }
    send_all(writer);
}

/* A hash of what a write asks for. It leaves out the metadata with its resourceVersion, and the reason, which
 * is worded afresh each time. */
static uint64_t digest_of(uint64_t digest, const cJSON *json)
{
    const cJSON *part;

    cJSON_ArrayForEach (part, json) {
        const char *key = part->string ? part->string : "";

        if (streq(key, "metadata") || streq(key, ANNOTATION_REASON))
            continue;

        char *leaf = part->child ? NULL : cJSON_PrintUnformatted(part);

        digest = digest_of(fnv1a(fnv1a(digest, key), leaf ? leaf : ""), part);
        cJSON_free(leaf);
    }
    return digest;
}

static bool make_narrow(struct write *write)
{
    cJSON *patch = write->object ? narrow_patch(write->body, write->object) : NULL;

    if (!patch)
        return false;
    cJSON_Delete(write->body);
    write->body = patch;
    write->verb = KUBE_JSON_PATCH;
    return true;
}

static void send_one(struct write_job *job)
{
    struct writer *writer = job->writer;
    struct write *write = &job->write;
    msec held_until = job->needs_lease ? writer->options.held_until(writer->options.arg, job->item)
                                       : clock_mono() + UNLEASED_LIFE;

    leave_phase(job);
    clear_write(write);
    if (held_until <= clock_mono() ||
        !job->handler->compose(&writer->context, job->item, job->template, write)) {
        if (job->stored_digest)
            finish(job);
        else
            free_job(job);
        return;
    }

    job->digest = digest_of(FNV_BASIS, write->body);
    job->narrow = job->conflicts >= CONFLICTS_UNTIL_NARROW && make_narrow(write);

    char *body = write->body ? json_finish(write->body) : NULL;
    struct kube_request request = {
        .verb = write->verb,
        .resource = &RESOURCES[write->verb == KUBE_GET ? KIND_AUTOSCALER : job->handler->kind],
        .namespace = write->namespace,
        .name = write->name,
        .subresource = write->subresource,
        .body = body,
        .timeout = WRITE_TIMEOUT,
        .not_after = held_until,
    };

    write->body = NULL;
    cJSON_Delete(job->template);
    job->template = NULL;
    job->phase = JOB_SENT;
    job->call = kube_send(writer->options.kube, &request, answered, job);
    pacer_take_slot(&writer->pacer, job->urgency);
    free(body);
}

static msec rush_left(struct writer *writer)
{
    bool urgent = writer->queues[URGENCY_WAKE] || writer->queues[URGENCY_SCALE_UP] ||
                  writer->pacer.sent[URGENCY_WAKE] > 0 || writer->pacer.sent[URGENCY_SCALE_UP] > 0;

    return pacer_rush_left(&writer->pacer, urgent, clock_mono());
}

static msec wait_of(struct writer *writer, const struct write_job *job)
{
    msec now = clock_mono(), wait = pacer_wait(&writer->pacer, job->urgency, now);

    if (job->urgency == URGENCY_ROUTINE) {
        msec rush = rush_left(writer);

        wait = MAX(wait, MIN(rush, job->waiting_since + ROUTINE_PATIENCE - now));
    }
    return wait;
}

static void send_all(struct writer *writer)
{
    msec shortest_wait = NEVER;

    for (enum urgency urgency = 0; urgency < URGENCY_COUNT; urgency++) {
        while (writer->queues[urgency] && pacer_has_slot(&writer->pacer, urgency)) {
            struct write_job *job = writer->queues[urgency];
            msec wait = wait_of(writer, job);

            if (wait > 0) {
                shortest_wait = MIN(shortest_wait, wait);
                break;
            }
            send_one(job);
        }
    }

    msec rush = rush_left(writer);

    if (rush > 0)
        shortest_wait = MIN(shortest_wait, rush);
    if (shortest_wait != NEVER)
        resume_in(writer, shortest_wait);
    kube_events_pause(writer->options.notifier->events, rush > 0);
}

static void resume(struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    ev_timer_stop(loop, timer);
    send_all(CONTAINER_OF(timer, struct writer, resume));
}

static void rested(struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    struct write_job *job = CONTAINER_OF(timer, struct write_job, rest);

    ev_timer_stop(loop, timer);
    if (job->phase == JOB_DONE) {
        free_job(job);
        return;
    }
    enqueue(job);
    send_all(job->writer);
}

struct writer *writer_new(const struct writer_options *options)
{
    struct writer *writer = xcalloc(1, sizeof *writer);

    writer->options = *options;
    writer->context = (struct write_context){.store = options->store, .notifier = options->notifier};
    writer->pacer = pacer_make(options->qps, options->burst, clock_mono());
    ev_init(&writer->resume, resume);
    return writer;
}

void writer_free(struct writer *writer)
{
    ev_timer_stop(writer->options.loop, &writer->resume);
    free(writer);
}

bool writer_writes(const struct writer *writer)
{
    return writer->options.kube;
}

size_t writer_waiting(const struct writer *writer)
{
    return writer->waiting;
}

size_t writer_in_flight(const struct writer *writer)
{
    return writer->pacer.in_flight;
}

static void request(struct writer *writer, struct work_item *item, const struct write_handler *handler,
                    enum urgency urgency, bool needs_lease)
{
    struct write_job *job = find_job(item, handler->kind);

    if (!writer_writes(writer))
        return;
    if (job && job->handler != handler) {
        free_job(job);
        job = NULL;
    }
    if (!job) {
        job = xcalloc(1, sizeof *job);
        *job = (struct write_job){.writer = writer, .item = item, .handler = handler, .phase = JOB_RESTING};
        ev_init(&job->rest, rested);
        LL_PREPEND2(item->jobs, job, sibling);
    } else if (job->phase == JOB_SENT || (job->phase != JOB_DONE && urgency >= job->urgency)) {
        return;
    }
    leave_phase(job);
    job->urgency = urgency;
    job->needs_lease = needs_lease;
    enqueue(job);
    /* The rest can wait for the end of this turn, when all that is urgent has shown itself. */
    if (urgency == URGENCY_WAKE)
        send_all(writer);
    else
        resume_in(writer, 0);
}

void writer_request(struct writer *writer, struct work_item *item, const struct write_handler *handler,
                    enum urgency urgency)
{
    request(writer, item, handler, urgency, true);
}

void writer_request_without_lease(struct writer *writer, struct work_item *item,
                                  const struct write_handler *handler)
{
    request(writer, item, handler, URGENCY_WAKE, false);
}

bool writer_has_job(const struct work_item *item, enum kind kind)
{
    const struct write_job *job = find_job(item, kind);

    return job && job->phase != JOB_DONE;
}

const struct write *writer_write_in_flight(const struct work_item *item, enum kind kind)
{
    const struct write_job *job = find_job(item, kind);

    return job && job->phase == JOB_SENT ? &job->write : NULL;
}

void writer_withdraw(struct work_item *item, enum kind kind)
{
    struct write_job *job = find_job(item, kind);

    resume_in(job->writer, 0);
    free_job(job);
}

void writer_object_changed(struct work_item *item, enum kind kind)
{
    struct write_job *job = find_job(item, kind);

    if (job && job->phase == JOB_STALE) {
        leave_phase(job);
        enqueue(job);
        resume_in(job->writer, 0);
    }
}

static void forget(struct work_item *item, bool all)
{
    if (item->jobs)
        resume_in(item->jobs->writer, 0);
    for (struct write_job *job = item->jobs, *next; job; job = next) {
        next = job->sibling;
        if (all || job->needs_lease)
            free_job(job);
    }
}

void writer_forget(struct work_item *item)
{
    forget(item, true);
}

void writer_forget_leased(struct work_item *item)
{
    forget(item, false);
}
