/* A revision's scaling settings, resolved from one table at the time of each decision. Pure. */
#pragma once

#include "base/buf.h"
#include "base/err.h"
#include "base/pairs.h"
#include "base/times.h"
#include "settings/wait_goal.h"

#define AUTOSCALING_PREFIX "autoscaling.knative.dev/"
#define SERVING_PREFIX "serving.knative.dev/"
#define KPA_CLASS "kpa.autoscaling.knative.dev"
#define HPA_CLASS "hpa.autoscaling.knative.dev"
#define CONFIG_AUTOSCALER "config-autoscaler"
#define CONFIG_DEPLOYMENT "config-deployment"

enum setting {
    SET_CLASS,
    SET_WAIT_GOAL,
    SET_METRIC,
    SET_TARGET,
    SET_CONCURRENCY_TARGET_DEFAULT,
    SET_RPS_TARGET_DEFAULT,
    SET_TARGET_UTILIZATION,
    SET_CONCURRENCY_TARGET_PERCENTAGE,
    SET_SIGNALS,
    SET_SIGNALS_PORT,
    SET_SIGNALS_PATH,
    SET_ALGORITHM,
    SET_BURST_CAPACITY,
    SET_ACTIVATOR_CAPACITY,
    SET_STABLE_WINDOW,
    SET_PANIC_WINDOW,
    SET_PANIC_THRESHOLD,
    SET_MAX_UP_RATE,
    SET_MAX_DOWN_RATE,
    SET_MIN_SCALE,
    SET_MAX_SCALE,
    SET_MAX_SCALE_LIMIT,
    SET_INITIAL_SCALE,
    SET_ALLOW_ZERO_INITIAL_SCALE,
    SET_ACTIVATION_SCALE,
    SET_SPARE_SCALE,
    SET_SCALE_DOWN_DELAY,
    SET_SCALE_DOWN_STEP,
    SET_SCALE_DOWN_TOLERANCE,
    SET_SCALE_TO_ZERO,
    SET_UNROUTED_TO_ZERO,
    SET_GRACE_PERIOD,
    SET_RETENTION,
    SET_KEEP_WARM,
    SET_ROLLOUT,
    SET_MAX_SURGE,
    SET_MAX_UNAVAILABLE,
    SET_STANDBY,
    SET_PROGRESS_DEADLINE,
    SET_ALWAYS_SCHEDULABLE,
    SET_ACTIVATION_BUFFER,
    SET_PENDING_PERIOD,
    SET_SERVICE_CONDITIONS,
    SET_DELETION_COST,
    SET_PRIORITY,
    SETTING_COUNT,
};

enum setting_source { FROM_DEFAULT, FROM_CONFIG_MAP, FROM_ANNOTATION, FROM_LEGACY_ANNOTATION };
enum scaling_metric { METRIC_CONCURRENCY, METRIC_RPS };
enum averaging { AVERAGE_LINEAR, AVERAGE_WEIGHTED };

/* At most `amount` pods, or percent of the pods, go in any `period`. Off when `period` is 0. */
struct scale_down_step {
    double amount;
    bool percent;
    msec period;
};

/* A count, or a whole percentage of some pods. */
struct portion {
    int32_t amount;
    bool percent;
};

struct rollout_settings {
    bool warm, budgeted; /* a budget is warm too */
    struct portion max_surge, max_unavailable;
    msec standby;            /* 0 is off */
    bool always_schedulable; /* a pod that finds no node will get one */
};

/* For a Service of `size` pods. The surge is rounded up and the unavailable pods down, as on a Deployment:
 * with 25% for both, 10 pods have a surge of 3, and 8 must be ready. */
int32_t rollout_surge(const struct rollout_settings *settings, int32_t size);
int32_t rollout_fewest_ready(const struct rollout_settings *settings, int32_t size);

