/* Things that libev needs several calls for. */
#pragma once

#include <ev.h>

#include "base/clock.h"

/* Costs nothing when `io` already waits for just these events. */
static inline void watch_for(struct ev_loop *loop, ev_io *io, int events)
{
    if (ev_is_active(io) && (io->events & (EV_READ | EV_WRITE)) == events)
        return;
    ev_io_stop(loop, io);
    ev_io_set(io, io->fd, events);
    ev_io_start(loop, io);
}

/* Fires once, `delay` from now, whether or not it was running. */
static inline void timer_restart(struct ev_loop *loop, ev_timer *timer, msec delay)
{
    ev_timer_stop(loop, timer);
    ev_timer_set(timer, in_seconds(delay), 0);
    ev_timer_start(loop, timer);
}

/* Fires once, just after that monotonic time. libev counts from the start of this turn of the loop, so that
 * is moved up first: the timer would be early otherwise. */
static inline void timer_at(struct ev_loop *loop, ev_timer *timer, msec when)
{
    ev_now_update(loop);
    ev_timer_stop(loop, timer);
    ev_timer_set(timer, in_seconds(when) - clock_mono_seconds() + 1e-5, 0);
    ev_timer_start(loop, timer);
}
