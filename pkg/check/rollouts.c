/* What a Service's annotations and its template's say about rollouts only together. */
#include "check/review.h"
#include "knative/objects.h"
#include "settings/service_settings.h"

/* The sizes that are tried lie within the bounds that the template gives, or else below this. */
#define LARGEST_SIZE 1000

/* At the switch, both revisions must have the pods that the budget promises. */
static int64_t surge_for_busy_pods(const struct rollout_settings *rollout, int32_t size)
{
    return 2 * (int64_t)rollout_fewest_ready(rollout, size) - size;
}

static void review_budget(struct review *review, const struct workload *workload,
                          const struct string_map *template)
{
    struct settings settings;

    settings_resolve(&settings, review->manifests->cluster, workload->annotations, 0);

    const struct rollout_settings *rollout = &settings.rollout;
    int32_t largest = settings.max_scale > 0   ? settings.max_scale
                      : settings.min_scale > 1 ? settings.min_scale
                                               : LARGEST_SIZE;
    int32_t size = MAX(1, settings.min_scale);
    enum setting given = is_annotated(&settings, SET_MAX_SURGE) ? SET_MAX_SURGE : SET_MAX_UNAVAILABLE;

    if (!rollout->budgeted || has_rollout_duration(workload->service_annotations))
        return;
    largest = MIN(largest, LARGEST_SIZE);
    while (size <= largest && surge_for_busy_pods(rollout, size) <= rollout_surge(rollout, size))
        size++;
    if (size > largest)
        return;
    review_warning(review, string_map_node(template, setting_table[given].keys[ON_REVISION].name),
                   "with %d busy pods, a rollout within this budget waits for the load to fall, because "
                   "Knative would move all the traffic to a part of the pods; set " SERVING_PREFIX
                   "rollout-duration (such as \"10m\") on the Service, unless config-network has one, or a "
                   "rollout-max-surge of %s",
                   size,
                   largest != settings.max_scale
                       ? "100%"
                       : review_keep(review, "%jd", (intmax_t)surge_for_busy_pods(rollout, largest)));
}

/* Knative names each revision after its Service. */
static void review_standby(struct review *review, const struct workload *workload,
                           const struct string_map *own)
{
    struct service_settings *settings = service_settings_parse(workload->service_annotations, NULL);
    const struct standby_request *standby = service_standby(settings);

    if (standby && *workload->name &&
        !has_prefix(standby->revision, review_keep(review, "%.20s", workload->name)))
        review_warning(review, string_map_node(own, setting_table[SET_SERVICE_STANDBY].keys[ON_SERVICE].name),
                       "service-standby names %s, which is no revision of the Service %s", standby->revision,
                       workload->name);
    service_settings_free(settings);
}

void review_rollouts(struct review *review, const struct workload *workload, const struct string_map *own,
                     const struct string_map *template)
{
    review_budget(review, workload, template);
    review_standby(review, workload, own);
}
