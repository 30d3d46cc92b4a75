/* Every request has an HTTP/1.1 connection to itself. So a Lease never waits behind other writes, a list
 * never delays a wake, and abandoning a request closes the only socket that could still deliver it. */
#include "kube/client.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "base/clock.h"
#include "kube/credentials.h"
#include "net/proxy.h"
#include "net/transfer.h"
#include "net/url.h"
#include "net/watcher.h"

enum { REPLY_LIMIT = 16 << 20, IDLE_CONNECTION_S = 60 };
/* 40 in all. There is room for the writer's 16, ten Leases and Events; and for every watch. */
enum { REQUEST_CONNECTIONS = 28, STREAM_CONNECTIONS = 12 };
static const msec DEFAULT_TIMEOUT = 15 * SECOND, LONGEST_RETRY_AFTER = MINUTE;

struct kube {
    struct ev_loop *loop;
    struct kubeconfig config;
    struct credentials *credentials;
    char *origin;                    /* the server's URL, under the name that its certificate must have */
    struct curl_slist *real_address; /* where that name leads, when tls-server-name is set */
    const char *proxy;               /* "" for none */
    struct transfers *requests, *streams;
    struct kube_call *calls;
    msec last_silence; /* when a request last went unanswered */
    bool read_only;
    uint64_t errors[KUBE_STATUS_LIMIT];
};

struct kube_call {
    struct kube *kube;
    enum kube_verb verb;
    const struct kube_resource *resource;
    bool names_object;
    char *url, *body;
    msec not_after;
    kube_bytes_fn *bytes;
    kube_done_fn *done;
    void *arg;
    struct transfer *transfer; /* NULL while it waits for credentials */
    CURL *easy;
    unsigned edition;
    bool retried;
    struct buf reply;
    ev_timer deadline;
    struct kube_call *prev, *next;
};

static const struct {
    const char *method, *content_type;
} verbs[] = {
    [KUBE_GET] = {"GET", NULL},
    [KUBE_CREATE] = {"POST", "Content-Type: application/json"},
    [KUBE_UPDATE] = {"PUT", "Content-Type: application/json"},
    [KUBE_MERGE_PATCH] = {"PATCH", "Content-Type: application/merge-patch+json"},
    [KUBE_JSON_PATCH] = {"PATCH", "Content-Type: application/json-patch+json"},
    [KUBE_DELETE] = {"DELETE", "Content-Type: application/json"},
};
_Static_assert(COUNT_OF(verbs) == KUBE_DELETE + 1, "each verb has a method");

void kube_cancel(struct kube_call *call)
{
    if (!call)
        return;
    DL_DELETE(call->kube->calls, call);
    ev_timer_stop(call->kube->loop, &call->deadline);
    transfer_cancel(call->transfer);
    buf_free(&call->reply);
    free(call->url);
    free(call->body);
    free(call);
}

static void finish(struct kube_call *call, const struct kube_reply *reply)
{
    kube_done_fn *done = call->done;
    void *arg = call->arg;
    if (!kube_ok(reply))
        call->kube->errors[reply->status < KUBE_STATUS_LIMIT ? reply->status : 0]++;
    kube_cancel(call);
    done(arg, reply);
}

static void fail(struct kube_call *call, const char *cause)
{
    struct err err;
    err_set(&err, "no answer from %s: %s", call->kube->config.server, cause);
    finish(call, &(struct kube_reply){.error = err.text});
}

static void describe_refusal(const struct kube_call *call, int status, const cJSON *body, struct buf *text)
{
    const char *message = json_text(JSON_AT(body, "message"));
    char *excerpt = make_printable(xstrndup(*message ? message : buf_text(&call->reply), 400));
    buf_printf(text, "HTTP %d: %s", status, excerpt);
    free(excerpt);
    if (status == 401)
        buf_puts(text, "; check the token or certificate");
    if (status == 403 && strstr(message, " cannot "))
        buf_printf(text, "; rbac.yaml grants what kpad needs of %s", call->resource->plural);
    if (status == 404 && !call->names_object && call->verb == KUBE_GET)
        buf_printf(text, "; is the CRD for %s (%s) installed?", call->resource->plural,
                   call->resource->api_version);
}

