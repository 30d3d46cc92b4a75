#include "controller/pooling.h"

#include "base/backoff.h"
#include "base/log.h"
#include "controller/config.h"
#include "kube/lease.h"
#include "kube/watch.h"
#include "net/watcher.h"
#include "observe/pool_report.h"
#include "settings/table.h"
#include "store/pools.h"

#define LEASE_PREFIX "kpad-pool-"
#define POOL_LABEL "kpad/pool"
#define LEDGER_ANNOTATION "kpad/ledger"
/* The last good values, for a kpad that starts while one has a mistake. */
#define KEYS_ANNOTATION "kpad/keys"

#define ROUND_PERIOD SECOND
/* Urgent news brings a round forward, but rounds take no more than a tenth of the time. */
#define REST_PER_WORK 9
/* Loads that drift are told to the other replicas no more often than this. */
#define DRIFT_PERIOD (30 * SECOND)
#define CALL_TIMEOUT (5 * SECOND)
#define FIRST_RETRY 10
#define LONGEST_RETRY (2 * SECOND)

struct pooling {
    struct pooling_options options;
    struct kube_watch *watch; /* NULL until there is a pool */
    bool listed;
    ev_timer timer;
    msec next_round, rested_at;
    struct log_throttle failures;
};

/* What is under way for one pool. */
struct pool_write {
    struct pooling *pooling;
    struct pool *pool;
    struct kube_call *call;
    uint64_t sent_from; /* the version that was known then */
    bool reading;       /* the call is a read */
    bool must_read;     /* the stored ledger may be another than the one that is known */
    char *keys;         /* owned; as they are stored, or NULL */
    bool overbooked;
    unsigned failures;
    msec not_before, written_at;
};

static void round_at(struct pooling *pooling, msec when)
{
    when = MAX(when, pooling->rested_at);
    if (when < pooling->next_round) {
        pooling->next_round = when;
        timer_at(pooling->options.loop, &pooling->timer, when);
    }
}

static struct pool_write *writing_of(struct pooling *pooling, const char *name)
{
    struct pool *pool = pool_ensure(pooling->options.store, name);

    if (!pool->writing) {
        pool->writing = xcalloc(1, sizeof *pool->writing);
        *pool->writing = (struct pool_write){.pooling = pooling, .pool = pool, .written_at = LONG_AGO};
    }
    return pool->writing;
}

/* `text` is NULL for a Lease that does not exist. A damaged ledger is made anew, from the pods that run. */
static void take_ledger(struct pool_write *writing, const char *text, uint64_t version)
{
    struct ledger ledger = {0};
    struct err err;

    if (text && !ledger_decode(&ledger, text, &err))
        log_error("the ledger in the Lease " LEASE_PREFIX "%s is not used: %s", writing->pool->name,
                  err.text);
    pool_accept(writing->pooling->options.store, writing->pool, ledger, version);
    round_at(writing->pooling, clock_mono());
}

static void take_keys(struct pool_write *writing, const char *keys)
{
    struct store *store = writing->pooling->options.store;

    free(writing->keys);
    writing->keys = xstrdup(keys);
    if (pool_specs_recall(&store_settings(store)->pools, keys, &(struct findings){config_log_finding, NULL}))
        store_enqueue_all(store);
}

static void take_lease(struct pool_write *writing, const cJSON *lease, bool is_truth)
{
    const cJSON *annotations = JSON_AT(lease, "metadata", "annotations");
    uint64_t version = version_of(lease), known = writing->pool->version;

    if (version > known || (is_truth && version != known)) {
        take_keys(writing, json_text(JSON_AT(annotations, KEYS_ANNOTATION)));
        take_ledger(writing, json_text(JSON_AT(annotations, LEDGER_ANNOTATION)), version);
    }
}

static void answered(void *arg, const struct kube_reply *reply)
{
    struct pool_write *writing = arg;
    bool gone = writing->reading && reply->status == 404;

    writing->call = NULL;
    writing->must_read = !kube_ok(reply) && !gone;
    if (gone)
        take_ledger(writing, NULL, 0);
    /* An answer that the watch has not overtaken is the truth, even if a restored etcd has turned versions
     * back. */
    if (kube_ok(reply))
        take_lease(writing, reply->body, writing->pool->version == writing->sent_from);
    if (kube_ok(reply) && !writing->reading)
        writing->failures = 0;
    if (writing->must_read) {
        msec delay = backoff_delay(++writing->failures, FIRST_RETRY, LONGEST_RETRY);

        writing->not_before = clock_mono() + MAX(reply->retry_after, delay);
    }
    if (writing->must_read && reply->status != 409 && log_due(&writing->pooling->failures))
        log_error("cannot use the Lease " LEASE_PREFIX "%s, so no member of that pool can grow: %s",
                  writing->pool->name, reply->error);
    round_at(writing->pooling, MAX(clock_mono(), writing->not_before));
}

