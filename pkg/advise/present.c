#include "advise/present.h"

/* Knative's defaults. */
#define USUAL_UTILIZATION 0.7
#define USUAL_CAPACITY 100
#define LARGEST_LIMIT 1000

/* KServe names a component's Knative Service NAME-COMPONENT. */
static bool is_named(const struct workload *workload, const char *name)
{
    if (!workload->has_revision || streq(workload->kind, "Revision") || !has_prefix(name, workload->name))
        return false;

    const char *rest = name + strlen(workload->name);

    return workload->component ? *rest == '-' && streq(rest + 1, workload->component) : !*rest;
}

/* A manifest without a namespace may have been applied in any. A Service beats its own Configuration. */
static const struct workload *find(const struct manifests *manifests, const char *namespace, const char *name)
{
    const struct workload *best = NULL;
    int best_rank = 0;

    for (const struct workload *workload = manifests->workloads; workload; workload = workload->next) {
        int rank = 1 + 2 * (*workload->namespace != '\0') + !streq(workload->kind, "Configuration");

        if (rank >= best_rank && is_named(workload, name) &&
            (!*workload->namespace || streq(workload->namespace, namespace))) {
            best = workload;
            best_rank = rank;
        }
    }
    return best;
}

/* The metric is the capacity times the utilization. A target of 2.8 is 70% of 4, and one of 5 is taken as
 * it is. It is played as a hard limit, which errs towards more pods, unless it is Knative's default. */
static void guess(struct assignments *settings, const struct timeline *timeline)
{
    double usual = timeline->target / USUAL_UTILIZATION;
    double capacity = fabs(usual - round(usual)) < 1e-4 ? round(usual) : timeline->target;

    if (timeline->target_is_rps)
        assignments_add(settings, "metric=rps");
    if (capacity >= SMALLEST_TARGET)
        assignments_addf(settings, "target=%g", capacity);
    if (capacity > 0 && capacity <= LARGEST_LIMIT && capacity != USUAL_CAPACITY && !timeline->target_is_rps)
        assignments_addf(settings, "containerConcurrency=%.0f", ceil(capacity));
    assignments_addf(settings, "min-scale=%d", timeline_floor(timeline));
}

void present_init(struct present *present, const struct manifests *manifests, const char *namespace,
                  const char *name, const struct timeline *timeline)
{
    const struct workload *declared = find(manifests, namespace, name);

    *present = (struct present){.source.manifests = *manifests, .declared = declared};
    present->source.manifests.workloads = declared ? &present->workload : NULL;
    if (declared) {
        present->workload = *declared;
        present->workload.next = NULL;
        present->workload.component = NULL; /* A replay would look only for a predictor. */
    } else {
        guess(&present->source.assignments, timeline);
    }
}

void present_free(struct present *present)
{
    assignments_free(&present->source.assignments);
}

const char *present_unplayable(const struct present *present)
{
    static const int ROWS[] = {SET_SIGNALS, SET_SERVICE_SCHEDULE, SET_SERVICE_PIN};

    for (size_t i = 0; i < COUNT_OF(ROWS); i++)
        for (enum setting_place place = ON_REVISION; place <= ON_SERVICE; place++) {
            const char *key = setting_table[ROWS[i]].keys[place].name;

            if (key && (pairs_get(present->workload.annotations, key) ||
                        pairs_get(present->workload.service_annotations, key)))
                return setting_name(ROWS[i]);
        }
    return NULL;
}
