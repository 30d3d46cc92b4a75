#include "stats/report_server.h"

#include <utlist.h>

#include "base/hash.h"
#include "base/log.h"
#include "net/http_server.h"
#include "net/websocket.h"
#include "stats/wire.h"

enum { HANDSHAKES_MAX = 256, CLIENTS_MAX = 1024, SOURCE_SLOTS = 4096 };

enum merit { MERIT_SILENT, MERIT_PINGED, MERIT_REPORTED };

struct client {
    struct report_server *server;
    struct websocket *websocket;
    struct batch_reader reader;
    union address peer;
    uint16_t *from_its_source;
    enum merit merit;
    struct client *prev, *next;
};

struct report_server {
    struct ev_loop *loop;
    struct report_server_options options;
    struct http_server *http;
    struct client *clients; /* the one heard from longest ago comes first */
    size_t count;
    uint16_t by_source[SOURCE_SLOTS]; /* how many clients, by a hash of their IP address */
    struct log_throttle full, bad_reports, closures;
};

static void client_free(struct client *client, enum websocket_close_code code)
{
    struct report_server *server = client->server;
    websocket_free(client->websocket, code);
    batch_end(&client->reader);
    DL_DELETE(server->clients, client);
    server->count--;
    (*client->from_its_source)--;
    free(client);
}

static void credit(struct client *client, enum merit merit)
{
    client->merit = MAX(client->merit, merit);
    DL_DELETE(client->server->clients, client);
    DL_APPEND(client->server->clients, client);
}

static void on_report(void *arg, const struct report *report)
{
    struct client *client = arg;
    credit(client, MERIT_REPORTED);
    client->server->options.received(client->server->options.arg, report);
}

static uint64_t count_bad(const struct client *client)
{
    const uint64_t *dropped = client->reader.drops->by_reason;
    return dropped[DROP_MALFORMED] + dropped[DROP_INVALID_LOAD];
}

static void name_if_bad(struct client *client, uint64_t bad_before)
{
    if (count_bad(client) != bad_before && log_due(&client->server->bad_reports))
        log_warning("dropped a report from %s that is malformed or has an impossible load",
                    address_format(&client->peer).text);
}

static void on_data(void *arg, const uint8_t *bytes, size_t length)
{
    struct client *client = arg;
    uint64_t bad = count_bad(client);
    batch_read(&client->reader, bytes, length);
    name_if_bad(client, bad);
}

static void on_message_end(void *arg)
{
    struct client *client = arg;
    uint64_t bad = count_bad(client);
    batch_end(&client->reader);
    name_if_bad(client, bad);
}

static void on_pinged(void *arg)
{
    credit(arg, MERIT_PINGED);
}

static void on_closed(void *arg, const char *why)
{
    struct client *client = arg;
    if (log_due(&client->server->closures))
        log_info("reports from %s have ended: %s", address_format(&client->peer).text, why);
    client_free(client, WEBSOCKET_GOING_AWAY);
}

/* An activator has one connection, so the address with the most gives way first. Behind a sidecar all have
 * the same address, and what a client has sent decides. */
static bool is_less_useful(const struct client *a, const struct client *b)
{
    if (*a->from_its_source != *b->from_its_source)
        return *a->from_its_source > *b->from_its_source;
    return a->merit < b->merit;
}

static bool evict(void *arg)
{
    struct report_server *server = arg;
    struct client *each, *victim = server->clients;
    if (!victim)
        return false;
    DL_FOREACH (server->clients, each) {
        if (is_less_useful(each, victim))
            victim = each;
    }
    if (log_due(&server->full))
        log_warning(
            "the report port is full at %zu WebSockets, so the least useful are being closed, such as %s",
            server->count, address_format(&victim->peer).text);
    client_free(victim, WEBSOCKET_TRY_LATER);
    return true;
}

static size_t source_slot(union address peer)
{
    peer.v4.sin_port = 0;
    return fnv1a(FNV_BASIS, address_format(&peer).text) % SOURCE_SLOTS;
}

static void admit(struct report_server *server, const struct http_message *request,
                  struct http_exchange *exchange)
{
    static const struct websocket_options options = {.patience = 30 * SECOND,
                                                     .backlog_max = 4096, /* it only ever holds pongs */
                                                     .data = on_data,
                                                     .message_end = on_message_end,
                                                     .pinged = on_pinged,
                                                     .closed = on_closed};
    if (server->count == CLIENTS_MAX)
        evict(server);
    struct client *client = xcalloc(1, sizeof *client);
    *client = (struct client){
        .server = server,
        .websocket = websocket_new(server->loop, exchange->fd, request->rest, &options, client),
        .reader = {.received = on_report, .arg = client, .drops = server->options.drops},
        .peer = exchange->peer,
        .from_its_source = &server->by_source[source_slot(exchange->peer)]};
    exchange->socket_taken = true;
    websocket_accept(client->websocket, request);
    DL_APPEND(server->clients, client);
    server->count++;
    (*client->from_its_source)++;
}

static bool is_probe(const struct http_message *request)
{
    return span_starts(http_header(request, "User-Agent"), "kube-probe/") ||
           http_header(request, "K-Kubelet-Probe").length;
}

/* A bucket's Service can still lead here for a moment after the bucket has moved. */
static bool is_for_another_replica(const struct report_server *server, const struct http_message *request)
{
    struct span host = http_header(request, "Host");
    if (!span_starts(host, "autoscaler-bucket"))
        return false;
    char *bucket = xstrndup(host.data, host.length);
    bucket[strcspn(bucket, ".:")] = '\0';
    bool held = server->options.holds_bucket(server->options.arg, bucket);
    free(bucket);
    return !held;
}

static void handle(void *arg, const struct http_message *request, struct http_exchange *exchange)
{
    struct report_server *server = arg;
    if (is_probe(request) || is_for_another_replica(server, request))
        http_put_response(&exchange->out, 200, "");
    else if (websocket_is_handshake(request))
        admit(server, request, exchange);
    else
        http_put_response(&exchange->out, 400, "This port takes WebSockets (version 13) and probes.\n");
}

struct report_server *report_server_new(struct ev_loop *loop, const struct report_server_options *options,
                                        struct err *err)
{
    struct report_server *server = xcalloc(1, sizeof *server);
    server->loop = loop;
    server->options = *options;
    const struct http_server_options http = {.address = options->address,
                                             .port = options->port,
                                             .max_connections = HANDSHAKES_MAX,
                                             .handle = handle,
                                             .make_room = evict,
                                             .arg = server};
    server->http = http_server_new(loop, &http, err);
    if (server->http)
        return server;
    free(server);
    return NULL;
}

void report_server_free(struct report_server *server)
{
    if (!server)
        return;
    http_server_free(server->http); /* first, so that nobody who is told redials this replica */
    struct client *each, *next;
    DL_FOREACH_SAFE (server->clients, each, next)
        client_free(each, WEBSOCKET_RESTARTING);
    free(server);
}
