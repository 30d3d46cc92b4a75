/* The settings of the OTLP export, and how a fleet's metrics are cut into requests. */
#include "unit.h"

#include "metrics/metrics.h"
#include "metrics/otlp.pb-c.h"
#include "metrics/otlp_encoder.h"
#include "metrics/otlp_settings.h"
#include "observe/notes.h"

#define ENDPOINT "OTEL_EXPORTER_OTLP_ENDPOINT"
#define METRICS_ENDPOINT "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT"
#define HEADERS "OTEL_EXPORTER_OTLP_HEADERS"
#define INSECURE "OTEL_EXPORTER_OTLP_INSECURE"
#define RECEIVER "http://127.0.0.1:4318"

static void put_pairs(struct buf *out, struct pairs pairs)
{
    for (size_t i = 1; i < pairs.count; i++) /* the first is fixed */
        buf_printf(out, " [%s=%s]", pairs.items[i].key, pairs.items[i].value);
}

TEST(settings_are_read_as_stock_reads_them)
{
    static const struct {
        const char *endpoint, *interval;
        struct pair variables[2];
        const char *want;
    } ROWS[] = {
        {RECEIVER, .want = RECEIVER "/v1/metrics 1m"},
        {" " RECEIVER "/\n", "0s", .want = RECEIVER "/v1/metrics 1m"},
        {RECEIVER "/api/v1/otlp/v1/metrics", "15s", .want = RECEIVER "/api/v1/otlp/v1/metrics 15s"},
        {"localhost:4318", "1ns", .want = "https://localhost:4318/v1/metrics 100ms"},
        {"http://me:secret@[::1]:4318", .want = "http://[::1]:4318/v1/metrics 1m"},
        {RECEIVER, NULL, {{ENDPOINT, "http://localhost/base/"}}, "http://localhost/base/v1/metrics 1m"},
        {NULL, NULL, {{ENDPOINT, RECEIVER}, {METRICS_ENDPOINT, "http://localhost"}}, "http://localhost/ 1m"},
        {RECEIVER,
         "15s",
         {{ENDPOINT, ""}, {"OTEL_METRIC_EXPORT_INTERVAL", "5000"}},
         RECEIVER "/v1/metrics 5s"},
        {RECEIVER, NULL, {{HEADERS, "a=Basic%20b==, c = d,"}}, RECEIVER "/v1/metrics 1m [a=Basic b==] [c=d]"},
        {RECEIVER,
         NULL,
         {{"OTEL_RESOURCE_ATTRIBUTES", "service.name=other,zone=a"}},
         RECEIVER "/v1/metrics 1m [zone=a]"},
        {NULL,
         NULL,
         {{ENDPOINT, "https://localhost"}, {INSECURE, "True "}},
         "http://localhost/v1/metrics 1m"},
        {NULL,
         NULL,
         {{ENDPOINT, "localhost:4318"}, {INSECURE, "true"}},
         "http://localhost:4318/v1/metrics 1m"},
        {NULL,
         NULL,
         {{ENDPOINT, "http://localhost"}, {INSECURE, "false"}},
         "https://localhost/v1/metrics 1m"},
        {"https://localhost", NULL, {{INSECURE, "true"}}, "https://localhost/v1/metrics 1m"},
        {NULL, .want = "metrics-endpoint is not set, and metrics-protocol http/protobuf needs it"},
        {"ftp://localhost", .want = "metrics-endpoint: \"ftp://localhost\" is not a URL such as "
                                    "http://collector.monitoring:4318/v1/metrics"},
        {RECEIVER, "60", .want = "metrics-export-interval: \"60\" is not a duration such as 60s"},
        {RECEIVER,
         NULL,
         {{"OTEL_EXPORTER_OTLP_TIMEOUT", "5s"}},
         "OTEL_EXPORTER_OTLP_TIMEOUT: \"5s\" is not a positive number of milliseconds"},
        {RECEIVER,
         NULL,
         {{HEADERS, "a=b,c=d%0D%0Ae"}},
         HEADERS ": item 2 is not key=value, with a percent-encoded value of one line"},
        {RECEIVER,
         NULL,
         {{HEADERS, "Authorization: secret"}},
         HEADERS ": item 1 is not key=value, with a percent-encoded value of one line"},
    };

    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        const struct pair map[] = {{"metrics-endpoint", ROWS[i].endpoint},
                                   {"metrics-export-interval", ROWS[i].interval}};
        struct otlp_settings settings;
        struct buf got = {0};
        struct err err;

        clearenv();
        for (size_t k = 0; k < COUNT_OF(ROWS[i].variables) && ROWS[i].variables[k].key; k++)
            setenv(ROWS[i].variables[k].key, ROWS[i].variables[k].value, true);
        if (otlp_settings_read(&settings, (struct pairs){map, COUNT_OF(map)},
                               (struct pairs){&(struct pair){"service.name", "autoscaler"}, 1}, &err)) {
            buf_printf(&got, "%s %s", settings.url, format_duration(settings.interval).text);
            put_pairs(&got, settings.headers);
            put_pairs(&got, settings.resource);
        } else {
            buf_puts(&got, err.text);
        }
        assert_string_equal(buf_text(&got), ROWS[i].want);
        otlp_settings_free(&settings);
        buf_free(&got);
    }
}

