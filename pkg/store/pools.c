#include "store/pools.h"

#include <utlist.h>

#include "plan/pool_sample.h"
#include "settings/table.h"
#include "store/revision.h"

/* How long an earlier owner's write may yet be stored: an admission webhook may take 30 s. */
#define LONGEST_WRITE (40 * SECOND)
/* How long a replica that stands in for the owner has to order the first pod, in seconds. */
#define TIME_TO_STAND_IN 10

struct pool *pool_find(const struct store *store, const char *name)
{
    struct pool *pool = store_pools(store)->pools;

    while (pool && !streq(pool->name, name))
        pool = pool->next;
    return pool;
}

struct pool *pool_ensure(struct store *store, const char *name)
{
    struct pool *pool = pool_find(store, name);

    if (!pool) {
        pool = xcalloc(1, sizeof *pool);
        pool->name = xstrdup(name);
        LL_PREPEND(store_pools(store)->pools, pool);
    }
    return pool;
}

void pool_shelf_clear(struct pool_shelf *shelf)
{
    for (struct pool *pool; (pool = shelf->pools);) {
        shelf->pools = pool->next;
        ledger_free(&pool->ledger);
        free(pool->name);
        free(pool);
    }
    shelf->owns = NULL;
}

static void queue_changed(struct store *store, const struct ledger *these, const struct ledger *others)
{
    for (const struct pool_member *a = these->members; a && a < these->members + these->count; a++) {
        const struct pool_member *b = ledger_find(others, a->key);
        bool same = b && a->grant == b->grant && a->share == b->share &&
                    member_charge(a) == member_charge(b) &&
                    (a->claim.want > a->grant) == (b->claim.want > b->grant);
        struct revision_state *state = same ? NULL : store_find_revision(store, a->key);

        if (state)
            store_enqueue(store, &state->item);
    }
}

void pool_accept(struct store *store, struct pool *pool, struct ledger ledger, uint64_t version)
{
    queue_changed(store, &ledger, &pool->ledger);
    queue_changed(store, &pool->ledger, &ledger);
    ledger_free(&pool->ledger);
    pool->ledger = ledger;
    pool->version = version;
}

/* A pod beyond the replicas is as good as terminating. */
static struct pod_tally tally_of(const struct revision_state *state)
{
    struct pod_tally tally = {.replicas = revision_replicas(state), .ordered = state->writes.ordered};
    int32_t staying = 0;

    for (size_t i = 0; i < state->pod_count; i++) {
        tally.leaving += state->pods[i]->state == POD_TERMINATING;
        staying += state->pods[i]->state != POD_TERMINATING && state->pods[i]->state != POD_ENDED;
    }
    tally.leaving += MAX(0, staying - tally.replicas);
    return tally;
}

static double weight_of(const struct revision_state *state, const struct pool_spec *spec)
{
    return state->revision ? pool_weight(spec, state->revision->footprint) : 0;
}

static const struct pool_member *stored_member(const struct store *store, const char *name, const char *key)
{
    const struct pool *pool = pool_find(store, name);

    return pool ? ledger_find(&pool->ledger, key) : NULL;
}

/* In the pools before `end`, or in all if that is NULL. */
static struct pool_room room_before(const struct store *store, const struct revision_state *state,
                                    const struct pool_spec *end)
{
    const struct pool_specs *specs = &store_settings(store)->pools;
    struct pool_room room = {0};

    for (size_t i = 0; i < specs->count && &specs->items[i] != end; i++) {
        const char *name = specs->items[i].name;

        if (weight_of(state, &specs->items[i]) > 0)
            pool_room_add(&room, name, stored_member(store, name, state->item.key), tally_of(state));
    }
    return room;
}

struct pool_room revision_pool_room(const struct store *store, const struct revision_state *state, msec now)
{
    struct pool_room room = room_before(store, state, NULL);

    pool_room_finish(&room, state->appetite, now);
    return room;
}

bool revision_claim(const struct store *store, struct revision_state *state, const struct facts *facts)
{
    if (!facts->pool.pool) {
        revision_forget_claim(state);
        return false;
    }

    struct pool_sample sample = plan_pool_sample(facts);
    const struct pool_member *stored = stored_member(store, facts->pool.pool, state->item.key);
    struct pod_tally tally = tally_of(state);
    int32_t wanted = state->appetite ? state->appetite->claim.want : 0;

    if (!state->appetite && sample.want > 0) {
        state->appetite = xcalloc(1, sizeof *state->appetite);
        *state->appetite = appetite_begin(&sample, stored ? &stored->claim : NULL);
    }
    if (state->appetite)
        appetite_follow(state->appetite, &sample);
    return (sample.want > wanted && !facts->pool.denied) || (stored && tally.leaving < stored->leaving);
}

