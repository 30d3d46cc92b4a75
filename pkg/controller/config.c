#include "controller/config.h"

#include <strings.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/parse.h"

enum { AUTOSCALER, DEPLOYMENT, NETWORK, LOGGING, OBSERVABILITY, ELECTION, MAP_COUNT };

struct config {
    struct config_options options;
    bool started;
    struct config_map *maps[MAP_COUNT]; /* owned; each NULL until seen */
};

struct config *config_new(const struct config_options *options)
{
    struct config *config = xcalloc(1, sizeof *config);

    config->options = *options;
    return config;
}

static void free_map(struct config_map *map)
{
    object_free(map ? &map->object : NULL);
}

void config_free(struct config *config)
{
    for (int i = 0; i < MAP_COUNT; i++)
        free_map(config->maps[i]);
    free(config);
}

static struct pairs data_of(const struct config_map *map)
{
    return map ? map->data : (struct pairs){0};
}

bool config_has_autoscaler(const struct config *config)
{
    return config->maps[AUTOSCALER];
}

struct pairs config_election(const struct config *config)
{
    return data_of(config->maps[ELECTION]);
}

struct pairs config_observability(const struct config *config)
{
    return data_of(config->maps[OBSERVABILITY]);
}

void config_note_start(struct config *config)
{
    config->started = true;
}

void config_log_finding(UNUSED void *arg, enum finding finding, const char *key, const char *message)
{
    enum log_level level = finding == FINDING_ERROR     ? LOG_ERROR
                           : finding == FINDING_WARNING ? LOG_WARNING
                                                        : LOG_INFO;

    LOG(level, FIELDS(LOG_TEXT("setting", key)), "%s", message);
}

static void apply_settings(struct config *config, const struct config_map *map)
{
    if (cluster_settings_load(store_settings(config->options.store), map->object.name, map->data,
                              &(struct findings){config_log_finding, NULL}))
        store_enqueue_all(config->options.store);
}

static bool sets_rollout_duration(struct pairs data)
{
    const char *text = pairs_get(data, "rollout-duration");
    int32_t seconds;

    text = text ? text : pairs_get(data, "rolloutDuration");
    return text && parse_int32(text, &seconds) && seconds > 0;
}

static void apply_network(struct config *config, const struct config_map *map)
{
    static const char *const MODES[] = {
        [MESH_AUTO] = "auto", [MESH_ENABLED] = "enabled", [MESH_DISABLED] = "disabled"};
    const char *mode = pairs_get(map->data, "mesh-compatibility-mode");
    const char *passthrough = pairs_get(map->data, "enable-mesh-pod-addressability");
    size_t known = 0;

    store_set_routes_gradual(config->options.store, sets_rollout_duration(map->data));
    while (mode && known < COUNT_OF(MODES) && strcasecmp(mode, MODES[known]) != 0)
        known++;
    if (known < COUNT_OF(MODES))
        config->options.scraping->mesh = (enum mesh_mode)known;
    else
        log_error("%s: mesh-compatibility-mode \"%s\" is not auto, enabled or disabled; keeping %s",
                  map->object.name, mode, MODES[config->options.scraping->mesh]);

    bool enabled = false;

    if (!passthrough || parse_bool(passthrough, &enabled))
        config->options.scraping->passthrough = enabled;
    else
        log_error("%s: enable-mesh-pod-addressability \"%s\" is not true or false, and is ignored",
                  map->object.name, passthrough);
}

static void apply_logging(UNUSED struct config *config, const struct config_map *map)
{
    const char *name = pairs_get(map->data, "loglevel.autoscaler"),
               *zap = pairs_get(map->data, "zap-logger-config");
    struct err err;
    cJSON *json = zap ? json_parse(zap, strlen(zap), &err) : NULL;
    enum log_level level = LOG_INFO;

    if (zap && *zap && !json)
        log_error("%s: zap-logger-config is ignored: %s", map->object.name, err.text);
    if (!name || !*name)
        name = json_text(JSON_AT(json, "level"));
    if (!*name || log_parse_level(name, &level))
        log_set_level(level);
    else
        log_error("%s: \"%s\" is not a log level, such as info or debug, and is ignored", map->object.name,
                  name);
    cJSON_Delete(json);
}

static void note_late_change(struct config *config, const struct config_map *map)
{
    if (config->started)
        log_info("%s changed; kpad reads it at start, so restart it to apply that", map->object.name);
}

void config_put(struct config *config, const cJSON *json)
{
    const struct config_options *options = &config->options;
    const struct {
        const char *name;
        void (*apply)(struct config *config, const struct config_map *map);
    } maps[MAP_COUNT] = {
        [AUTOSCALER] = {CONFIG_AUTOSCALER, apply_settings},
        [DEPLOYMENT] = {CONFIG_DEPLOYMENT, apply_settings},
        [NETWORK] = {"config-network", apply_network},
        [LOGGING] = {options->logging, apply_logging},
        [OBSERVABILITY] = {options->observability, note_late_change},
        [ELECTION] = {options->election, note_late_change},
    };

    for (int i = 0; i < MAP_COUNT; i++) {
        if (!streq(maps[i].name, json_text(JSON_AT(json, "metadata", "name"))))
            continue;

        struct config_map *old = config->maps[i];
        struct config_map *map = OBJECT_AS(config_map, object_decode(KIND_CONFIG_MAP, json, clock_now()));

        config->maps[i] = map;
        if (!old || !pairs_equal(old->data, map->data))
            maps[i].apply(config, map);
        free_map(old);
    }
}
