#include "net/transfer.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <utlist.h>

#include "base/times.h"

/* A peer that has vanished is given up after 10 s if bytes are waiting for it, and else within 30 s. One that
 * is merely slow acknowledges them. */
enum { CONNECT_TIMEOUT_S = 10, KEEP_ALIVE_S = 15, UNACKNOWLEDGED_MS = 10 * SECOND };
enum { KEPT_CONNECTIONS = 24 };  /* libcurl's own limit shrinks with the transfers, and drops warm ones */
enum { SEND_BUFFER = 16 << 10 }; /* the least; the usual 64 KiB are taken by each transfer, even a watch */

struct transfer {
    struct transfers *pool;
    CURL *easy;
    struct curl_slist *headers;
    transfer_done_fn *done; /* NULL once cancelled */
    void *arg;
    bool deferred;
    struct transfer *prev, *next;
    char error[CURL_ERROR_SIZE];
};

struct socket_watcher {
    ev_io io;
    struct socket_watcher *prev, *next;
};

struct transfers {
    struct ev_loop *loop;
    CURLM *multi;
    ev_timer timer;
    struct socket_watcher *sockets;
    struct transfer *running;
    /* libcurl refuses to add or remove a handle from inside its callbacks, so those wait here. */
    struct transfer *deferred;
    bool inside_curl;
};

static void attach(struct transfer *transfer)
{
    DL_APPEND(transfer->pool->running, transfer);
    if (curl_multi_add_handle(transfer->pool->multi, transfer->easy) != CURLM_OK)
        abort(); /* out of memory */
}

static void unlist(struct transfer *transfer)
{
    struct transfer **list = transfer->deferred ? &transfer->pool->deferred : &transfer->pool->running;
    DL_DELETE(*list, transfer);
    transfer->deferred = false;
}

static void defer(struct transfer *transfer)
{
    transfer->deferred = true;
    DL_APPEND(transfer->pool->deferred, transfer);
}

static void destroy(struct transfer *transfer)
{
    curl_multi_remove_handle(transfer->pool->multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->headers);
    free(transfer);
}

static void drive(struct transfers *pool, curl_socket_t fd, int events)
{
    int running;
    pool->inside_curl = true;
    curl_multi_socket_action(pool->multi, fd, events, &running);
    pool->inside_curl = false;
    struct transfer *transfer, *next;
    DL_FOREACH_SAFE (pool->deferred, transfer, next) {
        unlist(transfer);
        if (transfer->done)
            attach(transfer);
        else
            destroy(transfer);
    }
}

static void report_finished(struct transfers *pool)
{
    int left;
    for (const CURLMsg *message; (message = curl_multi_info_read(pool->multi, &left));) {
        CURLcode result = message->data.result;
        void *private;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private);
        struct transfer *transfer = private;
        const char *error = *transfer->error ? transfer->error : curl_easy_strerror(result);
        unlist(transfer);
        transfer->done(transfer->arg, transfer->easy, result, result == CURLE_OK ? "" : error);
        destroy(transfer);
    }
}

static void on_ready(struct ev_loop *loop UNUSED, ev_io *io, int events)
{
    struct transfers *pool = io->data;
    drive(pool, io->fd,
          (events & EV_READ ? CURL_CSELECT_IN : 0) | (events & EV_WRITE ? CURL_CSELECT_OUT : 0));
    report_finished(pool);
}

static void on_timer(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    drive(timer->data, CURL_SOCKET_TIMEOUT, 0);
    report_finished(timer->data);
}

static void forget_socket(struct transfers *pool, struct socket_watcher *watcher)
{
    ev_io_stop(pool->loop, &watcher->io);
    DL_DELETE(pool->sockets, watcher);
    free(watcher);
}

static int watch_socket(CURL *easy UNUSED, curl_socket_t fd, int what, void *arg, void *assigned)
{
    struct transfers *pool = arg;
    if (assigned)
        forget_socket(pool, assigned);
    if (what == CURL_POLL_REMOVE)
        return 0;
    struct socket_watcher *watcher = xcalloc(1, sizeof *watcher);
    int events = (what & CURL_POLL_IN ? EV_READ : 0) | (what & CURL_POLL_OUT ? EV_WRITE : 0);
    ev_io_init(&watcher->io, on_ready, fd, events);
    watcher->io.data = pool;
    ev_io_start(pool->loop, &watcher->io);
    DL_APPEND(pool->sockets, watcher);
    curl_multi_assign(pool->multi, fd, watcher);
    return 0;
}

