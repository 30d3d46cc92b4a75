/* Serves generated pages over HTTP or HTTPS: the metrics, and `kpad explain`. */
#pragma once

#include <ev.h>

#include "base/buf.h"
#include "net/tls.h"

struct page_server;

/* One response in the making. */
struct page {
    const char *target; /* the request's path and query, not decoded */
    int status;         /* 200 unless changed in the first call */
    const char *content_type;
    struct buf body; /* empty at each call */
    void *cursor;    /* the renderer's own; NULL at first, and passed to free() at the end */
};

/* Appends the next part, and returns true while there is more. It is called again only once that part has
 * been sent, on a later turn of the loop, so a long page holds neither memory nor the loop. */
typedef bool page_fn(void *arg, struct page *page);

struct page_server_options {
    const char *address; /* NULL for every address, IPv4 and IPv6 */
    int port;
    /* With any of these set, it serves TLS or fails to start. The files are read again when they change. */
    const char *tls_cert, *tls_key, *tls_client_auth, *tls_client_ca;
    const char *tls_min_version, *tls_max_version, *tls_cipher_suites, *tls_curve_preferences; /* net/tls.h */
    tls_accept_fn *secure; /* in place of those, TLS of the caller's own; may be NULL */
    page_fn *render;
    void *arg;
};

struct page_server *page_server_new(struct ev_loop *loop, const struct page_server_options *options,
                                    struct err *err);
void page_server_free(struct page_server *server); /* accepts NULL */
