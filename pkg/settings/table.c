#include "settings/table.h"

#include <math.h>

/* clang-format off */
#define ANY            {-INFINITY, INFINITY, false, false, false}
#define AT_LEAST(n)    {n, INFINITY, false, false, false}
#define ABOVE(n)       {n, INFINITY, .above_low = true}
#define FROM_TO(a, b)  {a, b, false, false, false}
#define UP_TO(n)       {0, n, .above_low = true}
#define UNDER(n)       {0, n, .below_high = true}
#define BURST_CAPACITY {0, INFINITY, .or_minus_one = true}

#define CONFIG(key, range)             [IN_CONFIG_AUTOSCALER] = {key, NULL, range, false}
#define OWN_CONFIG(key, range)         [IN_CONFIG_AUTOSCALER] = {key, NULL, range, true}
#define ANNOTATION(key, range)         [ON_REVISION] = {AUTOSCALING_PREFIX key, NULL, range, false}
#define OWN_ANNOTATION(key, range)     [ON_REVISION] = {AUTOSCALING_PREFIX key, NULL, range, true}
#define RENAMED(key, legacy, range)    [ON_REVISION] = {AUTOSCALING_PREFIX key, AUTOSCALING_PREFIX legacy, range, false}
#define SERVICE_ANNOTATION(key, range) [ON_SERVICE] = {SERVING_PREFIX key, NULL, range, true}

