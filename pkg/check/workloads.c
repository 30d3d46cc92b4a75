/* Knative's Services, Configurations, Revisions and Routes. */
#include <utlist.h>

#include "check/review.h"
#include "pool/room.h"
#include "settings/service_settings.h"

#define TEMPLATE_ANNOTATIONS "spec.template.metadata.annotations"
#define NOT_GIVEN ", which is not among the files"

struct workload *workload_add(struct review *review, const cJSON *node)
{
    const struct manifest *manifest = review->manifest;
    struct workload *workload = arena_alloc(&review->manifests->arena, 1, sizeof *workload);

    *workload = (struct workload){.kind = manifest->kind,
                                  .namespace = json_text(JSON_AT(manifest->json, "metadata", "namespace")),
                                  .name = json_text(JSON_AT(manifest->json, "metadata", "name")),
                                  .file = manifest->file,
                                  .line = yaml_line(node)};
    DL_APPEND(review->manifests->workloads, workload);
    return workload;
}

static void set_concurrency(struct review *review, struct workload *workload, const cJSON *node)
{
    const struct concurrency_defaults *defaults = &review->concurrency;
    int32_t *concurrency = &workload->container_concurrency;

    workload->concurrency_is_default = !node;
    if (!node)
        *concurrency = defaults->value;
    else if (!expect_count(review, node, concurrency))
        return;

    if (*concurrency > defaults->limit && !defaults->given)
        review_warning(
            review, node,
            CONTAINER_CONCURRENCY
            " %d needs a container-concurrency-max-limit above the usual %d in " CONFIG_DEFAULTS NOT_GIVEN,
            *concurrency, defaults->limit);
    else if (*concurrency > defaults->limit)
        review_error(review, node,
                     CONTAINER_CONCURRENCY
                     " %d is above container-concurrency-max-limit %d in " CONFIG_DEFAULTS
                     ", and Knative's webhook refuses this",
                     *concurrency, defaults->limit);
    else if (*concurrency == 0 && !defaults->zero_allowed)
        review_error(review, node,
                     CONTAINER_CONCURRENCY " must be set above 0, since allow-container-concurrency-zero is "
                                           "false in " CONFIG_DEFAULTS);
}

/* Warns of an annotation that only a config-autoscaler can make valid, and returns true for it. */
static bool hangs_on_config(struct review *review, const struct string_map *annotations, size_t i)
{
    static const struct pair ZERO_ALLOWED = {"allow-zero-initial-scale", "true"};
    struct manifests *manifests = review->manifests;
    const struct pair *pair = &annotations->items[i];
    int row = setting_find(ON_REVISION, pair->key);

    if (manifests->autoscaler_config_given)
        return false;
    if (is_zero_initial_scale(pair)) {
        review_warning(review, annotations->nodes[i],
                       "%s: \"%s\" needs allow-zero-initial-scale in " CONFIG_AUTOSCALER NOT_GIVEN, pair->key,
                       pair->value);
        /* No cluster admits the revision otherwise, so that is the one to show and to replay. */
        manifests->autoscaler_config = (struct pairs){&ZERO_ALLOWED, 1};
        cluster_settings_load(manifests->cluster, CONFIG_AUTOSCALER, manifests->autoscaler_config, NULL);
        return true;
    }
    if (row == SET_METRIC && (streq(pair->value, "cpu") || streq(pair->value, "memory")) &&
        !setting_given(SET_CLASS, ON_REVISION, string_map_pairs(annotations)).key) {
        review_warning(review, annotations->nodes[i],
                       "%s: \"%s\" needs the class " HPA_CLASS ", as an annotation or as "
                       "pod-autoscaler-class in " CONFIG_AUTOSCALER NOT_GIVEN,
                       pair->key, pair->value);
        return true;
    }
    return false;
}

bool is_zero_initial_scale(const struct pair *annotation)
{
    struct setting_value value;

    return setting_find(ON_REVISION, annotation->key) == SET_INITIAL_SCALE &&
           setting_parse(SET_INITIAL_SCALE, ON_REVISION, annotation->value, &value) && value.number == 0;
}

static void check_pools(struct review *review, const struct workload *workload, const cJSON *node)
{
    struct manifests *manifests = review->manifests;
    const struct pool_specs *pools = &manifests->cluster->pools;
    const char *key = review_keep(review, "%s/", *workload->namespace ? workload->namespace : "default");
    struct settings settings;
    bool is_member = false;

    settings_resolve(&settings, manifests->cluster, workload->annotations, 0);
    if (!manifests->pool_floors)
        manifests->pool_floors = arena_alloc(&manifests->arena, pools->count + 1, sizeof(double));
    for (size_t i = 0; i < pools->count; i++) {
        const struct pool_spec *pool = &pools->items[i];
        double weight = pool_weight(pool, workload->footprint), floor = weight * settings.min_scale;
        double most = fmin(pool->size, pool_terms_for(pool, key).limit), *floors = &manifests->pool_floors[i];

        if (fmax(weight, floor) > most)
            review_warning(review, node, "%s %s %s, but pool %s allows this namespace only %s",
                           weight > most ? "one pod takes" : "the minimum takes",
                           format_quantity(weight > most ? weight : floor).text, pool->resource, pool->name,
                           format_quantity(most).text);
        else if (floor > 0 && *floors + floor > pool->size)
            review_warning(review, node,
                           "with this one, the minimums in pool %s come to %s %s, but it has only %s",
                           pool->name, format_quantity(*floors + floor).text, pool->resource,
                           format_quantity(pool->size).text);
        *floors += floor;
        is_member |= weight > 0;
    }
    if (!is_member && settings.priority != 0 && manifests->autoscaler_config_given)
        review_warning(review, node,
                       AUTOSCALING_PREFIX "priority has no effect, since these pods are in no pool");
}

