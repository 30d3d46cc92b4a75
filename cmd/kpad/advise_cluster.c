#include "advise_cluster.h"

#include <utlist.h>

#include "base/env.h"
#include "base/text_file.h"
#include "knative/footprint.h"
#include "knative/resources.h"
#include "kube/client.h"

struct asking {
    struct manifests *manifests;
    struct ev_loop *loop;
    void (*take)(struct manifests *manifests, const cJSON *body);
    bool answered;
    struct err *err;
};

/* Such as kubectl's copy of the whole manifest, most others are long and of no use here. */
static bool is_knatives(const char *key, UNUSED const char *value)
{
    return has_prefix(key, AUTOSCALING_PREFIX) || has_prefix(key, SERVING_PREFIX);
}

/* The webhook has filled in containerConcurrency, so config-defaults is not needed. */
static void take_services(struct manifests *manifests, const cJSON *list)
{
    struct arena *arena = &manifests->arena;
    const cJSON *service;

    cJSON_ArrayForEach (service, JSON_AT(list, "items")) {
        const cJSON *metadata = JSON_AT(service, "metadata"),
                    *template = JSON_AT(service, "spec", "template");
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
}

static void take_config(struct manifests *manifests, const cJSON *config_map)
{
    manifests->autoscaler_config = pairs_from_json(&manifests->arena, JSON_AT(config_map, "data"), NULL);
}

static void answered(void *arg, const struct kube_reply *reply)
{
    struct asking *asking = arg;

    asking->answered = kube_ok(reply);
    if (asking->answered)
        asking->take(asking->manifests, reply->body);
    else if (reply->status == 403) /* The client's own words are about the daemon's role. */
        err_set(asking->err, "%s", json_text(JSON_AT(reply->body, "message")));
    else
        err_set(asking->err, "%s", reply->error);
    ev_break(asking->loop, EVBREAK_ONE);
}

static bool ask(struct kube *kube, struct kube_request request, struct asking asking)
{
    request.timeout = MINUTE;
    asking.loop = kube_loop(kube);
    kube_send(kube, &request, answered, &asking);
    ev_run(asking.loop, 0);
    return asking.answered;
}

bool manifests_add_cluster(struct manifests *manifests, const char *kubeconfig, const char *namespace,
                           struct err *err)
{
    struct ev_loop *loop = EV_DEFAULT;
    struct kube *kube =
        kube_new(loop, &(struct kube_options){.kubeconfig = kubeconfig, .read_only = true}, err);
    struct kube_request services = {.resource = &RESOURCES[KIND_SERVICE], .namespace = namespace};
    struct kube_request config = {.resource = &RESOURCES[KIND_CONFIG_MAP],
                                  .namespace = env_or("SYSTEM_NAMESPACE", "knative-serving"),
                                  .name = CONFIG_AUTOSCALER};
    bool ok = kube && (ask(kube, services, (struct asking){manifests, .take = take_services, .err = err}) ||
                       err_prefix(err, "cannot list the Knative Services"));

    /* A team may read its own namespace, and not Knative's. */
    if (ok && !manifests->autoscaler_config_given &&
        !ask(kube, config, (struct asking){manifests, .take = take_config, .err = err}))
        print_line(stderr,
                   "kpad: warning: cannot read " CONFIG_AUTOSCALER ", so its defaults are assumed: %s",
                   err->text);
    kube_free(kube);
    ev_loop_destroy(loop);
    return ok;
}
