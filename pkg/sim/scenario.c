#include "sim/scenario.h"

#include <string.h>

#include "base/parse.h"
#include "settings/table.h"

static bool take_workloads(struct pairs places[PLACE_COUNT], int32_t *concurrency,
                           const struct manifests *manifests, struct err *err)
{
    const struct workload *chosen = NULL;

    places[IN_CONFIG_AUTOSCALER] = manifests->autoscaler_config;
    places[IN_CONFIG_DEPLOYMENT] = manifests->deployment_config;
    for (const struct workload *workload = manifests->workloads; workload; workload = workload->next) {
        if (workload->service_annotations.count > 0)
            places[ON_SERVICE] = workload->service_annotations;
        if (!workload->has_revision || (workload->component && !streq(workload->component, "predictor")))
            continue;
        if (chosen)
            return err_set(err, "a replay is of one revision, but the files have both %s:%d and %s:%d",
                           chosen->file, chosen->line, workload->file, workload->line);
        chosen = workload;
        places[ON_REVISION] = workload->annotations;
        *concurrency = workload->container_concurrency;
    }
    return true;
}

/* Replaces the row's pair, in either spelling. */
static void put_pair(struct arena *arena, struct pairs *pairs, enum setting_place place, int row,
                     const char *value)
{
    struct pair *items = arena_alloc(arena, pairs->count + 1, sizeof *items);
    size_t count = 0;

    for (size_t i = 0; i < pairs->count; i++)
        if (setting_find(place, pairs->items[i].key) != row)
            items[count++] = pairs->items[i];
    items[count++] = (struct pair){setting_table[row].keys[place].name, value};
    *pairs = (struct pairs){items, count};
}

/* An annotation is preferred, since it beats whatever the files say. */
static int find_key(const char *key, enum setting_place *place)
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
    int32_t *concurrency = &scenario->options.container_concurrency;
    enum setting_place place;
    char key[200];

    if (!equals)
        return err_set(err, "\"%s\" is not KEY=VALUE, such as target=10", assignment);
    snprintf(key, sizeof key, "%.*s", (int)(equals - assignment), assignment);
    if (streq(key, "containerConcurrency"))
        return (parse_int32(equals + 1, concurrency) && *concurrency >= 0) ||
               err_set(err, "containerConcurrency \"%s\" is not a whole number of 0 or more", equals + 1);

    int row = find_key(key, &place);

    if (row < 0)
        return err_set(err, "there is no setting \"%s\"; kpad check --all -f FILE lists them", key);
    put_pair(&scenario->arena, &places[place], place, row, equals + 1);
    return true;
}

static void keep_first_error(void *arg, enum finding finding, UNUSED const char *key, const char *message)
{
    struct err *err = arg;

    if (finding == FINDING_ERROR && !*err->text)
        err_set(err, "%s", message);
}

bool scenario_build(struct scenario *scenario, const struct manifests *manifests,
                    const char *const *assignments, size_t count, struct err *err)
{
    struct pairs places[PLACE_COUNT] = {0};
    struct findings findings = {keep_first_error, err};

    *scenario = (struct scenario){.cluster = cluster_settings_new()};
    if (!take_workloads(places, &scenario->options.container_concurrency, manifests, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!assign(scenario, places, assignments[i], err))
            return false;
    *err->text = '\0';
    cluster_settings_load(scenario->cluster, CONFIG_AUTOSCALER, places[IN_CONFIG_AUTOSCALER], &findings);
    cluster_settings_load(scenario->cluster, CONFIG_DEPLOYMENT, places[IN_CONFIG_DEPLOYMENT], &findings);
    settings_check_annotations(scenario->cluster, places[ON_REVISION], &findings);
    service_settings_free(service_settings_parse(places[ON_SERVICE], &findings));
    scenario->service = service_settings_resolve(places[ON_SERVICE], places[ON_REVISION], "template");
    scenario->options.cluster = scenario->cluster;
    scenario->options.annotations = places[ON_REVISION];
    scenario->options.service = scenario->service;
    return !*err->text;
}

void scenario_free(struct scenario *scenario)
{
    service_settings_free(scenario->service);
    cluster_settings_free(scenario->cluster);
    arena_free(scenario->arena);
}
