#include "buckets/buckets.h"

#include <arpa/inet.h>

#include "base/backoff.h"
#include "base/clock.h"
#include "base/log.h"
#include "buckets/config.h"
#include "buckets/ring.h"
#include "buckets/service.h"
#include "buckets/spread.h"
#include "kube/lease.h"
#include "kube/watch.h"
#include "net/watcher.h"

#define RELEASE_DEADLINE ((msec)2500)
#define RESYNC_INTERVAL (30 * SECOND)

struct bucket {
    struct buckets *all;
    int index;
    struct lease *lease; /* NULL where ownership is fixed: in a dry run, and in StatefulSet mode */
    struct bucket_service *service;
    bool held;
    char *holder, *urls[2];
};

struct buckets {
    struct ev_loop *loop;
    struct kube *kube;
    struct buckets_options options;
    struct buckets_config config;
    char *identity;
    char *names[BUCKETS_MAX];
    struct bucket each[BUCKETS_MAX];
    ev_timer announce_fixed;

    struct kube_watch *watch;
    char *watch_selector;
    msec resynced_at;

    ev_timer spread;
    unsigned fruitless_asks;

    ev_timer release_over;
    int unreleased;
    void (*released)(void *arg);
    void *released_arg;
};

static void forget_holder(struct bucket *bucket)
{
    free(bucket->holder);
    free(bucket->urls[0]);
    free(bucket->urls[1]);
    bucket->holder = bucket->urls[0] = bucket->urls[1] = NULL;
}

/* NULL unless `ip` is an address: whoever can edit the Lease chose it. */
static char *direct_url(const char *ip, int port)
{
    struct in6_addr address;
    if (inet_pton(AF_INET, ip, &address) == 1)
        return xasprintf("ws://%s:%d", ip, port);
    return inet_pton(AF_INET6, ip, &address) == 1 ? xasprintf("ws://[%s]:%d", ip, port) : NULL;
}

static void learn_holder(struct bucket *bucket, const char *identity)
{
    const struct buckets *buckets = bucket->all;
    const struct buckets_options *options = &buckets->options;
    forget_holder(bucket);
    if (!*identity || (streq(identity, buckets->identity) && !bucket->held))
        return;
    size_t name_length = strcspn(identity, "_");
    bucket->holder = xstrndup(identity, name_length);
    const char *ip = identity[name_length] ? identity + name_length + 1 : "";
    if (streq(ip, options->pod_ip))
        return; /* this pod, or a dead one whose address it inherited */
    bucket->urls[0] = direct_url(ip, options->port);
    bucket->urls[bucket->urls[0] ? 1 : 0] =
        xasprintf("ws://%s.%s.svc.%s:%d", buckets->names[bucket->index], options->namespace,
                  options->cluster_domain, options->port);
}

static void log_loss(const struct bucket *bucket)
{
    const struct buckets *buckets = bucket->all;
    const struct lease_record *record = lease_record(bucket->lease);
    const char *name = buckets->names[bucket->index];
    if (buckets->released)
        log_info("gave up bucket %s: shutting down", name);
    else if (!streq(record->holder, buckets->identity))
        log_info("lost bucket %s: its Lease now names \"%s\"", name, record->holder);
    else if (*record->heir)
        log_info("gave up bucket %s to %s, which holds fewer", name, record->heir);
    else
        log_info("lost bucket %s: its Lease was not renewed within %s", name,
                 format_duration(buckets->config.timing.renew_deadline).text);
}

static void on_lease_changed(void *arg, bool held)
{
    struct bucket *bucket = arg;
    struct buckets *buckets = bucket->all;
    const char *name = buckets->names[bucket->index];
    if (held && !bucket->held) {
        log_info("gained bucket %s", name);
        buckets->fruitless_asks = 0;
        bucket->service = bucket_service_new(buckets->loop, buckets->kube, &buckets->options, name);
    } else if (!held && bucket->held) {
        log_loss(bucket);
        bucket_service_free(bucket->service);
        bucket->service = NULL;
    }
    bucket->held = held;
    learn_holder(bucket, lease_record(bucket->lease)->holder);
    buckets->options.changed(buckets->options.arg, bucket->index);
}

static void on_watch_silent(void *arg)
{
    const struct bucket *bucket = arg;
    struct buckets *buckets = bucket->all;
    if (clock_mono() < buckets->resynced_at + RESYNC_INTERVAL)
        return;
    buckets->resynced_at = clock_mono();
    kube_watch_resync(buckets->watch);
}

