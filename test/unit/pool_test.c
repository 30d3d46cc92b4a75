/* Who gets what of a pool, what the settings say, and the ledger's text. */
#include "unit.h"

#include "base/buf.h"
#include "pool/allocate.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define NOW 1000
#define GPU 1000.0

static struct pool_specs specs;
static struct buf said;

static void note(UNUSED void *arg, enum finding finding, UNUSED const char *key, const char *message)
{
    if (finding != FINDING_CHANGE)
        buf_printf(&said, "%s\n", message);
}

/* Takes keys and values in turn. */
#define CONFIGURE(...) configure((const char *const[]){__VA_ARGS__, NULL})

static const struct pool_spec *configure(const char *const *texts)
{
    struct pair pairs[8];
    size_t count = 0;

    for (; texts[2 * count]; count++)
        pairs[count] = (struct pair){texts[2 * count], texts[2 * count + 1]};
    buf_clear(&said);
    pool_specs_load(&specs, (struct pairs){pairs, count}, &(struct findings){note, NULL});
    return specs.items;
}

static int forget(UNUSED void **state)
{
    pool_specs_free(&specs);
    specs = (struct pool_specs){0};
    buf_free(&said);
    return 0;
}

TEST(a_pool_and_its_terms_are_read_as_people_type_them)
{
    const struct pool_spec *spec =
        CONFIGURE("pool.a100.search", "priority=-3, guarantee = 6\n", "pool.ram", "1.5Ti memory", "pool.a100",
                  " 16  nvidia.com/gpu on gpu-type=a100, topology.kubernetes.io/zone = b\n");
    struct pool_terms terms = pool_terms_for(spec, "search/chat");

    assert_string_equal(buf_text(&said), "");
    assert_true(spec->size == 16 * GPU && terms.guarantee == 6 * GPU && isinf(terms.limit) &&
                terms.priority == -3);
    assert_string_equal(pairs_get(spec->node_selector, "topology.kubernetes.io/zone"), "b");
    assert_true(pool_terms_for(spec, "search-2/chat").guarantee == 0);
    assert_string_equal(format_quantity(spec[1].size).text, "1.5Ti");
}

TEST(a_mistake_is_named_and_keeps_the_last_good_value)
{
    static const char *const MISTAKES[][3] = {
        {"16", "limit=2", "needs a size and a resource"},
        {"16 gpus", "limit=2", "\"gpus\" is not cpu, memory, pods or a resource with its domain"},
        {"-1 pods", "limit=2", "\"-1\" is not a quantity"},
        {"2.5 nvidia.com/gpu", "limit=2", "is not a whole number"},
        {"64 memory", "limit=2", "give a unit"},
        {"4 pods gpu-type=a100", "limit=2", "only \"on\" can follow"},
        {"4 pods on", "limit=2", "\"on\" needs"},
        {"4 pods on a100", "limit=2", "\"a100\" is not a node's LABEL=VALUE"},
        {"4 pods", "limt=3", "\"limt=3\" is not guarantee=N"},
        {"4 pods", "limit=3 limit=1", "given twice"},
        {"4 pods", "limit=1 guarantee=3", "the guarantee is above the limit"},
        {"4 pods", "priority=high", "\"high\" is not a whole number"},
    };

    CONFIGURE("pool.p", "4 pods", "pool.p.n", "limit=2");
    for (size_t i = 0; i < COUNT_OF(MISTAKES); i++) {
        const struct pool_spec *spec = CONFIGURE("pool.p", MISTAKES[i][0], "pool.p.n", MISTAKES[i][1]);

        if (!strstr(buf_text(&said), MISTAKES[i][2]) || !strstr(buf_text(&said), "it stays at"))
            fail_msg("%s", buf_text(&said));
        assert_true(specs.mistakes == 1 && spec->size == 4 * GPU &&
                    pool_terms_for(spec, "n/a").limit == 2 * GPU);
    }
    CONFIGURE("pool.q.n", "limit=2");
    assert_non_null(strstr(buf_text(&said), "there is no pool.q;"));
    assert_int_equal(specs.count, 0);
    CONFIGURE("pool.p", "4 pods", "pool.p.a", "guarantee=3", "pool.p.b", "guarantee=2");
    assert_non_null(strstr(buf_text(&said), "its guarantees add up to 5"));
}

#define BUSY(count) \
    .steady = (count), .need = (count), .want = (count), .load = (count)*LOAD_SCALE, .turn_at = NOW + 9
#define IDLE(count, rate) .want = (count), .worth = {(rate)*WORTH_SCALE, (rate)*WORTH_SCALE / 2}
#define WAKES .need = 1, .want = 1, .turn_at = NOW + 9

