#include "pool/allocate.h"

/* A move leaves a GPU unused for a stop and a start, so a pod goes only to one that is worth this many times
 * more. Higher means fewer moves, and slower sharing. The first is low enough that equal loads end within a
 * pod of each other, up to some five pods each, and within a fifth beyond that. */
#define STEADY_HOLDER_BONUS 1.2
#define HOLDER_BONUS 3
#define YOUNG_BONUS 4
/* Requests a second. It keeps pods that are worth next to nothing from being traded. */
#define HOLDER_LEAD 0.002
/* For an owner to learn of a grant, and to enter what follows from it. */
#define SECONDS_TO_HEAR 10
/* Bounds the work. No revision has more pods than this. */
#define MOST_PODS 10000

enum tier { COMFORT, NEEDED, DEPLOY, MINIMUM };

/* Within a tier and a priority, from the first to go. The last four are of a first pod. One that is
 * steady comes before anybody's second, and one that ranks too low for any pod still gets its turn. */
enum standing {
    PLAIN,
    QUEUED_FOR,
    STEADY,
    STEADY_YOUNG,
    STEADY_FIRST_WAITS,
    STEADY_FIRST,
    TURN_HAS_COME,
    HAS_ITS_TURN
};

struct tenant {
    struct pool_terms terms;
    int32_t top_priority; /* among its members that need pods */
    double dealt, most;   /* amounts, while pods are dealt */
    double charged;
};

/* A member, while the pool is being divided. */
struct party {
    struct pool_member *member;
    struct tenant *tenant;
    int32_t share, old_grant;
};

/* One pod that is claimed. Its fields rank it, in their order. */
struct bid {
    enum tier tier;
    int32_t tenant_priority, own_priority;
    enum standing standing;
    double worth;
    int64_t idle_since;
    int32_t pod; /* from 1 */
    struct party *party;
    bool won;
};

struct division {
    const struct pool_spec *spec;
    int64_t now;
    struct party *parties;
    struct tenant *tenants;
    struct bid *bids;
    size_t party_count, tenant_count, bid_count;
    double dealt;
};

bool same_namespace(const char *a, const char *b)
{
    return strncmp(a, b, strcspn(a, "/") + 1) == 0;
}

static bool is_outranked_at_home(const struct party *party)
{
    return party->member->claim.priority < party->tenant->top_priority;
}

/* Its claim cannot tell of the new pod yet. */
static bool has_just_won(const struct pool_member *member, int64_t now)
{
    return member->share > member->grant || now < member->granted_at + SECONDS_TO_HEAR;
}

static bool is_young(const struct pool_member *member, int64_t now)
{
    return now < member->claim.young_until || has_just_won(member, now);
}

static enum standing standing_of(const struct party *party, int32_t pod, int64_t now)
{
    const struct pool_member *member = party->member;
    const struct pool_claim *claim = &member->claim;
    bool held = pod <= member->share;
    bool needs_first = pod == 1 && claim->need > 0;
    bool turn_lasts = now < (claim->steady > 0 ? claim->turn_at : MIN(claim->turn_at, claim->young_until));

    if (needs_first && held && (turn_lasts || (member->share == 1 && has_just_won(member, now))))
        return HAS_ITS_TURN;
    /* One that still has pods has only just lost its turn. One that would hand its turn to a neighbour would
     * be first in line for ever. */
    if (needs_first && !held && member->pods == 0 && now >= claim->turn_at && !is_outranked_at_home(party))
        return TURN_HAS_COME;
    if (pod == 1 && claim->steady > 0)
        return held ? STEADY_FIRST : STEADY_FIRST_WAITS;
    /* A queue overstates the need, so it takes no busy pod. But it does take idle ones. */
    if (pod > claim->need && claim->need > 0 &&
        claim->load > ((int64_t)pod - 1) * LOAD_SCALE + LOAD_SCALE / 10)
        return QUEUED_FOR;
    return pod > claim->steady ? PLAIN : held && is_young(member, now) ? STEADY_YOUNG : STEADY;
}

/* A steady pod is worth the load on it, as seats are dealt by Sainte-Lague's method: with loads of 12 and 4
 * pods, the first's third pod is worth 12 / 2.5 and the second's second 4 / 1.5, so four pods go 3 and 1. */
