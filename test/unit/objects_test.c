/* What kpad makes of pods and Routes, from their JSON on. */
#include "unit.h"

#include "plan/diagnosis.h"
#include "store/cache.h"
#include "store/routes.h"

static struct cache cache;
static int version;

static int begin(UNUSED void **state)
{
    cache = (struct cache){.store = store_new()};
    return 0;
}

static int end(UNUSED void **state)
{
    cache_clear(&cache);
    for (struct work_item *item; (item = store_dequeue(cache.store));)
        store_drop(cache.store, item);
    store_free(cache.store);
    return 0;
}

static void put(enum kind kind, const char *revision, int second, const char *rest)
{
    char *text = xasprintf(
        "{\"metadata\":{\"namespace\":\"n\",\"name\":\"x\",\"uid\":\"u\",\"resourceVersion\":\"%d\","
        "\"labels\":{\"" LABEL_REVISION "\":\"%s\"}},%s}",
        ++version, revision, rest);
    cJSON *json = cJSON_Parse(text);

    assert_non_null(json);
    cache_follow_relabelling(&cache, kind, json);
    cache_put(&cache, kind, json, (struct sighting){FROM_EVENT, 0, {second * SECOND, second * SECOND}});
    cJSON_Delete(json);
    free(text);
}

static void pod_waits(int second, const char *reason, int restarts)
{
    char *status = xasprintf("\"status\":{\"phase\":\"Pending\",\"containerStatuses\":[{\"restartCount\":%d,"
                             "\"state\":{\"waiting\":{\"reason\":\"%s\"}}}]}",
                             restarts, reason);

    put(KIND_POD, "a", second, status);
    free(status);
}

static bool is_failing(int second)
{
    struct symptom symptom = NO_SYMPTOM;

    symptom_add_pod(&symptom, store_find_revision(cache.store, "n/a")->pods[0]);
    return symptom_is_failure(symptom, second * SECOND);
}

TEST(a_pull_fails_after_thirty_seconds_without_a_break)
{
    pod_waits(100, "ErrImagePull", 0);
    assert_false(is_failing(102));
    pod_waits(102, "ContainerCreating", 0);
    pod_waits(110, "ErrImagePull", 0);
    pod_waits(120, "ImagePullBackOff", 0);
    assert_false(is_failing(139));
    assert_true(is_failing(140));
}

TEST(the_third_crash_and_an_invalid_name_count_at_once)
{
    pod_waits(100, "CrashLoopBackOff", 1);
    assert_false(is_failing(100));
    pod_waits(101, "CrashLoopBackOff", 2);
    assert_true(is_failing(101));
    pod_waits(102, "ContainerCreating", 2);
    assert_false(is_failing(102));
    pod_waits(103, "InvalidImageName", 0);
    assert_true(is_failing(103));
}

TEST(a_relabelled_pod_leaves_its_revision)
{
    put(KIND_POD, "a", 1, "\"status\":{}");
    put(KIND_POD, "b", 2, "\"status\":{}");
    assert_int_equal(store_find_revision(cache.store, "n/a")->pod_count, 0);
    assert_int_equal(store_find_revision(cache.store, "n/b")->pod_count, 1);
}

TEST(tags_are_kept_apart_from_the_shares_and_still_name_their_revisions)
{
    put(KIND_ROUTE, "", 1,
        "\"status\":{\"traffic\":[{\"revisionName\":\"z\"},{\"revisionName\":\"m\",\"percent\":70},"
        "{\"revisionName\":\"a\",\"percent\":0},{\"revisionName\":\"b\",\"percent\":30},{\"revisionName\":"
        "\"m\"}]}");

    const struct route *route = store_find_service(cache.store, "n/x")->route;

    assert_int_equal(traffic_shares(route->status), 2);
    assert_string_equal(route->status.items[0].revision, "m");
    assert_int_equal(route_percent(route, "m"), 70);
    assert_int_equal(route_percent(route, "a"), 0);
    assert_int_equal(route_percent(route, "z"), 0);
    assert_int_equal(route_percent(route, "c"), UNSTATED);
}

TEST(a_pods_requests_are_counted_as_the_scheduler_counts_them)
{
    put(KIND_REVISION, "", 0,
        "\"spec\":{\"nodeSelector\":{\"gpu-type\":\"a100\"},\"containers\":["
        "{\"resources\":{\"requests\":{\"cpu\":\"500m\"},\"limits\":{\"cpu\":4,\"nvidia.com/gpu\":\"2\"}}},"
        "{\"resources\":{\"limits\":{\"nvidia.com/gpu\":1,\"memory\":\"1Gi\"}}}],"
        "\"initContainers\":[{\"restartPolicy\":\"Always\",\"resources\":{\"requests\":{\"cpu\":1}}},"
        "{\"resources\":{\"requests\":{\"memory\":\"2Gi\"}}}]}");

    const struct footprint *footprint = store_find_revision(cache.store, "n/x")->revision->footprint;

    assert_true(footprint_amount(footprint, "nvidia.com/gpu") == 3);
    assert_true(footprint_amount(footprint, "cpu") == 1.5);
    assert_true(footprint_amount(footprint, "memory") == 0x1p31);
    assert_true(footprint_amount(footprint, "pods") == 1);
    assert_true(footprint_amount(footprint, "amd.com/gpu") == 0);
    assert_true(footprint_selects(footprint, (struct pairs){&(struct pair){"gpu-type", "a100"}, 1}));
    assert_false(footprint_selects(footprint, (struct pairs){&(struct pair){"gpu-type", "h100"}, 1}));

    put(KIND_REVISION, "", 0, "\"spec\":{\"containers\":[{\"resources\":{}}]}");
    assert_null(store_find_revision(cache.store, "n/x")->revision->footprint);
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_pull_fails_after_thirty_seconds_without_a_break),
        CASE(the_third_crash_and_an_invalid_name_count_at_once),
        CASE(a_relabelled_pod_leaves_its_revision),
        CASE(tags_are_kept_apart_from_the_shares_and_still_name_their_revisions),
        CASE(a_pods_requests_are_counted_as_the_scheduler_counts_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
