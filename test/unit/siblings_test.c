/* The revisions that a rollout takes into account, as the store finds them. */
#include "unit.h"

#include "store/cache.h"
#include "store/snapshot.h"

static struct cache cache;
static struct snapshot snapshot;
static msec now;

static void put(enum kind kind, char *text)
{
    cJSON *json = cJSON_Parse(text);

    assert_non_null(json);
    cache_put(&cache, kind, json, (struct sighting){.source = FROM_EVENT});
    cJSON_Delete(json);
    free(text);
}

/* Each has a pod on order. */
static void add_revisions(int count)
{
    for (int i = 0; i < count; i++)
        for (enum kind kind = KIND_AUTOSCALER; kind <= KIND_DEPLOYMENT; kind++)
            put(kind, xasprintf("{\"metadata\":{\"namespace\":\"n\",\"name\":\"shop-%d\","
                                "\"annotations\":{\"" AUTOSCALING_PREFIX "class\":\"" KPA_CLASS
                                "\",\"" AUTOSCALING_PREFIX "rollout\":\"warm\"},"
                                "\"labels\":{\"" LABEL_REVISION "\":\"shop-%d\",\"" SERVING_PREFIX
                                "configuration\":\"shop\","
                                "\"" SERVING_PREFIX "configurationGeneration\":\"%d\"}},"
                                "\"spec\":{\"replicas\":1,\"scaleTargetRef\":{\"name\":\"shop-%d\"}}}",
                                i, i, i + 1, i));
}

static const struct rollout_input *input_of(int number)
{
    char *key = xasprintf("n/shop-%d", number);

    snapshot_gather(&snapshot, cache.store, store_find_revision(cache.store, key),
                    (struct instant){now, now});
    free(key);
    return &snapshot.facts.rollout_input;
}

static void route_to_latest(int serving, const char *standby, const char *failure)
{
    put(KIND_ROUTE,
        xasprintf("{\"metadata\":{\"namespace\":\"n\",\"name\":\"shop\",\"annotations\":{\"" SERVING_PREFIX
                  "service-standby\":\"%s\"}},"
                  "\"spec\":{\"traffic\":[{\"configurationName\":\"shop\",\"percent\":100}]},"
                  "\"status\":{\"traffic\":[{\"revisionName\":\"shop-%d\",\"percent\":100}],"
                  "\"conditions\":[{\"type\":\"AllTrafficAssigned\",\"status\":\"%s\",\"message\":\"%s\"}]}}",
                  standby, serving, *failure ? "False" : "True", failure));
}

static void add_pod(const char *name, const char *metadata, const char *unscheduled)
{
    put(KIND_POD,
        xasprintf("{\"metadata\":{\"namespace\":\"n\",\"name\":\"%s\",%s\"labels\":{\"" LABEL_REVISION
                  "\":\"shop-1\"}},"
                  "\"status\":{\"phase\":\"Pending\",\"conditions\":[{\"type\":\"PodScheduled\",\"status\":"
                  "\"%s\",\"reason\":\"%s\"}]}}",
                  name, metadata, *unscheduled ? "False" : "True", unscheduled));
}

static int begin(UNUSED void **state)
{
    cache.store = store_new();
    now = 0;
    return 0;
}

static int end(UNUSED void **state)
{
    cache_clear(&cache);
    for (struct work_item *item; (item = store_dequeue(cache.store));)
        store_drop(cache.store, item);
    assert_null(store_first_revision(cache.store));
    store_free(cache.store);
    return 0;
}

TEST(beyond_the_limit_only_idle_siblings_are_left_out_and_that_is_known)
{
    int32_t percent = 0;

    add_revisions(MOST_SIBLINGS);
    route_to_latest(0, "", "");
    assert_true(input_of(MOST_SIBLINGS - 1)->count == MOST_SIBLINGS &&
                !snapshot.facts.rollout_input.incomplete);

    add_revisions(200);
    route_to_latest(198, "", "");

    const struct rollout_input *in = input_of(199);

    FOR_EACH_SIBLING (sibling, in)
        percent += sibling->percent;
    assert_true(in->count == MOST_SIBLINGS && in->incomplete && percent == 100);
    assert_string_equal(in->own->name, "shop-199");
}

