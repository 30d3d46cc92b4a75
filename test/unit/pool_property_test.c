/* What holds for any claims, and for replicas that read late and write in any order. */
#include "unit.h"

#include "pool/allocate.h"
#include "seeded.h"

#define NOW 1000

enum { MEMBERS = 8, TENANTS = 3, REPLICAS = 3 };

static const char *const KEYS[MEMBERS] = {"a/1", "a/2", "a/3", "b/1", "b/2", "b/3", "c/1", "c/2"};

struct world {
    struct dice dice;
    struct pool_spec spec;
    struct pool_terms terms[TENANTS];
    double weights[MEMBERS];
    struct pool_claim claims[MEMBERS];
    struct pod_tally pods[MEMBERS];
};

static struct pool_claim any_claim(struct dice *dice, bool ranked)
{
    struct pool_claim claim = {
        .want = roll(dice, 7), .load = roll(dice, 900), .priority = ranked ? roll(dice, 2) : 0};

    claim.need = roll(dice, claim.want + 1);
    claim.steady = roll(dice, claim.need + 1);
    claim.floor = one_in(dice, 4) ? roll(dice, claim.want + 1) : 0;
    claim.young_until = NOW - 5 + roll(dice, 7);
    claim.turn_at = NOW - 5 + roll(dice, 10);
    for (int i = 0, worth = roll(dice, 20000); i < WORTH_POINTS; i++, worth = roll(dice, worth + 1))
        claim.worth[i] = worth;
    return claim;
}

/* With `simple`, all pods are of one size, and no Service has a priority of its own. */
static void make_world(struct world *world, uint64_t seed, bool simple)
{
    struct dice *dice = &world->dice;

    *world = (struct world){.dice = {seed}, .spec = {.terms = world->terms, .term_count = TENANTS}};
    world->spec.size = 1 + roll(dice, 24);
    for (int i = 0; i < TENANTS; i++) {
        double guarantee = roll(dice, 1 + (int)world->spec.size / TENANTS);
        double limit = one_in(dice, 3) ? guarantee + roll(dice, 8) : INFINITY;

        world->terms[i] =
            (struct pool_terms){(const char *[]){"a", "b", "c"}[i], guarantee, limit, roll(dice, 2)};
    }
    for (int i = 0; i < MEMBERS; i++) {
        world->weights[i] = simple ? 1 : 1 + roll(dice, 3);
        world->claims[i] = any_claim(dice, !simple);
    }
}

static int tenant_of(int member)
{
    return *KEYS[member] - 'a';
}

/* Divides the pool twice, so that the second claims meet pods that are held. The pods follow at once. */
static struct ledger settled(struct world *world, bool simple)
{
    struct ledger ledger = {0};

    for (int round = 0; round < 6; round++) {
        for (int i = 0; i < MEMBERS; i++) {
            world->claims[i] = round == 2 ? any_claim(&world->dice, !simple) : world->claims[i];
            ledger_report(&ledger, KEYS[i], world->weights[i], &world->claims[i], world->pods[i]);
        }
        pool_allocate(&world->spec, &ledger, NOW);
        for (int i = 0; i < MEMBERS; i++)
            world->pods[i].replicas = ledger.members[i].grant;
    }
    return ledger;
}

TEST(shares_fit_and_no_room_is_left_that_somebody_could_use)
{
    for (uint64_t seed = 0; seed < 1000; seed++) {
        struct world world;
        double all = 0, of_tenant[TENANTS] = {0};

        make_world(&world, seed, false);

        struct ledger ledger = settled(&world, false);

        for (int i = 0; i < MEMBERS; i++) {
            all += ledger.members[i].share * world.weights[i];
            of_tenant[tenant_of(i)] += ledger.members[i].share * world.weights[i];
        }
        assert_true(all <= world.spec.size);
        for (int i = 0; i < MEMBERS; i++) {
            const struct pool_member *member = &ledger.members[i];
            double room =
                fmin(world.spec.size - all, world.terms[tenant_of(i)].limit - of_tenant[tenant_of(i)]);

            assert_true(room >= 0 && member->grant <= member->share && member->share <= member->claim.want);
            assert_true(member->share == member->claim.want || room < member->weight);
        }
        ledger_free(&ledger);
    }
}

/* Whether `waiter`, which lacks a pod that it needs, should have had one of `holder`'s. */
static bool is_wronged(const struct world *world, const struct ledger *ledger, int waiter, int holder)
{
    const struct pool_member *w = &ledger->members[waiter], *h = &ledger->members[holder];
    const struct pool_terms *own = &world->terms[tenant_of(waiter)],
                            *other = &world->terms[tenant_of(holder)];
    double has[TENANTS] = {0};

    for (int i = 0; i < MEMBERS; i++)
        has[tenant_of(i)] += ledger->members[i].share;
    if (h->share <= h->claim.floor || (own != other && has[tenant_of(waiter)] >= own->limit))
        return false;
    if (w->share < w->claim.floor || h->share > h->claim.need)
        return true;
    if (own == other || has[tenant_of(holder)] <= other->guarantee)
        return false;
    return has[tenant_of(waiter)] < own->guarantee || own->priority > other->priority;
}

