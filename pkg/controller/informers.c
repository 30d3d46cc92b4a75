#include "controller/informers.h"

#include "base/clock.h"
#include "base/log.h"
#include "knative/resources.h"
#include "kube/watch.h"
#include "net/watcher.h"

#define WATCH_PATIENCE (5 * SECOND)
#define SHORTEST_TRUST (15 * SECOND)

struct informer {
    struct informers *all;
    enum kind kind;
    struct kube_watch *watch;
    uint8_t listing;
    bool listed, listing_now;
    uint64_t heard;    /* the latest version that the watch has brought */
    uint64_t expected; /* meaningful while `patience` runs */
    ev_timer patience;
};

struct informers {
    struct informers_options options;
    bool synced;
    struct informer by_kind[KIND_COUNT];
    int unlisted;
    msec trusted_until;
    struct key witness; /* a revision whose Deployment counts other ready pods than the cache has */
};

static bool pods_disagree(const struct revision_state *state)
{
    int32_t ready = 0;

    if (!state || !state->deployment)
        return false;
    for (size_t i = 0; i < state->pod_count; i++)
        ready += state->pods[i]->state == POD_READY;
    return ready != state->deployment->ready_replicas;
}

static void lose_patience(UNUSED struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    struct informer *informer = CONTAINER_OF(timer, struct informer, patience);
    struct informers *all = informer->all;

    ev_timer_stop(all->options.loop, timer);
    if (informer->listing_now)
        return;
    /* The Deployment's count may be the stale one. So reopen the watch, which is cheap, and do not list. */
    if (informer->kind == KIND_POD) {
        if (pods_disagree(store_find_revision(all->options.cache->store, all->witness.text)))
            kube_watch_reopen(informer->watch);
        return;
    }
    log_warning("the watch of %s has not brought a change that is known to exist; listing them again",
                RESOURCES[informer->kind].plural);
    kube_watch_resync(informer->watch);
}

void informers_expect(struct informers *informers, enum kind kind, uint64_t version)
{
    struct informer *informer = &informers->by_kind[kind];

    if (ev_is_active(&informer->patience) || (version != 0 && version <= informer->heard))
        return;
    informer->expected = version;
    timer_restart(informers->options.loop, &informer->patience, WATCH_PATIENCE);
}

void informers_distrust(struct informers *informers)
{
    if (clock_mono() < informers->trusted_until)
        return;
    informers->trusted_until = clock_mono() + SHORTEST_TRUST;
    log_warning("resource versions have gone back, as after a restore of etcd; listing everything again");
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        kube_watch_resync(informers->by_kind[kind].watch);
}

void informers_take_answer(struct informers *informers, enum kind kind, const cJSON *json)
{
    struct informer *informer = &informers->by_kind[kind];

    /* Otherwise the watch has brought this version already, and perhaps the object's deletion after it. */
    if (version_of(json) > informer->heard)
        cache_put(informers->options.cache, kind, json,
                  (struct sighting){FROM_ANSWER, informer->listing, clock_now()});
}

/* A watch that is merely behind is given more time. */
static void hear(struct informer *informer, const cJSON *json, bool listed)
{
    struct ev_loop *loop = informer->all->options.loop;

    informer->heard = listed ? MAX(informer->heard, version_of(json)) : version_of(json);
    if (informer->heard >= informer->expected)
        ev_timer_stop(loop, &informer->patience);
    else if (ev_is_active(&informer->patience))
        timer_restart(loop, &informer->patience, WATCH_PATIENCE);
}

/* A stuck watch shows when it misses kpad's own writes, but kpad seldom writes to pods. So their count is
 * compared with the Deployment's. */
static void cross_check_pods(struct informers *all, const cJSON *deployment)
{
    struct key key = cache_key(KIND_DEPLOYMENT, deployment);

    if (pods_disagree(store_find_revision(all->options.cache->store, key.text))) {
        all->witness = key;
        informers_expect(all, KIND_POD, 0);
    }
}

/* Without config-autoscaler, the cluster's minimums would be missed and its pods removed. */
static void check_synced(struct informers *all)
{
    if (all->synced || all->unlisted > 0 || !config_has_autoscaler(all->options.config))
        return;
    all->synced = true;
    all->options.synced(all->options.arg);
}

static void list_begins(void *arg)
{
    struct informer *informer = arg;

    informer->listing++;
    informer->listing_now = true;
    informer->heard = 0;
}

static void present(void *arg, const cJSON *json, bool listed)
{
    struct informer *informer = arg;
    const struct informers_options *options = &informer->all->options;

    hear(informer, json, listed);
    if (informer->kind == KIND_CONFIG_MAP)
        config_put(options->config, json);
    else
        cache_put(options->cache, informer->kind, json,
                  (struct sighting){listed ? FROM_LIST : FROM_EVENT, informer->listing, clock_now()});
    if (informer->kind == KIND_DEPLOYMENT && !listed)
        cross_check_pods(informer->all, json);
    check_synced(informer->all);
}

static void modified(void *arg, const cJSON *json)
{
    struct informer *informer = arg;

    cache_follow_relabelling(informer->all->options.cache, informer->kind, json);
    present(arg, json, false);
}

static void went_back(void *arg)
{
    const struct informer *informer = arg;

    informers_distrust(informer->all);
}

/* A deleted ConfigMap keeps its last values, as in Knative. */
static void deleted(void *arg, const cJSON *json)
{
    struct informer *informer = arg;

    hear(informer, json, false);
    if (informer->kind != KIND_CONFIG_MAP)
        cache_remove(informer->all->options.cache, informer->kind, json);
}

static void list_ends(void *arg)
{
    struct informer *informer = arg;
    struct informers *all = informer->all;
    bool first = !informer->listed;

    informer->listed = true;
    informer->listing_now = false;
    ev_timer_stop(all->options.loop, &informer->patience);
    if (informer->kind != KIND_CONFIG_MAP)
        cache_sweep(all->options.cache, informer->kind, informer->listing);
    else if (!config_has_autoscaler(all->options.config))
        log_error("there is no ConfigMap %s/" CONFIG_AUTOSCALER
                  ", and kpad waits for it; restore it, or correct SYSTEM_NAMESPACE",
                  all->options.namespace);
    all->unlisted -= first;
    check_synced(all);
}

struct informers *informers_new(const struct informers_options *options)
{
    static const struct kube_watch_handler HANDLER = {list_begins, present,  deleted,
                                                      list_ends,   modified, went_back};
    /* Fields that kpad never reads. They are over half of all that the API server sends. */
    static const char *const UNREAD[] = {"managedFields", "template", NULL};
    struct informers *all = xcalloc(1, sizeof *all);

    all->options = *options;
    all->unlisted = KIND_COUNT;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        struct informer *informer = &all->by_kind[kind];
        struct kube_selection selection = {
            .resource = &RESOURCES[kind],
            .namespace = kind == KIND_CONFIG_MAP ? options->namespace : NULL,
            .label_selector = kind == KIND_POD || kind == KIND_DEPLOYMENT ? LABEL_REVISION_UID : NULL,
            .unread = UNREAD,
            .starts_from_cache = true,
        };

        informer->all = all;
        informer->kind = kind;
        ev_init(&informer->patience, lose_patience);
        informer->watch = kube_watch_new(options->kube, &selection, &HANDLER, informer);
    }
    return all;
}

void informers_free(struct informers *informers)
{
    if (!informers)
        return;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        ev_timer_stop(informers->options.loop, &informers->by_kind[kind].patience);
        kube_watch_free(informers->by_kind[kind].watch);
    }
    free(informers);
}
