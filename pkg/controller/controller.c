#include "controller/controller.h"

#include "apply/deletion_cost.h"
#include "base/clock.h"
#include "base/log.h"
#include "controller/informers.h"
#include "controller/peers.h"
#include "controller/reconcile.h"
#include "metrics/monitoring.h"
#include "observe/comparison.h"
#include "observe/explain.h"
#include "observe/hold_report.h"
#include "stats/report_server.h"

/* It owns every part. They know of each other only what is passed to them here. */
struct controller {
    struct controller_options options;
    struct ev_loop *loop;
    struct kube *kube;
    bool stopping;

    struct counters counters;
    struct notifier notifier;
    struct scrape_context scraping;
    struct cache cache;
    struct reconciler parts;
    struct config *config;
    struct informers *informers;

    struct explainer explainer;
    struct page_server *explain_server;
    /* These are NULL until the first lists are complete. */
    struct monitoring *monitoring;
    struct report_server *report_server;
    struct peers *peers; /* and for ever in a dry run */
};

static void take_report(void *arg, const struct report *report)
{
    struct controller *controller = arg;

    reconcile_report(&controller->parts, report);
}

static void take_item(void *arg, struct work_item *item)
{
    struct controller *controller = arg;

    reconcile(&controller->parts, item);
}

static void object_changed(UNUSED void *arg, struct work_item *item, enum kind kind, bool same_object)
{
    if (kind == KIND_AUTOSCALER && !same_object)
        reconcile_forget(as_revision_state(item));
    writer_object_changed(item, kind);
}

static void pods_measured(void *arg, struct revision_state *state, const struct measured_pod *pods,
                          size_t count)
{
    struct controller *controller = arg;

    deletion_cost_take_loads(controller->parts.writer, state, pods, count);
}

static msec held_until(void *arg, struct work_item *item)
{
    struct controller *controller = arg;

    return ownership_held_until(controller->parts.ownership, item);
}

static void learnt_version(void *arg, enum kind kind, uint64_t version)
{
    struct controller *controller = arg;

    informers_expect(controller->informers, kind, version);
}

static void versions_went_back(void *arg)
{
    struct controller *controller = arg;

    informers_distrust(controller->informers);
}

static void stored(void *arg, enum kind kind, const cJSON *object)
{
    struct controller *controller = arg;

    informers_take_answer(controller->informers, kind, object);
}

static bool holds_bucket(void *arg, const char *name)
{
    struct controller *controller = arg;

    return ownership_holds_bucket(controller->parts.ownership, name);
}

static const char *owner_of(void *arg, struct work_item *item)
{
    struct controller *controller = arg;

    return ownership_holder(controller->parts.ownership, item);
}

static struct vitals vitals(void *arg)
{
    const struct reconciler *parts = arg;

    return (struct vitals){ownership_lease_count(parts->ownership), writer_waiting(parts->writer),
                           writer_in_flight(parts->writer), worker_longest_stall(parts->worker)};
}

static void publish_metrics(struct controller *controller)
{
    const struct controller_options *options = &controller->options;
    const struct metric_sources sources = {
        .version = options->version,
        .namespace = options->namespace,
        .pod_name = options->pod_name,
        .store = controller->parts.store,
        .counters = &controller->counters,
        .scraping = &controller->scraping,
        .kube = controller->kube,
        .vitals = vitals,
        .arg = &controller->parts,
    };

    controller->monitoring = monitoring_new(controller->loop, &sources, options->bind_address,
                                            config_observability(controller->config));
}

/* The peer port serves only the explanations, and no passes. */
static bool answer_on_loopback(void *arg, struct page *page)
{
    struct controller *controller = arg;

    if (!controller->peers || !streq(page->target, PEERS_PATH))
        return explain_render(&controller->explainer, page);
    peers_introduce(controller->peers, page);
    return false;
}

static void begin_explaining(struct controller *controller)
{
    const struct controller_options *options = &controller->options;
    struct err err;

    controller->explainer.store = controller->parts.store;
    controller->explainer.began = clock_wall();
    if (options->dry_run) {
        controller->explainer.verdict = controller->notifier.verdict = verdict_new(clock_mono());
        return;
    }
    controller->peers = peers_new(&(struct peers_options){.loop = controller->loop,
                                                          .kube = controller->kube,
                                                          .ownership = controller->parts.ownership,
                                                          .namespace = options->namespace,
                                                          .bind_address = options->bind_address,
                                                          .port = options->peer_port,
                                                          .render = explain_render,
                                                          .arg = &controller->explainer},
                                  &err);
    if (!controller->peers)
        log_warning("kpad explain will cover only this replica's revisions: --peer-port: %s", err.text);
}

