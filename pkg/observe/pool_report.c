#include "observe/pool_report.h"

#include "base/log.h"
#include "observe/notes.h"
#include "settings/table.h"
#include "store/pools.h"

#define HOLDERS_NAMED 10

void pool_notify(struct notifier *notifier, const struct snapshot *snapshot)
{
    const struct facts *facts = &snapshot->facts;
    struct notes *notes = notes_of(snapshot->state);
    bool makes_way = facts->pool.gave_to && facts->pool.pods < facts->replicas;

    if (makes_way && !notes->told_of_making_way) {
        char *message = xasprintf("makes way for %s in pool %s, and keeps %d of %d pods", facts->pool.gave_to,
                                  facts->pool.pool, facts->pool.pods, facts->replicas);

        LOG(LOG_INFO, FIELDS(LOG_KEY(snapshot->state->item.key), LOG_TEXT("pool", facts->pool.pool)), "%s",
            message);
        history_add(&notifier->histories, snapshot->state,
                    (struct happening){facts->now.wall, UNSTATED, UNSTATED, "MadeWay", message});
        free(message);
    }
    notes->told_of_making_way = makes_way;
}

bool pool_warn_of_minimums(const struct pool_spec *spec, const struct ledger *ledger, bool was_so)
{
    for (const struct pool_member *member = ledger->members; member < ledger->members + ledger->count;
         member++) {
        if (member->share >= member->claim.floor)
            continue;
        if (!was_so)
            LOG(LOG_WARNING, FIELDS(LOG_KEY(member->key), LOG_TEXT("pool", spec->name)),
                "minimums and pins alone exceed pool %s, or a namespace's limit in it: they take %s of its "
                "%s %s, and this revision gets %d of its %d pods",
                spec->name, format_quantity(pool_totals_of(ledger).floors).text,
                format_quantity(spec->size).text, spec->resource, member->share, member->claim.floor);
        return true;
    }
    return false;
}

/* The largest holder that comes after `last` in that order, or NULL. */
static const struct pool_member *next_holder(const struct ledger *ledger, const struct pool_member *last)
{
    const struct pool_member *best = NULL;
    double below = last ? member_amount(last) : INFINITY, most = 0;

    for (size_t i = 0; i < ledger->count; i++) {
        const struct pool_member *member = &ledger->members[i];
        double amount = member_amount(member);

        if (amount > most && (amount < below || (amount == below && member > last))) {
            best = member;
            most = amount;
        }
    }
    return best;
}

void pool_explain_member(cJSON *json, const struct store *store, const struct snapshot *snapshot)
{
    const struct pool_room *room = &snapshot->facts.pool;
    const struct pool *pool = room->pool ? pool_find(store, room->pool) : NULL;

    if (!pool)
        return;
    json = cJSON_AddObjectToObject(json, "pool");
    cJSON_AddStringToObject(json, "name", room->pool);
    json_add_integer(json, "grantedPods", room->pods);
    cJSON_AddBoolToObject(json, "waits", room->waits_for > 0);
    if (room->gave_to)
        cJSON_AddStringToObject(json, "madeWayFor", room->gave_to);

    cJSON *holders = cJSON_AddArrayToObject(json, "holders");
    const struct pool_member *holder = NULL;

    for (int i = 0; room->denied && i < HOLDERS_NAMED && (holder = next_holder(&pool->ledger, holder)); i++) {
        cJSON *item = cJSON_CreateObject();

        cJSON_AddStringToObject(item, "revision", holder->key);
        json_add_integer(item, "pods", member_charge(holder));
        cJSON_AddItemToArray(holders, item);
    }
}

static const char *why_it_holds(const struct pool_member *member, struct pool_terms terms,
                                double namespace_holds)
{
    const struct pool_claim *claim = &member->claim;

    if (member->grant == 0)
        return member_charge(member) > 0 ? "its pods are stopping" : "";
    if (member->grant <= claim->floor)
        return "its minimum or pin";
    if (claim->deploying)
        return claim->need > 0 ? "it is being deployed" : "a failing deploy, in room that nobody needs";
    if (member->grant > claim->need)
        return claim->need > 0 ? "its load, and idle pods that nobody needs" : "idle pods that nobody needs";
    return namespace_holds <= terms.guarantee ? "its load, within the guarantee" : "its load";
}

static const char *why_it_waits(const struct pool_member *member, const struct pool_spec *spec,
                                double namespace_holds)
{
    if (member->grant >= claim_needed(&member->claim))
        return "";
    if (member->weight > spec->size)
        return "one pod is larger than the pool";
    if (member->share > member->grant)
        return "other pods are stopping";
    if (namespace_holds + member->weight > pool_terms_for(spec, member->key).limit)
        return "its namespace is at its limit";
    return member->grant < member->claim.floor ? "minimums and pins fill the pool"
                                               : "pods that rank higher fill the pool";
}

static void add_amount(cJSON *json, const char *key, double amount)
{
    cJSON_AddNumberToObject(json, key, amount / 1000);
}

