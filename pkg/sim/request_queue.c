#include "sim/request_queue.h"

#include <math.h>
#include <utlist.h>

/* A pod that has requests. Idle pods are all alike, so they are only counted, and memory follows the requests
 * in flight however many pods the settings ask for. */
struct busy_pod {
    int32_t requests;
    bool draining;
    double removed;
    struct busy_pod *prev, *next; /* in one of the queue's lists */
};

struct answer {
    double due;
    struct busy_pod *pod;
};

struct request_queue {
    const struct trace_request *requests;
    msec *waits;
    size_t count, arrived, admitted; /* so those from `admitted` up to `arrived` are waiting */
    double now;
    struct queue_report report;

    int32_t slots, ready, idle;
    struct busy_pod *open, *full, *draining;

    struct answer *answers; /* one for each request that is being served: a heap, the earliest on top */
    size_t serving, answers_capacity;
};

static void push_answer(struct request_queue *queue, struct answer answer)
{
    if (queue->serving == queue->answers_capacity) {
        queue->answers_capacity = 2 * queue->answers_capacity + 1;
        queue->answers = xrealloc(queue->answers, queue->answers_capacity, sizeof *queue->answers);
    }

    size_t hole = queue->serving++;

    while (hole > 0) {
        size_t parent = (hole - 1) / 2;

        if (queue->answers[parent].due <= answer.due)
            break;
        queue->answers[hole] = queue->answers[parent];
        hole = parent;
    }
    queue->answers[hole] = answer;
}

static struct answer pop_answer(struct request_queue *queue)
{
    struct answer *heap = queue->answers, top = heap[0], displaced = heap[--queue->serving];
    size_t hole = 0;

    while (2 * hole + 1 < queue->serving) {
        size_t left = 2 * hole + 1, right = left + 1;
        size_t earlier = right < queue->serving && heap[right].due < heap[left].due ? right : left;

        if (displaced.due <= heap[earlier].due)
            break;
        heap[hole] = heap[earlier];
        hole = earlier;
    }
    heap[hole] = displaced;
    return top;
}

static struct busy_pod **list_of(struct request_queue *queue, const struct busy_pod *pod)
{
    return pod->requests == queue->slots ? &queue->full : &queue->open;
}

static void enlist(struct request_queue *queue, struct busy_pod *pod)
{
    struct busy_pod **list = list_of(queue, pod);

    DL_APPEND(*list, pod);
}

static void unlist(struct request_queue *queue, struct busy_pod *pod)
{
    struct busy_pod **list = list_of(queue, pod);

    DL_DELETE(*list, pod);
}

/* An idle pod goes first; the others take turns. */
static struct busy_pod *take_slot(struct request_queue *queue)
{
    struct busy_pod *pod = queue->open;

    if (queue->idle > 0) {
        queue->idle--;
        pod = xcalloc(1, sizeof *pod);
    } else {
        unlist(queue, pod);
    }
    pod->requests++;
    enlist(queue, pod);
    return pod;
}

static void release_slot(struct request_queue *queue, struct busy_pod *pod)
{
    if (!pod->draining)
        unlist(queue, pod);
    else if (pod->requests == 1)
        DL_DELETE(queue->draining, pod);
    if (--pod->requests == 0) {
        queue->idle += !pod->draining;
        free(pod);
    } else if (!pod->draining) {
        enlist(queue, pod);
    }
}

static void end_wait(struct request_queue *queue, size_t request)
{
    queue->waits[request] = llround((queue->now - queue->requests[request].arrival) * SECOND);
}

static void admit_waiting(struct request_queue *queue)
{
    while (queue->admitted < queue->arrived && (queue->idle > 0 || queue->open)) {
        size_t request = queue->admitted++;

        end_wait(queue, request);
        push_answer(queue, (struct answer){queue->now + queue->requests[request].duration, take_slot(queue)});
    }
}

struct request_queue *request_queue_new(const struct trace *trace, int32_t slots, msec *waits)
{
    struct request_queue *queue = xcalloc(1, sizeof *queue);

    queue->requests = trace->requests;
    queue->count = trace->request_count;
    queue->waits = waits;
    queue->slots = slots > 0 ? slots : INT32_MAX;
    return queue;
}

void request_queue_free(struct request_queue *queue)
{
    if (!queue)
        return;
    for (size_t i = 0; i < queue->serving; i++)
        release_slot(queue, queue->answers[i].pod);
    free(queue->answers);
    free(queue);
}

static int by_requests(const struct busy_pod *a, const struct busy_pod *b)
{
    return a->requests - b->requests;
}

void request_queue_set_pods(struct request_queue *queue, int32_t ready)
{
    queue->idle += ready - queue->ready;
    queue->ready = ready;
    if (queue->idle < 0)
        DL_SORT(queue->open, by_requests);
    for (; queue->idle < 0; queue->idle++) {
        struct busy_pod *pod = queue->open ? queue->open : queue->full;

        unlist(queue, pod);
        pod->draining = true;
        pod->removed = queue->now;
        DL_APPEND(queue->draining, pod);
    }
    admit_waiting(queue);
}

static void pass_time(struct request_queue *queue, double until)
{
    size_t in_flight = queue->arrived - queue->admitted + queue->serving;

    queue->report.request_seconds += (until - queue->now) * (double)in_flight;
    queue->now = until;
}

void request_queue_advance(struct request_queue *queue, double until)
{
    for (;;) {
        double arrival = queue->arrived < queue->count ? queue->requests[queue->arrived].arrival : INFINITY;

        if (queue->serving > 0 && queue->answers[0].due <= MIN(arrival, until)) {
            pass_time(queue, queue->answers[0].due);
            /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): a pod is freed with its last answer */
            release_slot(queue, pop_answer(queue).pod);
        } else if (arrival < until) {
            pass_time(queue, arrival);
            queue->arrived++;
            queue->report.arrivals++;
        } else {
            break;
        }
        admit_waiting(queue);
    }
    pass_time(queue, until);
}

struct queue_report request_queue_take_report(struct request_queue *queue)
{
    struct queue_report report = queue->report;

    queue->report = (struct queue_report){0};
    return report;
}

size_t request_queue_give_up(struct request_queue *queue)
{
    size_t waiting = queue->arrived - queue->admitted;

    while (queue->admitted < queue->arrived)
        end_wait(queue, queue->admitted++);
    return waiting;
}

int32_t request_queue_draining_pods(const struct request_queue *queue, double removed_by)
{
    int32_t count = 0;

    for (const struct busy_pod *pod = queue->draining; pod && pod->removed <= removed_by; pod = pod->next)
        count++;
    return count;
}

double request_queue_waiting_since(const struct request_queue *queue)
{
    return queue->admitted < queue->arrived ? queue->requests[queue->admitted].arrival : INFINITY;
}

bool request_queue_is_done(const struct request_queue *queue)
{
    return queue->admitted == queue->count && queue->serving == 0;
}
