/* KServe's InferenceService. Its controller makes a Knative Service of each component, and writes that
 * Service's revision template from the component's fields and the annotations. */
#include "check/review.h"

#define MIN_SCALE AUTOSCALING_PREFIX "min-scale"
#define MAX_SCALE AUTOSCALING_PREFIX "max-scale"

enum { MOST_WRITTEN = 5 }; /* the class, the target, the metric and the two bounds */

static const char *const COMPONENTS[] = {"predictor", "transformer", "explainer"};

/* One component's revision template, as it takes shape. Of two values for a key, the first stays. */
struct draft {
    struct review *review;
    const cJSON *component;
    struct string_map annotations, origins;
};

static void write_annotation(struct draft *draft, const char *key, const char *value, const cJSON *node,
                             const char *origin)
{
    if (string_map_node(&draft->annotations, key))
        return;
    string_map_add(&draft->annotations, key, value, node);
    if (origin)
        string_map_add(&draft->origins, key, origin, node);
}

static void write_field(struct draft *draft, const char *key, const char *value, const cJSON *field)
{
    write_annotation(draft, key, value, field,
                     review_keep(draft->review, "spec.%s.%s", draft->component->string, field->string));
}

static void write_count(struct draft *draft, const char *key, const char *name, bool zero_is_unset)
{
    const cJSON *field = JSON_AT(draft->component, name);
    int32_t count;

    if (expect_count(draft->review, field, &count) && (count > 0 || !zero_is_unset))
        write_field(draft, key, review_keep(draft->review, "%d", count), field);
}

static void write_all(struct draft *draft, const struct string_map *annotations)
{
    for (size_t i = 0; i < annotations->count; i++)
        write_annotation(draft, annotations->items[i].key, annotations->items[i].value, annotations->nodes[i],
                         NULL);
}

/* Leaves out, with a warning, the annotations that KServe does not pass on. */
static struct string_map passed_on(struct review *review, struct string_map given)
{
    const struct manifests *manifests = review->manifests;
    struct string_map kept = string_map_new(review, given.count, given.whole);
    bool zero_refused = manifests->autoscaler_config_given &&
                        manifests->cluster->values[SET_ALLOW_ZERO_INITIAL_SCALE].number == 0;

    for (size_t i = 0; i < given.count; i++) {
        const char *key = given.items[i].key;
        bool minimum = setting_find(ON_REVISION, key) == SET_MIN_SCALE;

        if (minimum || streq(key, MAX_SCALE))
            review_warning(review, given.nodes[i], "KServe ignores %s; set %s on the component", key,
                           minimum ? "minReplicas" : "maxReplicas");
        else if (zero_refused && is_zero_initial_scale(&given.items[i]))
            review_warning(review, given.nodes[i],
                           "KServe ignores %s: \"0\" without allow-zero-initial-scale in " CONFIG_AUTOSCALER,
                           key);
        else
            string_map_add(&kept, key, given.items[i].value, given.nodes[i]);
    }
    return kept;
}

/* A component is a pod's spec, in which the model, or a framework's section, is one more container. */
static const struct footprint *footprint_of(struct review *review, const cJSON *component)
{
    cJSON *spec = cJSON_Duplicate(component, true), *containers = cJSON_GetObjectItem(spec, "containers");
    const cJSON *section;

    if (!containers)
        containers = cJSON_AddArrayToObject(spec, "containers");
    cJSON_ArrayForEach (section, component)
        if (JSON_AT(section, "resources"))
            cJSON_AddItemToArray(containers, cJSON_Duplicate(section, true));

    const struct footprint *footprint = footprint_decode(&review->manifests->arena, spec);

    cJSON_Delete(spec);
    return footprint;
}

/* KServe takes these only for the HorizontalPodAutoscaler or KEDA, in its Standard mode. */
static void warn_of_standard_mode(struct review *review, const cJSON *component)
{
    const cJSON *annotations = JSON_AT(review->manifest->json, "metadata", "annotations");
    const struct {
        const cJSON *node;
        const char *instead;
    } settings[] = {
        {JSON_AT(component, "autoScaling"),
         "list its metrics in the annotation " AUTOSCALING_PREFIX "signals"},
        {JSON_AT(component, "scaleMetricType"), "scaleTarget is always the value for one pod"},
        {JSON_AT(annotations, KSERVE_PREFIX "autoscalerClass"),
         "to scale on other metrics, set " AUTOSCALING_PREFIX "signals"},
        {JSON_AT(annotations, KSERVE_PREFIX "targetUtilizationPercentage"),
         "set " AUTOSCALING_PREFIX "target-utilization-percentage"},
    };

    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (settings[i].node)
            review_warning(review, settings[i].node, "%s has no effect on Knative; %s",
                           settings[i].node->string, settings[i].instead);
}

