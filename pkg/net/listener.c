#include "net/listener.h"

#include <fcntl.h>
#include <unistd.h>

#include "net/watcher.h"

enum { ACCEPTS_PER_TURN = 16, PAUSE = 100 };

void listener_restock(struct listener *listener)
{
    if (listener->reserve < 0)
        listener->reserve = fcntl(listener->io.fd, F_DUPFD_CLOEXEC, 0);
}

static bool free_a_descriptor(struct listener *listener)
{
    if (listener->reserve < 0 && !listener->make_room(listener))
        return false;
    if (listener->reserve >= 0) /* perhaps restocked just now */
        close(listener->reserve);
    listener->reserve = -1;
    return true;
}

static bool accept_one(struct listener *listener)
{
    union address peer = {.v6 = {0}};
    socklen_t length = sizeof peer;
    int fd = accept4(listener->io.fd, &peer.any, &length, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0)
        listener->accepted(listener, fd, &peer);
    return fd >= 0;
}

static void on_connection(struct ev_loop *loop, ev_io *io, int events UNUSED)
{
    struct listener *listener = CONTAINER_OF(io, struct listener, io);
    listener_restock(listener);
    int accepted = 0;
    while (accepted < ACCEPTS_PER_TURN && accept_one(listener))
        accepted++;
    /* accept() reports a lack of descriptors even when nobody waits, so only the first failure means much. */
    if (accepted || would_block() || errno == ECONNABORTED)
        return;

    int cause = errno;
    if (log_due(&listener->throttle))
        log_warning("cannot accept every connection on port %d: %s", socket_port(io->fd), strerror(cause));
    if ((cause == EMFILE || cause == ENFILE) && free_a_descriptor(listener) && accept_one(listener))
        return;
    listener_restock(listener);
    ev_io_stop(loop, io);
    timer_restart(loop, &listener->pause, PAUSE);
}

static void on_pause_over(struct ev_loop *loop, ev_timer *timer, int events UNUSED)
{
    ev_io_start(loop, &CONTAINER_OF(timer, struct listener, pause)->io);
}

bool listener_start(struct listener *listener, struct ev_loop *loop, const char *host, int port,
                    struct err *err)
{
    int fd = socket_listen(host, port, err);
    if (fd < 0)
        return false;
    listener->loop = loop;
    listener->reserve = -1;
    ev_init(&listener->pause, on_pause_over);
    ev_io_init(&listener->io, on_connection, fd, EV_READ);
    ev_io_start(loop, &listener->io);
    listener_restock(listener);
    return true;
}

void listener_stop(struct listener *listener)
{
    ev_timer_stop(listener->loop, &listener->pause);
    ev_io_stop(listener->loop, &listener->io);
    close(listener->io.fd);
    if (listener->reserve >= 0)
        close(listener->reserve);
}
