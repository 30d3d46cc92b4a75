/* The revisions that a rollout takes into account, as the store finds them. */
#include "unit.h"

#include "store/cache.h"
#include "store/snapshot.h"

static struct cache cache;
static struct snapshot snapshot;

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

    snapshot_gather(&snapshot, cache.store, store_find_revision(cache.store, key), (struct instant){0});
    free(key);
    return &snapshot.facts.rollout_input;
}

static void route_to_latest(int serving)
{
    put(KIND_ROUTE, xasprintf("{\"metadata\":{\"namespace\":\"n\",\"name\":\"shop\"},"
                              "\"spec\":{\"traffic\":[{\"configurationName\":\"shop\",\"percent\":100}]},"
                              "\"status\":{\"traffic\":[{\"revisionName\":\"shop-%d\",\"percent\":100}]}}",
                              serving));
}

static int begin(UNUSED void **state)
{
    cache.store = store_new();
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

TEST(beyond_the_limit_only_idle_siblings_are_left_out_and_that_is_known)
{
    int32_t percent = 0;

    add_revisions(MOST_SIBLINGS);
    route_to_latest(0);
    assert_true(input_of(MOST_SIBLINGS - 1)->count == MOST_SIBLINGS &&
                !snapshot.facts.rollout_input.incomplete);

    add_revisions(200);
    route_to_latest(198);

    const struct rollout_input *in = input_of(199);

    FOR_EACH_SIBLING (sibling, in)
        percent += sibling->percent;
    assert_true(in->count == MOST_SIBLINGS && in->incomplete && percent == 100);
    assert_string_equal(in->own->name, "shop-199");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(beyond_the_limit_only_idle_siblings_are_left_out_and_that_is_known,
                                        begin, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
