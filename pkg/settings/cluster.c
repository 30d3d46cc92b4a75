/* The cluster's defaults, and how a ConfigMap changes them. */
#include <strings.h>

#include "settings/findings.h"

#define EXAMPLE_KEY "_example"

/* One ConfigMap on its way in. Nothing in `cluster` changes until all its keys have been weighed together. */
struct load {
    const struct cluster_settings *cluster;
    enum setting_place place;
    struct pairs data;
    const struct findings *findings;
    bool for_stock; /* only asks what stock would make of it */
    bool refused;
    struct setting_value values[SETTING_COUNT];
    const char *texts[SETTING_COUNT]; /* borrowed from `data` or `cluster` */
};

static struct setting_value default_value(enum setting setting)
{
    struct setting_value value = {0};
    if (setting_table[setting].fallback)
        setting_parse(setting, setting_home(setting), setting_table[setting].fallback, &value);
    return value;
}

struct cluster_settings *cluster_settings_new(void)
{
    struct cluster_settings *cluster = xcalloc(1, sizeof *cluster);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        cluster->values[setting] = default_value(setting);
    return cluster;
}

void cluster_settings_free(struct cluster_settings *cluster)
{
    for (enum setting setting = 0; cluster && setting < SETTING_COUNT; setting++)
        free(cluster->texts[setting]);
    if (cluster)
        pool_specs_free(&cluster->pools);
    free(cluster);
}

static bool same_value(struct setting_value a, struct setting_value b)
{
    return a.number == b.number && a.time == b.time && a.percent == b.percent;
}

static const char *or_default(const char *text, enum setting setting)
{
    return text ? text : setting_table[setting].fallback;
}

static bool changes(const struct load *load, enum setting setting)
{
    return !same_value(load->values[setting], load->cluster->values[setting]);
}

static void keep_last_good(struct load *load, enum setting setting)
{
    load->values[setting] = load->cluster->values[setting];
    load->texts[setting] = load->cluster->texts[setting];
}

static void refuse(struct load *load, enum setting setting, const char *cause)
{
    const char *given = setting_given(setting, load->place, load->data).key;
    const char *key = given ? given : setting_name(setting), *config_map = setting_place_name(load->place);
    keep_last_good(load, setting);
    load->refused = true;
    if (load->for_stock)
        findings_report(load->findings, FINDING_ERROR, key, "%s %s: %s", config_map, key, cause);
    else
        findings_report(load->findings, FINDING_ERROR, key, "%s %s: %s; it stays at %s", config_map, key,
                        cause, or_default(load->texts[setting], setting));
}

static void read_key(struct load *load, enum setting setting)
{
    const struct setting_row *row = &setting_table[setting];
    const char *text = setting_given(setting, load->place, load->data).value;
    bool nan = text && row->type == TYPE_NUMBER && strcasecmp(text, "nan") == 0;
    if (!row->keys[load->place].name || (load->for_stock && (row->keys[load->place].own || nan))) {
        keep_last_good(load, setting);
        return;
    }
    load->values[setting] = default_value(setting);
    load->texts[setting] = text;
    if (text && !setting_parse(setting, load->place, text, &load->values[setting]))
        refuse(load, setting, setting_complaint(setting, load->place, text).text);
}

static bool min_within_max(double min, double max)
{
    return max == 0 || min <= max;
}

static bool max_within_limit(double max, double limit)
{
    return limit == 0 || (max >= 1 && max <= limit);
}

static bool initial_scale_allowed(double initial, double zero_allowed)
{
    return initial > 0 || zero_allowed != 0;
}

static bool target_large_enough(double capacity, double percentage)
{
    return capacity * utilization_of(percentage) >= SMALLEST_TARGET;
}