static void pass_to_lease(struct buckets *buckets, const cJSON *object, bool deleted)
{
    const char *name = json_text(JSON_AT(object, "metadata", "name"));
    for (int i = 0; i < buckets->config.count; i++)
        if (streq(name, buckets->names[i]))
            lease_watched(buckets->each[i].lease, object, deleted);
}

static void on_present(void *arg, const cJSON *object, bool listed UNUSED)
{
    pass_to_lease(arg, object, false);
}

static void on_deleted(void *arg, const cJSON *object)
{
    pass_to_lease(arg, object, true);
}

/* Nothing to do: the next read or renewal of a Lease shows whether it was deleted. */
static void on_list_edge(void *arg UNUSED)
{
}

static void on_spread(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    struct buckets *buckets = CONTAINER_OF(timer, struct buckets, spread);
    const struct lease_record *records[BUCKETS_MAX];
    for (int i = 0; i < buckets->config.count; i++)
        records[i] = lease_record(buckets->each[i].lease);
    int wanted = spread_choose(records, buckets->config.count, buckets->identity);
    if (wanted >= 0) {
        lease_ask(buckets->each[wanted].lease);
        buckets->fruitless_asks++;
    }
    /* Backs off, so that a replica that asks and then fails to take does not keep unseating the holder. */
    timer_restart(buckets->loop, timer,
                  backoff_delay(wanted >= 0 ? buckets->fruitless_asks : 1,
                                buckets->config.timing.retry_period, 5 * MINUTE));
}

static void contend(struct buckets *buckets)
{
    static const struct kube_watch_handler handler = {
        .list_begins = on_list_edge, .present = on_present, .deleted = on_deleted, .list_ends = on_list_edge};
    bool several = buckets->config.count > 1;
    for (int i = 0; i < buckets->config.count; i++) {
        struct lease_options options = {
            .namespace = buckets->options.namespace,
            .name = buckets->names[i],
            .identity = buckets->identity,
            .timing = buckets->config.timing,
            .shares = several,
            .changed = on_lease_changed,
            .watch_is_silent = on_watch_silent,
            .arg = &buckets->each[i],
        };
        buckets->each[i].lease = lease_new(buckets->loop, buckets->kube, &options);
    }
    if (several)
        timer_restart(buckets->loop, &buckets->spread, buckets->config.timing.retry_period);
    else
        buckets->watch_selector = xasprintf("metadata.name=%s", buckets->names[0]);
    struct kube_selection selection = {.resource = &LEASES,
                                       .namespace = buckets->options.namespace,
                                       .field_selector = buckets->watch_selector};
    buckets->watch = kube_watch_new(buckets->kube, &selection, &handler, buckets);
}

/* The ring hashes this name, so it must be stock's: http and port 80 by default, although no replica listens
 * there. */
static void assign_by_ordinal(struct buckets *buckets, const struct stateful_set *set)
{
    const struct buckets_options *options = &buckets->options;
    for (int i = 0; i < buckets->config.count; i++) {
        struct bucket *bucket = &buckets->each[i];
        bucket->held = i == set->ordinal;
        bucket->holder = xasprintf("%.*s-%d", set->name_length, set->name, i);
        char *host = xasprintf("%s.%s.%s.svc.%s", bucket->holder, set->service, options->namespace,
                               options->cluster_domain);
        buckets->names[i] = xasprintf("%s://%s:%s", set->protocol ? set->protocol : "http", host,
                                      set->port ? set->port : "80");
        if (!bucket->held)
            bucket->urls[0] = set->port ? xasprintf("ws://%s:%s", host, set->port)
                                        : xasprintf("ws://%s:%d", host, options->port);
        free(host);
    }
}

static void on_announce_fixed(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    struct buckets *buckets = CONTAINER_OF(timer, struct buckets, announce_fixed);
    for (int i = 0; i < buckets->config.count; i++) {
        if (buckets->each[i].held && !buckets->options.dry_run)
            log_info("gained bucket %s", buckets->names[i]);
        buckets->options.changed(buckets->options.arg, i);
    }
}

static void on_release_over(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    struct buckets *buckets = CONTAINER_OF(timer, struct buckets, release_over);
    if (buckets->unreleased > 0)
        log_warning("could not release %d of the Leases; standbys take over once they run out",
                    buckets->unreleased);
    buckets->unreleased = 0;
    buckets->released(buckets->released_arg);
}

