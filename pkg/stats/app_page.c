#include "stats/app_page.h"

#include <math.h>

#include "base/clock.h"
#include "net/http_client.h"
#include "net/watcher.h"
#include "stats/pod_signal.h"

static const msec PERIOD = SECOND, TIMEOUT = 5 * SECOND;
/* A larger page is read less often, so that no application decides how busy kpad is. */
enum { BYTES_PER_PERIOD = 1 << 20 };

#define UNREACHABLE "PageUnreachable"
#define BAD_PAGE "BadPage"

struct answer {
    struct pod_signal signal;
    double value;
    const char *reason;
    char *detail;
};

struct app_page {
    const struct page_source *source;
    struct http_client client;
    char *request;
    ev_timer timer; /* the request's deadline, or the next request */
    msec asked;
    double answered; /* monotonic seconds at which this page began */

    struct exposition text;
    struct err refusal; /* why this page was not read to its end, or "" */
    const char *refusal_reason;
    struct answer answers[];
};

static void set_answer(struct answer *answer, double value)
{
    free(answer->detail);
    *answer = (struct answer){.signal = answer->signal, .value = value};
}

static void set_fault(const struct app_page *page, struct answer *answer, const char *reason,
                      const char *cause)
{
    struct buf detail = {0};

    buf_printf(&detail, "http://%s%s: ", address_format(&page->client.address).text, page->source->path);
    buf_put_printable(&detail, cause);
    set_answer(answer, NAN);
    answer->reason = reason;
    answer->detail = buf_take(&detail);
}

/* Returns the reason for which the selection gives no value, or NULL. */
static const char *find_fault(const struct page_query *query, const struct selection *found, struct err *err)
{
    const char *name = query->selector->name;

    if (!found->count) {
        err_set(err, found->named ? "no series of %.200s has those labels" : "there is no metric %.200s",
                name);
        return "NoSuchMetric";
    }
    if (!isfinite(selection_sum(found))) {
        err_set(err, "the value of %.200s is not a finite number", name);
        return "BadValue";
    }
    /* It would only ever add pods. */
    if (found->counter && !query->rate) {
        err_set(err, "%.200s is a counter, so scale on its rate()", name);
        return "NotAGauge";
    }
    return NULL;
}

static void answer_query(struct app_page *page, size_t index)
{
    const struct page_query *query = &page->source->queries[index];
    struct selection *found = &page->text.selections[index];
    struct answer *answer = &page->answers[index];
    struct pod_signal *signal = &answer->signal;
    struct err err;
    const char *reason = find_fault(query, found, &err);

    if (reason) {
        set_fault(page, answer, reason, err.text);
        pod_signal_clear(signal);
        return;
    }
    set_answer(answer, query->rate ? pod_signal_rate(signal, found, page->answered)
                                   : pod_signal_gauge(signal, found, page->answered));
    if (isnan(answer->value) && pod_signal_keeps_falling(signal))
        set_fault(page, answer, "CounterFalls", "the counter jumps up and down, so it has no rate");
}

static void forget_text(struct app_page *page)
{
    for (size_t i = 0; i < page->text.selection_count; i++)
        selection_clear(&page->text.selections[i]);
    exposition_free(&page->text);
    page->text = (struct exposition){.selections = page->text.selections,
                                     .selection_count = page->text.selection_count};
    page->refusal.text[0] = '\0';
    page->refusal_reason = BAD_PAGE;
}

static void rest(struct app_page *page)
{
    msec period = MAX(PERIOD, PERIOD * (msec)page->text.size / BYTES_PER_PERIOD);

    forget_text(page);
    /* At least half a period, so that a rate is never taken over a moment. */
    timer_restart(page->source->loop, &page->timer, MAX(period / 2, page->asked + period - clock_mono()));
}

static void fail(struct app_page *page, const char *reason, const char *cause)
{
    for (size_t i = 0; i < page->source->query_count; i++)
        set_fault(page, &page->answers[i], reason, cause);
    rest(page);
}

/* What a status says if it comes from something in front of the page; or NULL. */
static const char *obstacle(int status)
{
    if (status >= 502 && status <= 504)
        return "as from a service mesh that takes no plain HTTP on this port, or from an overloaded server";
    return status == 401 || status == 403
               ? "and kpad has no credentials; let it pass the mesh's policy or the server's"
               : NULL;
}

