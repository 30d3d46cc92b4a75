#include "buckets/buckets.h"

#include <stdio.h>

#include "buckets/config.h"
#include "buckets/ring.h"
#include "buckets/spread.h"
#include "unit.h"

static void count_change(void *arg, int bucket UNUSED)
{
    ++*(int *)arg;
}

/* Only for the modes that never talk to the API server. */
static struct buckets *fixed_buckets(const char *count, bool dry_run, void *changes)
{
    struct pair setting = {"buckets", count};
    struct buckets_options options = {
        .namespace = "knative-serving",
        .pod_name = "autoscaler-1",
        .pod_ip = "10.0.0.1",
        .cluster_domain = "cluster.local",
        .port = 8080,
        .config = {&setting, 1},
        .dry_run = dry_run,
        .changed = count_change,
        .arg = changes,
    };
    return buckets_new(EV_DEFAULT, NULL, &options);
}

TEST(the_hash_gives_upstreams_examples)
{
    const char *names[] = {"as-bucket-00-of-02", "as-bucket-01-of-02"};
    assert_int_equal(ring_owner(names, 2, "knative-testing/succulent"), 0);
    assert_int_equal(ring_owner(names, 2, "knative-testing/plant"), 1);
}

TEST(the_hash_agrees_with_stock)
{
    FILE *file = fopen("../shared/reference/buckets.csv", "r");
    if (!file)
        skip();
    char key[256], count[16], owner[64];
    int rows = 0;
    while (fscanf(file, " %255[^,],%15[^,],%63s", key, count, owner) == 3) {
        if (rows++ == 0)
            continue;
        struct buckets *buckets = fixed_buckets(count, true, NULL);
        assert_string_equal(buckets_name(buckets, buckets_of(buckets, key)), owner);
        buckets_free(buckets);
    }
    assert_true(feof(file) && rows > 1);
    fclose(file);
}

static void note_done(void *arg)
{
    *(bool *)arg = true;
}

TEST(a_dry_run_holds_everything_until_released)
{
    int changes = 0;
    struct buckets *buckets = fixed_buckets("3", true, &changes);
    assert_int_equal(changes, 0);
    ev_run(EV_DEFAULT, 0);
    assert_int_equal(changes, 3);
    assert_true(buckets_held_until(buckets, 2) == NEVER);

    bool done = false;
    buckets_release(buckets, note_done, &done);
    assert_true(buckets_held_until(buckets, 2) < 0 && !done);
    ev_run(EV_DEFAULT, 0);
    assert_true(done);
    buckets_free(buckets);
}

TEST(a_stateful_set_owns_by_ordinal)
{
    setenv("STATEFUL_CONTROLLER_ORDINAL", "my-set-1", 1);
    setenv("STATEFUL_SERVICE_NAME", "peers", 1);
    struct buckets *buckets = fixed_buckets("2", false, NULL);
    assert_string_equal(buckets_name(buckets, 0),
                        "http://my-set-0.peers.knative-serving.svc.cluster.local:80");
    assert_string_equal(buckets_holder(buckets, 0).name, "my-set-0");
    assert_string_equal(buckets_holder(buckets, 0).urls[0],
                        "ws://my-set-0.peers.knative-serving.svc.cluster.local:8080");
    assert_null(buckets_holder(buckets, 1).urls[0]);
    assert_true(buckets_held_until(buckets, 0) < 0 && buckets_held_until(buckets, 1) == NEVER);
    buckets_free(buckets);

    struct stateful_set set;
    assert_false(stateful_set_read(&set, 1));
    setenv("STATEFUL_CONTROLLER_ORDINAL", "unnumbered", 1);
    assert_false(stateful_set_read(&set, 2));
    unsetenv("STATEFUL_CONTROLLER_ORDINAL");
}

TEST(settings)
{
    static const struct {
        struct pair data[2];
        struct buckets_config want;
    } rows[] = {
        {{{"_example", "buckets: 3"}}, {1, {15000, 10000, 2000}}},
        {{{"buckets", "10"}, {"leaseDuration", "1m"}}, {10, {60000, 10000, 2000}}},
        {{{"retryPeriod", "3s"}, {"retry-period", "500ms"}}, {1, {15000, 10000, 500}}},
        {{{"renew-deadline", "30s"}}, {1, {60000, 30000, 10000}}},
        {{{"lease-duration", "5s"}, {"renew-deadline", "5s"}}, {1, {15000, 10000, 2000}}},
        {{{"buckets", "11"}, {"retry-period", "-1s"}}, {1, {15000, 10000, 2000}}},
        {{{"buckets", "0"}, {"lease-duration", "soon"}}, {1, {15000, 10000, 2000}}},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct buckets_config got =
            buckets_config_read((struct pairs){rows[i].data, rows[i].data[1].key ? 2 : 1});
        assert_int_equal(got.count, rows[i].want.count);
        assert_memory_equal(&got.timing, &rows[i].want.timing, sizeof(got.timing));
    }
}

/* A letter a bucket: its holder, in upper case one that does not share; "-" for none. */
static int choose(const char *holders, const char *heirs, char replica)
{
    struct lease_record records[BUCKETS_MAX] = {0};
    const struct lease_record *leases[BUCKETS_MAX];
    int count = (int)strlen(holders);
    for (int i = 0; i < count; i++) {
        records[i].exists = true;
        records[i].shared = holders[i] >= 'a';
        if (holders[i] != '-')
            records[i].holder[0] = holders[i];
        if (heirs && heirs[i] != '-')
            records[i].heir[0] = heirs[i];
        leases[i] = &records[i];
    }
    return spread_choose(leases, count, (char[]){replica, '\0'});
}

TEST(whom_to_ask)
{
    assert_int_equal(choose("aa", NULL, 'b'), 0);
    assert_int_equal(choose("aab", NULL, 'b'), -1);
    assert_int_equal(choose("ab", NULL, 'c'), -1);
    assert_int_equal(choose("aabbb", NULL, 'c'), 2);
    assert_int_equal(choose("SSSaa", NULL, 'b'), 3);
    assert_int_equal(choose("SSSS", NULL, 'b'), -1);
    assert_int_equal(choose("aaa-", NULL, 'b'), -1);
    assert_int_equal(choose("aa", "b-", 'c'), -1);
    assert_int_equal(choose("aaa", "b--", 'c'), 1);
}

TEST(spreading_ends_even)
{
    srandom(1);
    for (int round = 0; round < 300; round++) {
        int count = 2 + (int)(random() % 9), replicas = 1 + (int)(random() % 6), moves = 0;
        char holders[BUCKETS_MAX + 1] = {0};
        for (int i = 0; i < count; i++)
            holders[i] = (char)('a' + random() % replicas * (round % 2));
        for (int turn = 0; turn < 200; turn++) {
            char replica = (char)('a' + random() % replicas);
            int bucket = choose(holders, NULL, replica);
            if (bucket >= 0) {
                holders[bucket] = replica;
                moves++;
            }
        }
        assert_in_range(moves, 0, 2 * count);
        for (int replica = 0; replica < replicas; replica++) {
            int share = 0;
            for (int i = 0; i < count; i++)
                share += holders[i] == 'a' + replica;
            assert_in_range(share, count / replicas, (count + replicas - 1) / replicas);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hash_gives_upstreams_examples),
        cmocka_unit_test(the_hash_agrees_with_stock),
        cmocka_unit_test(a_dry_run_holds_everything_until_released),
        cmocka_unit_test(a_stateful_set_owns_by_ordinal),
        cmocka_unit_test(settings),
        cmocka_unit_test(whom_to_ask),
        cmocka_unit_test(spreading_ends_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
