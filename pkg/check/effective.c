#include "check/effective.h"

#include "base/buf.h"
#include "base/clock.h"
#include "base/text_file.h"
#include "check/keda.h"
#include "settings/service_settings.h"
#include "settings/table.h"

static void print_row(FILE *out, const char *name, const char *value, const char *source)
{
    print_line(out, "  %-40s %-12s %s", name, value, source);
}

static bool is_headline(enum setting setting)
{
    return setting == SET_METRIC || setting == SET_STABLE_WINDOW || setting == SET_MIN_SCALE ||
           setting == SET_MAX_SCALE || setting == SET_INITIAL_SCALE || setting == SET_SCALE_DOWN_DELAY;
}

static void put_source(struct buf *out, const struct manifests *manifests, const struct workload *workload,
                       const struct settings *settings, enum setting setting)
{
    const char *annotation = setting_table[setting].keys[ON_REVISION].name;
    const char *origin = annotation ? pairs_get(workload->origins, annotation) : NULL;
    bool by_container = setting == SET_TARGET && settings->capacity_is_container;

    if (by_container && workload->concurrency_is_default)
        buf_puts(out, "config-defaults container-concurrency");
    else if (!by_container && origin && settings->sources[setting] == FROM_ANNOTATION)
        buf_puts(out, origin);
    else if (setting == SET_ALLOW_ZERO_INITIAL_SCALE && !manifests->autoscaler_config_given)
        buf_puts(out, "assumed, for an initial-scale of 0");
    else
        settings_put_source(out, settings, setting);
}

static void print_target(FILE *out, const struct manifests *manifests, const struct workload *workload,
                         const struct settings *settings)
{
    struct buf source = {0};
    char value[32];

    snprintf(value, sizeof value, "%.10g", has_wait_goal(settings) ? settings->capacity : settings->target);
    if (has_wait_goal(settings)) {
        put_source(&source, manifests, workload, settings, SET_TARGET);
        buf_puts(&source, "; wait-goal finds how much of it to use");
    } else {
        buf_printf(&source, "%.10g (", settings->capacity);
        put_source(&source, manifests, workload, settings, SET_TARGET);
        buf_puts(&source, ") times the utilisation (");
        settings_put_source(&source, settings, SET_TARGET_UTILIZATION);
        buf_puts(&source, ")");
    }
    print_row(out, "load for one pod", value, buf_text(&source));
    buf_free(&source);
}

static void print_other_class(FILE *out, const char *class, struct pairs annotations)
{
    struct buf text = {0};

    buf_puts(&text, "Its class belongs to another autoscaler; kpad leaves it alone.\n");
    keda_put_way_over(&text, class, annotations);

    char *lines = buf_take(&text);

    for (char *rest = lines; rest && *rest;)
        print_line(out, "  %s", strsep(&rest, "\n"));
    free(lines);
}

static void print_revision(FILE *out, const struct manifests *manifests, const struct workload *workload,
                           bool all)
{
    const struct cluster_settings *cluster = manifests->cluster;
    struct settings settings;

    settings_resolve(&settings, cluster, workload->annotations, workload->container_concurrency);
    if (settings.other_class) {
        print_other_class(out, settings_text(&settings, SET_CLASS, cluster, workload->annotations),
                          workload->annotations);
        return;
    }
    print_target(out, manifests, workload, &settings);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *value = settings_text(&settings, setting, cluster, workload->annotations);
        struct buf source = {0};

        if (!value || !(all || is_headline(setting) || settings.sources[setting] != FROM_DEFAULT))
            continue;
        if (settings.sources[setting] == FROM_DEFAULT &&
            !(setting == SET_BURST_CAPACITY && wants_one_queue(&settings)))
            buf_puts(&source, "default");
        else
            put_source(&source, manifests, workload, &settings, setting);
        print_row(out, setting_name(setting), value, buf_text(&source));
        buf_free(&source);
    }
}

/* Prints one of a Service's settings if it is there and valid. Returns whether it is in force. */
static bool print_service_row(FILE *out, int row, struct pairs annotations, const char *remark)
{
    struct pair given = setting_given(row, ON_SERVICE, annotations);
    struct setting_value value = {.time = NEVER};
    struct service_settings *schedule = given.key && row == SET_SERVICE_SCHEDULE
                                            ? service_settings_parse((struct pairs){&given, 1}, NULL)
                                            : NULL;
    bool valid = schedule || (given.key && setting_parse(row, ON_SERVICE, given.value, &value));
    bool ended = value.time <= clock_wall();

    service_settings_free(schedule);
    if (valid) {
        char *source = xasprintf("annotation %s%s%s", given.key, remark, ended ? "; it has ended" : "");

        print_row(out, setting_name(row), given.value, source);
        free(source);
    }
    return valid && !ended;
}

static void print_service(FILE *out, const struct workload *workload)
{
    for (int row = SETTING_COUNT; row < ROW_COUNT; row++) {
        bool own = print_service_row(out, row, workload->service_annotations, "");

        print_service_row(out, row, workload->annotations,
                          own ? " on the revision; the Service's own wins" : " on the revision");
    }
}

void effective_print(FILE *out, const struct manifests *manifests, const struct workload *workload, bool all)
{
    const struct workload plain = {.has_revision = true,
                                   .container_concurrency = manifests->default_concurrency,
                                   .concurrency_is_default = true};

    if (workload)
        print_line(out, "%s %s%s%s%s%s (%s:%d)", workload->kind, workload->namespace,
                   *workload->namespace ? "/" : "", workload->name, workload->component ? ", " : "",
                   workload->component ? workload->component : "", workload->file, workload->line);
    else
        print_line(out, "A revision without annotations");
    workload = workload ? workload : &plain;
    if (workload->has_revision)
        print_revision(out, manifests, workload, all);
    print_service(out, workload);
}