#define FLEET 10000

/* Adds to `seen` the values of kn.revision.pods.requested in a request, which here number the revisions. */
static void count_points(const struct buf *body, int *seen)
{
    Otlp__Request *request = otlp__request__unpack(NULL, body->length, (const uint8_t *)body->data);

    assert_non_null(request);

    ProtobufCBinaryData packed = request->resource_metrics->scope_metrics;
    Otlp__ScopeMetrics *list = otlp__scope_metrics__unpack(NULL, packed.len, packed.data);

    assert_string_equal(list->scope->name, "knative.dev/serving/pkg/autoscaler");
    for (size_t i = 0; i < list->n_metrics; i++) {
        const Otlp__Metric *metric = list->metrics[i];

        if (!streq(metric->name, "kn.revision.pods.requested"))
            continue;

        Otlp__Series *series = otlp__series__unpack(NULL, metric->gauge.len, metric->gauge.data);

        assert_string_equal(metric->unit, "{pod}");
        for (size_t k = 0; k < series->n_points; k++) {
            Otlp__NumberPoint *point =
                otlp__number_point__unpack(NULL, series->points[k].len, series->points[k].data);

            assert_true(point->has_integer);
            assert_in_range(point->integer, 0, FLEET - 1);
            seen[point->integer]++;
            otlp__number_point__free_unpacked(point, NULL);
        }
        otlp__series__free_unpacked(series, NULL);
    }
    otlp__scope_metrics__free_unpacked(list, NULL);
    otlp__request__free_unpacked(request, NULL);
}

static struct store *fleet_of(struct autoscaler *autoscaler)
{
    struct store *store = store_new();

    for (int i = 0; i < FLEET; i++) {
        char *key = xasprintf("default/shop-%05d", i);
        struct revision_state *revision = store_ensure_revision(store, key);

        revision->autoscaler = autoscaler;
        notes_of(revision)->gauges = (struct gauges){.requested = i, .rule = "idle"};
        free(key);
    }
    return store;
}

static void drop(struct store *store, struct revision_state *revision)
{
    notes_release(revision);
    revision->autoscaler = NULL;
    store_drop(store, &revision->item);
}

TEST(a_large_fleet_comes_in_small_parts_with_each_revision_once)
{
    struct autoscaler autoscaler = {
        .object = {.namespace = "default", .name = "shop-00001"}, .configuration = "shop", .service = ""};
    struct store *store = fleet_of(&autoscaler);
    struct metric_cursor cursor = {.past_process = true};
    int *seen = xcalloc(FLEET, sizeof *seen);
    struct otlp_encoder encoder;
    struct buf body = {0};

    otlp_encoder_init(&encoder, SECOND, MINUTE);
    for (bool more = true; more;) {
        more = metrics_put_part(&encoder.sink, &(struct metric_sources){.store = store}, &cursor);
        buf_clear(&body);
        otlp_encoder_take(&encoder, (struct pairs){0}, &body);
        assert_in_range(body.length, 1, 64 * 1024);
        count_points(&body, seen);
    }
    for (int i = 0; i < FLEET; i++) {
        assert_int_equal(seen[i], 1);
        drop(store, store_first_revision(store));
    }
    otlp_encoder_free(&encoder);
    store_free(store);
    buf_free(&body);
    free(seen);
}

TEST(what_a_receiver_refuses_is_put_in_words)
{
    static const struct {
        const char *answer;
        bool succeeded;
        const char *want;
    } ROWS[] = {
        {"", true, ""},
        {"\x0a\x0b\x08\x03\x12\x07too old", true, "3 points were rejected: too old"},
        {"\x08\x03\x12\x07no room", false, "no room"},
        {"\x0a\x7f", true, ""},
    };

    for (size_t i = 0; i < COUNT_OF(ROWS); i++) {
        struct buf answer = {0}, got = {0};

        buf_puts(&answer, ROWS[i].answer);
        otlp_put_complaint(&got, &answer, ROWS[i].succeeded);
        assert_string_equal(buf_text(&got), ROWS[i].want);
        buf_free(&answer);
        buf_free(&got);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_are_read_as_stock_reads_them),
        cmocka_unit_test(a_large_fleet_comes_in_small_parts_with_each_revision_once),
        cmocka_unit_test(what_a_receiver_refuses_is_put_in_words),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