static char *keys_in_force(const struct pool_write *writing)
{
    return pool_specs_save(&store_settings(writing->pooling->options.store)->pools, writing->pool->name);
}

/* A whole Lease, or a merge patch that fails if the Lease has changed. */
static char *body_of(const struct pool_write *writing, const char *name, const char *ledger)
{
    const struct pool *pool = writing->pool;
    cJSON *body = cJSON_CreateObject(), *metadata = cJSON_AddObjectToObject(body, "metadata");
    cJSON *annotations = cJSON_AddObjectToObject(metadata, "annotations");
    char *keys = keys_in_force(writing);

    cJSON_AddStringToObject(body, "apiVersion", LEASES.api_version);
    cJSON_AddStringToObject(body, "kind", LEASES.kind);
    cJSON_AddStringToObject(metadata, "name", name);
    if (pool->version > 0)
        version_add(metadata, &(struct object){.version = pool->version});
    cJSON_AddStringToObject(cJSON_AddObjectToObject(metadata, "labels"), POOL_LABEL, pool->name);
    cJSON_AddStringToObject(annotations, LEDGER_ANNOTATION, ledger);
    cJSON_AddStringToObject(annotations, KEYS_ANNOTATION, keys);
    free(keys);
    return json_finish(body);
}

/* Writes the ledger; or, for NULL, reads it. */
static void call(struct pool_write *writing, const char *ledger)
{
    const struct pooling_options *options = &writing->pooling->options;
    char *name = xasprintf(LEASE_PREFIX "%s", writing->pool->name);
    char *body = ledger ? body_of(writing, name, ledger) : NULL;
    enum kube_verb verb = !ledger ? KUBE_GET : writing->pool->version > 0 ? KUBE_MERGE_PATCH : KUBE_CREATE;
    struct kube_request request = {.verb = verb,
                                   .resource = &LEASES,
                                   .namespace = options->namespace,
                                   .name = verb == KUBE_CREATE ? NULL : name,
                                   .body = body,
                                   .timeout = CALL_TIMEOUT};

    writing->reading = !ledger;
    writing->sent_from = writing->pool->version;
    writing->call = kube_send(options->kube, &request, answered, writing);
    free(body);
    free(name);
}

static bool stands_in(const struct ledger *stored, const struct ledger *draft)
{
    for (size_t i = 0; i < draft->count; i++) {
        const struct pool_member *member = &draft->members[i];
        const struct pool_member *before = member->woken_until ? ledger_find(stored, member->key) : NULL;

        if (member->woken_until > (before ? before->woken_until : 0))
            return true;
    }
    return false;
}

/* While there is a mistake, replicas may differ in their last good values, and would write in turns. */
static bool has_new_keys(const struct pool_write *writing, msec now)
{
    if (!writing->keys || now < writing->written_at + ROUND_PERIOD ||
        store_settings(writing->pooling->options.store)->pools.mistakes > 0)
        return false;

    char *keys = keys_in_force(writing);
    bool differ = !streq(keys, writing->keys);

    free(keys);
    return differ;
}

/* How the pods rank matters only to other replicas that scale: this one always has its own claims afresh. */
static bool is_worth_writing(const struct pool_write *writing, const struct ledger *draft, msec now)
{
    const struct ownership *ownership = writing->pooling->options.ownership;
    enum ledger_change change = ledger_compare(&writing->pool->ledger, draft);
    int held = ownership_buckets_held(ownership);

    if (held == 0)
        return stands_in(&writing->pool->ledger, draft);
    if (has_new_keys(writing, now))
        return true;
    if (held == buckets_count(ownership_buckets(ownership)))
        return change == LEDGER_MOVED;
    return change > (now < writing->written_at + DRIFT_PERIOD ? LEDGER_DRIFTED : LEDGER_SAME);
}

