#include "stats/app_page.h"

#include <math.h>

#include "base/clock.h"
#include "net/http_client.h"
#include "net/watcher.h"
#include "stats/exposition.h"

static const msec PERIOD = SECOND, TIMEOUT = 5 * SECOND;
/* A larger page is read less often, so that no application decides how busy kpad is. */
enum { BYTES_PER_PERIOD = 1 << 20 };

#define UNREACHABLE "PageUnreachable"
#define BAD_PAGE "BadPage"

struct answer {
    struct selection earlier; /* from the page before, for a rate */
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
    double answered, answered_earlier; /* monotonic seconds at which this page and the one before began */

    struct exposition text;
    struct err refusal; /* why this page was not read to its end, or "" */
    struct answer answers[];
};

static void set_answer(struct answer *answer, double value)
{
    free(answer->detail);
    *answer = (struct answer){.earlier = answer->earlier, .value = value};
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
    struct err err;
    const char *reason = find_fault(query, found, &err);
    double seconds = page->answered - page->answered_earlier;

    if (reason)
        set_fault(page, answer, reason, err.text);
    else if (!query->rate)
        set_answer(answer, fmax(0, selection_sum(found)));
    else
        set_answer(answer, answer->earlier.count
                               ? fmax(0, selection_growth(&answer->earlier, found) / seconds)
                               : NAN);
    selection_clear(&answer->earlier);
    if (query->rate && !reason) {
        answer->earlier = *found;
        *found = (struct selection){.selector = query->selector};
    }
}

static void forget_text(struct app_page *page)
{
    for (size_t i = 0; i < page->text.selection_count; i++)
        selection_clear(&page->text.selections[i]);
    exposition_free(&page->text);
    page->text = (struct exposition){.selections = page->text.selections,
                                     .selection_count = page->text.selection_count};
    page->refusal.text[0] = '\0';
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

static bool on_head(void *arg, const struct http_message *response)
{
    struct app_page *page = arg;
    struct span encoding = http_header(response, "Content-Encoding"),
                location = http_header(response, "Location");

    if (response->status / 100 == 3)
        return err_set(&page->refusal,
                       "the answer is a redirect to \"%.*s\", and kpad follows none; set signals-path",
                       (int)MIN(location.length, 100), location.data);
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
        fail(page, BAD_PAGE, page->refusal.text);
    } else if (!response) {
        fail(page, UNREACHABLE, error);
    } else {
        for (size_t i = 0; i < page->source->query_count; i++)
            answer_query(page, i);
        page->answered_earlier = page->answered;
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

struct app_page *app_page_new(const struct page_source *source, const char *ip)
{
    static const struct http_stream_handler handler = {on_head, on_body};
    struct app_page *page = xcalloc(1, sizeof *page + source->query_count * sizeof *page->answers);
    union address address; /* without a valid one, each attempt fails and says so */

    address_parse(&address, ip, source->port);
    page->source = source;
    page->request =
        xasprintf("GET %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: kpad/" KPAD_VERSION "\r\n"
                  "Accept: text/plain;version=0.0.4,*/*;q=0.1\r\nAccept-Encoding: identity\r\n\r\n",
                  source->path, address_format(&address).text);
    page->text.selections = xcalloc(source->query_count, sizeof *page->text.selections);
    page->text.selection_count = source->query_count;
    for (size_t i = 0; i < source->query_count; i++) {
        page->text.selections[i].selector = source->queries[i].selector;
        page->answers[i].value = NAN;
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
        selection_clear(&page->answers[i].earlier);
        free(page->answers[i].detail);
    }
    free(page->text.selections);
    free(page->request);
    free(page);
}

struct page_reading app_page_reading(const struct app_page *page, size_t query)
{
    const struct answer *answer = &page->answers[query];

    return (struct page_reading){answer->value, answer->reason, answer->detail};
}
