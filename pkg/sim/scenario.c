#include "sim/scenario.h"

#include <string.h>

#include "base/parse.h"

bool workload_is_played(const struct workload *workload)
{
    return workload->has_revision && (!workload->component || streq(workload->component, "predictor"));
}

static bool take_workloads(struct pairs places[PLACE_COUNT], int32_t *concurrency,
                           const struct scenario_source *source, struct err *err)
{
    const struct manifests *manifests = &source->manifests;
    const struct workload *chosen = NULL, *only = source->only;

    places[IN_CONFIG_AUTOSCALER] = manifests->autoscaler_config;
    places[IN_CONFIG_DEPLOYMENT] = manifests->deployment_config;
    for (const struct workload *workload = manifests->workloads; workload; workload = workload->next) {
        if (only && !(streq(workload->name, only->name) && streq(workload->namespace, only->namespace)))
            continue;
        if (workload->service_annotations.count > 0)
            places[ON_SERVICE] = workload->service_annotations;
        if (!workload_is_played(workload))
            continue;
        if (chosen)
            return err_set(err,
                           "a replay is of one revision, but the files have both %s:%d and %s:%d; "
                           "kpad replay plays several if the trace has a column \"service\"",
                           chosen->file, chosen->line, workload->file, workload->line);
        chosen = workload;
        places[ON_REVISION] = workload->annotations;
        *concurrency = workload->container_concurrency;
    }
    return true;
}

/* Replaces the key's pair, in either spelling. */
static void put_pair(struct arena *arena, struct pairs *pairs, enum setting_place place, struct pair pair)
{
    int row = setting_find(place, pair.key);
    struct pair *items = arena_alloc(arena, pairs->count + 1, sizeof *items);
    size_t count = 0;

    for (size_t i = 0; i < pairs->count; i++)
        if (row < 0 ? !streq(pairs->items[i].key, pair.key) : setting_find(place, pairs->items[i].key) != row)
            items[count++] = pairs->items[i];
    items[count++] = pair;
    *pairs = (struct pairs){items, count};
}

int scenario_find_key(const char *key, enum setting_place *place)
{
    static const enum setting_place PLACES[] = {ON_REVISION, ON_SERVICE, IN_CONFIG_AUTOSCALER,
                                                IN_CONFIG_DEPLOYMENT};
    static const char *const PREFIXES[] = {"", AUTOSCALING_PREFIX, SERVING_PREFIX};

    for (size_t i = 0; i < COUNT_OF(PLACES) * COUNT_OF(PREFIXES); i++) {
        char whole[256];

        snprintf(whole, sizeof whole, "%s%s", PREFIXES[i % COUNT_OF(PREFIXES)], key);
        *place = PLACES[i / COUNT_OF(PREFIXES)];

        int row = setting_find(*place, whole);

        if (row >= 0)
            return row;
    }
    return -1;
}

static bool assign(struct scenario *scenario, struct pairs places[PLACE_COUNT], const char *assignment,
                   struct err *err)
{
    const char *equals = strchr(assignment, '=');
    int32_t *concurrency = &scenario->container_concurrency;
    enum setting_place place;
    char key[200];

    if (!equals)
        return err_set(err, "\"%s\" is not KEY=VALUE, such as target=10", assignment);
    snprintf(key, sizeof key, "%.*s", (int)(equals - assignment), assignment);
    if (streq(key, "containerConcurrency"))
        return (parse_int32(equals + 1, concurrency) && *concurrency >= 0) ||
               err_set(err, "containerConcurrency \"%s\" is not a whole number of 0 or more", equals + 1);
    if (has_prefix(key, POOL_PREFIX)) {
        put_pair(&scenario->arena, &places[IN_CONFIG_AUTOSCALER], IN_CONFIG_AUTOSCALER,
                 (struct pair){arena_strdup(&scenario->arena, key), equals + 1});
        return true;
    }

    int row = scenario_find_key(key, &place);

    if (row < 0)
        return err_set(err, "there is no setting \"%s\"; kpad check --all -f FILE lists them", key);
    put_pair(&scenario->arena, &places[place], place,
             (struct pair){setting_table[row].keys[place].name, equals + 1});
    return true;
}

static void keep_first_error(void *arg, enum finding finding, UNUSED const char *key, const char *message)
{
    struct err *err = arg;

    if (finding == FINDING_ERROR && !*err->text)
        err_set(err, "%s", message);
}

static bool assign_all(struct scenario *scenario, struct pairs places[PLACE_COUNT],
                       const struct assignments *assignments, struct err *err)
{
    for (size_t i = 0; i < assignments->count; i++)
        if (!assign(scenario, places, assignments->items[i], err))
            return false;
    return true;
}

static struct pairs only_stock(struct arena *arena, struct pairs pairs)
{
    struct pair *items = arena_alloc(arena, pairs.count + 1, sizeof *items);
    size_t count = 0;

    for (size_t i = 0; i < pairs.count; i++)
        if (!settings_stock_ignores(pairs.items[i].key))
            items[count++] = pairs.items[i];
    return (struct pairs){items, count};
}

static bool resolve(struct scenario *scenario, const struct pairs places[PLACE_COUNT], struct err *err)
{
    struct findings findings = {keep_first_error, err};
    struct pairs annotations = places[ON_REVISION];

    *err->text = '\0';
    cluster_settings_load(scenario->cluster, CONFIG_AUTOSCALER, places[IN_CONFIG_AUTOSCALER], &findings);
    cluster_settings_load(scenario->cluster, CONFIG_DEPLOYMENT, places[IN_CONFIG_DEPLOYMENT], &findings);
    settings_check_annotations(scenario->cluster, annotations, &findings);
    settings_resolve(&scenario->settings, scenario->cluster, annotations, scenario->container_concurrency);
    service_settings_free(service_settings_parse(places[ON_SERVICE], &findings));
    scenario->service = service_settings_resolve(places[ON_SERVICE], annotations, "template");
    if (scenario->settings.signals)
        scenario->signals = signal_list_parse(scenario->settings.signals, err);
    if (scenario->settings.other_class)
        return err_set(err, "the revision is of the class \"%.200s\", and kpad scales only " KPA_CLASS,
                       settings_text(&scenario->settings, SET_CLASS, scenario->cluster, annotations));
    return !*err->text;
}

bool scenario_build(struct scenario *scenario, const struct scenario_source *source,
                    const struct assignments *changes, struct err *err)
{
    struct pairs places[PLACE_COUNT] = {0};

    *scenario = (struct scenario){
        .cluster = cluster_settings_new(), .start_time = source->start_time, .stop_time = source->stop_time};
    if (!take_workloads(places, &scenario->container_concurrency, source, err) ||
        !assign_all(scenario, places, &source->assignments, err) ||
        !assign_all(scenario, places, changes, err))
        return false;
    if (source->stock)
        for (enum setting_place place = 0; place < PLACE_COUNT; place++)
            places[place] = only_stock(&scenario->arena, places[place]);
    return resolve(scenario, places, err);
}

void scenario_free(struct scenario *scenario)
{
    service_settings_free(scenario->service);
    signal_list_free(scenario->signals);
    cluster_settings_free(scenario->cluster);
    arena_free(scenario->arena);
}

struct simulation_options scenario_options(const struct scenario *scenario)
{
    return (struct simulation_options){.settings = &scenario->settings,
                                       .service = scenario->service,
                                       .signals = scenario->signals,
                                       .stop_time = scenario->stop_time};
}
