#include "net/websocket_dial.h"

#include <fcntl.h>

#include "net/host_port.h"
#include "net/http_client.h"
#include "net/watcher.h"
#include "net/websocket.h"

struct websocket_dial {
    struct http_client client;
    struct transfer *connecting;
    ev_timer deadline;
    struct websocket_key key;
    char *request; /* NULL if the URL is of no use */
    websocket_dial_fn *done;
    void *arg;
};

void websocket_dial_cancel(struct websocket_dial *dial)
{
    if (!dial)
        return;
    transfer_cancel(dial->connecting);
    ev_timer_stop(dial->client.loop, &dial->deadline);
    http_client_close(&dial->client);
    free(dial->request);
    free(dial);
}

static void fail(struct websocket_dial *dial, const char *error)
{
    dial->done(dial->arg, -1, (struct span){"", 0}, error);
    websocket_dial_cancel(dial);
}

static void on_deadline(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    struct websocket_dial *dial = CONTAINER_OF(timer, struct websocket_dial, deadline);
    fail(dial, dial->request ? "no answer in time" : "it is not a ws:// URL");
}

static bool check_response(const struct websocket_dial *dial, const struct http_message *response,
                           struct err *err)
{
    struct websocket_key answer = websocket_answer((struct span){dial->key.text, strlen(dial->key.text)});
    if (response->status != 101)
        return err_set(err, "the answer has status %d, and is no WebSocket", response->status);
    if (!response->upgrade || !span_is(http_header(response, "Sec-WebSocket-Accept"), answer.text))
        return err_set(err, "the answer is not a valid WebSocket handshake");
    return true;
}

static void on_response(struct http_client *client, const struct http_message *response, const char *error)
{
    struct websocket_dial *dial = CONTAINER_OF(client, struct websocket_dial, client);
    struct err err;
    if (!response || !check_response(dial, response, &err)) {
        fail(dial, response ? err.text : error);
        return;
    }
    dial->done(dial->arg, http_client_detach(client), response->rest, NULL);
    websocket_dial_cancel(dial);
}

static void on_connected(void *arg, CURL *easy, CURLcode result, const char *error)
{
    struct websocket_dial *dial = arg;
    dial->connecting = NULL;
    if (result != CURLE_OK) {
        fail(dial, error);
        return;
    }
    curl_socket_t lent = CURL_SOCKET_BAD; /* libcurl is about to close it */
    curl_easy_getinfo(easy, CURLINFO_ACTIVESOCKET, &lent);
    int fd = fcntl(lent, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        fail(dial, strerror(errno));
    else
        http_client_send_on(&dial->client, fd, dial->request);
}

static void connect_by_name(struct websocket_dial *dial, struct transfers *transfers, const char *host)
{
    char *url = xasprintf("http://%s", host);
    CURL *easy = transfer_easy(url);
    free(url);
    curl_easy_setopt(easy, CURLOPT_CONNECT_ONLY, 1L);
    dial->connecting = transfer_start(transfers, easy, NULL, on_connected, dial);
}

struct websocket_dial *websocket_dial(struct ev_loop *loop, struct transfers *transfers, const char *url,
                                      msec timeout, websocket_dial_fn *done, void *arg)
{
    struct host_port peer;
    bool valid = (has_prefix(url, "ws://") || has_prefix(url, "http://")) && host_port_of_url(&peer, url);
    char *host = valid ? host_port_format(peer.host, peer.port) : NULL;
    union address address = {.v6 = {0}};
    bool literal = valid && address_parse(&address, peer.host, peer.port);

    struct websocket_dial *dial = xcalloc(1, sizeof *dial);
    *dial = (struct websocket_dial){.key = websocket_new_key(), .done = done, .arg = arg};
    http_client_init(&dial->client, loop, &address, on_response);
    ev_init(&dial->deadline, on_deadline);
    timer_restart(loop, &dial->deadline, host ? timeout : 0);
    if (!host)
        return dial;
    dial->request = xasprintf("GET / HTTP/1.1\r\nHost: %s\r\nUser-Agent: kpad/" KPAD_VERSION
                              "\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                              "Sec-WebSocket-Key: %s\r\nSec-WebSocket-Version: 13\r\n\r\n",
                              host, dial->key.text);
    if (literal)
        http_client_send(&dial->client, dial->request);
    else
        connect_by_name(dial, transfers, host);
    free(host);
    return dial;
}