struct entry {
    const char *key;
    int32_t has;
    struct pool_claim claim;
    int32_t gets;
    int gpus; /* for each pod; 0 is 1 */
};

static const struct {
    const char *name, *size, *terms; /* those of the namespace "a" */
    struct entry members[4];
} CASES[] = {
    {"with room, all get what they want",
     "9 pods",
     "",
     {{"a/x", 1, {IDLE(3, 0)}, 3}, {"b/y", 0, {BUSY(6)}, 6}}},
    {"the idle pod that is worth least goes, whatever the priority",
     "2 pods",
     "priority=10 guarantee=2",
     {{"a/x", 1, {IDLE(1, 0.1)}, 0}, {"a/y", 1, {IDLE(1, 0.5)}, 1}, {"b/z", 0, {WAKES}, 1}}},
    {"of pods that are worth nothing, the one idle for longest",
     "2 pods",
     "",
     {{"a/x", 1, {IDLE(1, 0), .idle_since = 900}, 1},
      {"a/y", 1, {IDLE(1, 0), .idle_since = 100}, 0},
      {"b/z", 0, {WAKES}, 1}}},
    {"a minimum is kept against any load",
     "3 pods",
     "priority=10",
     {{"a/x", 1, {BUSY(3)}, 1}, {"b/y", 2, {IDLE(2, 0), .floor = 2}, 2}}},
    {"of too many minimums, those that run stay",
     "3 pods",
     "",
     {{"a/x", 0, {IDLE(2, 0), .floor = 2}, 1}, {"b/y", 2, {IDLE(2, 0), .floor = 2}, 2}}},
    {"an unused guarantee is lent",
     "4 pods",
     "guarantee=3",
     {{"a/x", 0, {BUSY(1)}, 1}, {"b/y", 0, {BUSY(9)}, 3}}},
    {"and comes back, before any priority",
     "4 pods",
     "guarantee=3 priority=-1",
     {{"a/x", 0, {BUSY(4)}, 3}, {"b/y", 4, {BUSY(9), .young_until = NOW + 9}, 1}}},
    {"a limit holds with room to spare",
     "9 pods",
     "limit=3",
     {{"a/x", 0, {BUSY(4)}, 2}, {"a/y", 0, {BUSY(2)}, 1}}},
    {"a namespace's priority takes busy pods",
     "4 pods",
     "priority=1",
     {{"a/x", 1, {BUSY(3)}, 3}, {"b/y", 3, {BUSY(9)}, 1}}},
    {"a Service's priority takes them only at home",
     "6 pods",
     "",
     {{"a/x", 2, {BUSY(6), .priority = 99}, 4}, {"a/y", 2, {BUSY(6)}, 0}, {"b/z", 2, {BUSY(6)}, 2}}},
    {"equal loads get equal shares", "6 pods", "", {{"a/x", 5, {BUSY(20)}, 3}, {"b/y", 1, {BUSY(20)}, 3}}},
    {"and the odd pod stays where it is",
     "5 pods",
     "",
     {{"a/x", 2, {BUSY(20)}, 2}, {"b/y", 3, {BUSY(18)}, 3}}},
    {"a larger load gets more", "4 pods", "", {{"a/x", 0, {BUSY(12)}, 3}, {"b/y", 0, {BUSY(4)}, 1}}},
    {"but not the first pod of a small one",
     "4 pods",
     "",
     {{"a/x", 4, {BUSY(900)}, 3}, {"b/y", 0, {BUSY(1)}, 1}}},
    {"new pods get time to be useful",
     "6 pods",
     "",
     {{"a/x", 5, {BUSY(20), .young_until = NOW + 9}, 5}, {"b/y", 1, {BUSY(20)}, 1}}},
    {"a rare request waits for its turn", "2 pods", "", {{"a/x", 2, {BUSY(9)}, 2}, {"b/y", 0, {WAKES}, 0}}},
    {"and then gets it",
     "2 pods",
     "",
     {{"a/x", 2, {BUSY(9)}, 1}, {"b/y", 0, {.need = 1, .want = 1, .turn_at = NOW}, 1}}},
    {"a deploy gets its first pod",
     "2 pods",
     "priority=10",
     {{"a/x", 2, {BUSY(9)}, 1}, {"b/y", 0, {BUSY(1), .deploying = true}, 1}}},
    {"a large pod takes the room of several",
     "4 pods",
     "",
     {{"a/x", 4, {IDLE(4, 1)}, 1}, {"b/y", 0, {WAKES}, 1, .gpus = 3}}},
    {"one that can never fit takes none",
     "4 pods",
     "",
     {{"a/x", 4, {IDLE(4, 1)}, 4}, {"b/y", 0, {WAKES}, 0, .gpus = 5}}},
};