static double worth_of(const struct pool_member *member, int32_t pod, enum standing standing, int64_t now)
{
    const struct pool_claim *claim = &member->claim;
    bool held = pod <= member->share;
    double worth = claim_worth(claim, pod);

    if (standing == TURN_HAS_COME)
        return -(double)claim->turn_at;
    if (standing == PLAIN)
        return (held ? (worth + HOLDER_LEAD) * (is_young(member, now) ? YOUNG_BONUS : HOLDER_BONUS) : worth) /
               member->weight;
    return claim->load / (pod - 0.5) * (held ? STEADY_HOLDER_BONUS : 1) / member->weight;
}

static struct bid bid_for(struct party *party, int32_t pod, int64_t now)
{
    const struct pool_claim *claim = &party->member->claim;
    struct bid bid = {.pod = pod, .party = party};

    bid.tier = pod <= claim->floor            ? MINIMUM
               : pod > claim->need            ? COMFORT
               : pod == 1 && claim->deploying ? DEPLOY
                                              : NEEDED;
    if (bid.tier == MINIMUM) {
        bid.worth = pod <= party->member->share;
        return bid;
    }
    bid.tenant_priority = bid.tier == COMFORT ? 0 : party->tenant->terms.priority;
    bid.standing = standing_of(party, pod, now);
    bid.worth = worth_of(party->member, pod, bid.standing, now);
    bid.idle_since = claim->idle_since ? claim->idle_since : now;
    return bid;
}

static int32_t pods_bid_for(const struct pool_member *member, const struct pool_spec *spec)
{
    return (int32_t)fmin(MIN(member->claim.want, MOST_PODS), spec->size / member->weight);
}

static struct division division_of(const struct pool_spec *spec, struct ledger *ledger, int64_t now)
{
    struct division division = {.spec = spec,
                                .now = now,
                                .parties = xcalloc(ledger->count, sizeof *division.parties),
                                .tenants = xcalloc(ledger->count, sizeof *division.tenants),
                                .party_count = ledger->count};
    size_t bids = 1;

    for (size_t i = 0; i < ledger->count; i++) {
        struct pool_member *member = &ledger->members[i];

        if (i == 0 || !same_namespace(member[-1].key, member->key))
            division.tenants[division.tenant_count++] =
                (struct tenant){.terms = pool_terms_for(spec, member->key), .top_priority = INT32_MIN};

        struct tenant *tenant = &division.tenants[division.tenant_count - 1];

        if (member->claim.need > 0)
            tenant->top_priority = MAX(tenant->top_priority, member->claim.priority);
        division.parties[i] = (struct party){.member = member, .tenant = tenant};
        bids += (size_t)pods_bid_for(member, spec);
    }
    division.bids = xcalloc(bids, sizeof *division.bids);
    for (struct party *party = division.parties; party < division.parties + ledger->count; party++)
        for (int32_t pod = pods_bid_for(party->member, spec); pod > 0; pod--)
            division.bids[division.bid_count++] = bid_for(party, pod, now);
    return division;
}

#define LARGER_FIRST(field)   \
    if (a->field != b->field) \
    return a->field > b->field ? -1 : 1

static int best_first(const void *left, const void *right)
{
    const struct bid *a = left, *b = right;

    LARGER_FIRST(tier);
    LARGER_FIRST(tenant_priority);
    LARGER_FIRST(own_priority);
    LARGER_FIRST(standing);
    LARGER_FIRST(worth);
    LARGER_FIRST(idle_since);
    if (a->pod != b->pod)
        return a->pod < b->pod ? -1 : 1;
    return (a->party > b->party) - (a->party < b->party);
}

enum up_to { UP_TO_GUARANTEE, UP_TO_MOST, UP_TO_LIMIT };

/* Gives each bid of at least that tier its pod, best first, if it still fits. */
static void deal(struct division *division, enum tier lowest, enum up_to up_to)
{
    for (struct bid *bid = division->bids; bid < division->bids + division->bid_count && bid->tier >= lowest;
         bid++) {
        struct tenant *tenant = bid->party->tenant;
        double weight = bid->party->member->weight;
        double most = up_to == UP_TO_GUARANTEE ? tenant->terms.guarantee
                      : up_to == UP_TO_MOST    ? tenant->most
                                               : tenant->terms.limit;

        if (bid->won || division->dealt + weight > division->spec->size || tenant->dealt + weight > most)
            continue;
        bid->won = true;
        bid->party->share++;
        tenant->dealt += weight;
        division->dealt += weight;
    }
}

