/* Answers one request a connection. When it is full, a newcomer displaces the client that has got least far,
 * so idle and slow clients cannot keep others out. */
#pragma once

#include <ev.h>

#include "net/http.h"
#include "net/socket.h"
#include "net/tls.h"

/* The handler either writes a response to `out`, or takes the socket. */
struct http_exchange {
    int fd;
    union address peer;
    bool socket_taken; /* the handler now owns `fd`; not with TLS */
    struct buf out;
    /* While set, called for more each time that `out` has been sent, at most once a turn of the loop. */
    void (*refill)(struct http_exchange *exchange);
    void *state;
    void (*free_state)(void *state); /* if set, called when the connection ends */
};

struct http_server_options {
    const char *address; /* NULL for every address, IPv4 and IPv6 */
    int port;            /* 0 for any */
    size_t max_connections;
    tls_accept_fn *secure; /* NULL for plain text */
    void (*handle)(void *arg, const struct http_message *request, struct http_exchange *exchange);
    /* Optional. Closes a socket that `handle` took, if there is one: the process has no descriptors left. */
    bool (*make_room)(void *arg);
    void *arg;
};

struct http_server;

struct http_server *http_server_new(struct ev_loop *loop, const struct http_server_options *options,
                                    struct err *err);
void http_server_free(struct http_server *server); /* accepts NULL */