TEST(the_pool_goes_to_the_best_claims)
{
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const struct pool_spec *spec = CONFIGURE("pool.p", CASES[i].size, "pool.p.a", CASES[i].terms);
        struct ledger ledger = {0};

        for (const struct entry *entry = CASES[i].members; entry->key; entry++)
            ledger_report(&ledger, entry->key, MAX(1, entry->gpus) * GPU, &entry->claim,
                          (struct pod_tally){.replicas = entry->has});
        pool_allocate(spec, &ledger, NOW);
        for (const struct entry *entry = CASES[i].members; entry->key; entry++)
            if (ledger_find(&ledger, entry->key)->share != entry->gets)
                fail_msg("%s: %s gets %d", CASES[i].name, entry->key,
                         ledger_find(&ledger, entry->key)->share);
        ledger_free(&ledger);
    }
}

TEST(a_pod_is_granted_only_once_the_one_before_it_is_gone)
{
    const struct pool_spec *spec = CONFIGURE("pool.p", "1 pods");
    static const struct pod_tally STAGES[] = {{.replicas = 1}, {.ordered = 1}, {.leaving = 1}, {0}};
    struct ledger ledger = {0};

    ledger_report(&ledger, "a/idle", GPU, &(struct pool_claim){IDLE(1, 0)}, STAGES[0]);
    /* Knative has ordered this one's pod, which would stay Pending. */
    ledger_report(&ledger, "b/new", GPU, &(struct pool_claim){BUSY(1), .deploying = true}, STAGES[0]);
    for (size_t i = 0; i < COUNT_OF(STAGES); i++) {
        ledger_report(&ledger, "a/idle", GPU, &ledger.members[0].claim, STAGES[i]);
        pool_allocate(spec, &ledger, NOW);
        assert_int_equal(ledger.members[0].grant, 0);
        assert_string_equal(ledger.members[0].gave_to, "b/new");
        assert_int_equal(ledger.members[1].grant, i == COUNT_OF(STAGES) - 1);
        ledger_report(&ledger, "b/new", GPU, &ledger.members[1].claim, (struct pod_tally){0});
    }
    ledger_free(&ledger);
}

TEST(an_outdated_ledger_takes_no_pods)
{
    const struct pool_spec *spec = CONFIGURE("pool.p", "9 pods");
    struct pod_tally grown = {.replicas = 5};
    struct ledger ledger = {0};

    ledger_report(&ledger, "a/x", GPU, &(struct pool_claim){BUSY(1)}, (struct pod_tally){.replicas = 1});
    assert_int_equal(member_allowance(ledger.members, grown), 5);
    ledger_report(&ledger, "a/x", GPU, &(struct pool_claim){BUSY(5)}, grown);
    pool_allocate(spec, &ledger, NOW);
    assert_int_equal(member_allowance(ledger.members, grown), 5);
    pool_allocate(CONFIGURE("pool.p", "2 pods"), &ledger, NOW);
    assert_int_equal(member_allowance(ledger.members, grown), 2);
    ledger_free(&ledger);
}

TEST(a_damaged_ledger_is_refused_whole)
{
#define LINE " - 1000 1 0 1 1 0 0 0 1 0 0 -5 0 0 0 0 7 20\n"
    static const char *const DAMAGED[] = {"",
                                          "kpad-pool 2\n",
                                          "kpad-pool 1\na/x\n",
                                          "kpad-pool 1\na/x - 1000 1 0\n",
                                          "kpad-pool 1\nb/x" LINE "a/x" LINE,
                                          "kpad-pool 1\nx" LINE};
    struct ledger ledger;
    struct err err;

    for (size_t i = 0; i < COUNT_OF(DAMAGED); i++)
        assert_true(!ledger_decode(&ledger, DAMAGED[i], &err) && ledger.count == 0);
    assert_true(ledger_decode(&ledger, "kpad-pool 1\na/x" LINE, &err));
    assert_true(ledger.members[0].claim.priority == -5 && ledger.members[0].claim.worth[0] == 20);
    ledger_free(&ledger);
}

#define CASE(test) cmocka_unit_test_teardown(test, forget)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_pool_and_its_terms_are_read_as_people_type_them),
        CASE(a_mistake_is_named_and_keeps_the_last_good_value),
        CASE(the_pool_goes_to_the_best_claims),
        CASE(a_pod_is_granted_only_once_the_one_before_it_is_gone),
        CASE(an_outdated_ledger_takes_no_pods),
        CASE(a_damaged_ledger_is_refused_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