static int set_timer(CURLM *multi UNUSED, long wait_ms, void *arg)
{
    struct transfers *pool = arg;
    /* Stopping the timer also forgets that it was due, and finished transfers may be waiting for that. */
    bool was_due = ev_is_pending(&pool->timer);
    ev_timer_stop(pool->loop, &pool->timer);
    if (wait_ms >= 0) {
        /* libcurl counts from the present and libev from the start of the turn. Were the timer early,
         * libcurl would do nothing, and not ask again. */
        ev_now_update(pool->loop);
        ev_timer_set(&pool->timer, wait_ms ? in_seconds(wait_ms + 1) : 0, 0);
        ev_timer_start(pool->loop, &pool->timer);
    }
    if (was_due)
        ev_feed_event(pool->loop, &pool->timer, EV_TIMER);
    return 0;
}

struct transfers *transfers_new(struct ev_loop *loop)
{
    struct transfers *pool = xcalloc(1, sizeof *pool);
    pool->loop = loop;
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(pool->multi = curl_multi_init()))
        abort();
    ev_timer_init(&pool->timer, on_timer, 0, 0);
    pool->timer.data = pool;
    curl_multi_setopt(pool->multi, CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
    curl_multi_setopt(pool->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(pool->multi, CURLMOPT_SOCKETDATA, pool);
    curl_multi_setopt(pool->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(pool->multi, CURLMOPT_TIMERDATA, pool);
    return pool;
}

void transfers_free(struct transfers *pool)
{
    if (!pool)
        return;
    struct transfer *transfer, *next;
    DL_FOREACH_SAFE (pool->running, transfer, next)
        transfer_cancel(transfer);
    curl_multi_cleanup(pool->multi);
    struct socket_watcher *watcher, *next_watcher;
    DL_FOREACH_SAFE (pool->sockets, watcher, next_watcher)
        forget_socket(pool, watcher);
    ev_timer_stop(pool->loop, &pool->timer);
    free(pool);
    curl_global_cleanup();
}

void transfers_limit_connections(struct transfers *pool, long most)
{
    curl_multi_setopt(pool->multi, CURLMOPT_MAX_TOTAL_CONNECTIONS, most);
}

void transfers_hurry(struct transfers *pool)
{
    if (pool->inside_curl)
        return;
    drive(pool, CURL_SOCKET_TIMEOUT, 0);
    ev_feed_event(pool->loop, &pool->timer, EV_TIMER);
}

static size_t discard(char *bytes UNUSED, size_t size, size_t count, void *arg UNUSED)
{
    return size * count;
}

static int tune_socket(void *arg UNUSED, curl_socket_t fd, curlsocktype purpose UNUSED)
{
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(unsigned){UNACKNOWLEDGED_MS}, sizeof(unsigned));
    return CURL_SOCKOPT_OK;
}

CURL *transfer_easy(const char *url)
{
    CURL *easy = curl_easy_init();
    if (!easy)
        abort();
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    /* Both are set, so that libcurl reads neither from the environment. */
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "kpad/" KPAD_VERSION);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)SEND_BUFFER);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, (long)KEEP_ALIVE_S);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, (long)KEEP_ALIVE_S);
    curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, tune_socket);
    /* Despite its name: a transfer that ends during its DNS look-up leaves the resolver's thread to finish
     * and clean up alone, instead of waiting for it. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    return easy;
}

struct transfer *transfer_start(struct transfers *pool, CURL *easy, struct curl_slist *headers,
                                transfer_done_fn *done, void *arg)
{
    struct transfer *transfer = xcalloc(1, sizeof *transfer);
    *transfer = (struct transfer){.pool = pool, .easy = easy, .headers = headers, .done = done, .arg = arg};
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->error);
    if (headers)
        curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    if (pool->inside_curl)
        defer(transfer);
    else
        attach(transfer);
    return transfer;
}

void transfer_cancel(struct transfer *transfer)
{
    if (!transfer)
        return;
    unlist(transfer);
    transfer->done = NULL;
    curl_easy_setopt(transfer->easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(transfer->easy, CURLOPT_HEADERFUNCTION, discard);
    if (transfer->pool->inside_curl)
        defer(transfer);
    else
        destroy(transfer);
}
