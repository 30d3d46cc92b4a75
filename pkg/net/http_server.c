#include "net/http_server.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <unistd.h>
#include <utlist.h>

#include "net/listener.h"
#include "net/watcher.h"

#define REQUEST_DEADLINE (5 * SECOND)
#define RESPONSE_DEADLINE (60 * SECOND)

struct connection {
    struct http_server *server;
    ev_io io;
    ev_timer deadline;
    SSL *tls;
    struct buf request;
    bool responding;
    struct http_exchange exchange;
    size_t sent; /* of exchange.out */
    struct connection *prev, *next;
};

struct http_server {
    struct ev_loop *loop;
    struct http_server_options options;
    struct listener listener;
    struct connection *connections; /* the one that has been stuck the longest comes first */
    size_t count;
    struct log_throttle throttle;
};

static void connection_free(struct connection *connection)
{
    struct http_server *server = connection->server;
    struct http_exchange *exchange = &connection->exchange;
    ev_io_stop(server->loop, &connection->io);
    ev_timer_stop(server->loop, &connection->deadline);
    SSL_free(connection->tls);
    if (!exchange->socket_taken)
        close(exchange->fd);
    listener_restock(&server->listener);
    if (exchange->free_state)
        exchange->free_state(exchange->state);
    buf_free(&exchange->out);
    buf_free(&connection->request);
    DL_DELETE(server->connections, connection);
    server->count--;
    free(connection);
}

enum direction { READ = EV_READ, WRITE = EV_WRITE };

/* Returns how many bytes moved, 0 if the connection now waits for its socket, or -1 if it is over. */
static ssize_t move_bytes(struct connection *connection, enum direction direction, char *bytes, size_t length)
{
    int fd = connection->io.fd, awaited = (int)direction;
    if (connection->tls) {
        size_t moved = 0;
        ERR_clear_error();
        int result = direction == READ ? SSL_read_ex(connection->tls, bytes, length, &moved)
                                       : SSL_write_ex(connection->tls, bytes, length, &moved);
        int error = SSL_get_error(connection->tls, result);
        ERR_clear_error(); /* libcurl looks at the same queue */
        if (result)
            return (ssize_t)moved;
        if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE)
            return -1;
        awaited = error == SSL_ERROR_WANT_READ ? EV_READ : EV_WRITE;
    } else {
        ssize_t moved =
            direction == READ ? recv(fd, bytes, length, 0) : send(fd, bytes, length, MSG_NOSIGNAL);
        if (moved > 0)
            return moved;
        if (moved == 0 || !would_block())
            return -1;
    }
    watch_for(connection->server->loop, &connection->io, awaited);
    return 0;
}

/* This and read_request return false when the connection is over. */
static bool write_response(struct connection *connection)
{
    struct http_server *server = connection->server;
    struct http_exchange *exchange = &connection->exchange;
    if (!exchange->out.length && exchange->refill)
        exchange->refill(exchange);
    while (connection->sent < exchange->out.length) {
        ssize_t sent = move_bytes(connection, WRITE, exchange->out.data + connection->sent,
                                  exchange->out.length - connection->sent);
        if (sent <= 0)
            return sent == 0;
        connection->sent += (size_t)sent;
    }
    if (!exchange->refill) {
        if (connection->tls && SSL_shutdown(connection->tls) < 0)
            ERR_clear_error();
        return false;
    }
    buf_clear(&exchange->out);
    connection->sent = 0;
    DL_DELETE(server->connections, connection);
    DL_APPEND(server->connections, connection);
    watch_for(server->loop, &connection->io, EV_WRITE);
    return true;
}

