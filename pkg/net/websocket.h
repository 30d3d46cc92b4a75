/* One WebSocket connection, in either role. Binary messages are handed on piece by piece as they arrive, so
 * their size costs no memory; text is skipped. Pings are answered, and sent to a peer that has gone quiet. */
#pragma once

#include <ev.h>

#include "base/times.h"
#include "net/http.h"

enum websocket_close_code {
    WEBSOCKET_GOING_AWAY = 1001,
    WEBSOCKET_RESTARTING = 1012,
    WEBSOCKET_TRY_LATER = 1013
};

/* Only `closed` is required, and only it may free the WebSocket, which it must. */
struct websocket_options {
    bool client;
    msec patience;      /* a peer that is silent for about this long, despite pings, is dead */
    size_t backlog_max; /* so is one that leaves this much unread, beyond the kernel's buffer */
    void (*data)(void *arg, const uint8_t *bytes, size_t length);
    void (*message_end)(void *arg);
    void (*pinged)(void *arg);
    void (*drained)(void *arg); /* the backlog is empty */
    void (*closed)(void *arg, const char *why);
};

struct websocket;

/* Takes the socket. `unread` came in behind the peer's handshake. `options` must outlive the WebSocket. */
struct websocket *websocket_new(struct ev_loop *loop, int fd, struct span unread,
                                const struct websocket_options *options, void *arg);
/* Answers a request that websocket_is_handshake has passed. */
void websocket_accept(struct websocket *websocket, const struct http_message *request);
/* Says why if the socket takes that at once, and closes it. No callback follows. Accepts NULL. */
void websocket_free(struct websocket *websocket, enum websocket_close_code code);

/* Adds a binary message to the backlog, which leaves on the loop's next turn. */
void websocket_send(struct websocket *websocket, const void *bytes, size_t length);
size_t websocket_backlog(const struct websocket *websocket);

struct websocket_key {
    char text[32];
};

bool websocket_is_handshake(const struct http_message *request);
struct websocket_key websocket_new_key(void);           /* for Sec-WebSocket-Key */
struct websocket_key websocket_answer(struct span key); /* for Sec-WebSocket-Accept */
