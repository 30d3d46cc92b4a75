#include "metrics/otlp_exporter.h"

#include "base/clock.h"
#include "base/log.h"
#include "metrics/otlp_encoder.h"
#include "net/proxy.h"
#include "net/transfer.h"
#include "net/watcher.h"

/* A request goes out once it has this many bytes. The part that passes the mark is its last. */
#define REQUEST_SIZE ((size_t)128 * 1024)
#define ANSWER_LIMIT 1024
#define HTTP_BAD_REQUEST 400

struct otlp_exporter {
    struct ev_loop *loop;
    const struct otlp_settings *settings;
    const struct metric_sources *sources;
    struct transfers *pool;
    ev_timer interval;
    msec started; /* on the wall clock */
    struct log_throttle failures, overruns;

    /* An export under way waits either for `next_part` or for the answer to one request. */
    bool exporting;
    ev_timer next_part;
    struct otlp_encoder encoder;
    struct metric_cursor cursor;
    bool more_parts;
    struct buf body, answer;
};

static void end_export(struct otlp_exporter *exporter)
{
    exporter->exporting = false;
    otlp_encoder_free(&exporter->encoder);
    buf_free(&exporter->body);
    buf_free(&exporter->answer);
}

static size_t keep_answer(char *bytes, size_t size, size_t count, void *arg)
{
    struct buf *answer = arg;

    buf_append(answer, bytes, MIN(size * count, ANSWER_LIMIT - answer->length));
    return size * count;
}

static bool is_success(long status)
{
    return status / 100 == 2;
}

/* Appends nothing if the receiver took every point. */
static void put_refusal(struct buf *out, CURL *easy, long status, const struct buf *answer)
{
    const char *type = NULL;

    curl_easy_getinfo(easy, CURLINFO_CONTENT_TYPE, &type);
    if (!is_success(status))
        buf_printf(out, "status %ld%s", status, answer->length > 0 ? ": " : "");
    if (type && has_prefix(type, "application/x-protobuf"))
        otlp_put_complaint(out, answer, is_success(status));
    else if (!is_success(status))
        buf_put_printable(out, buf_text(answer));
}

static void on_answer(void *arg, CURL *easy, CURLcode result, const char *error)
{
    struct otlp_exporter *exporter = arg;
    struct buf fault = {0};
    long status = 0;

    if (result == CURLE_OK) {
        curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
        put_refusal(&fault, easy, status, &exporter->answer);
    } else {
        buf_puts(&fault, error);
    }
    if (fault.length > 0 && log_due(&exporter->failures))
        log_warning("cannot export metrics to %s: %s", exporter->settings->url, buf_text(&fault));
    buf_free(&fault);
    /* A bad request is about its own points. Any other failure would meet the remaining requests too. */
    if (exporter->more_parts && (is_success(status) || status == HTTP_BAD_REQUEST))
        timer_restart(exporter->loop, &exporter->next_part, 0);
    else
        end_export(exporter);
}

static struct curl_slist *header_list(struct pairs headers)
{
    struct curl_slist *list = NULL;

    for (size_t i = 0; i < headers.count; i++) {
        char *line = xasprintf("%s: %s", headers.items[i].key, headers.items[i].value);

        list = curl_slist_append(list, line);
        free(line);
    }
    return list;
}

static void send_request(struct otlp_exporter *exporter)
{
    const struct otlp_settings *settings = exporter->settings;
    CURL *easy = transfer_easy(settings->url);

    buf_clear(&exporter->body);
    buf_clear(&exporter->answer);
    otlp_encoder_take(&exporter->encoder, settings->resource, &exporter->body);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)exporter->body.length);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, exporter->body.data);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, keep_answer);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &exporter->answer);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)settings->timeout);
    curl_easy_setopt(easy, CURLOPT_PROXY, proxy_for(settings->url));
    curl_easy_setopt(easy, CURLOPT_SSLCERT, settings->certificate_file);
    curl_easy_setopt(easy, CURLOPT_SSLKEY, settings->key_file);
    /* libcurl keeps parsed certificates between connections only when it has no folder to search. */
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    if (settings->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, settings->ca_file);
    transfer_start(exporter->pool, easy, header_list(settings->headers), on_answer, exporter);
}

static void on_next_part(struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    struct otlp_exporter *exporter = CONTAINER_OF(timer, struct otlp_exporter, next_part);

    exporter->more_parts = metrics_put_part(&exporter->encoder.sink, exporter->sources, &exporter->cursor);

    size_t size = otlp_encoder_size(&exporter->encoder);

    if (exporter->more_parts && size < REQUEST_SIZE)
        timer_restart(loop, timer, 0);
    else if (size > 0)
        send_request(exporter);
    else
        end_export(exporter);
}

static void on_interval(struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    struct otlp_exporter *exporter = CONTAINER_OF(timer, struct otlp_exporter, interval);

    if (exporter->exporting) {
        if (log_due(&exporter->overruns))
            log_warning(
                "an export of metrics to %s takes longer than the interval of %s, so the next is skipped",
                exporter->settings->url, format_duration(exporter->settings->interval).text);
        return;
    }
    exporter->exporting = true;
    exporter->cursor = (struct metric_cursor){0};
    otlp_encoder_init(&exporter->encoder, exporter->started, clock_wall());
    timer_restart(loop, &exporter->next_part, 0);
}

struct otlp_exporter *otlp_exporter_new(struct ev_loop *loop, const struct otlp_settings *settings,
                                        const struct metric_sources *sources)
{
    struct otlp_exporter *exporter = xcalloc(1, sizeof *exporter);

    *exporter = (struct otlp_exporter){.loop = loop,
                                       .settings = settings,
                                       .sources = sources,
                                       .pool = transfers_new(loop),
                                       .started = clock_wall()};
    ev_timer_init(&exporter->next_part, on_next_part, 0, 0);
    ev_timer_init(&exporter->interval, on_interval, in_seconds(settings->interval),
                  in_seconds(settings->interval));
    ev_timer_start(loop, &exporter->interval);
    return exporter;
}

void otlp_exporter_free(struct otlp_exporter *exporter)
{
    if (!exporter)
        return;
    ev_timer_stop(exporter->loop, &exporter->interval);
    ev_timer_stop(exporter->loop, &exporter->next_part);
    transfers_free(exporter->pool);
    end_export(exporter);
    free(exporter);
}