void revision_forget_claim(struct revision_state *state)
{
    free(state->appetite);
    state->appetite = NULL;
}

struct drafting {
    const struct store *store;
    const struct pool_spec *spec;
    struct instant now;
    struct ledger ledger;
};

static bool owns(const struct store *store, const char *key)
{
    const struct pool_shelf *shelf = store_pools(store);

    return shelf->owns && shelf->owns(shelf->arg, key);
}

bool revision_needs_stand_in(const struct revision_state *state, msec now)
{
    return state->waiting.lacks_room && now < state->waiting.until;
}

static void claim_first_pod(struct pool_claim *claim)
{
    claim->need = MAX(1, claim->need);
    claim->want = MAX(1, claim->want);
}

/* Another replica's member. Its pods count even if the owner has not entered them. */
static void enter_as_bystander(struct drafting *drafting, const struct revision_state *state, double weight)
{
    struct pool_member *member = ledger_ensure(&drafting->ledger, state->item.key, weight);
    struct pod_tally tally = tally_of(state);
    int64_t now = drafting->now.wall / SECOND;
    bool owner_knows = member->claim.need > 0 && member->woken_until == 0;

    member->seen = (int32_t)MIN(INT32_MAX, (int64_t)tally.replicas + tally.leaving);
    if (revision_needs_stand_in(state, drafting->now.mono) && !owner_knows &&
        member->woken_until < now + TIME_TO_STAND_IN / 2) {
        claim_first_pod(&member->claim);
        member->woken_until = now + TIME_TO_STAND_IN;
    }
}

static struct pool_claim claim_of(const struct drafting *drafting, const struct revision_state *state)
{
    int32_t replicas = revision_replicas(state);
    struct pool_room earlier = room_before(drafting->store, state, drafting->spec);

    /* Another class's pods cannot be taken. */
    if (state->autoscaler && !state->autoscaler->kpa)
        return (struct pool_claim){.floor = replicas, .want = replicas};
    return state->appetite ? pool_room_narrow(&earlier, state->appetite->claim) : (struct pool_claim){0};
}

static void enter_as_owner(struct drafting *drafting, const struct revision_state *state, double weight,
                           struct pool_member *stored)
{
    struct pool_claim claim = claim_of(drafting, state);
    struct pod_tally tally = tally_of(state);
    bool just_took_over =
        state->managed && state->writes.count == 0 && drafting->now.mono < state->found.since + LONGEST_WRITE;

    if (stored && (claim.need > 0 || drafting->now.wall / SECOND >= stored->woken_until))
        stored->woken_until = 0;
    if (stored && stored->woken_until > 0)
        claim_first_pod(&claim);
    if (stored && just_took_over && stored->pods > tally.replicas)
        tally.ordered = stored->pods;
    ledger_report(&drafting->ledger, state->item.key, weight, &claim, tally);
}

/* `stored` is the revision's entry in the draft, or NULL. */
static void enter(struct drafting *drafting, const struct revision_state *state, double weight,
                  struct pool_member *stored)
{
    /* Knative makes the Deployment first, and the first plan follows the PodAutoscaler. */
    bool not_yet_planned = revision_is_scalable(state) ? !state->managed : !state->autoscaler && !stored;

    if (not_yet_planned || !owns(drafting->store, state->item.key))
        enter_as_bystander(drafting, state, weight);
    else
        enter_as_owner(drafting, state, weight, stored);
}

static bool has_or_wants_pods(const struct revision_state *state, msec now)
{
    return state->pod_count > 0 || (state->appetite && state->appetite->claim.want > 0) ||
           revision_needs_stand_in(state, now) || revision_replicas(state) > 0;
}

struct ledger pool_draft(const struct store *store, const struct pool_spec *spec, struct instant now)
{
    const struct pool *pool = pool_find(store, spec->name);
    const struct ledger *stored = pool ? &pool->ledger : &(struct ledger){0};
    struct drafting drafting = {store, spec, now, ledger_copy(stored)};

    for (size_t i = 0; i < stored->count; i++) {
        struct pool_member *member = &drafting.ledger.members[i];
        const struct revision_state *state = store_find_revision(store, member->key);
        /* Pods outlast their Revision. */
        double weight = !state ? 0 : state->revision ? weight_of(state, spec) : member->weight;

        if (state && weight > 0)
            enter(&drafting, state, weight, member);
        else if (owns(store, member->key))
            *member = (struct pool_member){.key = member->key, .weight = member->weight};
    }
    for (const struct revision_state *state = store_first_revision(store); state;
         state = revision_next(state))
        if (has_or_wants_pods(state, now.mono) && weight_of(state, spec) > 0 &&
            !ledger_find(stored, state->item.key))
            enter(&drafting, state, weight_of(state, spec), NULL);
    pool_allocate(spec, &drafting.ledger, now.wall / SECOND);
    return drafting.ledger;
}
