#include "advise/survey.h"

#include <glib.h>

#include "base/prom_series.h"

/* The span is searched for Services in this many parts, of a minute at least. */
#define PARTS 168
#define SHORTEST_PART 60
/* Queue-proxies come and go, so their counters are looked at more often. */
#define MOMENTS 1000
/* A week or more is read at every 30 s. A shorter span is read more finely, if it can be. */
#define USUAL_STEP 30
#define USUAL_STEPS 20160
#define MOST_GAPS 255

struct surveyor {
    struct survey *survey;
    GHashTable *by_name;
    size_t naming; /* in hand */
    int64_t part;
    bool of_seconds; /* the counter in hand is a histogram's sum */
    /* The latest part of a Service with the most samples, in which their interval is measured. */
    struct {
        const struct sighting *service;
        size_t naming;
        int64_t end;
        double samples;
    } densest;
    double previous, gaps[MOST_GAPS];
    size_t gap_count;
    const struct sighting *ambiguous; /* its name is in several clusters */
};

static void put_matcher(struct buf *out, const char *label, const char *value)
{
    buf_printf(out, "%s=", label);
    prom_put_quoted(out, value);
    buf_puts(out, ",");
}

char *survey_selector(const struct survey *survey, const struct sighting *service,
                      const struct naming *naming)
{
    struct buf selector = {0};

    buf_printf(&selector, "{%s", survey->options.matchers);
    put_matcher(&selector, naming->namespace, service->namespace);
    put_matcher(&selector, service->is_configuration ? naming->configuration : naming->service,
                service->name);
    buf_puts(&selector, "}");
    return buf_take(&selector);
}

/* Returns NULL for a series of no Service, and for one of a new Service unless it is to be added. */
static struct sighting *service_of(struct surveyor *surveyor, const cJSON *labels, bool add)
{
    const struct naming *naming = &NAMINGS[surveyor->naming];
    struct survey *survey = surveyor->survey;
    const char *namespace = json_text(JSON_AT(labels, naming->namespace));
    const char *name = json_text(JSON_AT(labels, naming->service));
    bool is_configuration = !*name || streq(name, "unknown"); /* the latter before 1.19 */

    if (is_configuration)
        name = json_text(JSON_AT(labels, naming->configuration));

    char *key = xasprintf("%zu %s%s", strlen(namespace), namespace, name);
    struct sighting *service = g_hash_table_lookup(surveyor->by_name, key);

    if (!service && add && *name) {
        service = arena_alloc(&survey->arena, 1, sizeof *service);
        *service = (struct sighting){.namespace = arena_strdup(&survey->arena, namespace),
                                     .name = arena_strdup(&survey->arena, name),
                                     .is_configuration = is_configuration,
                                     .first = INT64_MAX};
        g_hash_table_insert(surveyor->by_name, (char *)arena_strdup(&survey->arena, key), service);
        survey->services =
            (struct sighting **)xrealloc((void *)survey->services, survey->count + 1, sizeof(void *));
        survey->services[survey->count++] = service;
    }
    free(key);
    return service;
}

static void note_samples(void *arg, const cJSON *labels, double time, double samples)
{
    struct surveyor *surveyor = arg;
    struct sighting *service = service_of(surveyor, labels, true);

    if (!service)
        return;
    service->named[surveyor->naming] = true;
    service->first = MIN(service->first, (int64_t)time - surveyor->part);
    service->last = MAX(service->last, (int64_t)time);
    if (samples >= surveyor->densest.samples) {
        surveyor->densest.service = service;
        surveyor->densest.naming = surveyor->naming;
        surveyor->densest.end = (int64_t)time;
        surveyor->densest.samples = samples;
    }
}

static void note_counter(void *arg, const cJSON *labels, UNUSED double time, double value)
{
    struct surveyor *surveyor = arg;
    struct sighting *service = service_of(surveyor, labels, false);

    if (!service || !isfinite(value))
        return;
    if (surveyor->of_seconds)
        service->seconds += value * NAMINGS[surveyor->naming].seconds_a_unit;
    else
        service->answers += value;
}

static void note_ambiguous(void *arg, const cJSON *labels, UNUSED double time, UNUSED double value)
{
    struct surveyor *surveyor = arg;

    if (!surveyor->ambiguous)
        surveyor->ambiguous = service_of(surveyor, labels, false);
}

/* Caches in front of Prometheus round times to the step, so these are round already. */
static struct grid grid_over(const struct survey_options *options, int64_t step)
{
    return (struct grid){(options->since / step + 1) * step, (options->until + step - 1) / step * step, step};
}

/* Two clusters' Services of one name would be read as the pods of one under the requests of both. */
static bool check_one_cluster(struct surveyor *surveyor, struct prometheus *prometheus, const char *by,
                              const char *scope, struct err *err)
{
    static const char *const LABELS[] = {"cluster", "cluster_name", "k8s_cluster_name"};
    const struct survey_options *options = &surveyor->survey->options;

    for (size_t i = 0; i < COUNT_OF(LABELS); i++) {
        char *query = xasprintf("count by (%s) (count by (%s,%s) (%s{%s%s!=\"\"})) > 1", by, by, LABELS[i],
                                NAMINGS[surveyor->naming].gauges[COLUMN_READY], scope, LABELS[i]);
        bool ok = prometheus_query_range(prometheus, query, grid_over(options, surveyor->part),
                                         note_ambiguous, surveyor, err);

        free(query);
        if (!ok)
            return false;
        if (surveyor->ambiguous)
            return err_set(err, "it has %s/%s in several clusters; choose one with --label %s=NAME",
                           surveyor->ambiguous->namespace, surveyor->ambiguous->name, LABELS[i]);
    }
    return true;
}

