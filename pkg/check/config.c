/* The cluster's settings: in ConfigMaps, or in the KnativeServing of Knative's operator. */
#include <ctype.h>

#include "base/parse.h"
#include "check/review.h"

#define DEFAULT_KEY "container-concurrency"
#define LIMIT_KEY "container-concurrency-max-limit"
#define ZERO_KEY "allow-container-concurrency-zero"

static bool is_defaults_key(const char *key)
{
    return streq(key, DEFAULT_KEY) || streq(key, LIMIT_KEY) || streq(key, ZERO_KEY);
}

static void read_bounded(struct review *review, const struct string_map *data, const char *key, int32_t low,
                         int32_t high, int32_t *value)
{
    const cJSON *node = string_map_node(data, key);
    int32_t read;

    if (node && parse_int32(json_text(node), &read) && read >= low && read <= high)
        *value = read;
    else if (node)
        review_error(review, node, CONFIG_DEFAULTS " %s: \"%.100s\" is not a whole number from %d to %d", key,
                     json_text(node), low, high);
}

/* Knative ships _example with a default of 0, so any other value there is somebody's edit. */
static void check_defaults_example(struct review *review, const struct string_map *data)
{
    static const char LINE[] = "\n" DEFAULT_KEY ":";
    const cJSON *example = string_map_node(data, "_example");
    const char *text = json_text(example);
    const char *line = has_prefix(text, LINE + 1) ? text : strstr(text, LINE);
    const char *value = line ? strchr(line, ':') + 1 : "0";

    if (value[strspn(value, " \"'")] != '0' && !string_map_node(data, DEFAULT_KEY))
        review_warning(review, example,
                       CONFIG_DEFAULTS " has " DEFAULT_KEY
                                       " inside _example, where it has no effect; move it "
                                       "out, directly under data");
}

static void load_defaults(struct review *review, const struct string_map *data)
{
    struct concurrency_defaults *defaults = &review->concurrency;
    const cJSON *zero = string_map_node(data, ZERO_KEY);

    *defaults = USUAL_CONCURRENCY;
    defaults->given = true;
    read_bounded(review, data, LIMIT_KEY, 1, INT32_MAX, &defaults->limit);
    read_bounded(review, data, DEFAULT_KEY, 0, defaults->limit, &defaults->value);
    if (zero && !parse_bool(json_text(zero), &defaults->zero_allowed))
        review_error(review, zero, CONFIG_DEFAULTS " " ZERO_KEY ": \"%.100s\" is not true or false",
                     json_text(zero));
    check_defaults_example(review, data);
}

static void warn_of_strays(struct review *review, const cJSON *data)
{
    const cJSON *item;

    cJSON_ArrayForEach (item, data)
        if (item->string && setting_find(IN_CONFIG_AUTOSCALER, item->string) >= 0)
            review_warning(review, item, "this key works only in the ConfigMap " CONFIG_AUTOSCALER);
}

static bool is_config_map_key(const char *key)
{
    const char *at = key;

    while (isalnum((unsigned char)*at) || (*at && strchr("-_.", *at)))
        at++;
    return at > key && !*at;
}

/* Reports and leaves out the keys that cannot work in the ConfigMap `name`. */
static struct string_map take_data(struct review *review, const char *name, const cJSON *node)
{
    struct string_map all = take_string_map(review, node), data = string_map_new(review, all.count, node);

    for (size_t i = 0; i < all.count; i++) {
        const char *key = all.items[i].key;

        if (!is_config_map_key(key))
            review_error(
                review, all.nodes[i],
                "Kubernetes refuses \"%.200s\" as a ConfigMap's key, which has only letters, digits, "
                "-, _ and dots; an annotation's prefix does not belong here",
                key);
        else if (is_defaults_key(key) ? !streq(name, CONFIG_DEFAULTS) : names_container_concurrency(key))
            review_error(review, all.nodes[i], "%s has no effect in %s; set %s in " CONFIG_DEFAULTS, key,
                         name, is_defaults_key(key) ? key : DEFAULT_KEY);
        else
            string_map_add(&data, key, all.items[i].value, all.nodes[i]);
    }
    return data;
}

