#include "metrics/otlp_encoder.h"

#include "metrics/otlp.pb-c.h"

struct packer {
    ProtobufCBuffer base;
    struct buf *out;
};

static void append_packed(ProtobufCBuffer *buffer, size_t length, const uint8_t *bytes)
{
    if (length > 0)
        buf_append(CONTAINER_OF(buffer, struct packer, base)->out, bytes, length);
}

static void pack(struct buf *out, const ProtobufCMessage *message)
{
    protobuf_c_message_pack_to_buffer(message, &(struct packer){{append_packed}, out}.base);
}

static ProtobufCBinaryData bytes_of(const struct buf *packed)
{
    return (ProtobufCBinaryData){packed->length, (uint8_t *)packed->data};
}

struct attribute {
    Otlp__Attribute message;
    Otlp__Value value;
};

/* The message lives in `memory`, and borrows the pair's texts. */
static Otlp__Attribute *attribute_of(struct attribute *memory, struct pair pair)
{
    *memory = (struct attribute){OTLP__ATTRIBUTE__INIT, OTLP__VALUE__INIT};
    memory->value.text = (char *)pair.value;
    memory->message.key = (char *)pair.key;
    memory->message.value = &memory->value;
    return &memory->message;
}

static void pack_number(struct otlp_encoder *encoder, const struct metric_point *point,
                        Otlp__Attribute **attributes)
{
    Otlp__NumberPoint message = OTLP__NUMBER_POINT__INIT;

    message.start_nanoseconds = (uint64_t)encoder->started * NANOSECONDS_PER_MSEC;
    message.nanoseconds = (uint64_t)encoder->now * NANOSECONDS_PER_MSEC;
    message.attributes = attributes;
    message.n_attributes = point->label_count;
    if (encoder->family.stock.integer) {
        message.has_integer = true;
        message.integer = (int64_t)point->value;
    } else {
        message.has_real = true;
        message.real = point->value;
    }
    pack(&encoder->point, &message.base);
}

static void pack_histogram(struct otlp_encoder *encoder, const struct metric_point *point,
                           Otlp__Attribute **attributes)
{
    const struct histogram *histogram = point->histogram;
    Otlp__HistogramPoint message = OTLP__HISTOGRAM_POINT__INIT;

    message.start_nanoseconds = (uint64_t)encoder->started * NANOSECONDS_PER_MSEC;
    message.nanoseconds = (uint64_t)encoder->now * NANOSECONDS_PER_MSEC;
    message.attributes = attributes;
    message.n_attributes = point->label_count;
    message.bounds = (double *)histogram->bounds;
    message.n_bounds = HISTOGRAM_BOUNDS;
    message.bucket_counts = (uint64_t *)histogram->counts;
    message.n_bucket_counts = COUNT_OF(histogram->counts);
    message.sum = histogram->sum;
    for (size_t i = 0; i < COUNT_OF(histogram->counts); i++)
        message.count += histogram->counts[i];
    pack(&encoder->point, &message.base);
}

static void put_point(struct metric_sink *sink, const struct metric_point *point)
{
    struct otlp_encoder *encoder = CONTAINER_OF(sink, struct otlp_encoder, sink);
    struct attribute memory[METRIC_LABELS_MAX];
    Otlp__Attribute *attributes[METRIC_LABELS_MAX];
    Otlp__Series series = OTLP__SERIES__INIT;

    for (size_t i = 0; i < point->label_count; i++)
        attributes[i] = attribute_of(&memory[i], point->labels[i]);
    buf_clear(&encoder->point);
    (point->histogram ? pack_histogram : pack_number)(encoder, point, attributes);

    ProtobufCBinaryData packed = bytes_of(&encoder->point);

    series.points = &packed;
    series.n_points = 1;
    pack(&encoder->series, &series.base);
}

