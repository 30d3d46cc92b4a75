#include "net/http_client.h"

#include <assert.h>
#include <unistd.h>

#include "net/watcher.h"

int http_client_detach(struct http_client *client)
{
    int fd = client->io.fd;
    ev_io_stop(client->loop, &client->io);
    ev_io_set(&client->io, -1, 0);
    buf_free(&client->partial);
    client->request = NULL;
    client->reused = false;
    return fd;
}

void http_client_close(struct http_client *client)
{
    int fd = http_client_detach(client);
    if (fd >= 0)
        close(fd);
}

void http_client_send_on(struct http_client *client, int fd, const char *request)
{
    client->request = request;
    ev_io_set(&client->io, fd, EV_WRITE);
    ev_io_start(client->loop, &client->io);
}

static void dial(struct http_client *client, const char *request)
{
    http_client_close(client);
    int fd = socket_dial(&client->address);
    if (fd >= 0) {
        http_client_send_on(client, fd, request);
        return;
    }
    client->dial_error = errno;
    client->request = request;
    ev_feed_event(client->loop, &client->io, EV_CUSTOM);
}

/* Nothing else is ever waiting in the socket's buffer, so it takes a short request whole. */
static bool write_request(struct http_client *client)
{
    size_t length = strlen(client->request);
    ssize_t sent = send(client->io.fd, client->request, length, MSG_NOSIGNAL);
    if (sent >= 0)
        errno = EMSGSIZE;
    return sent == (ssize_t)length;
}

void http_client_send(struct http_client *client, const char *request)
{
    assert(!http_client_busy(client));
    client->request = request;
    if (client->stream)
        http_stream_reset(client->stream);
    if (!client->reused || !write_request(client))
        dial(client, request);
}

static void fail(struct http_client *client, const char *error)
{
    http_client_close(client);
    client->done(client, NULL, error);
}

static void succeed(struct http_client *client, const struct http_message *response, bool ended)
{
    struct buf bytes = client->partial; /* the response may point into it, and the client may not last */
    client->partial = (struct buf){0};
    client->request = NULL;
    client->reused = true;
    bool reusable = response->keep_alive && response->status >= 200 && !response->rest.length;
    if (ended || !(reusable || response->upgrade))
        http_client_close(client);
    client->done(client, response, NULL);
    buf_free(&bytes);
}

static void take_bytes(struct http_client *client, const char *bytes, size_t length)
{
    bool ended = length == 0, continued = client->partial.length > 0;
    if (continued) {
        buf_append(&client->partial, bytes, length); /* the parser refuses it before it grows far */
        bytes = client->partial.data;
        length = client->partial.length;
    }
    struct http_message response;
    client->reused = false; /* the peer has taken the request, so it does not go out again */
    switch (client->stream ? http_stream_feed(client->stream, &response, bytes, length)
                           : http_parse_response(&response, bytes, length, ended)) {
    case HTTP_COMPLETE:
        succeed(client, &response, ended);
        break;
    case HTTP_INCOMPLETE:
        if (ended)
            fail(client, "the connection closed before the response was complete");
        else if (!continued && !client->stream)
            buf_append(&client->partial, bytes, length);
        break;
    case HTTP_MALFORMED:
        fail(client, "the response is not HTTP");
        break;
    case HTTP_TOO_LARGE:
        fail(client, "the response is too large");
        break;
    }
}

static void read_response(struct http_client *client)
{
    char bytes[64 << 10]; /* one read for each turn of the loop, so that a large body delays nothing else */
    ssize_t length = recv(client->io.fd, bytes, client->stream ? sizeof bytes : 4096, 0);
    if (length < 0 && would_block())
        return;
    if (!http_client_busy(client))
        http_client_close(client);
    else if (length <= 0 && client->reused)
        dial(client, client->request);
    else if (length < 0)
        fail(client, strerror(errno));
    else
        take_bytes(client, bytes, (size_t)length);
}

static void on_event(struct ev_loop *loop, ev_io *io, int events)
{
    struct http_client *client = CONTAINER_OF(io, struct http_client, io);
    if (events & EV_CUSTOM)
        fail(client, strerror(client->dial_error));
    else if (events & EV_READ)
        read_response(client);
    else if (write_request(client))
        watch_for(loop, io, EV_READ);
    else if (!would_block())
        fail(client, strerror(errno)); /* which is also how a failure to connect shows */
}

void http_client_init(struct http_client *client, struct ev_loop *loop, const union address *address,
                      http_client_fn *done)
{
    *client = (struct http_client){.loop = loop, .done = done, .address = *address};
    ev_io_init(&client->io, on_event, -1, 0);
}