static bool survey_naming(struct surveyor *surveyor, struct prometheus *prometheus, struct err *err)
{
    const struct naming *naming = &NAMINGS[surveyor->naming];
    const struct survey_options *options = &surveyor->survey->options;
    char *by = xasprintf("%s,%s,%s", naming->namespace, naming->service, naming->configuration);
    struct buf scope = {0}, query = {0};

    buf_puts(&scope, options->matchers);
    if (options->namespace)
        put_matcher(&scope, naming->namespace, options->namespace);
    buf_printf(&query, "max by (%s) (count_over_time(%s{%s}[%jds]))", by, naming->gauges[COLUMN_READY],
               buf_text(&scope), (intmax_t)surveyor->part);

    bool ok = prometheus_query_range(prometheus, buf_text(&query), grid_over(options, surveyor->part),
                                     note_samples, surveyor, err) &&
              check_one_cluster(surveyor, prometheus, by, buf_text(&scope), err);
    struct grid moments = grid_over(options, MAX(USUAL_STEP, (options->until - options->since) / MOMENTS));

    /* Since 1.19, a queue-proxy names its revision only in target_info, unless a collector copies that. */
    buf_printf(&scope, "%s!=\"\"", naming->revision);
    for (int of_seconds = 0; ok && of_seconds <= 1; of_seconds++) {
        const char *counter = of_seconds ? naming->queue_proxy.sum : naming->queue_proxy.count;

        surveyor->of_seconds = of_seconds;
        buf_clear(&query);
        buf_printf(&query,
                   "sum by (%s) (%s{%s} or %s{%s%s=\"\"} * on (job,instance) group_left (%s) "
                   "topk by (job,instance) (1, target_info{%s}))",
                   by, counter, buf_text(&scope), counter, options->matchers, naming->revision, by,
                   buf_text(&scope));
        ok = prometheus_query_range(prometheus, buf_text(&query), moments, note_counter, surveyor, err);
    }
    buf_free(&query);
    buf_free(&scope);
    free(by);
    return ok;
}

static void note_gap(void *arg, UNUSED const cJSON *labels, double time, UNUSED double value)
{
    struct surveyor *surveyor = arg;

    if (time > surveyor->previous && surveyor->gap_count < MOST_GAPS)
        surveyor->gaps[surveyor->gap_count++] = time - surveyor->previous;
    surveyor->previous = time;
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;

    return (x > y) - (x < y);
}

/* The step is a multiple of the interval. Otherwise the counters would show a steady load as uneven. */
static bool choose_step(struct surveyor *surveyor, struct prometheus *prometheus, struct err *err)
{
    struct survey *survey = surveyor->survey;
    const struct naming *naming = &NAMINGS[surveyor->densest.naming];
    char *selector = survey_selector(survey, surveyor->densest.service, naming);
    double range = surveyor->densest.samples > 120 ? 900 : 3600; /* some samples, and not too many */
    char *query = xasprintf("%s%s[%.0fs]", naming->gauges[COLUMN_READY], selector, range);

    surveyor->previous = INFINITY;

    bool ok = prometheus_query(prometheus, query, surveyor->densest.end, note_gap, surveyor, err);
    double wanted = fmin(USUAL_STEP, (double)(survey->options.until - survey->options.since) / USUAL_STEPS);

    qsort(surveyor->gaps, surveyor->gap_count, sizeof *surveyor->gaps, ascending);
    survey->interval = surveyor->gap_count > 0
                           ? (int32_t)fmin(fmax(1, round(surveyor->gaps[surveyor->gap_count / 2])), range)
                           : USUAL_STEP;
    survey->step = survey->interval * (int32_t)ceil(wanted / survey->interval);
    free(query);
    free(selector);
    return ok;
}

bool survey_take(struct survey *survey, struct prometheus *prometheus, struct survey_options options,
                 struct err *err)
{
    struct surveyor surveyor = {.survey = survey,
                                .by_name = g_hash_table_new(g_str_hash, g_str_equal),
                                .part = MAX(SHORTEST_PART, (options.until - options.since) / PARTS)};
    bool ok = true;

    survey->options = options;
    for (; ok && surveyor.naming < NAMING_COUNT; surveyor.naming++)
        ok = survey_naming(&surveyor, prometheus, err);
    g_hash_table_destroy(surveyor.by_name);
    if (ok && !surveyor.densest.service)
        return err_set(
            err,
            "it has no sample of %s or %s%s from %s to %s; does it scrape Knative's autoscaler, and does "
            "config-observability turn the metrics on?",
            NAMINGS[0].gauges[COLUMN_READY], NAMINGS[1].gauges[COLUMN_READY],
            options.namespace || *options.matchers ? " with these labels" : "",
            format_timestamp(options.since * SECOND).text, format_timestamp(options.until * SECOND).text);
    return ok && choose_step(&surveyor, prometheus, err);
}

void survey_free(struct survey *survey)
{
    free((void *)survey->services);
    arena_free(survey->arena);
}