/* Wraps the family's points so far, if there are any, as one metric. */
static void pack_metric(struct otlp_encoder *encoder)
{
    const struct metric_family *family = &encoder->family;
    Otlp__Series series = OTLP__SERIES__INIT;
    Otlp__Metric metric = OTLP__METRIC__INIT, *metrics[] = {&metric};
    Otlp__ScopeMetrics list = OTLP__SCOPE_METRICS__INIT;

    if (encoder->series.length == 0)
        return;
    series.has_temporality = family->type != METRIC_GAUGE;
    series.temporality = OTLP__SERIES__TEMPORALITY__CUMULATIVE;
    series.has_monotonic = series.monotonic = family->type == METRIC_COUNTER;
    pack(&encoder->series, &series.base);

    metric.name = (char *)(family->stock.name ? family->stock.name : family->name);
    metric.description = (char *)family->help;
    metric.unit = (char *)family->stock.unit;
    metric.gauge = metric.sum = metric.histogram = bytes_of(&encoder->series);
    metric.has_gauge = family->type == METRIC_GAUGE;
    metric.has_sum = family->type == METRIC_COUNTER;
    metric.has_histogram = family->type == METRIC_HISTOGRAM;
    list.metrics = metrics;
    list.n_metrics = COUNT_OF(metrics);
    pack(&encoder->metrics, &list.base);
    buf_clear(&encoder->series);
}

static void begin_family(struct metric_sink *sink, const struct metric_family *family)
{
    struct otlp_encoder *encoder = CONTAINER_OF(sink, struct otlp_encoder, sink);

    pack_metric(encoder);
    encoder->family = *family;
}

void otlp_encoder_init(struct otlp_encoder *encoder, msec started, msec now)
{
    *encoder = (struct otlp_encoder){.sink = {begin_family, put_point}, .started = started, .now = now};
}

void otlp_encoder_free(struct otlp_encoder *encoder)
{
    buf_free(&encoder->point);
    buf_free(&encoder->series);
    buf_free(&encoder->metrics);
}

size_t otlp_encoder_size(const struct otlp_encoder *encoder)
{
    return encoder->series.length + encoder->metrics.length;
}

static void pack_scope(struct buf *out)
{
    Otlp__Scope scope = OTLP__SCOPE__INIT;
    Otlp__ScopeMetrics message = OTLP__SCOPE_METRICS__INIT;

    scope.name = (char *)STOCK_SCOPE;
    message.scope = &scope;
    pack(out, &message.base);
}

void otlp_encoder_take(struct otlp_encoder *encoder, struct pairs resource, struct buf *body)
{
    struct attribute *memory = xcalloc(resource.count, sizeof *memory);
    Otlp__Resource source = OTLP__RESOURCE__INIT;
    Otlp__ResourceMetrics metrics = OTLP__RESOURCE_METRICS__INIT;
    Otlp__Request request = OTLP__REQUEST__INIT;

    pack_metric(encoder);
    pack_scope(&encoder->metrics);
    source.attributes = xcalloc(resource.count, sizeof(Otlp__Attribute *));
    source.n_attributes = resource.count;
    for (size_t i = 0; i < resource.count; i++)
        source.attributes[i] = attribute_of(&memory[i], resource.items[i]);
    metrics.resource = &source;
    metrics.scope_metrics = bytes_of(&encoder->metrics);
    request.resource_metrics = &metrics;
    pack(body, &request.base);
    buf_clear(&encoder->metrics);
    free(source.attributes);
    free(memory);
}

void otlp_put_complaint(struct buf *out, const struct buf *answer, bool succeeded)
{
    const uint8_t *bytes = (const uint8_t *)buf_text(answer);
    Otlp__Response *response = succeeded ? otlp__response__unpack(NULL, answer->length, bytes) : NULL;
    Otlp__Status *status = succeeded ? NULL : otlp__status__unpack(NULL, answer->length, bytes);
    const Otlp__PartialSuccess *partial = response ? response->partial_success : NULL;

    if (partial && partial->rejected_points > 0)
        buf_printf(out, "%jd points were rejected%s", (intmax_t)partial->rejected_points,
                   partial->explanation ? ": " : "");
    if (partial && partial->explanation)
        buf_put_printable(out, partial->explanation);
    if (status && status->explanation)
        buf_put_printable(out, status->explanation);
    otlp__response__free_unpacked(response, NULL);
    otlp__status__free_unpacked(status, NULL);
}