/* Deals again what each namespace has won, now by its Services' priorities. */
static void deal_within_tenants(struct division *division)
{
    bool matters = false;

    for (struct bid *bid = division->bids; bid < division->bids + division->bid_count; bid++)
        matters |= bid->tier == NEEDED && is_outranked_at_home(bid->party);
    if (!matters)
        return;
    for (struct bid *bid = division->bids; bid < division->bids + division->bid_count; bid++) {
        bid->own_priority = bid->tier == NEEDED ? bid->party->member->claim.priority : 0;
        bid->won = false;
        bid->party->share = 0;
    }
    for (struct tenant *tenant = division->tenants; tenant < division->tenants + division->tenant_count;
         tenant++) {
        tenant->most = tenant->dealt;
        tenant->dealt = 0;
    }
    division->dealt = 0;
    qsort(division->bids, division->bid_count, sizeof *division->bids, best_first);
    deal(division, COMFORT, UP_TO_MOST);
    deal(division, COMFORT, UP_TO_LIMIT);
}

/* The key of the best member whose share has risen, or NULL. */
static const char *first_gainer(const struct division *division)
{
    for (const struct bid *bid = division->bids; bid < division->bids + division->bid_count; bid++)
        if (bid->won && bid->party->share > bid->party->member->share)
            return bid->party->member->key;
    return NULL;
}

static void set_shares(struct division *division)
{
    const char *gainer = first_gainer(division);

    for (struct party *party = division->parties; party < division->parties + division->party_count;
         party++) {
        struct pool_member *member = party->member;

        if (party->share < MIN(member->share, member->claim.want))
            member->gave_to = gainer;
        else if (party->share > member->share || party->share == member->claim.want)
            member->gave_to = NULL;
        member->share = party->share;
        party->old_grant = member->grant = MIN(member->grant, member->share);
    }
}

/* Pods that have lost their share are still there, so the room that is free goes to the best bids first. */
static void grant_free_room(struct division *division)
{
    double charged = 0;

    for (struct party *party = division->parties; party < division->parties + division->party_count;
         party++) {
        party->tenant->charged += member_amount(party->member);
        charged += member_amount(party->member);
    }
    for (const struct bid *bid = division->bids; bid < division->bids + division->bid_count; bid++) {
        struct pool_member *member = bid->party->member;
        struct tenant *tenant = bid->party->tenant;
        bool has_it = member->grant < member->pods;
        double more = has_it ? 0 : member->weight;
        bool fits = charged + more <= division->spec->size && tenant->charged + more <= tenant->terms.limit;

        /* A first pod that Knative has ordered is taken back if it has no room, or it would stay Pending. */
        if (bid->pod <= bid->party->old_grant || bid->pod > member->share ||
            !(fits || (has_it && !member->claim.deploying)))
            continue;
        member->grant++;
        member->granted_at = division->now;
        member->pods = MAX(member->pods, member->grant);
        tenant->charged += more;
        charged += more;
    }
}

void pool_allocate(const struct pool_spec *spec, struct ledger *ledger, int64_t now)
{
    if (ledger->count == 0)
        return;

    struct division division = division_of(spec, ledger, now);

    qsort(division.bids, division.bid_count, sizeof *division.bids, best_first);
    deal(&division, MINIMUM, UP_TO_LIMIT);
    deal(&division, NEEDED, UP_TO_GUARANTEE);
    deal(&division, COMFORT, UP_TO_LIMIT);
    deal_within_tenants(&division);
    set_shares(&division);
    grant_free_room(&division);
    free(division.bids);
    free(division.tenants);
    free(division.parties);
}

void pool_totals_add(struct pool_totals *totals, const struct pool_member *member)
{
    int32_t needed = claim_needed(&member->claim);

    totals->held += member_amount(member);
    totals->floors += member->weight * member->claim.floor;
    totals->needed += member->weight * needed;
    totals->idle += member->weight * MAX(0, member->grant - needed);
    totals->missing += member->weight * MAX(0, needed - member->grant);
}

struct pool_totals pool_totals_of(const struct ledger *ledger)
{
    struct pool_totals totals = {0};

    for (size_t i = 0; i < ledger->count; i++)
        pool_totals_add(&totals, &ledger->members[i]);
    return totals;
}
