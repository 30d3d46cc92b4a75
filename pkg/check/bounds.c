/* A Service's bounds against those of its revision. */
#include "base/clock.h"
#include "base/parse.h"
#include "check/review.h"
#include "knative/split.h"
#include "settings/service_settings.h"

#define WEEK (7 * 24 * HOUR)

int32_t percent_of_template(const cJSON *service)
{
    const cJSON *traffic = JSON_AT(service, "spec", "traffic"), *target;
    const char *own = json_text(JSON_AT(service, "spec", "template", "metadata", "name"));
    int32_t total = 0, percent;

    cJSON_ArrayForEach (target, traffic) {
        const char *name = json_text(JSON_AT(target, "revisionName"));

        if ((!*name || streq(name, own)) && parse_int32(json_text(JSON_AT(target, "percent")), &percent))
            total = MIN(100, total + MAX(0, MIN(percent, 100)));
    }
    return cJSON_GetArraySize(traffic) > 0 ? total : 100;
}

/* The highest minimum and the lowest maximum of the coming week, which covers any schedule. */
static struct service_bounds tightest_bounds(const struct workload *workload)
{
    struct service_settings *settings =
        service_settings_resolve(workload->service_annotations, workload->annotations, workload->name);
    struct service_bounds tightest = {.min = 0, .max = INT32_MAX}, bounds;

    for (msec now = clock_wall(), at = now; at < now + WEEK; at = bounds.next_change) {
        bounds = service_bounds_at(settings, at);
        tightest.min = MAX(tightest.min, bounds.min);
        tightest.max = bounds.max == NO_BOUND ? tightest.max : MIN(tightest.max, bounds.max);
    }
    service_settings_free(settings);
    return tightest;
}

/* The annotation on the object itself if it is there, or else NULL for the whole object. */
static const cJSON *node_of(const struct review *review, enum service_setting row)
{
    const cJSON *annotations = JSON_AT(review->manifest->json, "metadata", "annotations");
    const cJSON *node = JSON_AT(annotations, setting_table[row].keys[ON_SERVICE].name);

    return node ? node : JSON_AT(annotations, setting_table[SET_SERVICE_SCHEDULE].keys[ON_SERVICE].name);
}

void check_service_bounds(struct review *review, const struct workload *workload, int32_t percent)
{
    struct service_bounds bounds = tightest_bounds(workload);
    int32_t share = share_of(bounds.min, percent);
    struct settings settings;

    settings_resolve(&settings, review->manifests->cluster, workload->annotations, 0);
    if (settings.other_class || percent == 0)
        return;
    if (settings.max_scale > 0 && share > settings.max_scale)
        review_warning(
            review, node_of(review, SET_SERVICE_MIN),
            "the Service's minimum of %d cannot be reached: it asks %d pods of this revision, whose "
            "max-scale of %d wins",
            bounds.min, share, settings.max_scale);
    if (settings.min_scale > bounds.max)
        review_warning(review, node_of(review, SET_SERVICE_MAX),
                       "the revision's min-scale of %d cannot be reached: the Service's maximum of %d wins",
                       settings.min_scale, bounds.max);
}