static void review_component(struct review *review, const cJSON *component, const struct string_map *shared)
{
    struct string_map own = passed_on(review, take_string_map(review, JSON_AT(component, "annotations")));
    struct draft draft = {
        .review = review,
        .component = component,
        .annotations = string_map_new(review, MOST_WRITTEN + own.count + shared->count, component),
        .origins = string_map_new(review, MOST_WRITTEN, component),
    };
    const cJSON *metric = JSON_AT(component, "scaleMetric");

    take_string_map(review, JSON_AT(component, "labels"));
    write_count(&draft, MIN_SCALE, "minReplicas", false);
    write_count(&draft, MAX_SCALE, "maxReplicas", true);
    write_count(&draft, AUTOSCALING_PREFIX "target", "scaleTarget", false);
    if (expect_string(review, metric))
        write_field(&draft, AUTOSCALING_PREFIX "metric", json_text(metric), metric);
    write_all(&draft, &own);
    write_all(&draft, shared);
    write_annotation(&draft, MIN_SCALE, "1", component, "KServe's default for minReplicas");
    write_annotation(&draft, AUTOSCALING_PREFIX "class", KPA_CLASS, component, "KServe's default");

    struct workload *workload = workload_add(review, component);

    workload->component = component->string;
    workload->footprint = footprint_of(review, component);
    workload->origins = string_map_pairs(&draft.origins);
    workload_set_revision(review, workload, &draft.annotations, JSON_AT(component, CONTAINER_CONCURRENCY));
    check_service_bounds(review, workload, 100);
    warn_of_standard_mode(review, component);
}

/* The status beats the annotation, which beats the cluster's default. KServe installs with Knative as that.
 */
static bool runs_on_knative(const struct review *review, const cJSON *object)
{
    const char *modes[] = {
        json_text(JSON_AT(object, "status", "deploymentMode")),
        json_text(JSON_AT(object, "metadata", "annotations", KSERVE_PREFIX "deploymentMode")),
        review->kserve_mode};

    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (streq(modes[i], "Knative") || streq(modes[i], "Serverless"))
            return true;
        if (streq(modes[i], "Standard") || streq(modes[i], "RawDeployment") || streq(modes[i], "ModelMesh"))
            return false;
    }
    return true;
}

bool review_inference_service(struct review *review)
{
    const cJSON *object = review->manifest->json, *spec = JSON_AT(object, "spec");

    if (!streq(review->manifest->kind, "InferenceService") || !runs_on_knative(review, object))
        return false;

    struct string_map shared = passed_on(review, take_metadata(review, object));
    struct homes homes = {
        .maps = {JSON_AT(object, "metadata", "annotations")},
        .structure = {object, JSON_AT(object, "metadata"), spec, JSON_AT(spec, "predictor", "model")},
        .fields =
            FIELD_NAMES(CONTAINER_CONCURRENCY, "minReplicas", "maxReplicas", "scaleTarget", "scaleMetric"),
        .annotation_path = "metadata.annotations or spec.predictor.annotations",
        .field_path = "spec.predictor",
    };

    expect_identity(review, KSERVE_PREFIX "v1beta1");
    expect_fields(review, object, FIELD_NAMES("apiVersion", "kind", "metadata", "spec", "status"));
    if (!JSON_AT(spec, "predictor"))
        review_error(review, spec, "an InferenceService needs spec.predictor");
    for (size_t i = 0; i < COUNT_OF(COMPONENTS); i++) {
        const cJSON *component = JSON_AT(spec, COMPONENTS[i]);

        homes.field_maps[i] = component;
        homes.maps[1 + i] = JSON_AT(component, "annotations");
        if (expect_map(review, component))
            review_component(review, component, &shared);
    }
    find_misplaced_settings(review, &homes);
    return true;
}