struct buckets *buckets_new(struct ev_loop *loop, struct kube *kube, const struct buckets_options *options)
{
    struct buckets *buckets = xcalloc(1, sizeof(*buckets));
    buckets->loop = loop;
    buckets->kube = kube;
    buckets->options = *options;
    buckets->config = buckets_config_read(options->config);
    buckets->identity = xasprintf("%s_%s", options->pod_name, options->pod_ip);
    buckets->resynced_at = LONG_AGO;
    ev_init(&buckets->announce_fixed, on_announce_fixed);
    ev_init(&buckets->spread, on_spread);
    ev_init(&buckets->release_over, on_release_over);

    int count = buckets->config.count;
    struct stateful_set set;
    bool stateful = !options->dry_run && stateful_set_read(&set, count);
    for (int i = 0; i < count; i++) {
        buckets->each[i] = (struct bucket){.all = buckets, .index = i, .held = options->dry_run};
        if (options->dry_run)
            buckets->each[i].holder = xstrdup(options->pod_name);
        if (!stateful)
            buckets->names[i] = xasprintf("autoscaler-bucket-%02d-of-%02d", i, count);
    }
    if (stateful)
        assign_by_ordinal(buckets, &set);
    if (stateful || options->dry_run)
        timer_restart(buckets->loop, &buckets->announce_fixed, 0);
    else
        contend(buckets);
    return buckets;
}

static void on_lease_left(void *arg)
{
    const struct bucket *bucket = arg;
    struct buckets *buckets = bucket->all;
    if (buckets->unreleased > 0 && --buckets->unreleased == 0)
        timer_restart(buckets->loop, &buckets->release_over, 0);
}

void buckets_release(struct buckets *buckets, void (*done)(void *arg), void *arg)
{
    buckets->released = done;
    buckets->released_arg = arg;
    ev_timer_stop(buckets->loop, &buckets->spread);
    for (int i = 0; i < buckets->config.count; i++) {
        struct bucket *bucket = &buckets->each[i];
        if (bucket->lease) {
            lease_leave(bucket->lease, on_lease_left);
            buckets->unreleased++;
        } else {
            bucket->held = false;
        }
    }
    timer_restart(buckets->loop, &buckets->release_over, buckets->unreleased > 0 ? RELEASE_DEADLINE : 0);
}

void buckets_free(struct buckets *buckets)
{
    if (!buckets)
        return;
    ev_timer_stop(buckets->loop, &buckets->announce_fixed);
    ev_timer_stop(buckets->loop, &buckets->spread);
    ev_timer_stop(buckets->loop, &buckets->release_over);
    kube_watch_free(buckets->watch);
    for (int i = 0; i < buckets->config.count; i++) {
        bucket_service_free(buckets->each[i].service);
        lease_free(buckets->each[i].lease);
        forget_holder(&buckets->each[i]);
        free(buckets->names[i]);
    }
    free(buckets->watch_selector);
    free(buckets->identity);
    free(buckets);
}

int buckets_count(const struct buckets *buckets)
{
    return buckets->config.count;
}

int buckets_of(const struct buckets *buckets, const char *key)
{
    return ring_owner((const char *const *)buckets->names, buckets->config.count, key);
}

const char *buckets_name(const struct buckets *buckets, int bucket)
{
    return buckets->names[bucket];
}

msec buckets_held_until(const struct buckets *buckets, int bucket)
{
    const struct bucket *each = &buckets->each[bucket];
    if (each->lease)
        return lease_held_until(each->lease);
    return each->held ? NEVER : LONG_AGO;
}

bool buckets_is_named(const struct buckets *buckets, int bucket)
{
    const struct lease *lease = buckets->each[bucket].lease;
    return lease && streq(lease_record(lease)->holder, buckets->identity);
}

msec buckets_last_held(const struct buckets *buckets, int bucket)
{
    const struct lease *lease = buckets->each[bucket].lease;
    return lease ? lease_last_held(lease) : LONG_AGO;
}

struct bucket_holder buckets_holder(const struct buckets *buckets, int bucket)
{
    const struct bucket *each = &buckets->each[bucket];
    return (struct bucket_holder){each->holder ? each->holder : "", {each->urls[0], each->urls[1]}};
}
