/* HTTP through libcurl, driven by libev. For the API server and for whatever needs DNS. */
#pragma once

#include <curl/curl.h>
#include <ev.h>

#include "base/mem.h"

struct transfers; /* a pool of connections */
struct transfer;

/* `error` is libcurl's explanation, or "" on success. The easy handle can be queried until this returns. */
typedef void transfer_done_fn(void *arg, CURL *easy, CURLcode result, const char *error);

struct transfers *transfers_new(struct ev_loop *loop);
void transfers_free(struct transfers *pool); /* ends what is left, without calling back; accepts NULL */
/* Idle ones count too. A transfer that finds none free waits for one. */
void transfers_limit_connections(struct transfers *pool, long most);
/* Sends what was just started now, rather than on the loop's next turn. Write callbacks of the pool's
 * transfers may run before it returns; no `done` does. */
void transfers_hurry(struct transfers *pool);

/* A handle with kpad's defaults: no signals, no proxy, HTTP(S) only, a connect timeout, TCP keep-alive.
 * The body is discarded unless a write function is set. CURLOPT_PRIVATE belongs to the pool. */
CURL *transfer_easy(const char *url);
/* Takes the handle and the header list (which may be NULL). Calls `done` exactly once, never before
 * returning, unless cancelled; the transfer is gone afterwards. */
struct transfer *transfer_start(struct transfers *pool, CURL *easy, struct curl_slist *headers,
                                transfer_done_fn *done, void *arg);
/* Never blocks, and no callback follows. Safe inside any callback but the transfer's own `done`. Accepts
 * NULL. */
void transfer_cancel(struct transfer *transfer);
