/* Two things that libev needs several calls for. */
#pragma once

#include <ev.h>

#include "base/times.h"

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
