#include "settings/service_settings.h"

#include "base/clock.h"
#include "base/parse.h"
#include "settings/findings.h"
#include "settings/schedule.h"

struct count {
    int32_t pods; /* NO_BOUND when the annotation is absent or bad */
    msec ends;    /* wall time, or NEVER */
};

/* What one object's annotations say. */
struct layer {
    struct count min, max, pin;
    struct schedule *schedule;
    struct standby_request standby;
};

struct service_settings {
    struct layer own, template;
    char revision[]; /* whose template that is */
};

/* A duration cannot be an end, since an annotation does not say when it was set. So for a value such as
 * "8 until 2h" or "8 for 3d", this shows the one to paste. */
static struct err suggest_end(const char *text)
{
    const char *space = strrchr(text, ' ');
    int pods = (int)strspn(text, DIGITS);
    struct err advice = {""};
    int64_t nanoseconds;

    if (!space || pods == 0 || pods > 9 || text[pods] != ' ')
        return advice;

    char *word = xstrdup(space + 1), *days = strchr(word, 'd');

    if (days && !days[1])
        *days = 'h';

    msec duration = parse_duration(word, &nanoseconds) && nanoseconds > 0
                        ? nanoseconds / NANOSECONDS_PER_MSEC * (days ? 24 : 1)
                        : HOUR;

    err_set(&advice, "; for %s from now, write \"%.*s until %s\"", format_duration(duration).text, pods, text,
            format_timestamp(clock_wall() + duration).text);
    free(word);
    return advice;
}

static struct count read_count(enum service_setting row, struct pairs annotations,
                               const struct findings *findings)
{
    struct setting_value value = {.number = NO_BOUND, .time = NEVER};
    struct pair given = setting_given(row, ON_SERVICE, annotations);
    if (given.key && !setting_parse(row, ON_SERVICE, given.value, &value))
        findings_report(findings, FINDING_ERROR, given.key, "%s: %s; it is ignored%s", given.key,
                        setting_complaint(row, ON_SERVICE, given.value).text, suggest_end(given.value).text);
    return (struct count){(int32_t)value.number, value.time};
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

static struct standby_request read_standby(struct pairs annotations, const struct findings *findings)
{
    struct count count = read_count(SET_SERVICE_STANDBY, annotations, findings);
    struct standby_request standby = {.percent = MAX(0, count.pods), .ends = count.ends};
    const char *text = setting_given(SET_SERVICE_STANDBY, ON_SERVICE, annotations).value;
    if (standby.percent > 0)
        memcpy(standby.revision, text, strcspn(text, "="));
    return standby;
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

static struct layer read_layer(struct pairs annotations, const struct findings *findings)
{
    struct layer layer;
    layer.min = read_count(SET_SERVICE_MIN, annotations, findings);
    layer.max = read_count(SET_SERVICE_MAX, annotations, findings);
    layer.schedule = read_schedule(annotations, findings);
    layer.pin = read_count(SET_SERVICE_PIN, annotations, findings);
    layer.standby = read_standby(annotations, findings);
    if (layer.max.pods > 0 && layer.min.pods > layer.max.pods) {
        const char *key = setting_table[SET_SERVICE_MIN].keys[ON_SERVICE].name;
        findings_report(findings, FINDING_WARNING, key, "%s \"%d\" is above %s \"%d\"; the maximum wins", key,
                        layer.min.pods, setting_name(SET_SERVICE_MAX), layer.max.pods);
    }
    return layer;
}

static bool sets_a_bound(const struct layer *layer)
{
    return layer->min.pods != NO_BOUND || layer->max.pods > 0 || layer->pin.pods != NO_BOUND ||
           layer->schedule || layer->standby.percent > 0;
}

static struct service_settings *settings_of(struct layer own, struct layer template, const char *revision)
{
    if (!sets_a_bound(&own) && !sets_a_bound(&template))
        return NULL;
    size_t size = strlen(revision) + 1;
    struct service_settings *settings = xcalloc(1, sizeof *settings + size);
    settings->own = own;
    settings->template = template;
    memcpy(settings->revision, revision, size);
    return settings;
}

struct service_settings *service_settings_parse(struct pairs annotations, const struct findings *findings)
{
    struct layer own = read_layer(annotations, findings);
    check_keys(annotations, findings);
    return settings_of(own, read_layer((struct pairs){0}, NULL), "");
}

struct service_settings *service_settings_resolve(struct pairs own, struct pairs template,
                                                  const char *revision)
{
    return settings_of(read_layer(own, NULL), read_layer(template, NULL), revision);
}

void service_settings_check_template(struct pairs annotations, const struct findings *findings)
{
    schedule_free(read_layer(annotations, findings).schedule);
}

void service_settings_free(struct service_settings *settings)
{
    if (settings) {
        schedule_free(settings->own.schedule);
        schedule_free(settings->template.schedule);
    }
    free(settings);
}

/* A count that is in force, and the revision that it comes from, if any. */
struct choice {
    struct count count;
    const char *from;
};

static struct choice choose(struct count own, struct count template, const char *revision, msec wall)
{
    if (own.pods != NO_BOUND && wall < own.ends)
        return (struct choice){own, NULL};
    if (template.pods != NO_BOUND && wall < template.ends)
        return (struct choice){template, revision};
    return (struct choice){{NO_BOUND, NEVER}, NULL};
}

static void apply_schedule(const struct service_settings *settings, msec wall, struct service_bounds *bounds)
{
    const struct schedule *own = settings->own.schedule;
    const char *from = own ? NULL : settings->revision;
    if (!own && !settings->template.schedule)
        return;
    schedule_apply(own ? own : settings->template.schedule, wall, bounds);
    if (bounds->min_scheduled) {
        bounds->min_ends = NEVER;
        bounds->min_from = from;
    }
    if (bounds->max_scheduled) {
        bounds->max_ends = NEVER;
        bounds->max_from = from;
    }
}

struct service_bounds service_bounds_at(const struct service_settings *settings, msec wall)
{
    static const struct layer EMPTY = {
        .min = {NO_BOUND, NEVER}, .max = {NO_BOUND, NEVER}, .pin = {NO_BOUND, NEVER}};
    const struct layer *own = settings ? &settings->own : &EMPTY;
    const struct layer *template = settings ? &settings->template : &EMPTY;
    const char *revision = settings ? settings->revision : NULL;
    struct choice min = choose(own->min, template->min, revision, wall);
    struct choice max = choose(own->max, template->max, revision, wall);
    struct choice pin = choose(own->pin, template->pin, revision, wall);
    struct service_bounds bounds = {
        .min = min.count.pods,
        .max = max.count.pods == 0 ? NO_BOUND : max.count.pods,
        .pin = pin.count.pods,
        .min_ends = min.count.ends,
        .max_ends = max.count.ends,
        .pin_ends = pin.count.ends,
        .next_change = MIN(min.count.ends, MIN(max.count.ends, pin.count.ends)),
        .min_from = min.from,
        .max_from = max.from,
        .pin_from = pin.from,
    };
    if (settings)
        apply_schedule(settings, wall, &bounds);
    return bounds;
}

const struct standby_request *service_standby(const struct service_settings *settings)
{
    if (settings && settings->own.standby.percent > 0)
        return &settings->own.standby;
    return settings && settings->template.standby.percent > 0 ? &settings->template.standby : NULL;
}
