#include "settings/service_settings.h"

#include "settings/findings.h"
#include "settings/schedule.h"

struct service_settings {
    int32_t min, max, pin;
    msec pin_ends;
    struct schedule *schedule;
};

/* Its number is NO_BOUND when the annotation is absent or bad. */
static struct setting_value read_count(enum service_setting row, struct pairs annotations,
                                       const struct findings *findings)
{
    struct setting_value value = {.number = NO_BOUND};
    struct pair given = setting_given(row, ON_SERVICE, annotations);
    if (given.key && !setting_parse(row, ON_SERVICE, given.value, &value))
        findings_report(findings, FINDING_ERROR, given.key, "%s: %s; it is ignored", given.key,
                        setting_complaint(row, ON_SERVICE, given.value).text);
    return value;
}

static struct schedule *read_schedule(struct pairs annotations, const struct findings *findings)
{
    struct pair given = setting_given(SET_SERVICE_SCHEDULE, ON_SERVICE, annotations);
    if (!given.key)
        return NULL;
    struct err err;
    struct schedule *schedule = schedule_parse(given.value, &err);
    if (!schedule)
        findings_report(findings, FINDING_ERROR, given.key,
                        "%s: \"%.200s\" is not a schedule (such as \"%s\"): %s; it is ignored", given.key,
                        given.value, setting_table[SET_SERVICE_SCHEDULE].example, err.text);
    return schedule;
}

static void check_keys(struct pairs annotations, const struct findings *findings)
{
    for (size_t i = 0; i < annotations.count; i++) {
        const char *key = annotations.items[i].key;
        /* The autoscaling prefix is for Knative's webhook to refuse. */
        if (setting_find(ON_SERVICE, key) < 0 && !has_prefix(key, AUTOSCALING_PREFIX))
            findings_unknown_key(findings, ON_SERVICE, key);
    }
}

struct service_settings *service_settings_parse(struct pairs annotations, const struct findings *findings)
{
    struct service_settings read = {0};
    read.min = (int32_t)read_count(SET_SERVICE_MIN, annotations, findings).number;
    read.max = (int32_t)read_count(SET_SERVICE_MAX, annotations, findings).number;
    read.schedule = read_schedule(annotations, findings);
    struct setting_value pin = read_count(SET_SERVICE_PIN, annotations, findings);
    read.pin = (int32_t)pin.number;
    read.pin_ends = pin.time;
    check_keys(annotations, findings);

    if (read.max == 0)
        read.max = NO_BOUND;
    if (read.max != NO_BOUND && read.min > read.max) {
        const char *key = setting_table[SET_SERVICE_MIN].keys[ON_SERVICE].name;
        findings_report(findings, FINDING_WARNING, key, "%s \"%d\" is above %s \"%d\"; the maximum wins", key,
                        read.min, setting_name(SET_SERVICE_MAX), read.max);
    }
    if (read.min == NO_BOUND && read.max == NO_BOUND && read.pin == NO_BOUND && !read.schedule)
        return NULL;
    return memcpy(xcalloc(1, sizeof read), &read, sizeof read);
}

void service_settings_free(struct service_settings *settings)
{
    if (settings)
        schedule_free(settings->schedule);
    free(settings);
}

struct service_bounds service_bounds_at(const struct service_settings *settings, msec wall)
{
    struct service_bounds bounds = {
        .min = NO_BOUND, .max = NO_BOUND, .pin = NO_BOUND, .pin_ends = NEVER, .next_change = NEVER};
    if (!settings)
        return bounds;
    bounds.min = settings->min;
    bounds.max = settings->max;
    if (settings->pin != NO_BOUND && wall < settings->pin_ends) {
        bounds.pin = settings->pin;
        bounds.pin_ends = bounds.next_change = settings->pin_ends;
    }
    if (settings->schedule)
        schedule_apply(settings->schedule, wall, &bounds);
    return bounds;
}