struct settings {
    bool other_class;              /* the revision is not kpad's to scale */
    bool capacity_is_container;    /* containerConcurrency decides the capacity */
    uint16_t signals_port;         /* 0 for the container's serving port */
    const char *signals;           /* a valid list with entries, borrowed from the annotations; or NULL */
    int32_t container_concurrency; /* 0 is no limit */
    struct wait_goal wait_goal;
    enum scaling_metric metric;
    enum averaging averaging;
    double capacity, target; /* of one pod: in all, and times the utilisation; may be infinite */
    double burst_capacity, activator_capacity;
    msec stable_window, panic_window;                     /* whole seconds, at least one */
    double panic_threshold;                               /* a ratio: 2 for 200% */
    double max_up_rate, max_down_rate;                    /* above 1; may be infinite */
    int32_t min_scale, max_scale;                         /* a maximum of 0 is none */
    int32_t max_scale_limit;                              /* likewise */
    int32_t initial_scale, activation_scale, spare_scale; /* the last two are 0 when not set */
    msec scale_down_delay;
    struct scale_down_step scale_down_step;
    double scale_down_tolerance; /* a fraction below 1 */
    bool scale_to_zero, unrouted_to_zero;
    msec grace_period, retention, keep_warm;
    struct rollout_settings rollout;
    msec progress_deadline, activation_buffer;
    msec pending_period; /* 0 is off */
    int32_t priority;    /* in a pool, among the Services of its namespace */
    bool service_conditions, deletion_cost;
    uint8_t sources[SETTING_COUNT]; /* of enum setting_source */
};

static inline bool is_annotated(const struct settings *settings, enum setting setting)
{
    return settings->sources[setting] >= FROM_ANNOTATION;
}

static inline bool has_wait_goal(const struct settings *settings)
{
    return settings->wait_goal.share > 0;
}

/* Requests wait least in one queue for all pods, and only the activator can hold that. */
static inline bool wants_one_queue(const struct settings *settings)
{
    return has_wait_goal(settings) && settings->container_concurrency > 0;
}

/* Where findings go. `key` is the key that each is about; `message` is a whole sentence that names it. */
enum finding { FINDING_CHANGE, FINDING_WARNING, FINDING_ERROR };
struct findings {
    void (*report)(void *arg, enum finding finding, const char *key, const char *message);
    void *arg;
};

/* The cluster's defaults, from config-autoscaler and config-deployment. */
struct cluster_settings;

struct cluster_settings *cluster_settings_new(void);
void cluster_settings_free(struct cluster_settings *cluster); /* accepts NULL */
/* Applies a ConfigMap's whole data; one of another name is ignored. A bad value is an error that gives a
 * valid example, and its key keeps its last good value. Reports each change, old and new, and warns of near
 * misses and of keys edited inside _example. Returns true if a value changed. `findings` may be NULL. */
bool cluster_settings_load(struct cluster_settings *cluster, const char *config_map, struct pairs data,
                           const struct findings *findings);

/* An annotation beats the ConfigMap, which beats the default; a bad annotation is ignored. Keeps no memory.
 */
void settings_resolve(struct settings *settings, const struct cluster_settings *cluster,
                      struct pairs annotations, int32_t container_concurrency);
/* Reports what is wrong with a revision's annotations. Bad values, quoted, keys that have no effect there
 * and contradictions that Knative's webhook refuses are errors; near misses and other contradictions are
 * warnings. */
void settings_check_annotations(const struct cluster_settings *cluster, struct pairs annotations,
                                const struct findings *findings);

/* Appends where a value came from: "annotation autoscaling.knative.dev/minScale", "config-autoscaler
 * min-scale" or "default min-scale". For SET_TARGET and SET_TARGET_UTILIZATION, whatever stands in for them.
 */
void settings_put_source(struct buf *out, const struct settings *settings, enum setting setting);

/* For going back to Knative's own autoscaler, "stock". */

/* Whether this is a config-autoscaler key, or a whole annotation key, that kpad reads and stock ignores. */
bool settings_stock_ignores(const char *key);
/* Whether stock, which exits on any bad value, would start with this data in that ConfigMap. Only the keys
 * that kpad reads are judged. Each cause goes to `findings`, which may be NULL, as an error. */
bool settings_stock_accepts(const char *config_map, struct pairs data, const struct findings *findings);
