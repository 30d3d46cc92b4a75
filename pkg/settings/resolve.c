#include "settings/table.h"

#include <math.h>

#define RPS_UTILIZATION 0.7
/* As on a Deployment. */
#define USUAL_PORTION ((struct portion){25, true})

static void apply_annotation(struct setting_value *values, uint8_t *sources, struct pairs annotations,
                             const struct pair *pair)
{
    int row = setting_find(ON_REVISION, pair->key);
    if (row < 0)
        return;
    const struct setting_key *key = &setting_table[row].keys[ON_REVISION];
    bool legacy = key->legacy && streq(pair->key, key->legacy);
    struct setting_value value;
    if ((legacy && pairs_get(annotations, key->name)) ||
        !setting_parse(row, ON_REVISION, pair->value, &value))
        return;
    if (row == SET_INITIAL_SCALE && value.number == 0 && values[SET_ALLOW_ZERO_INITIAL_SCALE].number == 0)
        return;
    values[row] = value;
    sources[row] = legacy ? FROM_LEGACY_ANNOTATION : FROM_ANNOTATION;
}

static void resolve_target(struct settings *settings, const struct setting_value *values,
                           int32_t container_concurrency)
{
    bool rps = settings->metric == METRIC_RPS, annotated = is_annotated(settings, SET_TARGET);
    settings->capacity = values[annotated ? SET_TARGET
                                : rps     ? SET_RPS_TARGET_DEFAULT
                                          : SET_CONCURRENCY_TARGET_DEFAULT]
                             .number;
    settings->capacity_is_container =
        !rps && container_concurrency > 0 &&
        (!annotated || has_wait_goal(settings) || settings->capacity > container_concurrency);
    if (settings->capacity_is_container)
        settings->capacity = container_concurrency;

    double utilization =
        rps ? RPS_UTILIZATION : utilization_of(values[SET_CONCURRENCY_TARGET_PERCENTAGE].number);
    if (is_annotated(settings, SET_TARGET_UTILIZATION))
        utilization = values[SET_TARGET_UTILIZATION].number / 100;
    settings->target = MAX(SMALLEST_TARGET, settings->capacity * utilization);
}

static struct portion portion_of(const struct settings *settings, const struct setting_value *values,
                                 enum setting setting)
{
    return is_annotated(settings, setting)
               ? (struct portion){(int32_t)values[setting].number, values[setting].percent}
               : USUAL_PORTION;
}

static void resolve_rollout(struct settings *settings, const struct setting_value *values)
{
    struct rollout_settings *rollout = &settings->rollout;
    bool given = is_annotated(settings, SET_MAX_SURGE) || is_annotated(settings, SET_MAX_UNAVAILABLE);
    rollout->max_surge = portion_of(settings, values, SET_MAX_SURGE);
    rollout->max_unavailable = portion_of(settings, values, SET_MAX_UNAVAILABLE);
    rollout->budgeted = given && (rollout->max_surge.amount > 0 || rollout->max_unavailable.amount > 0);
    rollout->warm = rollout->budgeted || values[SET_ROLLOUT].number != 0;
    rollout->standby = (msec)values[SET_STANDBY].number;
    rollout->always_schedulable = values[SET_ALWAYS_SCHEDULABLE].number != 0;
}

static int32_t pods_of(struct portion portion, int32_t size, int rounding)
{
    return portion.percent ? (int32_t)MIN(INT32_MAX, ((int64_t)size * portion.amount + rounding) / 100)
                           : portion.amount;
}

int32_t rollout_surge(const struct rollout_settings *settings, int32_t size)
{
    return pods_of(settings->max_surge, size, 99);
}

int32_t rollout_fewest_ready(const struct rollout_settings *settings, int32_t size)
{
    return MAX(0,
               size - MAX(rollout_surge(settings, size) == 0, pods_of(settings->max_unavailable, size, 0)));
}

void settings_resolve(struct settings *settings, const struct cluster_settings *cluster,
                      struct pairs annotations, int32_t container_concurrency)
{
    struct setting_value values[SETTING_COUNT];
    uint8_t sources[SETTING_COUNT];
    memcpy(values, cluster->values, sizeof values);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        sources[setting] = cluster->texts[setting] ? FROM_CONFIG_MAP : FROM_DEFAULT;
    for (size_t i = 0; i < annotations.count; i++)
        apply_annotation(values, sources, annotations, &annotations.items[i]);

