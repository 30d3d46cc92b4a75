/* One kept HTTP connection to one IP address. A request on it costs one send and one recv, and allocates
 * nothing. It has no timer: the owner keeps the deadline, and calls http_client_close when that passes. */
#pragma once

#include <ev.h>

#include "net/http.h"
#include "net/socket.h"

struct http_client;

/* Has either a response or an error, both borrowed. It may close or free the client, or send again. */
typedef void http_client_fn(struct http_client *client, const struct http_message *response,
                            const char *error);

/* Embed it in its owner, and do not move it. */
struct http_client {
    ev_io io; /* reads even while idle, to see the peer close and to spare the calls that would change that */
    struct ev_loop *loop;
    http_client_fn *done;
    const char *request;        /* NULL while idle */
    struct buf partial;         /* of a response that comes in pieces */
    struct http_stream *stream; /* NULL, unless the owner sets one of its own to take the responses */
    union address address;
    uint16_t dial_error;
    bool reused; /* the connection has carried a response, and nothing yet of the next */
};

void http_client_init(struct http_client *client, struct ev_loop *loop, const union address *address,
                      http_client_fn *done);
/* `request` is short, safe to repeat, and borrowed until `done`, which follows once and never before this
 * returns. If the peer has closed a kept connection, the request goes out again on a new one. */
void http_client_send(struct http_client *client, const char *request);
/* The same, on a socket that was connected elsewhere. Takes the socket. */
void http_client_send_on(struct http_client *client, int fd, const char *request);
/* Ends the connection and any request, without calling back. The client can be used again. */
void http_client_close(struct http_client *client);
/* The same, but hands the socket to the caller, as after a 101 response. -1 if there is none. */
int http_client_detach(struct http_client *client);

static inline bool http_client_busy(const struct http_client *client)
{
    return client->request != NULL;
}