static bool read_request(struct connection *connection)
{
    struct http_server *server = connection->server;
    struct http_exchange *exchange = &connection->exchange;
    char bytes[HTTP_MESSAGE_MAX]; /* as large as a TLS record, so none is left half read */
    ssize_t length = move_bytes(connection, READ, bytes, sizeof bytes - connection->request.length);
    if (length <= 0)
        return length == 0;
    buf_append(&connection->request, bytes, (size_t)length);

    struct http_message request;
    switch (http_parse_request(&request, connection->request.data, connection->request.length)) {
    case HTTP_INCOMPLETE:
        watch_for(server->loop, &connection->io, EV_READ);
        return true;
    case HTTP_MALFORMED:
        http_put_response(&exchange->out, 400, "The request is not HTTP.\n");
        break;
    case HTTP_TOO_LARGE:
        http_put_response(&exchange->out, 431, "The request is too large.\n");
        break;
    case HTTP_COMPLETE:
        server->options.handle(server->options.arg, &request, exchange);
        break;
    }
    buf_free(&connection->request);
    connection->responding = true;
    timer_restart(server->loop, &connection->deadline, RESPONSE_DEADLINE);
    return !exchange->socket_taken && write_response(connection);
}

static void on_ready(struct ev_loop *loop UNUSED, ev_io *io, int events UNUSED)
{
    struct connection *connection = CONTAINER_OF(io, struct connection, io);
    if (!(connection->responding ? write_response : read_request)(connection))
        connection_free(connection);
}

static void on_deadline(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    connection_free(CONTAINER_OF(timer, struct connection, deadline));
}

/* Newcomers may take half of the places, or readers that have stalled would leave them only one to share. */
static bool evict(struct http_server *server)
{
    struct connection *each, *first_asking = NULL, *first_responding = NULL;
    size_t responding = 0;
    DL_FOREACH (server->connections, each) {
        struct connection **first = each->responding ? &first_responding : &first_asking;
        *first = *first ? *first : each;
        responding += each->responding;
    }
    struct connection *victim =
        responding > server->options.max_connections / 2 ? first_responding : first_asking;
    if (victim)
        connection_free(victim);
    return victim != NULL;
}

static bool make_room(struct listener *listener)
{
    struct http_server *server = CONTAINER_OF(listener, struct http_server, listener);
    return evict(server) || (server->options.make_room && server->options.make_room(server->options.arg));
}

static void on_accepted(struct listener *listener, int fd, const union address *peer)
{
    struct http_server *server = CONTAINER_OF(listener, struct http_server, listener);
    if (server->count == server->options.max_connections) {
        if (log_due(&server->throttle))
            log_warning("port %d has %zu unfinished requests, so the slowest are being closed",
                        socket_port(server->listener.io.fd), server->count);
        evict(server);
    }
    struct connection *connection = xcalloc(1, sizeof *connection);
    connection->server = server;
    connection->exchange = (struct http_exchange){.fd = fd, .peer = *peer};
    ev_io_init(&connection->io, on_ready, fd, EV_READ);
    ev_init(&connection->deadline, on_deadline);
    timer_restart(server->loop, &connection->deadline, REQUEST_DEADLINE);
    DL_APPEND(server->connections, connection);
    server->count++;
    if (server->options.secure && !(connection->tls = server->options.secure(server->options.arg, fd)))
        connection_free(connection);
    else
        on_ready(server->loop, &connection->io, EV_READ); /* the request is often here already */
}

struct http_server *http_server_new(struct ev_loop *loop, const struct http_server_options *options,
                                    struct err *err)
{
    struct http_server *server = xcalloc(1, sizeof *server);
    server->loop = loop;
    server->options = *options;
    server->listener = (struct listener){.accepted = on_accepted, .make_room = make_room};
    if (listener_start(&server->listener, loop, options->address, options->port, err))
        return server;
    free(server);
    return NULL;
}

void http_server_free(struct http_server *server)
{
    if (!server)
        return;
    struct connection *each, *next;
    DL_FOREACH_SAFE (server->connections, each, next)
        connection_free(each);
    listener_stop(&server->listener);
    free(server);
}