static int status_of(CURL *easy)
{
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

static void start(struct kube_call *call);

static void on_transfer_done(void *arg, CURL *easy, CURLcode result, const char *error)
{
    struct kube_call *call = arg;
    int status = status_of(easy);
    call->transfer = NULL;
    if (result != CURLE_OK) {
        fail(call, call->reply.overflowed ? "the reply is over 16 MiB" : error);
        return;
    }
    if (status == 401 && !call->retried && credentials_rejected(call->kube->credentials, call->edition)) {
        call->retried = true;
        buf_clear(&call->reply);
        start(call);
        return;
    }
    struct err not_json;
    cJSON *body = json_parse(buf_text(&call->reply), call->reply.length, &not_json);
    struct buf refusal = {0};
    if (status / 100 != 2)
        describe_refusal(call, status, body, &refusal);
    curl_off_t wait_s = 0;
    curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &wait_s);
    msec wait = MIN(MAX(wait_s, 0), LONGEST_RETRY_AFTER / SECOND) * SECOND;
    finish(call, &(struct kube_reply){status, body, buf_text(&refusal), wait});
    buf_free(&refusal);
    cJSON_Delete(body);
}

static size_t on_bytes(char *bytes, size_t size, size_t count, void *arg)
{
    struct kube_call *call = arg;
    if (call->bytes && status_of(call->easy) / 100 == 2)
        call->bytes(call->arg, bytes, size * count);
    else if (!buf_append(&call->reply, bytes, size * count))
        return 0;
    return size * count;
}

static void on_deadline(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    struct kube_call *call = CONTAINER_OF(timer, struct kube_call, deadline);
    call->kube->last_silence = clock_mono();
    fail(call, "timed out");
}

/* The last look before the first byte leaves: the process may have been frozen since the call began. */
static int check_not_too_late(void *arg, char *peer UNUSED, char *local UNUSED, int peer_port UNUSED,
                              int local_port UNUSED)
{
    const struct kube_call *call = arg;
    return clock_mono() < call->not_after ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
}

static void choose_connection(const struct kube *kube, CURL *easy)
{
    /* After a timeout, the idle connections are probably dead too, so none from before it is reused. */
    msec since_silence = clock_mono() - kube->last_silence;
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)(since_silence < 2 * SECOND));
    curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, (long)MIN(MAX(since_silence / SECOND, 1), IDLE_CONNECTION_S));
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_CONNECT_TO, kube->real_address);
    curl_easy_setopt(easy, CURLOPT_PROXY, kube->proxy);
}

static void start(struct kube_call *call)
{
    struct kube *kube = call->kube;
    if (!credentials_ready(kube->credentials))
        return;
    CURL *easy = call->easy = transfer_easy(call->url);
    struct curl_slist *headers = curl_slist_append(NULL, "Accept: application/json");
    choose_connection(kube, easy);
    call->edition = credentials_apply(kube->credentials, easy, &headers);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, verbs[call->verb].method);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, check_not_too_late);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, call);
    if (call->body) {
        headers = curl_slist_append(headers, verbs[call->verb].content_type);
        headers = curl_slist_append(headers, "Expect:");
        curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, call->body);
    }
    struct transfers *pool = call->bytes ? kube->streams : kube->requests;
    call->transfer = transfer_start(pool, easy, headers, on_transfer_done, call);
    if (!call->bytes)
        transfers_hurry(pool);
}

static void on_credentials(void *arg, const char *error)
{
    struct kube *kube = arg;
    struct kube_call *call;
    if (!*error) {
        DL_FOREACH (kube->calls, call)
            if (!call->transfer)
                start(call);
        return;
    }
    /* Counted first, because a callback may cancel any call, or add one at the end. */
    size_t waiting = 0;
    DL_FOREACH (kube->calls, call)
        waiting += !call->transfer;
    while (waiting-- > 0) {
        DL_SEARCH_SCALAR(kube->calls, call, transfer, NULL);
        if (call)
            finish(call, &(struct kube_reply){.error = error});
    }
}

static char *url_of(const struct kube *kube, const struct kube_request *request, const char *query)
{
    const char *version = request->resource->api_version;
    const char *segments[] = {request->namespace ? "namespaces" : NULL, request->namespace,
                              request->resource->plural, request->name, request->subresource};
    struct buf url = {0};
    buf_printf(&url, "%s/%s/%s", kube->origin, strchr(version, '/') ? "apis" : "api", version);
    for (size_t i = 0; i < COUNT_OF(segments); i++) {
        if (segments[i]) {
            buf_puts(&url, "/");
            url_put_escaped(&url, segments[i]);
        }
    }
    if (query)
        buf_printf(&url, "?%s", query);
    return buf_take(&url);
}

