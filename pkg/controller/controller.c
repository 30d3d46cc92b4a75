#include "controller/controller.h"

#include "base/clock.h"
#include "base/crash.h"
#include "controller/cache.h"
#include "controller/config.h"
#include "controller/explain.h"
#include "controller/informers.h"
#include "controller/load.h"
#include "controller/metrics.h"
#include "controller/queue.h"
#include "controller/reconcile.h"
#include "controller/subject.h"
#include "controller/writer.h"
#include "kube/events.h"
#include "net/transfer.h"
#include "stats/relay.h"
#include "stats/report_server.h"

static bool holds(const struct controller *controller, int bucket)
{
    return buckets_held_until(controller->buckets, bucket) > clock_mono();
}

static void take_report(void *arg, const struct report *report)
{
    struct controller *controller = arg;
    struct entry *entry = entry_find(controller, report->key);

    if (!entry || !entry->autoscaler) {
        controller->counters.drops.by_reason[DROP_UNKNOWN_REVISION]++;
    } else if (!entry_is_scalable(entry)) {
        return;
    } else if (!subject_is_owned(&entry->subject)) {
        relay_send(controller->relays[subject_bucket(&entry->subject)], report);
    } else {
        crash_note_key(entry->subject.key);
        if (!entry->managed)
            reconcile_entry(entry);
        load_report(entry, report);
        crash_note_key(NULL);
    }
}

static bool holds_named(void *arg, const char *name)
{
    const struct controller *controller = arg;

    for (int bucket = 0; bucket < buckets_count(controller->buckets); bucket++)
        if (streq(buckets_name(controller->buckets, bucket), name))
            return holds(controller, bucket);
    return false;
}

static void bucket_changed(void *arg, int bucket)
{
    struct controller *controller = arg;

    relay_aim(controller->relays[bucket], buckets_holder(controller->buckets, bucket).urls);
    queue_add_all(controller);
    if (holds(controller, bucket))
        relay_drain(controller->relays[bucket], take_report, controller);
}

static void begin_work(struct controller *controller)
{
    const struct controller_options *options = &controller->options;
    struct err err;

    if (controller->stopping)
        return;
    for (int bucket = 0; bucket < BUCKETS_MAX; bucket++)
        controller->relays[bucket] =
            relay_new(controller->loop, controller->transfers, &controller->counters.drops);
    controller->report_server = report_server_new(
        controller->loop,
        &(struct report_server_options){options->bind_address, options->port, take_report, holds_named,
                                        controller, &controller->counters.drops},
        &err);
    if (!controller->report_server) {
        log_error("%s", err.text);
        options->failed(options->arg);
        return;
    }
    /* Scaling matters more than its metrics. */
    if (!metrics_serve(controller, config_observability(controller->config), &err))
        log_error("%s", err.text);
    controller->buckets = buckets_new(
        controller->loop, controller->kube,
        &(struct buckets_options){options->namespace, options->pod_name, options->pod_ip,
                                  options->cluster_domain, options->port, config_election(controller->config),
                                  options->dry_run, bucket_changed, controller});
    queue_add_all(controller);
    log_info("ready, with %u revisions in view%s", HASH_COUNT(controller->entries),
             options->dry_run ? "; this is a dry run, and writes nothing" : "");
}

struct controller *controller_new(struct ev_loop *loop, struct kube *kube,
                                  const struct controller_options *options, struct err *err)
{
    struct controller *controller = xcalloc(1, sizeof *controller);

    controller->explain_server =
        page_server_new(loop,
                        &(struct page_server_options){.address = options->explain_host,
                                                      .port = options->explain_port,
                                                      .render = explain_render,
                                                      .arg = controller},
                        err);
    if (!controller->explain_server) {
        err_prefix(err, "--explain-address");
        free(controller);
        return NULL;
    }
    controller->options = *options;
    controller->loop = loop;
    controller->kube = kube;
    controller->transfers = transfers_new(loop);
    controller->events = kube_events_new(kube, "kpad");
    controller->settings = cluster_settings_new();
    controller->scraping = (struct scrape_context){.loop = loop, .transfers = controller->transfers};
    counters_init(&controller->counters);
    controller->config = config_new();
    controller->queue = queue_new(controller, reconcile);
    controller->writer = writer_new(controller);
    controller->ticker = ticker_new(controller);
    controller->informers = informers_new(controller, begin_work);
    return controller;
}

/* With no bucket held, reconciling a subject ends its writes and its measuring. */
static void let_go(struct controller *controller)
{
    struct subject *subject, *next;

    controller->stopping = true;
    HASH_ITER (hh, controller->services, subject, next) {
        writer_forget(subject);
        reconcile(subject);
    }
    HASH_ITER (hh, controller->entries, subject, next)
        reconcile(subject);
}

void controller_stop(struct controller *controller, void (*done)(void *arg), void *arg)
{
    let_go(controller);
    report_server_free(controller->report_server);
    controller->report_server = NULL;
    if (controller->buckets)
        buckets_release(controller->buckets, done, arg);
    else
        done(arg);
}

void controller_free(struct controller *controller)
{
    if (!controller)
        return;
    informers_free(controller->informers);
    cache_clear(controller);
    let_go(controller);
    report_server_free(controller->report_server);
    page_server_free(controller->metrics_server);
    page_server_free(controller->explain_server);
    for (int bucket = 0; bucket < BUCKETS_MAX; bucket++)
        relay_free(controller->relays[bucket]);
    buckets_free(controller->buckets);
    ticker_free(controller->ticker);
    writer_free(controller->writer);
    queue_free(controller->queue);
    config_free(controller->config);
    cluster_settings_free(controller->settings);
    kube_events_free(controller->events);
    transfers_free(controller->transfers);
    free(controller);
}
