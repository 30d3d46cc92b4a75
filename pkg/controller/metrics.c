#include "controller/metrics.h"

#include <math.h>

#include "base/clock.h"
#include "controller/queue.h"
#include "controller/subject.h"
#include "controller/view.h"
#include "controller/writer.h"
#include "net/host_port.h"
#include "net/page_server.h"

#define DEFAULT_PORT 9090
#define SERIES_PER_PART 200
#define STOCK_SCOPE "otel_scope_name=\"knative.dev/serving/pkg/autoscaler\""

void counters_init(struct counters *counters)
{
    static const double SCRAPE_BOUNDS[HISTOGRAM_BOUNDS] = {.005, .01, .025, .05, .075, .1,  .25,
                                                           .5,   .75, 1,    2.5, 5,    7.5, 10};
    static const double WAKE_BOUNDS[HISTOGRAM_BOUNDS] = {.001, .0025, .005, .01, .025, .05, .1,
                                                         .25,  .5,    1,    2.5, 5,    10,  30};

    *counters = (struct counters){.scrape_seconds.bounds = SCRAPE_BOUNDS, .wake_seconds.bounds = WAKE_BOUNDS};
}

void histogram_observe(struct histogram *histogram, double seconds)
{
    size_t bucket = 0;

    while (bucket < HISTOGRAM_BOUNDS && seconds > histogram->bounds[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->sum += seconds;
}

void metrics_count_difference(struct counters *counters, const char *rule)
{
    size_t i = 0;

    while (counters->differences[i].rule && !streq(counters->differences[i].rule, rule))
        i++;
    counters->differences[i].rule = rule;
    counters->differences[i].count++;
}

static void put_header(struct buf *out, const char *name, const char *type, const char *help)
{
    buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void put_gauge(struct buf *out, const char *name, const char *help, double value)
{
    put_header(out, name, "gauge", help);
    buf_printf(out, "%s %.9g\n", name, value);
}

static void put_count(struct buf *out, const char *name, const char *label, const char *value, uint64_t count)
{
    buf_printf(out, "%s{%s=\"%s\"} %ju\n", name, label, value, (uintmax_t)count);
}

/* `label` is one whole label, or "". */
static void put_histogram(struct buf *out, const char *name, const char *help, const char *label,
                          const struct histogram *histogram)
{
    const char *comma = *label ? "," : "";
    uintmax_t total = 0;

    put_header(out, name, "histogram", help);
    for (size_t i = 0; i < HISTOGRAM_BOUNDS; i++)
        buf_printf(out, "%s_bucket{%s%sle=\"%g\"} %ju\n", name, label, comma, histogram->bounds[i],
                   total += histogram->counts[i]);
    total += histogram->counts[HISTOGRAM_BOUNDS];
    buf_printf(out, "%s_bucket{%s%sle=\"+Inf\"} %ju\n", name, label, comma, total);
    buf_printf(out, "%s_sum{%s} %.9g\n%s_count{%s} %ju\n", name, label, histogram->sum, name, label, total);
}

static void put_counters(struct buf *out, const struct controller *controller)
{
    static const char *const DROPS[DROP_COUNT] = {[DROP_MALFORMED] = "malformed",
                                                  [DROP_INVALID_LOAD] = "invalid_load",
                                                  [DROP_UNKNOWN_REVISION] = "unknown_revision",
                                                  [DROP_QUEUE_FULL] = "queue_full",
                                                  [DROP_EXPIRED] = "expired"};
    const struct counters *counters = &controller->counters;
    const char *name;

    put_header(out, name = "kpad_api_errors_total", "counter",
               "Failed API requests, by HTTP status; 0 is no answer.");
    for (int status = 0; status < KUBE_STATUS_LIMIT; status++)
        if (status == 0 || kube_error_count(controller->kube, status) > 0)
            buf_printf(out, "%s{code=\"%d\"} %ju\n", name, status,
                       (uintmax_t)kube_error_count(controller->kube, status));
    put_header(out, name = "kpad_reports_dropped_total", "counter", "Activator reports that were not used.");
    for (size_t i = 0; i < DROP_COUNT; i++)
        put_count(out, name, "reason", DROPS[i], counters->drops.by_reason[i]);
    put_header(out, name = "kpad_scrapes_total", "counter", "Requests to queue-proxies.");
    put_count(out, name, "result", "succeeded", controller->scraping.succeeded);
    put_count(out, name, "result", "failed", controller->scraping.failed);
    put_count(out, name, "result", "malformed", controller->scraping.malformed);
    put_header(out, name = "kpad_failed_activations_total", "counter",
               "Times that ActivationHealthy turned False.");
    for (enum cause cause = 0; cause < CAUSE_NONE; cause++)
        put_count(out, name, "reason", cause_name(cause), counters->failed_activations[cause]);
    put_header(out, name = "kpad_dry_run_differences_total", "counter",
               "Times that a dry run would have scaled.");
    for (size_t i = 0; counters->differences[i].rule; i++)
        put_count(out, name, "rule", counters->differences[i].rule, counters->differences[i].count);
}

static void put_process(struct buf *out, const struct controller *controller)
{
    const struct controller_options *options = &controller->options;
    const struct counters *counters = &controller->counters;
    int leases = 0, revisions = 0;

    for (int i = 0; controller->buckets && !options->dry_run && i < buckets_count(controller->buckets); i++)
        leases += buckets_held_until(controller->buckets, i) > clock_mono();
    for (const struct entry *entry = as_entry(controller->entries); entry; entry = entry_next(entry))
        revisions += entry->managed;
    put_header(out, "target_info", "gauge", "Target metadata.");
    buf_printf(out,
               "target_info{service_name=\"autoscaler\",service_version=\"%s\",k8s_namespace_name=\"%s\","
               "k8s_pod_name=\"%s\"} 1\n",
               options->version, options->namespace, options->pod_name);
    put_header(out, "kpad_build_info", "gauge", "The version of kpad.");
    put_count(out, "kpad_build_info", "version", options->version, 1);
    put_gauge(out, "kpad_leases_held", "Buckets that this replica holds.", leases);
    put_gauge(out, "kpad_revisions", "Revisions that this replica scales.", revisions);
    put_gauge(out, "kpad_queue_depth", "Plans and writes that wait for their turn.",
              (double)(queue_depth(controller->queue) + writer_waiting(controller->writer)));
    put_gauge(out, "kpad_writes_in_flight", "Writes that wait for an answer.",
              (double)writer_in_flight(controller->writer));
    put_gauge(out, "kpad_loop_stall_seconds_max", "The longest turn of the event loop so far.",
              counters->longest_stall);
    put_histogram(out, "kpad_wake_duration_seconds", "From a sleeper's first report to its stored scale-up.",
                  "", &counters->wake_seconds);
    put_histogram(out, "kn_autoscaler_scrape_duration_seconds", "The time that a round of scrapes takes.",
                  STOCK_SCOPE, &counters->scrape_seconds);
    put_counters(out, controller);
}

enum series {
    DESIRED,
    REQUESTED,
    READY,
    NOT_READY,
    PENDING,
    TERMINATING,
    EXCESS,
    PANIC_MODE,
    CONCURRENCY_STABLE,
    CONCURRENCY_PANIC,
    CONCURRENCY_TARGET,
    RPS_STABLE,
    RPS_PANIC,
    RPS_TARGET,
    SERIES_COUNT
};

static const struct {
    const char *name, *help;
} SERIES[SERIES_COUNT] = {
    [DESIRED] = {"kn_revision_pods_desired", "Pods that the load asks for, before bounds."},
    [REQUESTED] = {"kn_revision_pods_requested", "Pods that the plan asks for."},
    [READY] = {"kn_revision_pods_count", "Pods that are ready."},
    [NOT_READY] = {"kn_revision_pods_not_ready_count", "Pods that are not ready."},
    [PENDING] = {"kn_revision_pods_pending_count", "Pods that are pending."},
    [TERMINATING] = {"kn_revision_pods_terminating_count", "Pods that are terminating."},
    [EXCESS] = {"kn_revision_capacity_excess", "Capacity beyond the load and the target burst capacity."},
    [PANIC_MODE] = {"kn_revision_panic_mode", "1 during a panic."},
    [CONCURRENCY_STABLE] = {"kn_revision_concurrency_stable", "Requests in flight, over the stable window."},
    [CONCURRENCY_PANIC] = {"kn_revision_concurrency_panic", "Requests in flight, over the panic window."},
    [CONCURRENCY_TARGET] = {"kn_revision_concurrency_target", "Requests in flight that one pod shall have."},
    [RPS_STABLE] = {"kn_revision_rps_stable_per_second", "Requests a second, over the stable window."},
    [RPS_PANIC] = {"kn_revision_rps_panic_per_second", "Requests a second, over the panic window."},
    [RPS_TARGET] = {"kn_revision_rps_target_per_second", "Requests a second that one pod shall have."},
};

/* Names and label values of Kubernetes need no escaping. */
static bool put_series(struct buf *out, enum series series, const struct entry *entry)
{
    const struct gauges *g = &entry->gauges;
    const double values[SERIES_COUNT] = {
        g->desired,          g->requested,    g->pods.ready, g->pods.not_ready, g->pods.pending,
        g->pods.terminating, g->excess_burst, g->panicking,  g->stable,         g->panic,
        g->target,           g->stable,       g->panic,      g->target};
    const struct autoscaler *autoscaler = entry->autoscaler;

    if (!entry->managed || (series >= CONCURRENCY_STABLE && g->rps != (series >= RPS_STABLE)))
        return false;
    buf_printf(out,
               "%s{k8s_namespace_name=\"%s\",kn_configuration_name=\"%s\",kn_revision_name=\"%s\","
               "kn_service_name=\"%s\"," STOCK_SCOPE "} ",
               SERIES[series].name, autoscaler->object.namespace, autoscaler->configuration,
               autoscaler->object.name, autoscaler->service);
    if (isinf(values[series]))
        buf_puts(out, values[series] > 0 ? "+Inf\n" : "-Inf\n");
    else
        buf_printf(out, "%.10g\n", values[series]);
    return true;
}

struct cursor {
    enum series series;
    struct bookmark bookmark;
};

static bool render(void *arg, struct page *page)
{
    const struct controller *controller = arg;
    struct cursor *cursor = page->cursor;

    if (!cursor) {
        if (!streq(page->target, "/metrics") && !has_prefix(page->target, "/metrics?")) {
            page->status = 404;
            return false;
        }
        page->content_type = "text/plain; version=0.0.4; charset=utf-8";
        page->cursor = xcalloc(1, sizeof *cursor);
        put_process(&page->body, controller);
        return true;
    }
    if (cursor->bookmark.serial == 0)
        put_header(&page->body, SERIES[cursor->series].name, "gauge", SERIES[cursor->series].help);

    const struct entry *entry = bookmark_resume(controller, &cursor->bookmark);

    for (int written = 0; entry && written < SERIES_PER_PART; entry = entry_next(entry))
        written += put_series(&page->body, cursor->series, entry);
    if (entry)
        cursor->bookmark = bookmark_at(entry);
    else
        *cursor = (struct cursor){.series = cursor->series + 1};
    return cursor->series < SERIES_COUNT;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

bool metrics_serve(struct controller *controller, struct pairs observability, struct err *err)
{
    const char *protocol = pairs_get(observability, "metrics-protocol");
    const char *endpoint = pairs_get(observability, "metrics-endpoint");
    const char *host = variable("METRICS_PROMETHEUS_HOST"), *port = variable("METRICS_PROMETHEUS_PORT");
    struct host_port address = {.port = DEFAULT_PORT};

    if (!protocol || !*protocol || streq(protocol, "none"))
        return true;
    if (!streq(protocol, "prometheus")) {
        log_warning(
            "metrics-protocol \"%s\" is not supported, so there are no metrics; kpad offers prometheus",
            protocol);
        return true;
    }
    if (endpoint && *endpoint && !host_port_parse(&address, endpoint, err))
        return err_prefix(err, "metrics-endpoint");
    if (port && !port_parse(&address.port, port, err))
        return err_prefix(err, "METRICS_PROMETHEUS_PORT");

    struct page_server_options options = {
        .address = host            ? host
                   : *address.host ? address.host
                                   : controller->options.bind_address,
        .port = address.port,
        .tls_cert = variable("METRICS_PROMETHEUS_TLS_CERT"),
        .tls_key = variable("METRICS_PROMETHEUS_TLS_KEY"),
        .tls_client_auth = variable("METRICS_PROMETHEUS_TLS_CLIENT_AUTH"),
        .tls_client_ca = variable("METRICS_PROMETHEUS_TLS_CLIENT_CA_FILE"),
        .tls_min_version = variable("METRICS_PROMETHEUS_TLS_MIN_VERSION"),
        .tls_max_version = variable("METRICS_PROMETHEUS_TLS_MAX_VERSION"),
        .tls_cipher_suites = variable("METRICS_PROMETHEUS_TLS_CIPHER_SUITES"),
        .tls_curve_preferences = variable("METRICS_PROMETHEUS_TLS_CURVE_PREFERENCES"),
        .render = render,
        .arg = controller,
    };

    controller->metrics_server = page_server_new(controller->loop, &options, err);
    return controller->metrics_server || err_prefix(err, "cannot serve metrics");
}
