#include "sim/cast.h"

#include "plan/pool_sample.h"
#include "pool/allocate.h"

static size_t count_services(const struct manifests *manifests)
{
    size_t count = 0;

    for (const struct workload *workload = manifests->workloads; workload; workload = workload->next)
        count += workload_is_played(workload);
    return count;
}

static bool assigns_pool(const struct assignments *assignments)
{
    for (size_t i = 0; i < assignments->count; i++)
        if (has_prefix(assignments->items[i], POOL_PREFIX))
            return true;
    return false;
}

bool cast_is_called_for(const struct scenario_source *source, const struct assignments *changes)
{
    size_t services = count_services(&source->manifests);

    return services > 1 || (services == 1 && (source->manifests.cluster->pools.count > 0 ||
                                              assigns_pool(&source->assignments) || assigns_pool(changes)));
}

static bool add_member(struct cast *cast, struct scenario_source source, const struct assignments *changes,
                       struct err *err)
{
    const struct workload *workload = source.only;
    struct cast_member *member = &cast->members[cast->count++];

    *member = (struct cast_member){
        .cast = cast,
        .key = xasprintf("%s/%s", *workload->namespace ? workload->namespace : "default", workload->name),
        .workload = workload};
    for (const struct cast_member *other = cast->members; other < member; other++)
        if (streq(other->key, member->key))
            return err_set(err, "%s:%d and %s:%d are both called %s", other->workload->file,
                           other->workload->line, workload->file, workload->line, member->key);
    return scenario_build(&member->scenario, &source, changes, err);
}

bool cast_build(struct cast *cast, const struct scenario_source *source, const struct assignments *changes,
                struct err *err)
{
    struct scenario_source each = *source;

    *cast = (struct cast){.members = xcalloc(count_services(&source->manifests), sizeof *cast->members),
                          .first_second = NEVER};
    for (each.only = source->manifests.workloads; each.only; each.only = each.only->next)
        if (workload_is_played(each.only) && !add_member(cast, each, changes, err))
            return false;
    cast->specs = &cast->members[0].scenario.cluster->pools;
    cast->ledgers = xcalloc(cast->specs->count, sizeof *cast->ledgers);
    return true;
}

void cast_free(struct cast *cast)
{
    for (size_t i = 0; cast->specs && i < cast->specs->count; i++)
        ledger_free(&cast->ledgers[i]);
    for (size_t i = 0; i < cast->count; i++) {
        scenario_free(&cast->members[i].scenario);
        free(cast->members[i].key);
    }
    free(cast->ledgers);
    free(cast->members);
}

struct cast_member *cast_find(const struct cast *cast, const char *name, struct err *err)
{
    struct cast_member *found = NULL;

    for (struct cast_member *member = cast->members; member < cast->members + cast->count; member++) {
        if (!streq(member->key, name) && !streq(member->workload->name, name))
            continue;
        if (found) {
            err_set(err, "the service \"%.100s\" could be %s or %s; write its namespace", name, found->key,
                    member->key);
            return NULL;
        }
        found = member;
    }
    if (!found)
        err_set(err, "the files have no Service \"%.100s\"; they have, for one, %s", name,
                cast->members[0].key);
    return found;
}

double cast_weight(const struct cast_member *member, size_t pool)
{
    return pool_weight(&member->cast->specs->items[pool], member->workload->footprint);
}

static void add_pool(struct pool_room *room, const struct cast_member *member, size_t pool)
{
    const struct cast *cast = member->cast;

    pool_room_add(room, cast->specs->items[pool].name, ledger_find(&cast->ledgers[pool], member->key),
                  member->tally);
}

static struct pool_room room_of(const struct cast_member *member, msec now)
{
    struct pool_room room = {0};

    for (size_t pool = 0; pool < member->cast->specs->count; pool++)
        if (cast_weight(member, pool) > 0)
            add_pool(&room, member, pool);
    pool_room_finish(&room, member->has_appetite ? &member->appetite : NULL, now);
    return room;
}

/* Pools are divided each second, and at once for news. In the first second, not all have spoken yet. */
static void report(struct cast_member *member, bool is_news, msec now)
{
    struct cast *cast = member->cast;
    struct pool_room room = {0};

    cast->first_second = MIN(cast->first_second, now);
    for (size_t pool = 0; pool < cast->specs->count; pool++) {
        struct pool_claim claim = pool_room_narrow(&room, member->appetite.claim);
        double weight = cast_weight(member, pool);

        if (weight > 0)
            ledger_report(&cast->ledgers[pool], member->key, weight, &claim, member->tally);
        if (now > cast->first_second && (is_news || now > cast->allocated_at))
            pool_allocate(&cast->specs->items[pool], &cast->ledgers[pool], now / SECOND);
        if (weight > 0)
            add_pool(&room, member, pool);
    }
    cast->allocated_at = now;
}

static void consult(void *arg, struct facts *facts)
{
    struct cast_member *member = arg;
    struct pool_claim before = member->appetite.claim;
    int32_t leaving = facts->terminating + member->overstaying;
    bool freed_room = leaving < member->tally.leaving;

    member->tally = (struct pod_tally){.replicas = facts->replicas, .leaving = leaving};
    facts->pool = room_of(member, facts->now.mono);
    if (!facts->pool.pool)
        return;

    struct pool_sample sample = plan_pool_sample(facts);

    if (!member->has_appetite)
        member->appetite = appetite_begin(&sample, NULL);
    member->has_appetite = true;
    appetite_follow(&member->appetite, &sample);
    report(member, freed_room || sample.want > before.want || member->appetite.claim.need > before.need,
           facts->now.mono);
    facts->pool = room_of(member, facts->now.mono);
}

void cast_join(struct cast_member *member, struct simulation_options *options)
{
    options->consult_pools = consult;
    options->arg = member;
}