struct kube_call *kube_stream(struct kube *kube, const struct kube_request *request, const char *query,
                              kube_bytes_fn *bytes, kube_done_fn *done, void *arg)
{
    assert(request->verb == KUBE_GET || !kube->read_only);
    struct kube_call *call = xcalloc(1, sizeof *call);
    *call = (struct kube_call){
        .kube = kube,
        .verb = request->verb,
        .resource = request->resource,
        .names_object = request->name != NULL,
        .url = url_of(kube, request, query),
        .body = request->body ? xstrdup(request->body) : NULL,
        .not_after = request->not_after ? request->not_after : NEVER,
        .bytes = bytes,
        .done = done,
        .arg = arg,
        .reply.limit = REPLY_LIMIT,
    };
    DL_APPEND(kube->calls, call);

    ev_init(&call->deadline, on_deadline);
    timer_restart(kube->loop, &call->deadline, request->timeout ? request->timeout : DEFAULT_TIMEOUT);
    start(call);
    return call;
}

struct kube_call *kube_send(struct kube *kube, const struct kube_request *request, kube_done_fn *done,
                            void *arg)
{
    return kube_stream(kube, request, NULL, NULL, done, arg);
}

/* libcurl checks the certificate against the URL's host, so tls-server-name goes there. */
static bool resolve_origin(struct kube *kube, struct err *err)
{
    CURLU *url = curl_url();
    char *host = NULL, *renamed = NULL;
    CURLUcode problem = curl_url_set(url, CURLUPART_URL, kube->config.server, 0);
    if (!problem && *kube->config.tls_server_name) {
        curl_url_get(url, CURLUPART_HOST, &host, 0);
        char *route = xasprintf("::%s:", host);
        kube->real_address = curl_slist_append(NULL, route);
        free(route);
        problem = curl_url_set(url, CURLUPART_HOST, kube->config.tls_server_name, 0);
    }
    if (!problem && !(problem = curl_url_get(url, CURLUPART_URL, &renamed, 0))) {
        size_t length = strlen(renamed);
        kube->origin = xstrndup(renamed, length - (renamed[length - 1] == '/'));
    }
    curl_free(host);
    curl_free(renamed);
    curl_url_cleanup(url);
    return !problem || err_set(err, "the server \"%s\" is not a URL: %s", kube->config.server,
                               curl_url_strerror(problem));
}

struct kube *kube_new(struct ev_loop *loop, const struct kube_options *options, struct err *err)
{
    struct kube *kube = xcalloc(1, sizeof *kube);
    if (!kubeconfig_load(&kube->config, options, err)) {
        free(kube);
        return NULL;
    }
    kube->loop = loop;
    kube->proxy = *kube->config.proxy_url ? kube->config.proxy_url : proxy_for(kube->config.server);
    kube->read_only = options->read_only;
    kube->last_silence = LONG_AGO;
    kube->requests = transfers_new(loop);
    kube->streams = transfers_new(loop);
    transfers_limit_connections(kube->requests, REQUEST_CONNECTIONS);
    transfers_limit_connections(kube->streams, STREAM_CONNECTIONS);
    kube->credentials = credentials_new(loop, &kube->config, on_credentials, kube, err);
    if (kube->credentials && resolve_origin(kube, err))
        return kube;
    kube_free(kube);
    return NULL;
}

void kube_free(struct kube *kube)
{
    if (!kube)
        return;
    struct kube_call *call, *next;
    DL_FOREACH_SAFE (kube->calls, call, next)
        kube_cancel(call);
    transfers_free(kube->requests);
    transfers_free(kube->streams);
    credentials_free(kube->credentials);
    curl_slist_free_all(kube->real_address);
    arena_free(kube->config.arena);
    free(kube->origin);
    free(kube);
}

struct ev_loop *kube_loop(const struct kube *kube)
{
    return kube->loop;
}

const char *kube_namespace(const struct kube *kube)
{
    return *kube->config.namespace ? kube->config.namespace : "default";
}

uint64_t kube_error_count(const struct kube *kube, int status)
{
    return kube->errors[status];
}
