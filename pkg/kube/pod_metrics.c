#include "kube/pod_metrics.h"

#include <stdio.h>
#include <uthash.h>

#include "base/arena.h"
#include "base/parse.h"
#include "base/quantity.h"
#include "kube/splitter.h"
#include "net/url.h"
#include "net/watcher.h"

/* metrics-server has news every 15 s at best. */
static const msec PERIOD = 10 * SECOND;
enum { ITEM_LIMIT = 1 << 20, CONTAINERS_LIMIT = 500000 };

static const struct kube_resource POD_METRICS = {"metrics.k8s.io/v1beta1", "PodMetrics", "pods"};

struct row {
    struct container_usage usage;
    UT_hash_handle hh;
};

struct table {
    struct arena arena; /* holds the rows and their keys */
    struct row *rows;
};

struct pod_metrics {
    struct kube *kube;
    char *query;
    struct kube_call *call;
    struct splitter splitter;
    struct table listed, arriving;
    struct pod_metrics_fault fault;
    ev_timer timer;
};

struct key {
    char text[64 + 254 + 64]; /* Kubernetes' limits on the three names */
};

static struct key key_of(const char *namespace, const char *pod, const char *container)
{
    struct key key;

    snprintf(key.text, sizeof key.text, "%s/%s/%s", namespace, pod, container);
    return key;
}

static void table_clear(struct table *table)
{
    HASH_CLEAR(hh, table->rows);
    arena_free(table->arena);
    *table = (struct table){0};
}

static void table_add(struct table *table, struct key key, struct container_usage usage)
{
    struct row *row = arena_alloc(&table->arena, 1, sizeof *row);
    const char *kept = arena_strdup(&table->arena, key.text);

    row->usage = usage;
    HASH_ADD_KEYPTR(hh, table->rows, kept, strlen(kept), row);
}

static bool read_usage(const cJSON *container, const char *resource, double *amount)
{
    return parse_quantity(json_text(JSON_AT(container, "usage", resource)), amount) && *amount >= 0;
}

static msec window_start(const cJSON *item)
{
    msec end;
    int64_t window;

    if (!parse_timestamp(json_text(JSON_AT(item, "timestamp")), &end) ||
        !parse_duration(json_text(JSON_AT(item, "window")), &window))
        return LONG_AGO;
    return end - window / NANOSECONDS_PER_MSEC;
}

/* What cannot be read is left out, and so counts as a pod without metrics. */
static bool on_item(void *arg, const char *text, size_t length)
{
    struct table *table = arg;
    struct err err;
    cJSON *item = text ? json_parse(text, length, &err) : NULL;
    const char *namespace = json_text(JSON_AT(item, "metadata", "namespace"));
    const char *pod = json_text(JSON_AT(item, "metadata", "name"));
    struct container_usage usage = {.since = window_start(item)};
    const cJSON *container;

    cJSON_ArrayForEach (container, JSON_AT(item, "containers"))
        if (read_usage(container, "cpu", &usage.cores) && read_usage(container, "memory", &usage.bytes) &&
            HASH_COUNT(table->rows) < CONTAINERS_LIMIT)
            table_add(table, key_of(namespace, pod, json_text(JSON_AT(container, "name"))), usage);
    cJSON_Delete(item);
    return true;
}

static void on_bytes(void *arg, const char *bytes, size_t length)
{
    struct pod_metrics *metrics = arg;

    splitter_feed(&metrics->splitter, bytes, length, on_item, &metrics->arriving);
}

static struct pod_metrics_fault fault_of(const struct kube_reply *reply)
{
    struct pod_metrics_fault fault;

    if (reply->status == 404) {
        fault.reason = "MetricsAPIMissing";
        err_set(&fault.detail, "the cluster does not serve metrics.k8s.io; install metrics-server");
    } else if (reply->status == 403) {
        fault.reason = "MetricsAPIForbidden";
        err_set(&fault.detail, "kpad's service account may not list pods in the API group metrics.k8s.io; "
                               "Knative's own role lacks that right, and kpad's rbac.yaml grants it");
    } else {
        fault.reason = "MetricsAPIUnavailable";
        err_set(&fault.detail, "metrics.k8s.io does not answer: %s", reply->error);
    }
    return fault;
}

static void on_done(void *arg, const struct kube_reply *reply)
{
    struct pod_metrics *metrics = arg;

    metrics->call = NULL;
    metrics->fault = kube_ok(reply) ? (struct pod_metrics_fault){0} : fault_of(reply);
    if (metrics->fault.reason)
        table_clear(&metrics->arriving);
    table_clear(&metrics->listed);
    metrics->listed = metrics->arriving;
    metrics->arriving = (struct table){0};
    splitter_free(&metrics->splitter);
    timer_restart(kube_loop(metrics->kube), &metrics->timer, MAX(PERIOD, reply->retry_after));
}

static void on_timer(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    struct pod_metrics *metrics = CONTAINER_OF(timer, struct pod_metrics, timer);

    splitter_init(&metrics->splitter, true, ITEM_LIMIT);
    metrics->call = kube_stream(metrics->kube, &(struct kube_request){.resource = &POD_METRICS},
                                metrics->query, on_bytes, on_done, metrics);
}

struct pod_metrics *pod_metrics_new(struct kube *kube, const char *label_selector)
{
    struct pod_metrics *metrics = xcalloc(1, sizeof *metrics);
    struct buf query = {0};

    buf_puts(&query, "labelSelector=");
    url_put_escaped(&query, label_selector);
    metrics->kube = kube;
    metrics->query = buf_take(&query);
    ev_init(&metrics->timer, on_timer);
    timer_restart(kube_loop(kube), &metrics->timer, 0);
    return metrics;
}

void pod_metrics_free(struct pod_metrics *metrics)
{
    if (!metrics)
        return;
    ev_timer_stop(kube_loop(metrics->kube), &metrics->timer);
    kube_cancel(metrics->call);
    splitter_free(&metrics->splitter);
    table_clear(&metrics->listed);
    table_clear(&metrics->arriving);
    free(metrics->query);
    free(metrics);
}

const struct container_usage *pod_metrics_find(const struct pod_metrics *metrics, const char *namespace,
                                               const char *pod, const char *container)
{
    struct key key = key_of(namespace, pod, container);
    struct row *row;

    HASH_FIND_STR(metrics->listed.rows, key.text, row);
    return row ? &row->usage : NULL;
}

const struct pod_metrics_fault *pod_metrics_fault(const struct pod_metrics *metrics)
{
    return &metrics->fault;
}
