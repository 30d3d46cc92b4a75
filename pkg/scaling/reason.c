#include "scaling/reason.h"

#include <math.h>

#define NO_SETTING SETTING_COUNT

static const struct {
    const char *name;
    enum setting setting;
    const char *words; /* for a rule whose reason is always the same */
} RULES[RULE_COUNT] = {
    [RULE_LOAD] = {"concurrency", SET_TARGET, NULL},
    [RULE_ACTIVATION_SCALE] = {"activation-scale", SET_ACTIVATION_SCALE, NULL},
    [RULE_SPARE] = {"spare-scale", SET_SPARE_SCALE, NULL},
    [RULE_UP_RATE] = {"max-scale-up-rate", SET_MAX_UP_RATE, NULL},
    [RULE_DOWN_RATE] = {"max-scale-down-rate", SET_MAX_DOWN_RATE, NULL},
    [RULE_DELAY] = {"scale-down-delay", SET_SCALE_DOWN_DELAY, NULL},
    [RULE_TOLERANCE] = {"scale-down-tolerance", SET_SCALE_DOWN_TOLERANCE, NULL},
    [RULE_STEP] = {"scale-down-step", SET_SCALE_DOWN_STEP, NULL},
    [RULE_ACTIVATION_HOLD] = {"activation-scale", SET_ACTIVATION_SCALE, NULL},
    [RULE_NO_SAMPLES] = {"no-samples", NO_SETTING, "the load of the pods is not known yet"},
    [RULE_RESTART] = {"restart", NO_SETTING, "the load from before this kpad took over is not known"},
    [RULE_BLIND] = {"pods-unscrapable", NO_SETTING,
                    "no pod can be scraped, and older requests are invisible"},
    [RULE_STARTING] = {"starting", NO_SETTING, "the revision is still starting"},
    [RULE_INITIAL_SCALE] = {"initial-scale", SET_INITIAL_SCALE, NULL},
    [RULE_MIN_SCALE] = {"min-scale", SET_MIN_SCALE, NULL},
    [RULE_SERVICE_MIN] = {"service-min-scale", NO_SETTING, NULL},
    [RULE_NO_ZERO] = {"enable-scale-to-zero", SET_SCALE_TO_ZERO, "enable-scale-to-zero is false"},
    [RULE_ACTIVATING] = {"activating", SET_PROGRESS_DEADLINE,
                         "no load, but the pods have time left to start"},
    [RULE_STABLE_WINDOW] = {"stable-window", SET_STABLE_WINDOW, "no load, but active for less than a window"},
    [RULE_ACTIVATOR] = {"activator", NO_SETTING, "the activator is being put in the path"},
    [RULE_RETENTION] = {"scale-to-zero-pod-retention-period", SET_RETENTION, NULL},
    [RULE_KEEP_WARM] = {"keep-warm", SET_KEEP_WARM, NULL},
    [RULE_GRACE] = {"scale-to-zero-grace-period", SET_GRACE_PERIOD, NULL},
    [RULE_PROBE] = {"activator-probe", NO_SETTING, "no load, but no probe has reached the activator yet"},
    [RULE_CENSUS] = {"last-look", NO_SETTING, "no load, but not every pod has shown that it is idle"},
    [RULE_MAX_SCALE] = {"max-scale", SET_MAX_SCALE, NULL},
    [RULE_SERVICE_MAX] = {"service-max-scale", NO_SETTING, NULL},
    [RULE_PIN] = {"service-pinned-scale", NO_SETTING, NULL},
    [RULE_NETWORK] = {"network", NO_SETTING, "the ServerlessService has no private Service yet"},
    [RULE_TIMED_OUT] = {"activation-timeout", SET_PROGRESS_DEADLINE, "no pod got ready in time"},
    [RULE_REPLACED] = {"replaced", NO_SETTING, NULL},
};

const char *rule_kind_name(enum rule_kind kind)
{
    static const char *const NAMES[] = {
        [RULE_IS_DEMAND] = "demand", [RULE_IS_HOLD] = "hold",       [RULE_IS_FLOOR] = "floor",
        [RULE_IS_GUARD] = "guard",   [RULE_IS_CEILING] = "ceiling", [RULE_IS_OVERRIDE] = "override",
    };

    return NAMES[kind];
}

static const char *metric_name(const struct facts *facts)
{
    return facts->settings->metric == METRIC_RPS ? "rps" : "concurrency";
}

static const struct share *share_behind(enum rule rule, const struct facts *facts)
{
    return rule == RULE_SERVICE_MIN   ? &facts->standing.min
           : rule == RULE_SERVICE_MAX ? &facts->standing.max
           : rule == RULE_PIN         ? &facts->standing.pin
                                      : NULL;
}

const char *rule_name(enum rule rule, const struct facts *facts)
{
    const struct share *share = share_behind(rule, facts);

    if (rule == RULE_LOAD)
        return facts->demand.allowed == 0 ? "idle" : facts->demand.panicking ? "panic" : metric_name(facts);
    return share && share->scheduled ? "service-scale-schedule" : RULES[rule].name;
}