static bool holds_settings(const char *name)
{
    return streq(name, CONFIG_AUTOSCALER) || streq(name, CONFIG_DEPLOYMENT) || streq(name, CONFIG_DEFAULTS);
}

static void load(struct review *review, const char *name, const cJSON *node)
{
    struct manifests *manifests = review->manifests;
    struct string_map data = take_data(review, name, node);
    bool autoscaler = streq(name, CONFIG_AUTOSCALER), defaults = streq(name, CONFIG_DEFAULTS);
    struct pairs *kept = autoscaler ? &manifests->autoscaler_config : &manifests->deployment_config;

    if (defaults ? review->concurrency.given : kept->count > 0)
        review_warning(review, node, "this replaces an earlier ConfigMap of the same name");
    manifests->config_maps++;
    manifests->autoscaler_config_given |= autoscaler;
    if (defaults) {
        warn_of_strays(review, node);
        load_defaults(review, &data);
    } else {
        *kept = string_map_pairs(&data);
        cluster_settings_load(manifests->cluster, name, *kept, FINDINGS_IN(review, &data));
    }
}

/* Tekton, for one, has a config-defaults too. */
static bool is_another_products(const char *name, const cJSON *object)
{
    const char *namespace = json_text(JSON_AT(object, "metadata", "namespace"));
    const cJSON *item;

    cJSON_ArrayForEach (item, JSON_AT(object, "data"))
        if (item->string && is_defaults_key(item->string))
            return false;
    return streq(name, CONFIG_DEFAULTS) && *namespace && !streq(namespace, "knative-serving");
}

static void load_kserve_config(struct review *review, const cJSON *deploy)
{
    struct err err;
    cJSON *json = deploy ? json_parse(json_text(deploy), strlen(json_text(deploy)), &err) : NULL;

    if (deploy && !json)
        review_error(review, deploy, "deploy: %s", err.text);
    review->kserve_mode = review_keep(review, "%s", json_text(JSON_AT(json, "defaultDeploymentMode")));
    cJSON_Delete(json);
}

static bool review_config_map(struct review *review, const cJSON *object)
{
    const char *name = json_text(JSON_AT(object, "metadata", "name"));
    const cJSON *data = JSON_AT(object, "data");

    if (streq(name, "inferenceservice-config")) {
        load_kserve_config(review, JSON_AT(data, "deploy"));
        return true;
    }
    if (!holds_settings(name) || is_another_products(name, object)) {
        warn_of_strays(review, data);
        return false;
    }
    expect_identity(review, "v1");
    expect_fields(review, object,
                  FIELD_NAMES("apiVersion", "kind", "metadata", "data", "binaryData", "immutable"));
    take_metadata(review, object);
    find_misplaced_config(review, data, "data");
    load(review, name, data);
    return true;
}

static void review_operator(struct review *review, const cJSON *object)
{
    const cJSON *config = JSON_AT(object, "spec", "config"), *section;

    take_metadata(review, object);
    find_misplaced_config(review, config, "spec.config.autoscaler or spec.config.defaults");
    if (!expect_map(review, config))
        return;
    cJSON_ArrayForEach (section, config) {
        /* The operator takes a ConfigMap's name with or without its prefix. */
        const char *name = review_keep(
            review, "%s%s", has_prefix(section->string, "config-") ? "" : "config-", section->string);

        if (holds_settings(name)) {
            load(review, name, section);
        } else {
            take_string_map(review, section);
            warn_of_strays(review, section);
        }
    }
}

bool review_config(struct review *review)
{
    if (streq(review->manifest->kind, "ConfigMap"))
        return review_config_map(review, review->manifest->json);
    if (!streq(review->manifest->kind, "KnativeServing"))
        return false;
    expect_identity(review, NULL);
    review_operator(review, review->manifest->json);
    return true;
}