    const struct setting_value *step = &values[SET_SCALE_DOWN_STEP];
    double panic_seconds =
        round(values[SET_STABLE_WINDOW].number * values[SET_PANIC_WINDOW].number / 100 / SECOND);
    *settings = (struct settings){
        .other_class = values[SET_CLASS].number == CLASS_OTHER,
        .container_concurrency = container_concurrency,
        .wait_goal = {values[SET_WAIT_GOAL].number, values[SET_WAIT_GOAL].time},
        .signals = values[SET_SIGNALS].number > 0 ? setting_given(SET_SIGNALS, ON_REVISION, annotations).value
                                                  : NULL,
        .signals_port = (uint16_t)values[SET_SIGNALS_PORT].number,
        .metric = (enum scaling_metric)values[SET_METRIC].number,
        .averaging = (enum averaging)values[SET_ALGORITHM].number,
        .burst_capacity = values[SET_BURST_CAPACITY].number,
        .activator_capacity = values[SET_ACTIVATOR_CAPACITY].number,
        .stable_window = (msec)values[SET_STABLE_WINDOW].number,
        .panic_window = MAX(1, (msec)panic_seconds) * SECOND,
        .panic_threshold = values[SET_PANIC_THRESHOLD].number / 100,
        .max_up_rate = values[SET_MAX_UP_RATE].number,
        .max_down_rate = values[SET_MAX_DOWN_RATE].number,
        .min_scale = (int32_t)values[SET_MIN_SCALE].number,
        .max_scale = (int32_t)values[SET_MAX_SCALE].number,
        .max_scale_limit = (int32_t)values[SET_MAX_SCALE_LIMIT].number,
        .initial_scale = (int32_t)values[SET_INITIAL_SCALE].number,
        .activation_scale = (int32_t)values[SET_ACTIVATION_SCALE].number,
        .spare_scale = (int32_t)values[SET_SPARE_SCALE].number,
        .scale_down_delay = (msec)values[SET_SCALE_DOWN_DELAY].number,
        .scale_down_step = {.amount = step->number, .percent = step->percent, .period = step->time},
        .scale_down_tolerance = values[SET_SCALE_DOWN_TOLERANCE].number / 100,
        .scale_to_zero = values[SET_SCALE_TO_ZERO].number != 0,
        .unrouted_to_zero = values[SET_UNROUTED_TO_ZERO].number != 0,
        .grace_period = (msec)values[SET_GRACE_PERIOD].number,
        .retention = (msec)values[SET_RETENTION].number,
        .keep_warm = (msec)values[SET_KEEP_WARM].number,
        .progress_deadline = (msec)values[SET_PROGRESS_DEADLINE].number,
        .activation_buffer = (msec)values[SET_ACTIVATION_BUFFER].number,
        .pending_period = (msec)values[SET_PENDING_PERIOD].number,
        .priority = (int32_t)values[SET_PRIORITY].number,
        .service_conditions = values[SET_SERVICE_CONDITIONS].number != 0,
        .deletion_cost = values[SET_DELETION_COST].number != 0,
    };
    memcpy(settings->sources, sources, sizeof sources);
    if (wants_one_queue(settings) && !is_annotated(settings, SET_BURST_CAPACITY))
        settings->burst_capacity = -1;
    resolve_target(settings, values, container_concurrency);
    resolve_rollout(settings, values);
}

/* The cluster's key that holds for an annotation which has no default of its own. */
static enum setting stand_in(const struct settings *settings, enum setting setting)
{
    bool rps = settings->metric == METRIC_RPS;
    if (setting == SET_BURST_CAPACITY && wants_one_queue(settings) && !is_annotated(settings, setting))
        return SET_WAIT_GOAL;
    if (setting == SET_TARGET && !is_annotated(settings, setting))
        return rps ? SET_RPS_TARGET_DEFAULT : SET_CONCURRENCY_TARGET_DEFAULT;
    if (setting == SET_TARGET_UTILIZATION && !is_annotated(settings, setting) && !rps)
        return SET_CONCURRENCY_TARGET_PERCENTAGE;
    return setting;
}

void settings_put_source(struct buf *out, const struct settings *settings, enum setting setting)
{
    if (setting == SET_TARGET && settings->capacity_is_container) {
        buf_puts(out, "containerConcurrency");
        return;
    }
    setting = stand_in(settings, setting);
    const struct setting_key *annotation = &setting_table[setting].keys[ON_REVISION];
    enum setting_source source = settings->sources[setting];
    if (is_annotated(settings, setting))
        buf_printf(out, "annotation %s", source == FROM_ANNOTATION ? annotation->name : annotation->legacy);
    else
        buf_printf(out, "%s %s",
                   source == FROM_DEFAULT ? "default" : setting_place_name(setting_home(setting)),
                   setting_name(setting));
}

const char *settings_text(const struct settings *settings, enum setting setting,
                          const struct cluster_settings *cluster, struct pairs annotations)
{
    if (is_annotated(settings, setting))
        return setting_given(setting, ON_REVISION, annotations).value;
    if (stand_in(settings, setting) == SET_WAIT_GOAL && setting == SET_BURST_CAPACITY)
        return "-1";
    return cluster->texts[setting] ? cluster->texts[setting] : setting_table[setting].fallback;
}