/* Three digits are enough to read, but a small load must not look like none. */
static double readable(double value)
{
    return value >= 100 ? round(value) : value >= 0.1 ? round(value * 100) / 100 : ceil(value * 1000) / 1000;
}

static void put_load(struct buf *out, const struct facts *facts)
{
    const struct demand *demand = &facts->demand;
    double load = demand->panicking ? fmax(demand->stable, demand->panic) : demand->stable;

    if (load > 0)
        buf_printf(out, "%s %.10g over a target of %.10g", metric_name(facts), readable(load),
                   readable(facts->settings->target));
    else
        buf_puts(out, demand->allowed > 0 && !demand->panicking ? "a request is in flight" : "no load");
    if (demand->panicking && demand->allowed > demand->wanted)
        buf_printf(out, "; a panic keeps its peak of %d", demand->allowed);
    else if (demand->panicking)
        buf_puts(out, ", in panic");
    if (demand->wanted > demand->allowed)
        buf_printf(out, "; max-scale-up-rate %g allows %d of %d", facts->settings->max_up_rate,
                   demand->allowed, demand->wanted);
}

static void put_share(struct buf *out, enum rule rule, const struct facts *facts)
{
    const struct share *share = share_behind(rule, facts);

    if (share->scheduled)
        buf_printf(out, "service-scale-schedule sets %s=%d", rule == RULE_SERVICE_MIN ? "min" : "max",
                   share->total);
    else
        buf_printf(out, "%s %d", RULES[rule].name, share->total);
    if (share->percent != 100)
        buf_printf(out, ", of which %d at %d percent of the traffic", share->pods, share->percent);
}

static void put_period(struct buf *out, enum rule rule, msec period, int32_t pods)
{
    buf_printf(out, "%s %s keeps %d", RULES[rule].name, format_duration(period).text, pods);
}

void rule_put_reason(struct buf *out, enum rule rule, const struct facts *facts, const struct plan *plan)
{
    const struct settings *settings = facts->settings;
    const struct scale_down_step *step = &settings->scale_down_step;
    int32_t pods = plan->bounds[rule].pods;

    switch (rule) {
    case RULE_LOAD:
        put_load(out, facts);
        break;
    case RULE_SPARE:
        buf_printf(out, "spare-scale %d above ", settings->spare_scale);
        put_load(out, facts);
        break;
    case RULE_UP_RATE:
        buf_printf(out, "the load wants %d, and max-scale-up-rate never removes pods", facts->demand.wanted);
        break;
    case RULE_DOWN_RATE:
        buf_printf(out, "max-scale-down-rate %g keeps %d", settings->max_down_rate, pods);
        break;
    case RULE_DELAY:
        put_period(out, rule, settings->scale_down_delay, pods);
        break;
    case RULE_TOLERANCE:
        buf_printf(out, "scale-down-tolerance of %g percent keeps %d", settings->scale_down_tolerance * 100,
                   pods);
        break;
    case RULE_STEP:
        buf_printf(out, "scale-down-step of %g%s in %s keeps %d", step->amount,
                   step->percent ? " percent" : "", format_duration(step->period).text, pods);
        break;
    case RULE_RETENTION:
        put_period(out, rule, settings->retention, pods);
        break;
    case RULE_KEEP_WARM:
        put_period(out, rule, settings->keep_warm, pods);
        break;
    case RULE_GRACE:
        put_period(out, rule, settings->grace_period, pods);
        break;
    case RULE_SERVICE_MIN:
    case RULE_SERVICE_MAX:
    case RULE_PIN:
        put_share(out, rule, facts);
        break;
    case RULE_REPLACED:
        buf_printf(out, "it never started, no Route names it, and %s",
                   facts->standing.lineage.superseded ? "a newer revision is Ready" : "its pods failed");
        break;
    default:
        if (RULES[rule].words)
            buf_puts(out, RULES[rule].words);
        else
            buf_printf(out, "%s %d", RULES[rule].name, pods);
    }
}

bool rule_put_source(struct buf *out, enum rule rule, const struct facts *facts)
{
    const struct share *share = share_behind(rule, facts);

    if (share)
        buf_printf(out, "annotation on Route %s", share->route);
    else if (RULES[rule].setting != NO_SETTING)
        settings_put_source(out, facts->settings, RULES[rule].setting);
    return share || RULES[rule].setting != NO_SETTING;
}

void plan_put_reason(struct buf *out, const struct facts *facts, const struct plan *plan)
{
    enum rule rule = plan->rule;
    msec until = plan->bounds[rule].until;

    rule_put_reason(out, rule, facts, plan);
    if (rule == RULE_LOAD)
        return;
    if (until != NEVER)
        buf_printf(out, " until %s", format_timestamp(wall_at(facts->now, until)).text);
    if (share_behind(rule, facts) || RULES[rule].setting != NO_SETTING) {
        buf_puts(out, " (");
        rule_put_source(out, rule, facts);
        buf_puts(out, ")");
    }
    if (rule_kind(rule) == RULE_IS_CEILING) {
        buf_puts(out, "; ");
        put_load(out, facts);
    }
}
