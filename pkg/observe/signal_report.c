#include "observe/signal_report.h"

#include "base/json.h"

static double mean_value(const struct signal_state *signal)
{
    return signal->pods > 0 ? signal->total / signal->pods : NAN;
}

static char *summarize(const struct signal_state *signal, const struct signal_set *set)
{
    const struct signal_spec *spec = signal->spec;
    struct buf text = {0};

    if (signal->pods > 0)
        buf_printf(&text, "%s per pod now", signal_amount(spec, mean_value(signal)).text);
    else
        buf_puts(&text, "no value now");
    buf_printf(&text, " (target %s)", signal_amount(spec, spec->target).text);
    if (signal->pods > 0)
        buf_printf(&text, ", from %d of %d pods", signal->pods, MAX(signal->pods, set->replicas));
    if (signals_count(set))
        buf_printf(&text, "; its average wants %d pod%s", signal->demand.allowed,
                   signal->demand.allowed == 1 ? "" : "s");
    else
        buf_puts(&text, "; it adds no pods while there are no requests");
    return buf_take(&text);
}

static cJSON *describe(const struct signal_state *signal, const struct signal_set *set)
{
    cJSON *json = cJSON_CreateObject();
    char *summary = summarize(signal, set);

    cJSON_AddStringToObject(json, "name", signal->spec->name);
    if (signal->pods > 0)
        cJSON_AddNumberToObject(json, "value", mean_value(signal));
    cJSON_AddNumberToObject(json, "target", signal->spec->target);
    json_add_integer(json, "demand", signal->demand.allowed);
    cJSON_AddBoolToObject(json, "leads", signal == set->leader);
    json_add_integer(json, "measuredPods", signal->pods);
    cJSON_AddNumberToObject(json, "stable", signal->demand.stable * signal->spec->target);
    cJSON_AddNumberToObject(json, "panic", signal->demand.panic * signal->spec->target);
    cJSON_AddBoolToObject(json, "missing", signal->missing);
    if (signal->reason) {
        cJSON_AddStringToObject(json, "reason", signal->reason);
        cJSON_AddStringToObject(json, "message", signal->detail);
    }
    cJSON_AddStringToObject(json, "summary", summary);
    free(summary);
    return json;
}

void explain_signals(cJSON *json, const struct facts *facts)
{
    const struct signal_set *set = facts->measured.signals;
    struct signal_set *unmeasured =
        set ? NULL
            : signal_set_follow(NULL,
                                &(struct view){.settings = facts->settings}); /* of a revision that sleeps */

    set = set ? set : unmeasured;
    if (!set)
        return;

    cJSON *array = cJSON_AddArrayToObject(json, "signals");

    for (size_t i = 0; i < set->list->count; i++)
        cJSON_AddItemToArray(array, describe(&set->signals[i], set));
    signal_set_free(unmeasured);
}

void put_signal_gauges(struct metric_sink *sink, const struct metric_point *revision, enum signal_gauge gauge,
                       const struct signal_set *set)
{
    for (size_t i = 0; i < set->list->count; i++) {
        const struct signal_state *signal = &set->signals[i];
        const double values[] = {
            [GAUGE_VALUE] = mean_value(signal),
            [GAUGE_TARGET] = signal->spec->target,
            [GAUGE_DEMAND] = signal->demand.allowed,
            [GAUGE_MISSING] = signal->missing,
        };

        if (isfinite(values[gauge]))
            metric_put_labelled(sink, revision, "signal", signal->spec->name, values[gauge]);
    }
}