static cJSON *describe_member(const struct pool_member *member, const struct pool_spec *spec,
                              double namespace_holds)
{
    cJSON *json = cJSON_CreateObject();

    cJSON_AddStringToObject(json, "revision", member->key);
    add_amount(json, "perPod", member->weight);
    json_add_integer(json, "priority", member->claim.priority);
    json_add_integer(json, "grantedPods", member->grant);
    json_add_integer(json, "stoppingPods", member_charge(member) - member->grant);
    json_add_integer(json, "minimumPods", member->claim.floor);
    json_add_integer(json, "neededPods", claim_needed(&member->claim));
    json_add_integer(json, "wantedPods", member->claim.want);
    cJSON_AddStringToObject(json, "holdsFor",
                            why_it_holds(member, pool_terms_for(spec, member->key), namespace_holds));
    cJSON_AddStringToObject(json, "waitsBecause", why_it_waits(member, spec, namespace_holds));
    if (member->gave_to)
        cJSON_AddStringToObject(json, "madeWayFor", member->gave_to);
    return json;
}

/* Of the members from `first` on that share its namespace. Returns the one after them. */
static const struct pool_member *add_namespace(cJSON *array, const struct pool_spec *spec,
                                               const struct pool_member *first, const struct pool_member *end)
{
    struct pool_terms terms = pool_terms_for(spec, first->key);
    cJSON *json = cJSON_CreateObject();
    const struct pool_member *after = first;
    struct pool_totals totals = {0};

    while (after < end && same_namespace(first->key, after->key))
        pool_totals_add(&totals, after++);
    json_add_format(json, "name", "%.*s", (int)strcspn(first->key, "/"), first->key);
    add_amount(json, "held", totals.held);
    add_amount(json, "guarantee", terms.guarantee);
    if (isfinite(terms.limit))
        add_amount(json, "limit", terms.limit);
    json_add_integer(json, "priority", terms.priority);

    cJSON *members = cJSON_AddArrayToObject(json, "members");

    for (const struct pool_member *member = first; member < after; member++)
        cJSON_AddItemToArray(members, describe_member(member, spec, totals.held));
    cJSON_AddItemToArray(array, json);
    return after;
}

cJSON *pool_explain(const struct store *store, const char *name, struct instant now)
{
    const struct pool_spec *spec = pool_spec_named(&store_settings(store)->pools, name);

    if (!spec)
        return NULL;

    struct ledger ledger = pool_draft(store, spec, now);
    struct pool_totals totals = pool_totals_of(&ledger);
    cJSON *json = cJSON_CreateObject();

    cJSON_AddStringToObject(json, "name", spec->name);
    cJSON_AddStringToObject(json, "resource", spec->resource);
    add_amount(json, "size", spec->size);
    add_amount(json, "held", totals.held);
    add_amount(json, "idle", totals.idle);
    add_amount(json, "missing", totals.missing);
    add_amount(json, "minimums", totals.floors);

    cJSON *namespaces = cJSON_AddArrayToObject(json, "namespaces");

    for (const struct pool_member *member = ledger.members, *end = member + ledger.count; member < end;)
        member = add_namespace(namespaces, spec, member, end);
    ledger_free(&ledger);
    return json;
}

void pool_put_metrics(struct metric_sink *sink, const struct store *store)
{
    static const struct metric_family FAMILIES[] = {
        OWN_METRIC(GAUGE, "kpad_pool_size", "How much of its resource a pool has."),
        OWN_METRIC(GAUGE, "kpad_pool_held", "What its members' pods take, terminating ones too."),
        OWN_METRIC(GAUGE, "kpad_pool_idle", "What is granted for pods that would make way for a request."),
        OWN_METRIC(GAUGE, "kpad_pool_missing", "What its members need, and have not been granted."),
        OWN_METRIC(GAUGE, "kpad_pool_minimums", "What minimums and pins ask for."),
    };
    static const struct metric_family MISTAKES =
        OWN_METRIC(GAUGE, "kpad_pool_invalid_keys", "The pool keys of config-autoscaler that are not valid.");
    const struct pool_specs *specs = &store_settings(store)->pools;

    for (size_t family = 0; family < COUNT_OF(FAMILIES); family++) {
        sink->begin(sink, &FAMILIES[family]);
        for (size_t i = 0; i < specs->count; i++) {
            const struct pool *pool = pool_find(store, specs->items[i].name);

            if (!pool || !pool->has_totals)
                continue;

            const double amounts[COUNT_OF(FAMILIES)] = {specs->items[i].size, pool->totals.held,
                                                        pool->totals.idle, pool->totals.missing,
                                                        pool->totals.floors};

            metric_put_labelled(sink, NULL, "pool", pool->name, amounts[family] / 1000);
        }
    }
    sink->begin(sink, &MISTAKES);
    if (specs->count > 0 || specs->mistakes > 0)
        sink->put(sink, &(struct metric_point){.value = specs->mistakes});
}