void workload_set_revision(struct review *review, struct workload *workload,
                           const struct string_map *annotations, const cJSON *concurrency)
{
    struct string_map rest = string_map_new(review, annotations->count, annotations->whole);

    workload->has_revision = true;
    workload->annotations = string_map_pairs(annotations);
    /* A containerConcurrency among the annotations is reported as misplaced. */
    for (size_t i = 0; i < annotations->count; i++)
        if (!hangs_on_config(review, annotations, i) &&
            !names_container_concurrency(annotations->items[i].key))
            string_map_add(&rest, annotations->items[i].key, annotations->items[i].value,
                           annotations->nodes[i]);
    settings_check_annotations(review->manifests->cluster, string_map_pairs(&rest),
                               FINDINGS_IN(review, &rest));
    set_concurrency(review, workload, concurrency);
    check_pools(review, workload, annotations->whole ? annotations->whole : review->manifest->json);
}

static void review_outer_annotations(struct review *review, struct workload *workload,
                                     const struct string_map *annotations)
{
    bool routes = !streq(workload->kind, "Configuration");
    /* Knative copies a Service's annotations to its Configuration. */
    bool copied = JSON_AT(review->manifest->json, "metadata", "labels", SERVING_PREFIX "service");

    for (size_t i = 0; i < annotations->count; i++) {
        const char *key = annotations->items[i].key;

        if (has_prefix(key, AUTOSCALING_PREFIX))
            review_error(review, annotations->nodes[i],
                         "autoscaling annotations belong in " TEMPLATE_ANNOTATIONS
                         "; Knative refuses them here");
        else if (setting_find(ON_REVISION, key) >= 0)
            review_error(review, annotations->nodes[i],
                         "%s has no effect here; it belongs in " TEMPLATE_ANNOTATIONS, key);
        else if (!routes && !copied && settings_stock_ignores(key))
            review_error(review, annotations->nodes[i],
                         "this has no effect on a Configuration; put it on the Route");
    }
    if (routes) {
        workload->service_annotations = string_map_pairs(annotations);
        service_settings_free(
            service_settings_parse(workload->service_annotations, FINDINGS_IN(review, annotations)));
    }
}

/* `revision` is the object itself, or its template; or NULL. */
static void check_layout(struct review *review, const cJSON *object, const cJSON *revision)
{
    const char *kind = review->manifest->kind;
    const cJSON *spec = JSON_AT(object, "spec");
    bool templated = revision != object;

    expect_fields(review, object, FIELD_NAMES("apiVersion", "kind", "metadata", "spec", "status"));
    if (templated) {
        expect_fields(review, spec,
                      streq(kind, "Service") ? FIELD_NAMES("template", "traffic")
                      : streq(kind, "Route") ? FIELD_NAMES("traffic")
                                             : FIELD_NAMES("template"));
        expect_fields(review, revision, FIELD_NAMES("metadata", "spec"));
    }
    expect_map(review, JSON_AT(revision, "spec"));
    find_misplaced_settings(
        review,
        &(struct homes){
            .maps = {JSON_AT(object, "metadata", "annotations"),
                     JSON_AT(revision, "metadata", "annotations")},
            .field_maps = {JSON_AT(revision, "spec")},
            .structure = {object, JSON_AT(object, "metadata"), spec, revision, JSON_AT(revision, "metadata")},
            .fields = FIELD_NAMES(CONTAINER_CONCURRENCY),
            .annotation_path = templated ? TEMPLATE_ANNOTATIONS : "metadata.annotations",
            .field_path = templated ? "spec.template.spec" : "spec",
        });
}

static bool is_knative(const struct manifest *manifest)
{
    bool has_template = JSON_AT(manifest->json, "spec", "template");

    /* Kubernetes's own Service has no template, so this one has the wrong apiVersion. */
    if (streq(manifest->kind, "Service") && has_template &&
        (!strchr(manifest->api_version, '/') || strstr(manifest->api_version, "knative")))
        return true;
    return has_prefix(manifest->api_version, SERVING_PREFIX) && !streq(manifest->kind, "DomainMapping");
}

bool review_knative(struct review *review)
{
    const cJSON *object = review->manifest->json;
    const char *kind = review->manifest->kind;
    bool is_revision = streq(kind, "Revision"), is_route = streq(kind, "Route");

    if (!is_knative(review->manifest))
        return false;
    if (!is_revision && !is_route && !streq(kind, "Service") && !streq(kind, "Configuration")) {
        review_error(review, JSON_AT(object, "kind"), "Knative Serving has no kind \"%.100s\"", kind);
        return true;
    }

    struct workload *workload = workload_add(review, object);
    struct string_map own = take_metadata(review, object), annotations = own;
    const cJSON *revision = is_revision ? object : is_route ? NULL : JSON_AT(object, "spec", "template");

    expect_identity(review, SERVING_PREFIX "v1");
    check_layout(review, object, revision);
    if (!is_revision) {
        review_outer_annotations(review, workload, &annotations);
        annotations = take_metadata(review, revision);
    }
    workload->footprint = footprint_decode(&review->manifests->arena, JSON_AT(revision, "spec"));
    if (!is_route)
        workload_set_revision(review, workload, &annotations,
                              JSON_AT(revision, "spec", CONTAINER_CONCURRENCY));
    if (streq(kind, "Service")) {
        check_service_bounds(review, workload, percent_of_template(object));
        review_rollouts(review, workload, &own, &annotations);
    }
    return true;
}
