#include "controller/queue.h"

#include <utlist.h>

#include "base/clock.h"
#include "base/crash.h"

/* Reports and answers wait no longer than this for the queue. */
#define TURN_SECONDS 0.001

struct queue {
    struct controller *controller;
    void (*reconcile)(struct subject *subject);
    struct subject *waiting;
    size_t depth;
    ev_prepare before_poll;
    ev_check after_poll;
    ev_idle keep_turning;
    double turn_began;
};

static void take_out(struct queue *queue, struct subject *subject)
{
    DL_DELETE(queue->waiting, subject);
    subject->prev = NULL;
    queue->depth--;
}

static void work(struct ev_loop *loop, ev_prepare *watcher, UNUSED int events)
{
    struct queue *queue = CONTAINER_OF(watcher, struct queue, before_poll);
    struct counters *counters = &queue->controller->counters;
    double now = clock_mono_seconds(), deadline = now + TURN_SECONDS;

    while (queue->waiting && now < deadline) {
        struct subject *subject = queue->waiting;

        take_out(queue, subject);
        crash_note_key(subject->key);
        queue->reconcile(subject);
        crash_note_key(NULL);
        now = clock_mono_seconds();
    }
    if (queue->waiting)
        ev_idle_start(loop, &queue->keep_turning);
    else
        ev_idle_stop(loop, &queue->keep_turning);
    counters->longest_stall = MAX(counters->longest_stall, now - queue->turn_began);
}

static void begin_turn(UNUSED struct ev_loop *loop, ev_check *watcher, UNUSED int events)
{
    CONTAINER_OF(watcher, struct queue, after_poll)->turn_began = clock_mono_seconds();
}

/* An active idle watcher is all it takes to keep the loop from blocking. */
static void stay_awake(UNUSED struct ev_loop *loop, UNUSED ev_idle *watcher, UNUSED int events)
{
}

struct queue *queue_new(struct controller *controller, void (*reconcile)(struct subject *subject))
{
    struct queue *queue = xcalloc(1, sizeof *queue);

    queue->controller = controller;
    queue->reconcile = reconcile;
    queue->turn_began = clock_mono_seconds();
    ev_prepare_init(&queue->before_poll, work);
    ev_check_init(&queue->after_poll, begin_turn);
    ev_set_priority(&queue->after_poll, EV_MAXPRI);
    ev_idle_init(&queue->keep_turning, stay_awake);
    ev_prepare_start(controller->loop, &queue->before_poll);
    ev_check_start(controller->loop, &queue->after_poll);
    return queue;
}

void queue_free(struct queue *queue)
{
    ev_prepare_stop(queue->controller->loop, &queue->before_poll);
    ev_check_stop(queue->controller->loop, &queue->after_poll);
    ev_idle_stop(queue->controller->loop, &queue->keep_turning);
    free(queue);
}

size_t queue_depth(const struct queue *queue)
{
    return queue->depth;
}

void queue_add(struct subject *subject)
{
    struct queue *queue = subject->controller->queue;

    if (subject->prev)
        return;
    DL_APPEND(queue->waiting, subject);
    queue->depth++;
}

void queue_add_all(struct controller *controller)
{
    for (struct subject *subject = controller->entries; subject; subject = subject->hh.next)
        queue_add(subject);
    for (struct subject *subject = controller->services; subject; subject = subject->hh.next)
        queue_add(subject);
}

static void time_has_come(UNUSED struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    queue_add(CONTAINER_OF(timer, struct subject, timer));
}

void queue_add_at(struct subject *subject, msec when)
{
    struct ev_loop *loop = subject->controller->loop;

    ev_timer_stop(loop, &subject->timer);
    if (when >= NEVER)
        return;
    ev_timer_init(&subject->timer, time_has_come, in_seconds(when - clock_mono() + 1), 0);
    ev_timer_start(loop, &subject->timer);
}

void queue_forget(struct subject *subject)
{
    if (subject->prev)
        take_out(subject->controller->queue, subject);
    ev_timer_stop(subject->controller->loop, &subject->timer);
}