static void divide(struct pooling *pooling, const struct pool_spec *spec)
{
    struct pool_write *writing = writing_of(pooling, spec->name);
    struct pool *pool = writing->pool;
    struct instant now = clock_now();

    if (writing->call || now.mono < writing->not_before)
        return;
    if (writing->must_read) {
        call(writing, NULL);
        return;
    }

    struct ledger draft = pool_draft(pooling->options.store, spec, now);
    char *text = is_worth_writing(writing, &draft, now.mono) ? ledger_encode(&draft) : NULL;

    pool->totals = pool_totals_of(&draft);
    pool->has_totals = ownership_buckets_held(pooling->options.ownership) > 0;
    writing->overbooked = pool_warn_of_minimums(spec, &draft, writing->overbooked);
    ledger_free(&draft);
    if (!text)
        return;
    writing->written_at = now.mono;
    if (pooling->options.kube)
        call(writing, text);
    else
        take_ledger(writing, text, pool->version + 1);
    free(text);
}

static void list_begins(UNUSED void *arg)
{
}

/* What is under way for the pool of a Lease; NULL if that is not a pool's. */
static struct pool_write *writing_for(struct pooling *pooling, const cJSON *lease)
{
    const char *name = json_text(JSON_AT(lease, "metadata", "name"));

    return has_prefix(name, LEASE_PREFIX) ? writing_of(pooling, name + strlen(LEASE_PREFIX)) : NULL;
}

static void present(void *arg, const cJSON *lease, UNUSED bool listed)
{
    struct pool_write *writing = writing_for(arg, lease);

    if (writing)
        take_lease(writing, lease, false);
}

static void deleted(void *arg, const cJSON *lease)
{
    struct pool_write *writing = writing_for(arg, lease);

    if (writing)
        writing->must_read = true;
}

static void list_ends(void *arg)
{
    struct pooling *pooling = arg;

    /* A later list means that history was lost, perhaps with a deletion in it. */
    for (struct pool *pool = store_pools(pooling->options.store)->pools; pool && pooling->listed;
         pool = pool->next)
        pool->writing->must_read = true;
    pooling->listed = true;
    round_at(pooling, clock_mono());
}

static void play_round(UNUSED struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    static const struct kube_watch_handler HANDLER = {list_begins, present, deleted, list_ends, NULL, NULL};
    struct pooling *pooling = CONTAINER_OF(timer, struct pooling, timer);
    const struct pooling_options *options = &pooling->options;
    const struct pool_specs *specs = &store_settings(options->store)->pools;
    double began = clock_mono_seconds();

    pooling->next_round = NEVER;
    if (specs->given.count == 0)
        return;
    if (!pooling->listed && !pooling->watch)
        pooling->watch = kube_watch_new(options->kube,
                                        &(struct kube_selection){.resource = &LEASES,
                                                                 .namespace = options->namespace,
                                                                 .label_selector = POOL_LABEL},
                                        &HANDLER, pooling);
    for (size_t i = 0; i < specs->count && pooling->listed; i++)
        divide(pooling, &specs->items[i]);
    pooling->rested_at =
        clock_mono() + (msec)(fmin(0.1, clock_mono_seconds() - began) * SECOND * REST_PER_WORK);
    round_at(pooling, clock_mono() + ROUND_PERIOD);
}

static bool owns(void *arg, const char *key)
{
    const struct pooling *pooling = arg;
    struct revision_state *state = store_find_revision(pooling->options.store, key);

    return ownership_holds(pooling->options.ownership,
                           state ? &state->item : &(struct work_item){.key = (char *)key, .bucket = -1});
}

struct pooling *pooling_new(const struct pooling_options *options)
{
    struct pooling *pooling = xcalloc(1, sizeof *pooling);

    *pooling = (struct pooling){.options = *options, .listed = !options->kube, .next_round = NEVER};
    *store_pools(options->store) = (struct pool_shelf){.owns = owns, .arg = pooling};
    ev_init(&pooling->timer, play_round);
    return pooling;
}

void pooling_free(struct pooling *pooling)
{
    struct pool_shelf *shelf = store_pools(pooling->options.store);

    for (struct pool *pool = shelf->pools; pool; pool = pool->next) {
        kube_cancel(pool->writing->call);
        free(pool->writing->keys);
        free(pool->writing);
    }
    pool_shelf_clear(shelf);
    kube_watch_free(pooling->watch);
    ev_timer_stop(pooling->options.loop, &pooling->timer);
    free(pooling);
}

void pooling_notice(struct pooling *pooling, bool urgent)
{
    if (store_settings(pooling->options.store)->pools.given.count > 0 &&
        ownership_buckets(pooling->options.ownership) && (urgent || pooling->next_round == NEVER))
        round_at(pooling, clock_mono());
}