static void begin_work(void *arg)
{
    struct controller *controller = arg;
    const struct controller_options *options = &controller->options;
    struct err err;

    if (controller->stopping)
        return;
    controller->report_server = report_server_new(
        controller->loop,
        &(struct report_server_options){options->bind_address, options->port, take_report, holds_bucket,
                                        controller, &controller->counters.drops},
        &err);
    if (!controller->report_server) {
        log_error("%s", err.text);
        options->failed(options->arg);
        return;
    }
    publish_metrics(controller);
    ownership_begin(controller->parts.ownership, controller->kube,
                    (struct buckets_options){.namespace = options->namespace,
                                             .pod_name = options->pod_name,
                                             .pod_ip = options->pod_ip,
                                             .cluster_domain = options->cluster_domain,
                                             .port = options->port,
                                             .config = config_election(controller->config),
                                             .dry_run = options->dry_run});
    config_note_start(controller->config);
    begin_explaining(controller);
    log_info("ready, with %zu revisions in view%s", store_revision_count(controller->parts.store),
             options->dry_run ? "; this is a dry run, and writes nothing" : "");
}

/* A dry run has the same parts: its writer has nowhere to write, and its plans go to a comparison. */
static void make_parts(struct controller *controller)
{
    const struct controller_options *options = &controller->options;
    struct kube *destination = options->dry_run ? NULL : controller->kube;
    struct reconciler *parts = &controller->parts;
    struct ev_loop *loop = controller->loop;
    struct store *store = parts->store = store_new();

    counters_init(&controller->counters);
    controller->scraping = (struct scrape_context){.loop = loop, .transfers = transfers_new(loop)};
    controller->notifier =
        (struct notifier){.events = destination ? kube_events_new(destination, "kpad") : NULL,
                          .counters = &controller->counters};
    controller->cache = (struct cache){store, object_changed, NULL};
    controller->explainer = (struct explainer){
        .scales = destination ? "scales" : "would scale", .owner_of = owner_of, .arg = controller};
    parts->notifier = &controller->notifier;
    parts->notice = destination ? notify_holds : compare_with_cluster;
    parts->worker = worker_new(loop, store, take_item, controller);
    parts->ownership = ownership_new(&(struct ownership_options){
        loop, store, controller->scraping.transfers, &controller->counters.drops, take_report, controller});
    parts->pooling = pooling_new(
        &(struct pooling_options){loop, destination, options->namespace, store, parts->ownership});
    parts->collector = collector_new(&(struct collector_options){
        .store = store,
        .notifier = parts->notifier,
        .counters = &controller->counters,
        .kube = controller->kube,
        .scraping = &controller->scraping,
        .cluster_domain = options->cluster_domain,
        .hears_activators = destination,
        .pods_measured = pods_measured,
        .arg = controller,
    });
    parts->writer = writer_new(&(struct writer_options){
        .loop = loop,
        .kube = destination,
        .store = store,
        .notifier = parts->notifier,
        .qps = options->qps,
        .burst = options->burst,
        .held_until = held_until,
        .learnt_version = learnt_version,
        .versions_went_back = versions_went_back,
        .stored = stored,
        .arg = controller,
    });
    controller->config =
        config_new(&(struct config_options){store, &controller->scraping, options->logging_config,
                                            options->observability_config, options->election_config});
    controller->informers = informers_new(
        &(struct informers_options){loop, controller->kube, options->namespace, &controller->cache,
                                    controller->config, begin_work, controller});
}

struct controller *controller_new(struct ev_loop *loop, struct kube *kube,
                                  const struct controller_options *options, struct err *err)
{
    struct controller *controller = xcalloc(1, sizeof *controller);

    *controller = (struct controller){.options = *options, .loop = loop, .kube = kube};
    controller->explain_server =
        page_server_new(loop,
                        &(struct page_server_options){.address = options->explain_host,
                                                      .port = options->explain_port,
                                                      .render = answer_on_loopback,
                                                      .arg = controller},
                        err);
    if (!controller->explain_server) {
        err_prefix(err, "--explain-address");
        free(controller);
        return NULL;
    }
    make_parts(controller);
    return controller;
}

/* With no bucket held, reconciling an item ends its writes and its measuring. */
static void let_go(struct controller *controller)
{
    struct reconciler *parts = &controller->parts;

    controller->stopping = true;
    ownership_end(parts->ownership);
    store_enqueue_all(parts->store);
    for (struct work_item *item; (item = store_dequeue(parts->store));)
        reconcile(parts, item);
    report_server_free(controller->report_server);
    controller->report_server = NULL;
}

void controller_stop(struct controller *controller, void (*done)(void *arg), void *arg)
{
    let_go(controller);
    if (controller->notifier.verdict)
        verdict_log(controller->notifier.verdict, clock_mono());
    ownership_hand_over(controller->parts.ownership, done, arg);
}

void controller_free(struct controller *controller)
{
    if (!controller)
        return;

    struct reconciler *parts = &controller->parts;

    informers_free(controller->informers);
    cache_clear(&controller->cache);
    let_go(controller);
    monitoring_free(controller->monitoring);
    page_server_free(controller->explain_server);
    peers_free(controller->peers);
    verdict_free(controller->notifier.verdict);
    pooling_free(parts->pooling);
    ownership_free(parts->ownership);
    collector_free(parts->collector);
    writer_free(parts->writer);
    worker_free(parts->worker);
    config_free(controller->config);
    store_free(parts->store);
    kube_events_free(controller->notifier.events);
    transfers_free(controller->scraping.transfers);
    free(controller);
}
