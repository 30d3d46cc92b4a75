#include "advise_cluster.h"

#include <utlist.h>

#include "base/env.h"
#include "base/text_file.h"
#include "knative/resources.h"
#include "session.h"

/* The others are of no use here, and kubectl's copy of the whole manifest is long. */
static bool is_knatives(const char *key, UNUSED const char *value)
{
    return has_prefix(key, AUTOSCALING_PREFIX) || has_prefix(key, SERVING_PREFIX);
}

/* The webhook has filled in containerConcurrency, so config-defaults is not needed. */
static void take_service(void *arg, const cJSON *service)
{
    struct manifests *manifests = arg;
    struct arena *arena = &manifests->arena;
    const cJSON *metadata = JSON_AT(service, "metadata"), *template = JSON_AT(service, "spec", "template");
    struct workload *workload = arena_alloc(arena, 1, sizeof *workload);

    *workload = (struct workload){
        .kind = "Service",
        .namespace = arena_strdup(arena, json_text(JSON_AT(metadata, "namespace"))),
        .name = arena_strdup(arena, json_text(JSON_AT(metadata, "name"))),
        .file = "the cluster",
        .has_revision = true,
        .annotations = pairs_from_json(arena, JSON_AT(template, "metadata", "annotations"), is_knatives),
        .service_annotations = pairs_from_json(arena, JSON_AT(metadata, "annotations"), is_knatives),
        .container_concurrency = json_int32(JSON_AT(template, "spec", "containerConcurrency"), 0),
        .footprint = footprint_decode(arena, JSON_AT(template, "spec")),
    };
    DL_PREPEND(manifests->workloads, workload);
}

static void take_config(void *arg, const cJSON *config_map)
{
    struct manifests *manifests = arg;

    manifests->autoscaler_config = pairs_from_json(&manifests->arena, JSON_AT(config_map, "data"), NULL);
}

bool manifests_add_cluster(struct manifests *manifests, const struct kube_options *options,
                           const char *namespace, struct err *err)
{
    struct kube *kube = session_open(options, err);
    struct kube_selection services = {.resource = &RESOURCES[KIND_SERVICE], .namespace = namespace};
    struct kube_selection config = {.resource = &RESOURCES[KIND_CONFIG_MAP],
                                    .namespace = env_or("SYSTEM_NAMESPACE", "knative-serving"),
                                    .field_selector = "metadata.name=" CONFIG_AUTOSCALER};
    bool ok = kube && session_list(kube, services, take_service, manifests, err);

    /* A team may read its own namespace, and not Knative's. */
    if (ok && !manifests->autoscaler_config_given && !session_list(kube, config, take_config, manifests, err))
        print_line(stderr, "kpad: warning: the defaults of " CONFIG_AUTOSCALER " are assumed: %s", err->text);
    session_close(kube);
    return ok;
}