TEST(minimums_come_first_then_guarantees_then_priorities_and_idle_pods_last)
{
    for (uint64_t seed = 0; seed < 1000; seed++) {
        struct world world;

        make_world(&world, seed, true);

        struct ledger ledger = settled(&world, true);

        for (int waiter = 0; waiter < MEMBERS; waiter++) {
            const struct pool_member *member = &ledger.members[waiter];

            for (int holder = 0;
                 member->share < MAX(member->claim.need, member->claim.floor) && holder < MEMBERS; holder++)
                if (is_wronged(&world, &ledger, waiter, holder))
                    fail_msg("seed %d: %s waits behind %s", (int)seed, KEYS[waiter], KEYS[holder]);
        }
        ledger_free(&ledger);
    }
}

/* A replica's view is some earlier version, and its write succeeds only if that is still the last. */
struct replica {
    struct ledger ledger;
    int version;
    char *sent; /* a write on its way, or NULL */
    int sent_from;
};

struct cluster {
    struct world world;
    struct replica replicas[REPLICAS];
    char *stored;
    int version;
};

static void read_ledger(const struct cluster *cluster, struct replica *replica)
{
    struct err err;

    ledger_free(&replica->ledger);
    assert_true(ledger_decode(&replica->ledger, cluster->stored, &err));
    replica->version = cluster->version;
}

static void send_draft(struct cluster *cluster, int index)
{
    const struct world *world = &cluster->world;
    struct replica *replica = &cluster->replicas[index];
    struct ledger draft = ledger_copy(&replica->ledger);

    for (int i = index; i < MEMBERS; i += REPLICAS)
        ledger_report(&draft, KEYS[i], world->weights[i], &world->claims[i], world->pods[i]);
    pool_allocate(&world->spec, &draft, NOW);
    if (!replica->sent && ledger_compare(&replica->ledger, &draft) != LEDGER_SAME) {
        replica->sent = ledger_encode(&draft);
        replica->sent_from = replica->version;
    }
    ledger_free(&draft);
}

static void deliver(struct cluster *cluster, struct replica *replica)
{
    char *unused = replica->sent;

    if (replica->sent && replica->sent_from == cluster->version) {
        unused = cluster->stored;
        cluster->stored = replica->sent;
        cluster->version++;
    }
    free(unused);
    replica->sent = NULL;
}

/* A scale-down is stored at once. A scale-up is ordered, and lands later. */
static void scale(struct cluster *cluster, int member)
{
    struct pod_tally *pods = &cluster->world.pods[member];
    const struct ledger *ledger = &cluster->replicas[member % REPLICAS].ledger;
    int32_t allowed = member_allowance(ledger_find(ledger, KEYS[member]), *pods);
    int32_t planned = MIN(allowed, cluster->world.claims[member].want);

    if (pods->ordered > 0)
        *pods = (struct pod_tally){.replicas = pods->ordered, .leaving = pods->leaving};
    else if (planned > pods->replicas)
        pods->ordered = planned;
    else
        *pods = (struct pod_tally){.replicas = planned, .leaving = pods->leaving + pods->replicas - planned};
}

static void take_step(struct cluster *cluster, int step, int member)
{
    struct world *world = &cluster->world;
    struct replica *replica = &cluster->replicas[member % REPLICAS];
    double used = 0;

    if (step == 0)
        read_ledger(cluster, replica);
    else if (step == 1)
        send_draft(cluster, member % REPLICAS);
    else if (step == 2)
        deliver(cluster, replica);
    else if (step == 3)
        scale(cluster, member);
    else
        world->pods[member].leaving -= world->pods[member].leaving > 0;
    for (int i = 0; i < MEMBERS; i++)
        used += world->weights[i] *
                (MAX(world->pods[i].replicas, world->pods[i].ordered) + world->pods[i].leaving);
    assert_true(used <= world->spec.size);
}

TEST(replicas_never_exceed_the_pool_and_fall_silent_when_it_is_steady)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct cluster cluster = {.stored = ledger_encode(&(struct ledger){0})};
        struct world *world = &cluster.world;
        int settled_at = 0;

        make_world(world, seed, false);
        for (int i = 0; i < 1500; i++) {
            int member = roll(&world->dice, MEMBERS);

            if (one_in(&world->dice, 25))
                world->claims[member] = any_claim(&world->dice, true);
            take_step(&cluster, roll(&world->dice, 5), member);
        }
        for (int round = 0; round < 22; round++) {
            settled_at = round <= 20 ? cluster.version : settled_at;
            for (int i = 0; i < 5 * MEMBERS; i++)
                take_step(&cluster, i % 5, i / 5);
        }
        if (cluster.version != settled_at)
            fail_msg("seed %d still writes:\n%s", (int)seed, cluster.stored);
        for (int i = 0; i < MEMBERS; i++) {
            const struct pool_member *member = ledger_find(&cluster.replicas[0].ledger, KEYS[i]);

            assert_int_equal(world->pods[i].replicas, member ? member->share : 0);
        }
        for (int i = 0; i < REPLICAS; i++)
            ledger_free(&cluster.replicas[i].ledger);
        free(cluster.stored);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_fit_and_no_room_is_left_that_somebody_could_use),
        cmocka_unit_test(minimums_come_first_then_guarantees_then_priorities_and_idle_pods_last),
        cmocka_unit_test(replicas_never_exceed_the_pool_and_fall_silent_when_it_is_steady),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
