#include "apply/metric.h"

#include "apply/patch.h"
#include "base/clock.h"

static const char *scrape_target(const struct snapshot *snapshot)
{
    return snapshot->settings.burst_capacity < 0 ? "" : snapshot->state->sks->private_service_name;
}

static bool metric_spec_differs(const struct snapshot *snapshot)
{
    const struct metric *metric = snapshot->state->metric;

    return !metric || !streq(metric->scrape_target, scrape_target(snapshot)) ||
           metric->stable_window_ns != snapshot->settings.stable_window * NANOSECONDS_PER_MSEC ||
           metric->panic_window_ns != snapshot->settings.panic_window * NANOSECONDS_PER_MSEC;
}

static struct condition metric_readiness(const struct snapshot *snapshot)
{
    if (snapshot->facts.measured.blind_since == NEVER)
        return (struct condition){.status = TRUTH_TRUE};
    return (struct condition){
        .status = TRUTH_FALSE, .reason = "CollectionFailed", .message = "No pod can be scraped."};
}

static bool metric_differs(const struct snapshot *snapshot)
{
    const struct metric *metric = snapshot->state->metric;
    struct condition ready = metric_readiness(snapshot);

    if (!snapshot->facts.networked || (metric && metric->object.deleting))
        return false;
    return metric_spec_differs(snapshot) || metric->object.observed_generation != metric->object.generation ||
           !condition_same(conditions_find(metric->object.conditions, CONDITION_READY), &ready);
}

static bool compose(struct write_context *context, struct work_item *item, const cJSON *template,
                    struct write *write)
{
    struct snapshot snapshot;

    if (!snapshot_take(&snapshot, context->store, as_revision_state(item), clock_now()) ||
        !metric_differs(&snapshot))
        return false;

    const struct metric *metric = snapshot.state->metric;

    if (!metric_spec_differs(&snapshot)) {
        struct condition ready = metric_readiness(&snapshot);
        struct condition_edit edit = {.type = CONDITION_READY, .value = &ready};

        json_add_integer(patch_conditions(write, &metric->object, &edit, 1), "observedGeneration",
                         metric->object.generation);
        return true;
    }

    cJSON *spec = metric ? patch_spec(write, &metric->object)
                         : create_owned(write, KIND_METRIC, &snapshot.state->autoscaler->object, template);

    if (spec) {
        json_add_integer(spec, "stableWindow", snapshot.settings.stable_window * NANOSECONDS_PER_MSEC);
        json_add_integer(spec, "panicWindow", snapshot.settings.panic_window * NANOSECONDS_PER_MSEC);
        cJSON_AddStringToObject(spec, "scrapeTarget", scrape_target(&snapshot));
    }
    return true;
}

void metric_sync(struct writer *writer, const struct snapshot *snapshot)
{
    static const struct write_handler HANDLER = {KIND_METRIC, compose, NULL};

    if (metric_differs(snapshot))
        writer_request(writer, &snapshot->state->item, &HANDLER, URGENCY_ROUTINE);
}
