/* A routed revision keeps its minimum, in whatever order the watches deliver a rollout. */
#include "unit.h"

#include "seeded.h"
#include "store/cache.h"
#include "store/snapshot.h"

enum { SEEDS = 300, REVISIONS = 3, STEPS = 12, MINIMUM = 3, EVENTS_LIMIT = 8 * STEPS };

/* What one watch has yet to deliver. Within a watch the order is kept. */
struct stream {
    enum kind kind;
    cJSON *events[EVENTS_LIMIT];
    int targets[EVENTS_LIMIT]; /* of a Route: the set of revisions that it names; of a Revision: its number */
    int count, delivered;
};

struct story {
    struct cache cache;
    struct stream routes, revisions, autoscalers;
    int version;
    int named;  /* the set of revisions that the last delivered Route names */
    int active; /* and of those whose last delivered label is not reserve */
};

static void add(struct story *story, struct stream *stream, const char *name, int target, char *rest)
{
    char *text = xasprintf(
        "{\"metadata\":{\"namespace\":\"n\",\"name\":\"%s\",\"uid\":\"%s\",\"resourceVersion\":\"%d\",%s}",
        name, name, ++story->version, rest);

    stream->targets[stream->count] = target;
    stream->events[stream->count] = cJSON_Parse(text);
    assert_non_null(stream->events[stream->count++]);
    free(text);
    free(rest);
}

static const char *const NAMES[REVISIONS] = {"shop-1", "shop-2", "shop-3"};

/* The last revision is asked for as the latest, the others by name. */
static void add_route(struct story *story, int spec, int status)
{
    add(story, &story->routes, "shop", 1 << spec | 1 << status,
        xasprintf("\"labels\":{}},\"spec\":{\"traffic\":[{\"%s\":\"%s\",\"percent\":100}]},"
                  "\"status\":{\"traffic\":[{\"revisionName\":\"%s\",\"percent\":100}]}",
                  spec == REVISIONS - 1 ? "configurationName" : "revisionName",
                  spec == REVISIONS - 1 ? "shop" : NAMES[spec], NAMES[status]));
}

/* The PodAutoscaler's own word on reachability is always the misleading one. */
static void add_label(struct story *story, int revision, const char *state)
{
    static const char ANNOTATIONS[] = "\"annotations\":{\"autoscaling.knative.dev/min-scale\":\"3\","
                                      "\"autoscaling.knative.dev/class\":\"" KPA_CLASS "\"}";

    add(story, &story->revisions, NAMES[revision], revision,
        xasprintf("%s,\"labels\":{\"serving.knative.dev/configuration\":\"shop\",\"serving.knative.dev/"
                  "routingState\":\"%s\","
                  "\"serving.knative.dev/configurationGeneration\":\"%d\"}}",
                  ANNOTATIONS, state, revision + 1));
    add(story, &story->autoscalers, NAMES[revision], revision,
        xasprintf("%s},\"spec\":{\"reachability\":\"Unreachable\"}", ANNOTATIONS));
}

static int write_story(struct story *story, struct dice *dice)
{
    int routed = 0;

    for (int revision = 0; revision < REVISIONS; revision++)
        add_label(story, revision, revision == routed ? "pending" : "reserve");
    add_route(story, routed, routed);
    for (int step = 0; step < STEPS; step++) {
        int next = (routed + 1 + roll(dice, REVISIONS - 1)) % REVISIONS;

        add_route(story, next, routed);
        add_route(story, next, next);
        add_label(story, next, "active");
        add_label(story, routed, "reserve");
        routed = next;
    }
    return routed;
}

static void deliver(struct story *story, struct stream *stream)
{
    cJSON *event = stream->events[stream->delivered];
    int target = stream->targets[stream->delivered++];
    const char *state = json_text(JSON_AT(event, "metadata", "labels", "serving.knative.dev/routingState"));

    if (stream->kind == KIND_ROUTE)
        story->named = target;
    if (stream->kind == KIND_REVISION)
        story->active =
            streq(state, "reserve") ? story->active & ~(1 << target) : story->active | 1 << target;
    cache_put(&story->cache, stream->kind, event, (struct sighting){.source = FROM_EVENT});
    cJSON_Delete(event);
}

/* -1 while the PodAutoscaler has not been delivered. */
static int32_t minimum_of(struct story *story, int revision)
{
    struct revision_state *state = store_find_revision(story->cache.store, key_of("n", NAMES[revision]).text);
    struct snapshot snapshot;

    if (!state || !revision_is_scalable(state))
        return -1;
    snapshot_gather(&snapshot, story->cache.store, state, (struct instant){0});
    plan_make(&snapshot.plan, &snapshot.facts);
    return snapshot.plan.bounds[RULE_MIN_SCALE].pods;
}

static void play(struct story *story, struct dice *dice, uint64_t seed)
{
    struct stream *streams[] = {&story->routes, &story->revisions, &story->autoscalers};

    for (int left = story->version; left > 0;) {
        struct stream *stream = streams[roll(dice, COUNT_OF(streams))];

        for (int burst = 1 + roll(dice, 12); burst > 0 && stream->delivered < stream->count;
             burst--, left--) {
            deliver(story, stream);
            for (int revision = 0; revision < REVISIONS; revision++)
                if ((story->named | story->active) & 1 << revision && minimum_of(story, revision) == 0)
                    fail_msg("seed %ju: %s lost its minimum", (uintmax_t)seed, NAMES[revision]);
        }
    }
}

TEST(a_routed_revision_never_dips_and_an_unrouted_one_is_let_go)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct dice dice = {seed};
        struct story story = {.routes.kind = KIND_ROUTE,
                              .revisions.kind = KIND_REVISION,
                              .autoscalers.kind = KIND_AUTOSCALER,
                              .active = ~0};
        struct store *store = story.cache.store = store_new();
        int routed = write_story(&story, &dice);

        play(&story, &dice, seed);
        for (int revision = 0; revision < REVISIONS; revision++)
            assert_int_equal(minimum_of(&story, revision), revision == routed ? MINIMUM : 0);

        cache_clear(&story.cache);
        for (struct work_item *item; (item = store_dequeue(store));) {
            assert_true(item_is_unused(item));
            store_drop(store, item);
        }
        assert_true(!store_first_revision(store) && !store_first_service(store));
        store_free(store);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_routed_revision_never_dips_and_an_unrouted_one_is_let_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
