#include "metrics/monitoring.h"

#include "base/env.h"
#include "base/log.h"
#include "metrics/otlp_exporter.h"
#include "metrics/page.h"
#include "net/host_port.h"

#define DEFAULT_PORT 9090

struct monitoring {
    struct metric_sources sources;
    struct page_server *server; /* or NULL */
    struct otlp_settings otlp;
    struct otlp_exporter *exporter; /* or NULL */
};

static bool serve_page(struct monitoring *monitoring, struct ev_loop *loop, const char *bind_address,
                       struct pairs observability, struct err *err)
{
    const char *endpoint = pairs_get(observability, "metrics-endpoint");
    const char *host = env_get("METRICS_PROMETHEUS_HOST"), *port = env_get("METRICS_PROMETHEUS_PORT");
    struct host_port address = {.port = DEFAULT_PORT};

    if (endpoint && *endpoint && !host_port_parse(&address, endpoint, err))
        return err_prefix(err, "metrics-endpoint");
    if (port && !port_parse(&address.port, port, err))
        return err_prefix(err, "METRICS_PROMETHEUS_PORT");

    struct page_server_options options = {
        .address = host            ? host
                   : *address.host ? address.host
                                   : bind_address,
        .port = address.port,
        .tls_cert = env_get("METRICS_PROMETHEUS_TLS_CERT"),
        .tls_key = env_get("METRICS_PROMETHEUS_TLS_KEY"),
        .tls_client_auth = env_get("METRICS_PROMETHEUS_TLS_CLIENT_AUTH"),
        .tls_client_ca = env_get("METRICS_PROMETHEUS_TLS_CLIENT_CA_FILE"),
        .tls_min_version = env_get("METRICS_PROMETHEUS_TLS_MIN_VERSION"),
        .tls_max_version = env_get("METRICS_PROMETHEUS_TLS_MAX_VERSION"),
        .tls_cipher_suites = env_get("METRICS_PROMETHEUS_TLS_CIPHER_SUITES"),
        .tls_curve_preferences = env_get("METRICS_PROMETHEUS_TLS_CURVE_PREFERENCES"),
        .render = metrics_page_render,
        .arg = &monitoring->sources,
    };

    monitoring->server = page_server_new(loop, &options, err);
    return monitoring->server || err_prefix(err, "cannot serve metrics");
}

static bool export_by_otlp(struct monitoring *monitoring, struct ev_loop *loop, struct pairs observability,
                           struct err *err)
{
    const struct metric_sources *sources = &monitoring->sources;
    const char *service = env_get("OTEL_SERVICE_NAME");
    const struct pair identity[] = {
        {"service.name", service ? service : "autoscaler"},
        {"service.version", sources->version},
        /* Prometheus makes its label `instance` of this. Without it, the counters of replicas would mix. */
        {"service.instance.id", sources->pod_name},
        {"k8s.namespace.name", sources->namespace},
        {"k8s.pod.name", sources->pod_name},
    };

    if (!otlp_settings_read(&monitoring->otlp, observability, (struct pairs){identity, COUNT_OF(identity)},
                            err))
        return err_prefix(err, "cannot export metrics");
    monitoring->exporter = otlp_exporter_new(loop, &monitoring->otlp, sources);
    log_info("exporting metrics to %s every %s", monitoring->otlp.url,
             format_duration(monitoring->otlp.interval).text);
    return true;
}

static bool is_off(const char *protocol)
{
    return !*protocol || streq(protocol, "none");
}

struct monitoring *monitoring_new(struct ev_loop *loop, const struct metric_sources *sources,
                                  const char *bind_address, struct pairs observability)
{
    struct monitoring *monitoring = xcalloc(1, sizeof *monitoring);
    struct arena scratch = {0};
    const char *metrics = arena_trimmed(&scratch, pairs_get(observability, "metrics-protocol"));
    const char *tracing = arena_trimmed(&scratch, pairs_get(observability, "tracing-protocol"));
    struct err err;
    bool ok = true;

    monitoring->sources = *sources;
    if (streq(metrics, "prometheus"))
        ok = serve_page(monitoring, loop, bind_address, observability, &err);
    else if (streq(metrics, "http/protobuf"))
        ok = export_by_otlp(monitoring, loop, observability, &err);
    else if (streq(metrics, "grpc"))
        log_warning(
            "metrics-protocol \"grpc\" is not supported, so there are no metrics of the autoscaler; in "
            "config-observability, set metrics-protocol to http/protobuf and metrics-endpoint to the "
            "receiver's HTTP address, such as http://collector.monitoring:4318/v1/metrics");
    else if (!is_off(metrics))
        log_warning("metrics-protocol \"%s\" is not supported, so there are no metrics; set it to prometheus "
                    "or http/protobuf",
                    metrics);
    if (!ok)
        log_error("%s", err.text);
    if (!is_off(tracing))
        log_warning("tracing-protocol is \"%s\", but kpad sends no traces, so spans of the autoscaler itself "
                    "are missing; "
                    "keep the setting for the traces of requests, which do not pass through kpad, and set "
                    "loglevel.autoscaler to debug in config-logging to follow its work",
                    tracing);
    arena_free(scratch);
    return monitoring;
}

void monitoring_free(struct monitoring *monitoring)
{
    if (!monitoring)
        return;
    page_server_free(monitoring->server);
    otlp_exporter_free(monitoring->exporter);
    otlp_settings_free(&monitoring->otlp);
    free(monitoring);
}
