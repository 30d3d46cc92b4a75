#include "observe/metrics.h"

#include "base/clock.h"
#include "base/log.h"
#include "net/host_port.h"
#include "observe/notes.h"
#include "observe/signal_report.h"
#include "observe/waste.h"
#include "scaling/tracker.h"

#define DEFAULT_PORT 9090
#define SERIES_PER_PART 200
#define STOCK_SCOPE "otel_scope_name=\"knative.dev/serving/pkg/autoscaler\""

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

static void put_counters(struct buf *out, const struct metric_sources *sources)
{
    static const char *const DROPS[DROP_COUNT] = {[DROP_MALFORMED] = "malformed",
                                                  [DROP_INVALID_LOAD] = "invalid_load",
                                                  [DROP_UNKNOWN_REVISION] = "unknown_revision",
                                                  [DROP_QUEUE_FULL] = "queue_full",
                                                  [DROP_EXPIRED] = "expired"};
    const struct counters *counters = sources->counters;
    const char *name;

    put_header(out, name = "kpad_api_errors_total", "counter",
               "Failed API requests, by HTTP status; 0 is no answer.");
    for (int status = 0; status < KUBE_STATUS_LIMIT; status++)
        if (status == 0 || kube_error_count(sources->kube, status) > 0)
            buf_printf(out, "%s{code=\"%d\"} %ju\n", name, status,
                       (uintmax_t)kube_error_count(sources->kube, status));
    put_header(out, name = "kpad_reports_dropped_total", "counter", "Activator reports that were not used.");
    for (size_t i = 0; i < DROP_COUNT; i++)
        put_count(out, name, "reason", DROPS[i], counters->drops.by_reason[i]);
    put_header(out, name = "kpad_scrapes_total", "counter", "Requests to queue-proxies.");
    put_count(out, name, "result", "succeeded", sources->scraping->succeeded);
    put_count(out, name, "result", "failed", sources->scraping->failed);
    put_count(out, name, "result", "malformed", sources->scraping->malformed);
    put_header(out, name = "kpad_failed_activations_total", "counter",
               "Times that ActivationHealthy turned False.");
    for (enum cause cause = 0; cause < CAUSE_NONE; cause++)
        put_count(out, name, "reason", cause_name(cause), counters->failed_activations[cause]);
    put_header(out, name = "kpad_dry_run_differences_total", "counter",
               "Times that a dry run would have scaled.");
    for (size_t i = 0; counters->differences[i].rule; i++)
        put_count(out, name, "rule", counters->differences[i].rule, counters->differences[i].count);
}

static void put_process(struct buf *out, const struct metric_sources *sources)
{
    const struct counters *counters = sources->counters;
    struct vitals vitals = sources->vitals(sources->arg);
    int revisions = 0;

    for (const struct revision_state *state = store_first_revision(sources->store); state;
         state = revision_next(state))
        revisions += state->tenure.managed;
    put_header(out, "target_info", "gauge", "Target metadata.");
    buf_printf(out,
               "target_info{service_name=\"autoscaler\",service_version=\"%s\",k8s_namespace_name=\"%s\","
               "k8s_pod_name=\"%s\"} 1\n",
               sources->version, sources->namespace, sources->pod_name);
    put_header(out, "kpad_build_info", "gauge", "The version of kpad.");
    put_count(out, "kpad_build_info", "version", sources->version, 1);
    put_gauge(out, "kpad_leases_held", "Buckets that this replica holds.", vitals.leases);
    put_gauge(out, "kpad_revisions", "Revisions that this replica scales.", revisions);
    put_gauge(out, "kpad_queue_depth", "Plans and writes that wait for their turn.",
              (double)(store_queue_depth(sources->store) + vitals.writes_waiting));
    put_gauge(out, "kpad_writes_in_flight", "Writes that wait for an answer.",
              (double)vitals.writes_in_flight);
    put_gauge(out, "kpad_loop_stall_seconds_max", "The longest turn of the event loop so far.",
              vitals.longest_stall);
    put_histogram(out, "kpad_wake_duration_seconds", "From a sleeper's first report to its stored scale-up.",
                  "", &counters->wake_seconds);
    put_histogram(out, "kn_autoscaler_scrape_duration_seconds", "The time that a round of scrapes takes.",
                  STOCK_SCOPE, &counters->scrape_seconds);
    put_counters(out, sources);
}