/* Ranges of Knative's own keys are those of its webhook, which differ between ConfigMap and annotation. */
const struct setting_row setting_table[ROW_COUNT] = {
    [SET_CLASS] = {
        {CONFIG("pod-autoscaler-class", ANY), ANNOTATION("class", ANY)},
        TYPE_CLASS, KPA_CLASS, KPA_CLASS,
        "The autoscaler of a revision. kpad leaves every other class alone."},
    [SET_WAIT_GOAL] = {
        {OWN_CONFIG("wait-goal", ANY), OWN_ANNOTATION("wait-goal", ANY)},
        TYPE_GOAL, "off", "99% within 1s",
        "How long requests may wait for a pod. It takes the place of the utilization, the windows and panic."},
    [SET_METRIC] = {
        {ANNOTATION("metric", ANY)},
        TYPE_METRIC, "concurrency", "rps",
        "What counts as load: requests in flight, or requests a second."},
    [SET_TARGET] = {
        {ANNOTATION("target", AT_LEAST(0.01))},
        TYPE_NUMBER, NULL, "10",
        "The load that one pod can take. For concurrency, at most a containerConcurrency that is not 0."},
    [SET_CONCURRENCY_TARGET_DEFAULT] = {
        {CONFIG("container-concurrency-target-default", ABOVE(0))},
        TYPE_NUMBER, "100", "50",
        "The concurrency that one pod can take, without a target or a containerConcurrency."},
    [SET_RPS_TARGET_DEFAULT] = {
        {CONFIG("requests-per-second-target-default", AT_LEAST(0.01))},
        TYPE_NUMBER, "200", "150",
        "The requests a second that one pod can take, without a target."},
    [SET_TARGET_UTILIZATION] = {
        {RENAMED("target-utilization-percentage", "targetUtilizationPercentage", FROM_TO(1, 100))},
        TYPE_NUMBER, NULL, "80",
        "How full to run each pod. Without it, the next key for concurrency, and 70 for rps."},
    [SET_CONCURRENCY_TARGET_PERCENTAGE] = {
        {CONFIG("container-concurrency-target-percentage", UP_TO(100))},
        TYPE_NUMBER, "70", "80",
        "How full to run each pod, for concurrency. A value up to 1 is a fraction, so 1 means 100%."},
    [SET_SIGNALS] = {
        {OWN_ANNOTATION("signals", ANY)},
        TYPE_SIGNALS, NULL, "vllm:kv_cache_usage_perc=0.7; cpu=70%",
        "More to scale on, each with what one pod should carry. The one that needs most pods wins."},
    [SET_SIGNALS_PORT] = {
        {OWN_ANNOTATION("signals-port", ANY)},
        TYPE_PORT, NULL, "8002",
        "The port of the application's metrics page. Without it, the container's serving port."},
    [SET_SIGNALS_PATH] = {
        {OWN_ANNOTATION("signals-path", ANY)},
        TYPE_PATH, "/metrics", "/actuator/prometheus",
        "The path of the application's metrics page."},
    [SET_ALGORITHM] = {
        {RENAMED("metric-aggregation-algorithm", "metricAggregationAlgorithm", ANY)},
        TYPE_ALGORITHM, "linear", "weighted-exponential",
        "How a window is averaged: evenly, or with more weight on recent seconds."},
    [SET_BURST_CAPACITY] = {
        {CONFIG("target-burst-capacity", BURST_CAPACITY),
         RENAMED("target-burst-capacity", "targetBurstCapacity", BURST_CAPACITY)},
        TYPE_NUMBER, "211", "200",
        "The activator stays in the path while spare capacity is below this. -1 is always; 0 is only at zero."},
    [SET_ACTIVATOR_CAPACITY] = {
        {CONFIG("activator-capacity", AT_LEAST(1))},
        TYPE_NUMBER, "100", "200",
        "The load that one activator takes, which decides how many serve a revision."},
    [SET_STABLE_WINDOW] = {
        {CONFIG("stable-window", FROM_TO(6 * SECOND, HOUR)), ANNOTATION("window", FROM_TO(6 * SECOND, HOUR))},
        TYPE_SECONDS, "60s", "90s",
        "The time over which load is averaged."},
    [SET_PANIC_WINDOW] = {
        {CONFIG("panic-window-percentage", FROM_TO(1, 100)),
         RENAMED("panic-window-percentage", "panicWindowPercentage", FROM_TO(1, 100))},
        TYPE_NUMBER, "10", "20",
        "The short window that catches bursts, as a share of the stable window."},
    [SET_PANIC_THRESHOLD] = {
        {CONFIG("panic-threshold-percentage", ANY),
         RENAMED("panic-threshold-percentage", "panicThresholdPercentage", FROM_TO(110, 1000))},
        TYPE_NUMBER, "200", "150",
        "Panic starts when the short window needs this share of the ready pods. No pod leaves in panic."},
    [SET_MAX_UP_RATE] = {
        {CONFIG("max-scale-up-rate", ABOVE(1)), OWN_ANNOTATION("max-scale-up-rate", ABOVE(1))},
        TYPE_NUMBER, "1000", "2",
        "One decision asks for at most the ready pods times this."},
    [SET_MAX_DOWN_RATE] = {
        {CONFIG("max-scale-down-rate", ABOVE(1)), OWN_ANNOTATION("max-scale-down-rate", ABOVE(1))},
        TYPE_NUMBER, "2", "1.1",
        "One decision keeps at least the ready pods divided by this, rounded down."},
    [SET_MIN_SCALE] = {
        {CONFIG("min-scale", AT_LEAST(0)), RENAMED("min-scale", "minScale", AT_LEAST(0))},
        TYPE_INTEGER, "0", "1",
        "The fewest pods of a revision, unless it is unreachable."},
    [SET_MAX_SCALE] = {
        {CONFIG("max-scale", AT_LEAST(0)), RENAMED("max-scale", "maxScale", AT_LEAST(0))},
        TYPE_INTEGER, "0", "10",
        "The most pods of a revision; 0 is no maximum. It beats every minimum."},
    [SET_MAX_SCALE_LIMIT] = {
        {CONFIG("max-scale-limit", AT_LEAST(0))},
        TYPE_INTEGER, "0", "100",
        "The largest max-scale that Knative's webhook admits; 0 is no limit."},
    [SET_INITIAL_SCALE] = {
        {CONFIG("initial-scale", AT_LEAST(0)), RENAMED("initial-scale", "initialScale", AT_LEAST(0))},
        TYPE_INTEGER, "1", "2",
        "The pods that a new revision must reach once, to become Ready."},
    [SET_ALLOW_ZERO_INITIAL_SCALE] = {
        {CONFIG("allow-zero-initial-scale", ANY)},
        TYPE_BOOL, "false", "true",
        "Whether initial-scale may be 0."},
    [SET_ACTIVATION_SCALE] = {
        {ANNOTATION("activation-scale", AT_LEAST(2))},
        TYPE_INTEGER, NULL, "3",
        "The fewest pods while there is any load."},
    [SET_SPARE_SCALE] = {
        {OWN_CONFIG("spare-scale", AT_LEAST(0)), OWN_ANNOTATION("spare-scale", AT_LEAST(0))},
        TYPE_INTEGER, "0", "2",
        "Pods to add to those that the load needs, while there is load."},
    [SET_SCALE_DOWN_DELAY] = {
        {CONFIG("scale-down-delay", AT_LEAST(0)), RENAMED("scale-down-delay", "scaleDownDelay", FROM_TO(0, HOUR))},
        TYPE_SECONDS, "0s", "15m",
        "How long the load must stay lower before pods leave."},
    [SET_SCALE_DOWN_STEP] = {
        {OWN_CONFIG("scale-down-step", ANY), OWN_ANNOTATION("scale-down-step", ANY)},
        TYPE_STEP, "off", "2/1m",
        "The most pods, or the largest share of them, that may leave in any one period."},
    [SET_SCALE_DOWN_TOLERANCE] = {
        {OWN_CONFIG("scale-down-tolerance", UNDER(100)), OWN_ANNOTATION("scale-down-tolerance", UNDER(100))},
        TYPE_PERCENT, "0", "10",
        "A pod leaves only once load is this far below what the remaining pods are meant to take."},
    [SET_SCALE_TO_ZERO] = {
        {CONFIG("enable-scale-to-zero", ANY)},
        TYPE_BOOL, "true", "false",
        "Whether an idle revision may lose its last pod."},
    [SET_UNROUTED_TO_ZERO] = {
        {OWN_CONFIG("scale-unrouted-to-zero", ANY)},
        TYPE_BOOL, "false", "true",
        "Lets a revision that no Route names reach zero although enable-scale-to-zero is false."},
    [SET_GRACE_PERIOD] = {
        {CONFIG("scale-to-zero-grace-period", ABOVE(0))},
        TYPE_DURATION, "30s", "45s",
        "How long the activator is in the path before the last pod leaves."},
    [SET_RETENTION] = {
        {CONFIG("scale-to-zero-pod-retention-period", AT_LEAST(0)),
         RENAMED("scale-to-zero-pod-retention-period", "scaleToZeroPodRetentionPeriod", FROM_TO(0, HOUR))},
        TYPE_DURATION, "0s", "5m",
        "How long the last pod stays once the revision is idle."},
    [SET_KEEP_WARM] = {
        {OWN_CONFIG("keep-warm", AT_LEAST(0)), OWN_ANNOTATION("keep-warm", AT_LEAST(0))},
        TYPE_DURATION, "0s", "24h",
        "The same as the retention period, without its limit of an hour. The longer of the two applies."},
    [SET_ROLLOUT] = {
        {OWN_CONFIG("rollout", ANY), OWN_ANNOTATION("rollout", ANY)},
        TYPE_ROLLOUT, "off", "warm",
        "With warm, a revision gets the pods for its coming traffic before the traffic."},
    [SET_MAX_SURGE] = {
        {OWN_ANNOTATION("rollout-max-surge", AT_LEAST(0))},
        TYPE_PORTION, NULL, "25%",
        "The extra pods that a rollout may use. It is 25% if only the next key is set."},
    [SET_MAX_UNAVAILABLE] = {
        {OWN_ANNOTATION("rollout-max-unavailable", AT_LEAST(0))},
        TYPE_PORTION, NULL, "1",
        "The ready pods that a rollout may do without, up to 100%. It is 25% if only the key above is set."},
    [SET_STANDBY] = {
        {OWN_CONFIG("rollout-standby", AT_LEAST(0)), OWN_ANNOTATION("rollout-standby", AT_LEAST(0))},
        TYPE_DURATION, "0s", "10m",
        "How long a revision that has lost traffic keeps the pods for it, in case of a rollback."},
    [SET_PROGRESS_DEADLINE] = {
        {[IN_CONFIG_DEPLOYMENT] = {"progress-deadline", "progressDeadline", ABOVE(0), false},
         [ON_REVISION] = {SERVING_PREFIX "progress-deadline", NULL, AT_LEAST(0), false}},
        TYPE_SECONDS, "600s", "120s",
        "How long pods have to become ready."},
    [SET_ALWAYS_SCHEDULABLE] = {
        {[IN_CONFIG_DEPLOYMENT] = {"pod-is-always-schedulable", NULL, ANY, false}},
        TYPE_BOOL, "false", "true",
        "Whether a pod that finds no node is about to get one, so that a rollout waits for it."},
    [SET_ACTIVATION_BUFFER] = {
        {OWN_CONFIG("activation-timeout-buffer", AT_LEAST(0))},
        TYPE_DURATION, "30s", "1m",
        "Added to the progress deadline, before a revision that does not wake goes back to zero."},
    [SET_PENDING_PERIOD] = {
        {OWN_CONFIG("pending-min-scale-period", AT_LEAST(0))},
        TYPE_DURATION, "0s", "1h",
        "How long a revision that no Route has claimed keeps its minimum; 0s is for ever."},
    [SET_SERVICE_CONDITIONS] = {
        {OWN_CONFIG("enable-service-conditions", ANY)},
        TYPE_BOOL, "true", "false",
        "Whether a failed wake-up shows on the Service too, which Argo CD reports as Degraded."},
    [SET_DELETION_COST] = {
        {OWN_CONFIG("enable-pod-deletion-cost", ANY)},
        TYPE_BOOL, "true", "false",
        "Whether kpad sets pods' deletion costs, so that idle pods leave before busy ones."},
    [SET_PRIORITY] = {
        {OWN_ANNOTATION("priority", ANY)},
        TYPE_INTEGER, "0", "10",
        "In a full pool, who is served first among the Services of one namespace. The higher wins."},

    [SET_SERVICE_MIN] = {
        {SERVICE_ANNOTATION("service-min-scale", AT_LEAST(0))},
        TYPE_COUNT_UNTIL, NULL, "3",
        "The fewest pods of the whole Service, shared by the traffic split."},
    [SET_SERVICE_MAX] = {
        {SERVICE_ANNOTATION("service-max-scale", AT_LEAST(0))},
        TYPE_COUNT_UNTIL, NULL, "20",
        "The most pods over all the revisions that get traffic; 0 is no maximum."},
    [SET_SERVICE_SCHEDULE] = {
        {SERVICE_ANNOTATION("service-scale-schedule", ANY)},
        TYPE_SCHEDULE, NULL, "Mon-Fri 08:00-18:00 Europe/Berlin min=5",
        "Weekly windows that replace the Service's minimum or maximum."},
    [SET_SERVICE_PIN] = {
        {SERVICE_ANNOTATION("service-pinned-scale", AT_LEAST(0))},
        TYPE_COUNT_UNTIL, NULL, "4 until 2030-01-02T15:00:00Z",
        "Gives the Service this many pods in all, whatever its load and other bounds; 0 stops it."},
    [SET_SERVICE_STANDBY] = {
        {SERVICE_ANNOTATION("service-standby", FROM_TO(1, 100))},
        TYPE_STANDBY, NULL, "shop-00007=100%",
        "Keeps that revision sized for that share of the Service's load, whatever traffic it has."},
};
/* clang-format on */

