/* The client's side of a WebSocket handshake. An IP address is dialled directly, and a name through libcurl.
 */
#pragma once

#include "base/times.h"
#include "net/http.h"
#include "net/transfer.h"

struct websocket_dial;

/* Has either a socket for websocket_new, which it then owns, or -1 and an error. The rest is borrowed. */
typedef void websocket_dial_fn(void *arg, int fd, struct span unread, const char *error);

/* `url` is ws:// or http://. Calls `done` exactly once, never before returning, unless cancelled. */
struct websocket_dial *websocket_dial(struct ev_loop *loop, struct transfers *transfers, const char *url,
                                      msec timeout, websocket_dial_fn *done, void *arg);
void websocket_dial_cancel(struct websocket_dial *dial); /* accepts NULL */