/* Refuses the changed keys of the first pair that disagrees. Returns false when all agree. */
static bool refuse_contradiction(struct load *load)
{
    static const struct {
        enum setting a, b;
        bool (*agree)(double a, double b);
        const char *rule;
    } pairs[] = {
        {SET_MIN_SCALE, SET_MAX_SCALE, min_within_max, "the minimum cannot pass the maximum"},
        {SET_MAX_SCALE, SET_MAX_SCALE_LIMIT, max_within_limit, "the maximum must be from 1 to the limit"},
        {SET_INITIAL_SCALE, SET_ALLOW_ZERO_INITIAL_SCALE, initial_scale_allowed, "0 must be allowed first"},
        {SET_CONCURRENCY_TARGET_DEFAULT, SET_CONCURRENCY_TARGET_PERCENTAGE, target_large_enough,
         "they must give a target of 0.01 or more"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        enum setting a = pairs[i].a, b = pairs[i].b;
        if (pairs[i].agree(load->values[a].number, load->values[b].number))
            continue;
        struct err cause;
        err_set(&cause, "%s \"%.100s\" contradicts %s \"%.100s\", since %s", setting_name(a),
                or_default(load->texts[a], a), setting_name(b), or_default(load->texts[b], b), pairs[i].rule);
        if (changes(load, a))
            refuse(load, a, cause.text);
        if (changes(load, b))
            refuse(load, b, cause.text);
        return true;
    }
    return false;
}

/* Returns false for a ConfigMap that holds no settings. */
static bool weigh(struct load *load, const char *config_map)
{
    load->place = streq(config_map, CONFIG_AUTOSCALER) ? IN_CONFIG_AUTOSCALER : IN_CONFIG_DEPLOYMENT;
    if (!streq(config_map, setting_place_name(load->place)))
        return false;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        read_key(load, setting);
    /* This ends, because each round goes back towards the last good values, which agree. */
    while (refuse_contradiction(load))
        continue;
    return true;
}

/* Knative ships _example with the defaults, so any other value there is somebody's edit. */
static void check_example_line(const struct load *load, char *line)
{
    char *rest;
    const char *key = strtok_r(line, " \t:", &rest), *text = key ? strtok_r(NULL, " \t\r\"'", &rest) : NULL;
    int row = text ? setting_find(load->place, key) : -1;
    bool is_lost_pool = text && has_prefix(key, POOL_PREFIX) && !pairs_get(load->data, key);
    struct setting_value value;
    if (!is_lost_pool &&
        (row < 0 || setting_given(row, load->place, load->data).key ||
         (setting_parse(row, load->place, text, &value) && same_value(value, default_value(row)))))
        return;
    findings_report(load->findings, FINDING_WARNING, EXAMPLE_KEY,
                    "%s has %s: \"%.100s\" inside " EXAMPLE_KEY
                    ", where it has no effect; move it out, directly under data",
                    setting_place_name(load->place), key, text);
}

static void check_example(const struct load *load, const char *example)
{
    char *lines = xstrdup(example), *rest;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        check_example_line(load, line);
    free(lines);
}

static void check_other_keys(const struct load *load)
{
    for (size_t i = 0; i < load->data.count; i++) {
        const struct pair *pair = &load->data.items[i];
        if (streq(pair->key, EXAMPLE_KEY))
            check_example(load, pair->value);
        else if (has_prefix(pair->key, POOL_PREFIX) && load->place == IN_CONFIG_AUTOSCALER)
            continue;
        else if (setting_find(load->place, pair->key) < 0)
            findings_unknown_key(load->findings, load->place, pair->key);
    }
}

static void report_change(const struct load *load, enum setting setting)
{
    const char *from = load->cluster->texts[setting], *to = load->texts[setting],
               *key = setting_name(setting);
    findings_report(load->findings, FINDING_CHANGE, key, "%s %s changed from %s%s to %s%s",
                    setting_place_name(load->place), key, or_default(from, setting),
                    from ? "" : " (the default)", or_default(to, setting), to ? "" : " (the default)");
}

bool cluster_settings_load(struct cluster_settings *cluster, const char *config_map, struct pairs data,
                           const struct findings *findings)
{
    struct load load = {.cluster = cluster, .data = data, .findings = findings};
    if (!weigh(&load, config_map))
        return false;
    check_other_keys(&load);

    bool changed = load.place == IN_CONFIG_AUTOSCALER && pool_specs_load(&cluster->pools, data, findings);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (changes(&load, setting)) {
            report_change(&load, setting);
            changed = true;
        }
        char *text = load.texts[setting] ? xstrdup(load.texts[setting]) : NULL;
        free(cluster->texts[setting]);
        cluster->texts[setting] = text;
        cluster->values[setting] = load.values[setting];
    }
    return changed;
}

bool settings_stock_accepts(const char *config_map, struct pairs data, const struct findings *findings)
{
    struct cluster_settings *defaults = cluster_settings_new();
    struct load load = {.cluster = defaults, .data = data, .findings = findings, .for_stock = true};
    weigh(&load, config_map);
    cluster_settings_free(defaults);
    return !load.refused;
}
