#include "session.h"

#include <curl/curl.h>
#include <signal.h>

#include "net/url.h"

/* Even large pods stay within the client's limit for one reply. */
#define PAGE_SIZE 250
#define ATTEMPTS 10

struct exchange {
    struct kube *kube;
    void (*take)(void *arg, const cJSON *object);
    void *arg;
    struct err *err;
    int status;
    msec retry_after;
    struct buf next_page;
};

struct kube *session_open(const struct kube_options *options, struct err *err)
{
    signal(SIGPIPE, SIG_IGN);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    return kube_new(EV_DEFAULT, options, err);
}

void session_close(struct kube *kube)
{
    kube_free(kube);
    ev_loop_destroy(EV_DEFAULT);
    curl_global_cleanup();
}

static void answered(void *arg, const struct kube_reply *reply)
{
    struct exchange *exchange = arg;
    const char *message = json_text(JSON_AT(reply->body, "message"));
    const cJSON *items = JSON_AT(reply->body, "items"), *item;

    exchange->status = reply->status;
    exchange->retry_after = reply->retry_after;
    ev_break(kube_loop(exchange->kube), EVBREAK_ONE);
    /* The client's own words for a 403 are about the daemon's role. */
    err_set(exchange->err, "%s", reply->status == 403 && *message ? message : reply->error);
    if (!kube_ok(reply) || !exchange->take)
        return;
    if (!JSON_AT(reply->body, "metadata")) {
        exchange->status = 0;
        err_set(exchange->err, "the answer is not a list of Kubernetes's");
    }
    cJSON_ArrayForEach (item, items)
        exchange->take(exchange->arg, item);
    buf_puts(&exchange->next_page, json_text(JSON_AT(reply->body, "metadata", "continue")));
}

static bool ask(struct exchange *exchange, struct kube_request request, const char *query)
{
    request.timeout = MINUTE;
    for (int attempt = 1;; attempt++) {
        kube_stream(exchange->kube, &request, query, NULL, answered, exchange);
        ev_run(kube_loop(exchange->kube), 0);
        if (exchange->status != 429 || attempt == ATTEMPTS)
            return exchange->status / 100 == 2;
        ev_sleep(in_seconds(MAX(exchange->retry_after, SECOND)));
        ev_now_update(kube_loop(exchange->kube));
    }
}

static void put_parameter(struct buf *query, const char *name, const char *value)
{
    if (value && *value) {
        buf_printf(query, "&%s=", name);
        url_put_escaped(query, value);
    }
}

bool session_list(struct kube *kube, struct kube_selection selection,
                  void (*take)(void *arg, const cJSON *object), void *arg, struct err *err)
{
    struct exchange exchange = {.kube = kube, .take = take, .arg = arg, .err = err};
    struct kube_request request = {.resource = selection.resource, .namespace = selection.namespace};
    bool ok;

    do {
        struct buf query = {0};

        buf_printf(&query, "limit=%d", PAGE_SIZE);
        put_parameter(&query, "labelSelector", selection.label_selector);
        put_parameter(&query, "fieldSelector", selection.field_selector);
        put_parameter(&query, "continue", buf_text(&exchange.next_page));
        buf_free(&exchange.next_page);
        ok = ask(&exchange, request, buf_text(&query));
        buf_free(&query);
    } while (ok && exchange.next_page.length > 0);
    buf_free(&exchange.next_page);
    return ok || err_prefix(err, "cannot list %s", selection.resource->plural);
}

int session_send(struct kube *kube, struct kube_request request, struct err *err)
{
    struct exchange exchange = {.kube = kube, .err = err};

    ask(&exchange, request, NULL);
    return exchange.status;
}
