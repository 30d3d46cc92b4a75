#include "metrics/page.h"

#include <math.h>
#include <stdio.h>

#include "base/prom_series.h"

/* The cursor of one response. */
struct text_encoder {
    struct metric_sink sink;
    struct metric_family family;
    struct metric_cursor cursor;
    struct buf *out;
};

static void begin_family(struct metric_sink *sink, const struct metric_family *family)
{
    static const char *const TYPES[] = {
        [METRIC_GAUGE] = "gauge", [METRIC_COUNTER] = "counter", [METRIC_HISTOGRAM] = "histogram"};
    struct text_encoder *encoder = CONTAINER_OF(sink, struct text_encoder, sink);

    encoder->family = *family;
    buf_printf(encoder->out, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help, family->name,
               TYPES[family->type]);
}

static void put_label(struct buf *out, bool first, struct pair label)
{
    size_t start = out->length;

    buf_puts(out, first ? "{" : ",");
    buf_puts(out, label.key);
    for (char *dot = out->data + start; (dot = strchr(dot, '.'));)
        *dot = '_';
    buf_puts(out, "=");
    prom_put_quoted(out, label.value);
}

/* `bound` is that of a histogram's bucket, or NULL. */
static void put_line(const struct text_encoder *encoder, const char *suffix, const struct metric_point *point,
                     const char *bound, double value)
{
    struct buf *out = encoder->out;
    size_t labels = 0;

    buf_puts(out, encoder->family.name);
    buf_puts(out, suffix);
    for (; labels < point->label_count; labels++)
        put_label(out, labels == 0, point->labels[labels]);
    if (encoder->family.stock.name)
        put_label(out, labels++ == 0, (struct pair){"otel_scope_name", STOCK_SCOPE});
    if (bound)
        put_label(out, labels++ == 0, (struct pair){"le", bound});
    buf_puts(out, labels > 0 ? "} " : " ");
    if (isinf(value))
        buf_puts(out, value > 0 ? "+Inf\n" : "-Inf\n");
    else /* A rate needs every digit of a count, while the last digits of an average are noise. */
        buf_printf(out, "%.*g\n", encoder->family.type == METRIC_GAUGE ? 10 : 15, value);
}

static void put_histogram(const struct text_encoder *encoder, const struct metric_point *point)
{
    const struct histogram *histogram = point->histogram;
    double total = 0;

    for (size_t i = 0; i <= HISTOGRAM_BOUNDS; i++) {
        char bound[32] = "+Inf";

        if (i < HISTOGRAM_BOUNDS)
            snprintf(bound, sizeof bound, "%g", histogram->bounds[i]);
        total += (double)histogram->counts[i];
        put_line(encoder, "_bucket", point, bound, total);
    }
    put_line(encoder, "_sum", point, NULL, histogram->sum);
    put_line(encoder, "_count", point, NULL, total);
}

static void put_point(struct metric_sink *sink, const struct metric_point *point)
{
    const struct text_encoder *encoder = CONTAINER_OF(sink, struct text_encoder, sink);

    if (point->histogram)
        put_histogram(encoder, point);
    else
        put_line(encoder, "", point, NULL, point->value);
}

/* Prometheus's form of what OTLP calls the resource. */
static void put_target_info(struct metric_sink *sink, const struct metric_sources *sources)
{
    begin_family(sink, &(struct metric_family){.name = "target_info", .help = "Target metadata."});
    put_point(sink, &(struct metric_point){.labels = {{"service.name", "autoscaler"},
                                                      {"service.version", sources->version},
                                                      {"k8s.namespace.name", sources->namespace},
                                                      {"k8s.pod.name", sources->pod_name}},
                                           .label_count = 4,
                                           .value = 1});
}

bool metrics_page_render(void *arg, struct page *page)
{
    const struct metric_sources *sources = arg;
    struct text_encoder *encoder = page->cursor;

    if (!encoder) {
        if (!streq(page->target, "/metrics") && !has_prefix(page->target, "/metrics?")) {
            page->status = 404;
            return false;
        }
        page->content_type = "text/plain; version=0.0.4; charset=utf-8";
        page->cursor = encoder = xcalloc(1, sizeof *encoder);
        encoder->sink = (struct metric_sink){begin_family, put_point};
    }
    encoder->out = &page->body;
    if (!encoder->cursor.past_process)
        put_target_info(&encoder->sink, sources);
    return metrics_put_part(&encoder->sink, sources, &encoder->cursor);
}