/* Annotations share a long prefix. One character after it tells most apart, which keeps decisions quick. */
static bool same_key(const char *known, const char *key, size_t telling)
{
    return known && known[telling] == key[telling] && streq(known, key);
}

int setting_find(enum setting_place place, const char *key)
{
    size_t telling = place == ON_REVISION ? strlen(AUTOSCALING_PREFIX) : 0;
    if (strlen(key) <= telling)
        return -1;
    for (int row = 0; row < ROW_COUNT; row++) {
        const struct setting_key *known = &setting_table[row].keys[place];
        if (same_key(known->name, key, telling) || same_key(known->legacy, key, telling))
            return row;
    }
    return -1;
}

struct pair setting_given(int row, enum setting_place place, struct pairs pairs)
{
    const struct setting_key *key = &setting_table[row].keys[place];
    const char *value = key->name ? pairs_get(pairs, key->name) : NULL;
    if (value)
        return (struct pair){key->name, value};
    value = key->legacy ? pairs_get(pairs, key->legacy) : NULL;
    return (struct pair){value ? key->legacy : NULL, value};
}

enum setting_place setting_home(int row)
{
    enum setting_place place = IN_CONFIG_AUTOSCALER;
    while (place < ON_SERVICE && !setting_table[row].keys[place].name)
        place++;
    return place;
}

const char *setting_name(int row)
{
    const char *key = setting_table[row].keys[setting_home(row)].name, *slash = strchr(key, '/');
    return slash ? slash + 1 : key;
}

const char *setting_place_name(enum setting_place place)
{
    static const char *const names[] = {CONFIG_AUTOSCALER, CONFIG_DEPLOYMENT, "a revision",
                                        "a Service or Route"};
    _Static_assert(COUNT_OF(names) == PLACE_COUNT, "each place has a name");
    return names[place];
}

bool settings_stock_ignores(const char *key)
{
    for (enum setting_place place = 0; place < PLACE_COUNT; place++) {
        int row = setting_find(place, key);
        if (row >= 0)
            return setting_table[row].keys[place].own;
    }
    return has_prefix(key, POOL_PREFIX);
}
