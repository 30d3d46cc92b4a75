/* Accepts connections a few at a time, and goes on when the process has no descriptors left. */
#pragma once

#include <ev.h>

#include "base/log.h"
#include "net/socket.h"

struct listener {
    /* Set by the owner, who embeds the listener. */
    void (*accepted)(struct listener *listener, int fd, const union address *peer);
    bool (*make_room)(struct listener *listener); /* closes a connection, if it has one to spare */

    struct ev_loop *loop;
    ev_io io;
    ev_timer pause;
    int reserve; /* a descriptor to give up when there is no other, so that a probe is still answered */
    struct log_throttle throttle;
};

bool listener_start(struct listener *listener, struct ev_loop *loop, const char *host, int port,
                    struct err *err);
void listener_stop(struct listener *listener);
/* Call it after closing a connection, before anything else can take the descriptor. */
void listener_restock(struct listener *listener);