TEST(a_terminating_pod_counts_only_for_its_grace_period)
{
    add_revisions(2);
    route_to_latest(0, "", "");
    add_pod("lost", "\"deletionTimestamp\":\"1970-01-01T00:05:00Z\",", "");
    now = 5 * MINUTE;
    assert_int_equal(input_of(1)->own->terminating, 1);
    now += 5 * SECOND;
    assert_int_equal(input_of(1)->own->terminating, 0);
}

TEST(a_gated_pod_is_not_refused_nor_is_any_where_pods_are_always_schedulable)
{
    add_revisions(2);
    route_to_latest(0, "", "");
    add_pod("gated", "", "SchedulingGated");
    assert_true(input_of(1)->own->refused == 0 && input_of(1)->own->placed == 0);
    add_pod("homeless", "", "Unschedulable");
    assert_int_equal(input_of(1)->own->refused, 1);
    cluster_settings_load(store_settings(cache.store), CONFIG_DEPLOYMENT,
                          (struct pairs){&(struct pair){"pod-is-always-schedulable", "true"}, 1}, NULL);
    assert_int_equal(input_of(1)->own->refused, 0);
}

TEST(a_route_that_only_waits_for_the_revision_has_not_failed_it)
{
    add_revisions(2);
    route_to_latest(0, "", "Revision \\\"shop-10\\\" referenced in traffic not found.");
    assert_non_null(input_of(1)->route_failure);
    route_to_latest(0, "", "Revision \\\"shop-1\\\" failed to become ready.");
    assert_null(input_of(1)->route_failure);
}

TEST(a_standby_reaches_a_revision_that_no_route_names_until_it_ends)
{
    add_revisions(3);
    route_to_latest(2, "shop-0=40% until 1970-01-01T01:00:00Z", "");
    assert_true(input_of(0)->standby->percent == 40 && !input_of(0)->own->named);
    assert_null(input_of(1)->standby);
    now = HOUR;
    assert_null(input_of(0)->standby);
    route_to_latest(2, "shop-gone=100%", "");
    assert_null(store_find_revision(cache.store, "n/shop-0")->standby_links);
}

TEST(a_standby_that_is_not_a_name_and_a_percentage_is_ignored)
{
    static const char *const BAD[] = {"shop-0",
                                      "shop-0=4",
                                      "shop-0=0%",
                                      "shop-0=101%",
                                      "=4%",
                                      "shop-0=%",
                                      "shop-0=4.5%",
                                      "shop-0=4% until noon",
                                      "shop-0=4%,shop-1=5%",
                                      "shop-0=4%%"};

    add_revisions(2);
    for (size_t i = 0; i < COUNT_OF(BAD); i++) {
        route_to_latest(1, BAD[i], "");
        assert_null(input_of(0)->standby);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(beyond_the_limit_only_idle_siblings_are_left_out_and_that_is_known,
                                        begin, end),
        cmocka_unit_test_setup_teardown(a_terminating_pod_counts_only_for_its_grace_period, begin, end),
        cmocka_unit_test_setup_teardown(
            a_gated_pod_is_not_refused_nor_is_any_where_pods_are_always_schedulable, begin, end),
        cmocka_unit_test_setup_teardown(a_route_that_only_waits_for_the_revision_has_not_failed_it, begin,
                                        end),
        cmocka_unit_test_setup_teardown(a_standby_reaches_a_revision_that_no_route_names_until_it_ends, begin,
                                        end),
        cmocka_unit_test_setup_teardown(a_standby_that_is_not_a_name_and_a_percentage_is_ignored, begin, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
