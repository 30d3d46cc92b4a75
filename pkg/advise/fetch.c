#include "advise/fetch.h"

/* How long Prometheus takes a sample to hold, unless the series is marked as ended. */
#define LOOKBACK_SECONDS 300

struct fetch {
    struct timeline *timeline;
    struct prometheus *prometheus;
    const struct naming *naming;
    char *selector;
    cJSON *names; /* of the Service's metrics. A query for one that it lacks would take nearly as long. */
    struct grid grid;
    enum column column; /* being read */
    struct err *err;
};

static bool has_metric(const struct fetch *fetch, const char *metric)
{
    const cJSON *name;

    cJSON_ArrayForEach (name, fetch->names)
        if (streq(json_text(name), metric))
            return true;
    return false;
}

static void add_sample(void *arg, UNUSED const cJSON *labels, double time, double value)
{
    struct fetch *fetch = arg;

    timeline_add(fetch->timeline, fetch->column, llround(time),
                 fetch->column == COLUMN_ANSWER_SECONDS ? value * fetch->naming->seconds_a_unit : value);
}

/* Frees the query. */
static bool read_column(struct fetch *fetch, enum column column, char *query)
{
    fetch->column = column;

    bool ok = prometheus_query_range(fetch->prometheus, query, fetch->grid, add_sample, fetch, fetch->err);

    free(query);
    return ok;
}

/* Several replicas of the autoscaler can show one revision: around a takeover, or as 0 on standby. */
static bool read_gauge(struct fetch *fetch, enum column column)
{
    const char *gauge = fetch->naming->gauges[column];

    return !has_metric(fetch, gauge) ||
           read_column(fetch, column,
                       xasprintf("sum(max by (%s) (%s%s))", fetch->naming->revision, gauge, fetch->selector));
}

static bool read_siblings(struct fetch *fetch)
{
    return read_column(fetch, COLUMN_SIBLINGS,
                       xasprintf("count(max by (%s) (%s%s) > 0) - 1 > 0", fetch->naming->revision,
                                 fetch->naming->gauges[COLUMN_READY], fetch->selector));
}

/* Plain differences, since increase() would smear a single request over several steps. A counter that began
 * again is left out for that step. `rival` is a metric whose owners show this counter too, or NULL. */
static bool read_counter(struct fetch *fetch, enum column column, const char *counter, const char *rival)
{
    struct buf query = {0};

    if (!has_metric(fetch, counter))
        return true;
    buf_printf(&query, "sum(%s%s - %s%s offset %ds >= 0", counter, fetch->selector, counter, fetch->selector,
               fetch->timeline->step);
    if (rival && has_metric(fetch, rival))
        buf_printf(&query, " unless on (job,instance) %s%s", rival, fetch->selector);
    buf_puts(&query, ")");
    return read_column(fetch, column, buf_take(&query));
}

static void set_target(void *timeline, UNUSED const cJSON *labels, UNUSED double time, double value)
{
    if (value > 0 && isfinite(value))
        ((struct timeline *)timeline)->target = value;
}

/* That of the revision with the most pods, when the Service last had any: old ones keep their old target. */
static bool read_target(struct fetch *fetch)
{
    const struct naming *naming = fetch->naming;
    struct timeline *timeline = fetch->timeline;
    size_t steps = timeline->count;

    while (steps > 0 && !(timeline_at(timeline, COLUMN_READY, steps - 1) > 0))
        steps--;
    if (steps == 0)
        return true;
    timeline->target_is_rps = timeline_at(timeline, COLUMN_RPS_STABLE, steps - 1) >=
                              or_zero(timeline_at(timeline, COLUMN_CONCURRENCY_STABLE, steps - 1));

    char *query = xasprintf("max(%s%s and on (%s) topk(1, %s%s))",
                            timeline->target_is_rps ? naming->rps_target : naming->concurrency_target,
                            fetch->selector, naming->revision, naming->gauges[COLUMN_READY], fetch->selector);
    bool ok = prometheus_query(fetch->prometheus, query, timeline->start + (int64_t)steps * timeline->step,
                               set_target, timeline, fetch->err);

    free(query);
    return ok;
}

static bool read_naming(struct fetch *fetch)
{
    const struct naming *naming = fetch->naming;

    fetch->names = prometheus_metric_names(fetch->prometheus, fetch->selector, fetch->grid, fetch->err);
    if (!fetch->names)
        return false;
    for (enum column column = 0; column < COUNT_OF(naming->gauges); column++)
        if (!read_gauge(fetch, column))
            return false;
    /* Each of the two misses requests that the other counts, and the history keeps the larger. */
    return read_counter(fetch, COLUMN_ANSWERS, naming->activator.count, naming->queue_proxy.count) &&
           read_counter(fetch, COLUMN_ANSWERS, naming->queue_proxy.count, NULL) &&
           (fetch->timeline->request_time > 0 ||
            read_counter(fetch, COLUMN_ANSWER_SECONDS, naming->activator.sum, NULL)) &&
           read_siblings(fetch) && read_target(fetch);
}

bool timeline_fetch(struct timeline *timeline, struct prometheus *prometheus, const struct survey *survey,
                    const struct sighting *service, struct err *err)
{
    int64_t step = survey->step, until = survey->options.until / step * step;
    int64_t start = MAX(until - (survey->options.until - survey->options.since) / step * step,
                        service->first / step * step);
    int64_t end = MAX(start + step, MIN(until, (service->last + LOOKBACK_SECONDS) / step * step));
    bool ok = true;

    *timeline = (struct timeline){
        .start = start,
        .step = survey->step,
        .count = (size_t)((end - start) / step),
        .request_time = service->answers > 0 ? service->seconds / service->answers : 0,
    };
    for (size_t i = 0; ok && i < NAMING_COUNT; i++) {
        if (!service->named[i])
            continue;

        struct fetch fetch = {.timeline = timeline,
                              .prometheus = prometheus,
                              .naming = &NAMINGS[i],
                              .selector = survey_selector(survey, service, &NAMINGS[i]),
                              .grid = {start + step, end, step},
                              .err = err};

        ok = read_naming(&fetch);
        cJSON_Delete(fetch.names);
        free(fetch.selector);
    }
    return ok || err_prefix(err, "%s/%s", service->namespace, service->name);
}
