#include "controller/worker.h"

#include "base/crash.h"
#include "net/watcher.h"

/* Reports and answers wait no longer than this for the queue. */
#define TURN_SECONDS 0.001

struct worker {
    struct ev_loop *loop;
    struct store *store;
    void (*reconcile)(void *arg, struct work_item *item);
    void *arg;
    ev_prepare before_poll;
    ev_check after_poll;
    ev_idle keep_turning;
    double turn_began, longest_stall;
};

struct alarm {
    ev_timer timer;
    struct store *store;
    struct work_item *item;
};

static void work(struct ev_loop *loop, ev_prepare *watcher, UNUSED int events)
{
    struct worker *worker = CONTAINER_OF(watcher, struct worker, before_poll);
    double now = clock_mono_seconds(), deadline = now + TURN_SECONDS;

    for (struct work_item *item; now < deadline && (item = store_dequeue(worker->store));) {
        crash_note_key(item->key);
        worker->reconcile(worker->arg, item);
        crash_note_key(NULL);
        now = clock_mono_seconds();
    }
    if (store_queue_depth(worker->store) > 0)
        ev_idle_start(loop, &worker->keep_turning);
    else
        ev_idle_stop(loop, &worker->keep_turning);
    worker->longest_stall = MAX(worker->longest_stall, now - worker->turn_began);
}

static void begin_turn(UNUSED struct ev_loop *loop, ev_check *watcher, UNUSED int events)
{
    CONTAINER_OF(watcher, struct worker, after_poll)->turn_began = clock_mono_seconds();
}

/* An active idle watcher is all it takes to keep the loop from blocking. */
static void stay_awake(UNUSED struct ev_loop *loop, UNUSED ev_idle *watcher, UNUSED int events)
{
}

struct worker *worker_new(struct ev_loop *loop, struct store *store,
                          void (*reconcile)(void *arg, struct work_item *item), void *arg)
{
    struct worker *worker = xcalloc(1, sizeof *worker);

    *worker = (struct worker){loop, store, reconcile, arg, .turn_began = clock_mono_seconds()};
    ev_prepare_init(&worker->before_poll, work);
    ev_check_init(&worker->after_poll, begin_turn);
    ev_set_priority(&worker->after_poll, EV_MAXPRI);
    ev_idle_init(&worker->keep_turning, stay_awake);
    ev_prepare_start(loop, &worker->before_poll);
    ev_check_start(loop, &worker->after_poll);
    return worker;
}

void worker_free(struct worker *worker)
{
    ev_prepare_stop(worker->loop, &worker->before_poll);
    ev_check_stop(worker->loop, &worker->after_poll);
    ev_idle_stop(worker->loop, &worker->keep_turning);
    free(worker);
}

double worker_longest_stall(const struct worker *worker)
{
    return worker->longest_stall;
}

static void ring(UNUSED struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    struct alarm *alarm = CONTAINER_OF(timer, struct alarm, timer);

    store_enqueue(alarm->store, alarm->item);
}

void worker_enqueue_at(struct worker *worker, struct work_item *item, msec when)
{
    if (when >= NEVER) {
        if (item->alarm)
            ev_timer_stop(worker->loop, &item->alarm->timer);
        free(item->alarm);
        item->alarm = NULL;
        return;
    }
    if (!item->alarm) {
        item->alarm = xcalloc(1, sizeof *item->alarm);
        *item->alarm = (struct alarm){.store = worker->store, .item = item};
        ev_init(&item->alarm->timer, ring);
    }
    timer_at(worker->loop, &item->alarm->timer, when);
}