enum revision_series {
    DESIRED,
    REQUESTED,
    READY,
    NOT_READY,
    PENDING,
    TERMINATING,
    EXCESS,
    PANIC_MODE,
    GOAL_LATE,
    GOAL_ALLOWED,
    CONCURRENCY_STABLE,
    CONCURRENCY_PANIC,
    CONCURRENCY_TARGET,
    RPS_STABLE,
    RPS_PANIC,
    RPS_TARGET,
    WASTE,      /* from here on, a revision has any number of each, with a label of their own */
    PER_SIGNAL, /* the first of the enum signal_gauge */
    SERIES_COUNT = PER_SIGNAL + GAUGE_MISSING + 1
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
    [GOAL_LATE] = {"kpad_wait_goal_late_ratio",
                   "The estimated share of recent requests that waited too long."},
    [GOAL_ALLOWED] = {"kpad_wait_goal_allowed_ratio",
                      "The share of requests that the wait goal lets wait longer."},
    [CONCURRENCY_STABLE] = {"kn_revision_concurrency_stable", "Requests in flight, over the stable window."},
    [CONCURRENCY_PANIC] = {"kn_revision_concurrency_panic", "Requests in flight, over the panic window."},
    [CONCURRENCY_TARGET] = {"kn_revision_concurrency_target", "Requests in flight that one pod shall have."},
    [RPS_STABLE] = {"kn_revision_rps_stable_per_second", "Requests a second, over the stable window."},
    [RPS_PANIC] = {"kn_revision_rps_panic_per_second", "Requests a second, over the panic window."},
    [RPS_TARGET] = {"kn_revision_rps_target_per_second", "Requests a second that one pod shall have."},
    [WASTE] = {"kpad_waste_pod_seconds_total",
               "The time that pods ran above demand, by the rule that kept them."},
    [PER_SIGNAL + GAUGE_VALUE] = {"kpad_signal_value", "A signal's latest value on the average pod."},
    [PER_SIGNAL + GAUGE_TARGET] = {"kpad_signal_target", "What one pod shall carry of a signal."},
    [PER_SIGNAL + GAUGE_DEMAND] = {"kpad_signal_demand_pods", "Pods that a signal asks for, before bounds."},
    [PER_SIGNAL + GAUGE_MISSING] = {"kpad_signal_missing", "1 while no pod has a value for a signal."},
};

static bool put_labelled_series(struct buf *out, enum revision_series series,
                                const struct revision_state *state)
{
    const struct signal_set *signals = tracker_signals(state->tracker);

    if (series == WASTE ? !state->waste : !signals)
        return false;

    char *start = xasprintf("%s{k8s_namespace_name=\"%s\",kn_revision_name=\"%s\",kn_service_name=\"%s\",",
                            SERIES[series].name, state->autoscaler->object.namespace, state->item.name,
                            state->autoscaler->service);

    if (series == WASTE)
        waste_put_counters(out, start, state, clock_mono());
    else
        put_signal_gauges(out, start, (enum signal_gauge)(series - PER_SIGNAL), signals);
    free(start);
    return true;
}

/* Names and label values of Kubernetes need no escaping. */
static bool put_series(struct buf *out, enum revision_series series, const struct revision_state *state)
{
    if (!state->notes)
        return false;
    if (series >= WASTE)
        return put_labelled_series(out, series, state);

    const struct gauges *g = &state->notes->gauges;
    const double values[] = {
        [DESIRED] = g->desired,           [REQUESTED] = g->requested,
        [READY] = g->pods.ready,          [NOT_READY] = g->pods.not_ready,
        [PENDING] = g->pods.pending,      [TERMINATING] = g->pods.terminating,
        [EXCESS] = g->excess_burst,       [PANIC_MODE] = g->panicking,
        [GOAL_LATE] = g->late_share,      [GOAL_ALLOWED] = g->allowed_share,
        [CONCURRENCY_STABLE] = g->stable, [CONCURRENCY_PANIC] = g->panic,
        [CONCURRENCY_TARGET] = g->target, [RPS_STABLE] = g->stable,
        [RPS_PANIC] = g->panic,           [RPS_TARGET] = g->target,
    };
    _Static_assert(COUNT_OF(values) == WASTE, "each series has a value");
    const struct autoscaler *autoscaler = state->autoscaler;

    if ((series == GOAL_LATE || series == GOAL_ALLOWED) && g->allowed_share == 0)
        return false;
    if (series >= CONCURRENCY_STABLE && g->signal != (series >= RPS_STABLE ? SIGNAL_RPS : SIGNAL_CONCURRENCY))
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
    enum revision_series series;
    struct bookmark bookmark;
};

static bool render(void *arg, struct page *page)
{
    const struct metric_sources *sources = arg;
    struct cursor *cursor = page->cursor;

    if (!cursor) {
        if (!streq(page->target, "/metrics") && !has_prefix(page->target, "/metrics?")) {
            page->status = 404;
            return false;
        }
        page->content_type = "text/plain; version=0.0.4; charset=utf-8";
        page->cursor = xcalloc(1, sizeof *cursor);
        put_process(&page->body, sources);
        return true;
    }
    if (cursor->bookmark.serial == 0)
        put_header(&page->body, SERIES[cursor->series].name, cursor->series == WASTE ? "counter" : "gauge",
                   SERIES[cursor->series].help);

    const struct revision_state *state = bookmark_resume(sources->store, &cursor->bookmark);

    for (int written = 0; state && written < SERIES_PER_PART; state = revision_next(state))
        written += put_series(&page->body, cursor->series, state);
    if (state)
        cursor->bookmark = bookmark_at(state);
    else
        *cursor = (struct cursor){.series = cursor->series + 1};
    return cursor->series < SERIES_COUNT;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

bool metrics_serve(struct page_server **server, struct ev_loop *loop, struct metric_sources *sources,
                   const char *bind_address, struct pairs observability, struct err *err)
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
                                   : bind_address,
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
        .arg = sources,
    };

    *server = page_server_new(loop, &options, err);
    return *server || err_prefix(err, "cannot serve metrics");
}