static bool on_head(void *arg, const struct http_message *response)
{
    struct app_page *page = arg;
    struct span encoding = http_header(response, "Content-Encoding"),
                location = http_header(response, "Location");

    if (response->status / 100 == 3)
        return err_set(&page->refusal,
                       "the answer is a redirect to \"%.*s\", and kpad follows none; set signals-path",
                       (int)MIN(location.length, 100), location.data);
    if (obstacle(response->status)) {
        page->refusal_reason = UNREACHABLE;
        return err_set(&page->refusal, "the answer has status %d, %s", response->status,
                       obstacle(response->status));
    }
    if (response->status != 200)
        return err_set(&page->refusal, "the answer has status %d", response->status);
    if (encoding.length && !span_is(encoding, "identity"))
        return err_set(&page->refusal, "the page is compressed, although kpad did not ask for that");
    page->answered = clock_mono_seconds();
    page->text.openmetrics =
        span_starts(http_header(response, "Content-Type"), "application/openmetrics-text");
    return true;
}

static bool on_body(void *arg, const char *bytes, size_t length)
{
    struct app_page *page = arg;

    return exposition_feed(&page->text, bytes, length, &page->refusal);
}

static void on_done(struct http_client *client, const struct http_message *response, const char *error)
{
    struct app_page *page = CONTAINER_OF(client, struct app_page, client);

    if (*page->refusal.text || (response && !exposition_finish(&page->text, &page->refusal))) {
        fail(page, page->refusal_reason, page->refusal.text);
    } else if (!response) {
        fail(page, UNREACHABLE, error);
    } else {
        for (size_t i = 0; i < page->source->query_count; i++)
            answer_query(page, i);

        rest(page);
    }
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events UNUSED)
{
    struct app_page *page = CONTAINER_OF(timer, struct app_page, timer);

    if (http_client_busy(&page->client)) {
        struct err late;

        http_client_close(&page->client);
        err_set(&late, "no whole answer within %s", format_duration(TIMEOUT).text);
        fail(page, UNREACHABLE, late.text);
        return;
    }
    page->asked = clock_mono();
    timer_restart(loop, timer, TIMEOUT);
    http_client_send(&page->client, page->request);
}

static bool is_classic(const char *name)
{
    return prom_name_length(name, SIZE_MAX) == strlen(name);
}

/* Prometheus's clients turn queue.depth into queue_depth unless they are asked not to: Go's in any version of
 * the format, and Python's from 1.0.0 on. They are asked only for a signal that is spelt with such a name. */
static const char *formats_for(const struct page_source *source)
{
    bool classic = true;
    for (size_t i = 0; i < source->query_count; i++) {
        const struct prom_series *selector = source->queries[i].selector;
        classic &= is_classic(selector->name);
        for (size_t k = 0; k < selector->label_count; k++)
            classic &= is_classic(selector->labels[k].name);
    }
    return classic ? "text/plain;version=0.0.4"
                   : "text/plain;version=1.0.0;escaping=allow-utf-8,"
                     "text/plain;version=0.0.4;escaping=allow-utf-8;q=0.5";
}

struct app_page *app_page_new(const struct page_source *source, const char *ip)
{
    static const struct http_stream_handler handler = {on_head, on_body};
    struct app_page *page = xcalloc(1, sizeof *page + source->query_count * sizeof *page->answers);
    union address address; /* without a valid one, each attempt fails and says so */

    address_parse(&address, ip, source->port);
    page->source = source;
    page->refusal_reason = BAD_PAGE;
    page->request = xasprintf("GET %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: kpad/" KPAD_VERSION "\r\n"
                              "Accept: %s,*/*;q=0.1\r\nAccept-Encoding: identity\r\n\r\n",
                              source->path, address_format(&address).text, formats_for(source));
    page->text.selections = xcalloc(source->query_count, sizeof *page->text.selections);
    page->text.selection_count = source->query_count;
    for (size_t i = 0; i < source->query_count; i++) {
        page->text.selections[i].selector = source->queries[i].selector;
        page->answers[i] = (struct answer){.signal.target = source->queries[i].target, .value = NAN};
    }
    http_client_init(&page->client, source->loop, &address, on_done);
    page->client.stream = http_stream_new(&handler, page);
    ev_init(&page->timer, on_timer);
    timer_restart(source->loop, &page->timer, random() % PERIOD); /* pods are not all asked at once */
    return page;
}

void app_page_free(struct app_page *page)
{
    if (!page)
        return;
    ev_timer_stop(page->source->loop, &page->timer);
    http_client_close(&page->client);
    http_stream_free(page->client.stream);
    forget_text(page);
    for (size_t i = 0; i < page->source->query_count; i++) {
        pod_signal_clear(&page->answers[i].signal);
        free(page->answers[i].detail);
    }
    free(page->text.selections);
    free(page->request);
    free(page);
}

struct page_reading app_page_reading(const struct app_page *page, size_t query)
{
    const struct answer *answer = &page->answers[query];

    return (struct page_reading){answer->value, answer->reason, answer->detail,
                                 pod_signal_keeps_falling(&answer->signal)};
}
