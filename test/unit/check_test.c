/* What kpad check says about manifests. Where a row says that Kubernetes refuses or takes something, kubectl
 * 1.34 and its API server did so with Knative's CRDs. */
#include "notes.h"

#include <sys/mman.h>
#include <unistd.h>

#include "check/manifests.h"

#define A AUTOSCALING_PREFIX
#define HEAD(kind) "apiVersion: serving.knative.dev/v1\nkind: " kind "\n"
/* The annotations are on line 6, and the template's spec on line 7. */
#define SERVICE(annotations, spec)                                                          \
    HEAD("Service")                                                                         \
    "metadata: {name: shop}\nspec:\n  template:\n    metadata: {annotations: {" annotations \
    "}}\n    spec: {" spec "}\n"
#define CONFIG(name, data) \
    "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: " name "}\ndata: {" data "}\n"
#define OPERATOR(spec)                                                                                       \
    "---\napiVersion: operator.knative.dev/v1beta1\nkind: KnativeServing\nmetadata: {name: k}\nspec: {" spec \
    "}\n"
#define INFERENCE(annotations, spec)                                                                   \
    "apiVersion: serving.kserve.io/v1beta1\nkind: InferenceService\nmetadata: {name: m, annotations: " \
    "{" annotations "}}\nspec: {" spec "}\n"

struct row {
    const char *text, *want; /* one line for each remark */
};

static struct manifests review(const char *text, const char *want)
{
    struct manifests manifests = {0};
    struct buf notes = {0};
    struct err err;
    int fd = memfd_create("manifest", 0);
    char *path = xasprintf("/proc/self/fd/%d", fd);

    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    manifests_read(&manifests, path, &err);
    manifests_review(&manifests, NULL);
    for (const struct remark *remark = manifests.remarks; remark; remark = remark->next)
        buf_printf(&notes, "%d: %s: %s\n", remark->line,
                   remark->finding == FINDING_ERROR ? "error" : "warning", remark->message);
    expect_notes(&notes, want);
    free(path);
    close(fd);
    return manifests;
}

static void expect_rows(const struct row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct manifests manifests = review(rows[i].text, rows[i].want);

        manifests_free(&manifests);
    }
}

static void expect_of_each_value(const char *const *values, size_t count, const char *want)
{
    for (size_t i = 0; i < count; i++) {
        char *text = xasprintf(SERVICE("x: %s ", ""), values[i]);

        expect_rows(&(struct row){text, want}, 1);
        free(text);
    }
}

TEST(a_value_has_the_type_that_kubectl_gives_it)
{
    static const char *const others[] = {"2",    "yes",  "off",       "n",   "1e3",   "0x1f",
                                         "0o7",  "08",   "1_000",     ".5",  "1.",    "-.5e1",
                                         "0b11", ".inf", "!!int '2'", "[a]", "{a: b}"};
    static const char *const strings[] = {"'2'",   "1:30",  "2026-01-01", "1.2.3", "!!str 2",
                                          "! 2",   "1e999", "+",          "0x",    "_1",
                                          "0x1p3", "inf",   "tRue",       "60s",   "~"};

    expect_of_each_value(others, COUNT_OF(others), "6: error: x must be a string");
    expect_of_each_value(strings, COUNT_OF(strings), "");
}

TEST(wrong_types_are_errors_wherever_they_stand)
{
    static const struct row rows[] = {
        {HEAD("Route") "metadata: {name: 12}", "3: error: name must be a string"},
        {HEAD("Route") "metadata: {name: a, labels: {v: 1.0}}", "3: error: v must be a string"},
        {HEAD("Route") "metadata: {name: a, annotations: [x]}", "3: error: annotations must be a map"},
        {CONFIG("config-autoscaler", "enable-scale-to-zero: false"),
         "5: error: enable-scale-to-zero must be a"},
        {OPERATOR("config: {defaults: {container-concurrency: 4}}"),
         "5: error: container-concurrency must be"},
        {OPERATOR("config: {stable-window: 30s}"), "5: error: stable-window must be a map"},
        {SERVICE("", "containerConcurrency: '4'"),
         "7: error: containerConcurrency must be a whole number with"},
        {SERVICE("", "containerConcurrency: 4.5"),
         "7: error: containerConcurrency must be a whole number of"},
        {SERVICE(A "target: ", ""), "6: warning: " A "target has no value"},
        {INFERENCE("", "predictor: {minReplicas: '1'}"), "4: error: minReplicas must be a whole number"},
    };
    expect_rows(rows, COUNT_OF(rows));
}

TEST(a_setting_at_the_wrong_level_is_an_error)
{
    static const struct row rows[] = {
        {SERVICE("", "annotations: {" A "target: '1'}"), "7: error: " A "target is misplaced"},
        {SERVICE("", "containers: [{containerConcurrency: 1}]"),
         "7: error: containerConcurrency has no effect"},
        {SERVICE("", "containers: [{env: [{name: " A "target}]}]"),
         "7: error: " A "target has no effect as a"},
        {SERVICE("", "containerConcurency: 1"), "it is the field spec.template.spec.containerConcurrency"},
        {SERVICE("", "minScale: 1"), "7: error: minScale is not a field; set " A "min-scale"},
        {SERVICE("", "nodeSelector: {class: gpu, target: a}"), ""},
        {SERVICE(A "container-concurrency: '1'", ""),
         "6: error: " A "container-concurrency has no effect here"},
        {HEAD("Service") "metadata: {name: a}\nspec: {containerConcurrency: 1}",
         "4: error: containerConcurrency has no effect\n4: error: spec has no field"},
        {HEAD("Service") "metadata: {name: a, " A "target: '1'}", "3: error: " A "target is misplaced"},
        {HEAD("Service") "metadata: {name: a, annotations: {serving.knative.dev/progress-deadline: 9s}}",
         "3: error: serving.knative.dev/progress-deadline has no effect here"},
        {HEAD("Revision") "metadata: {name: a}\nspec: {containerConcurrency: 1}\nstatus: {" A "x: a}", ""},
        {CONFIG("config-autoscaler", A "min-scale: '1'"), "5: error: Kubernetes refuses"},
        {CONFIG("config-autoscaler", "container-concurrency: '1'"),
         "set container-concurrency in config-defaults"},
        {CONFIG("config-autoscaler", "") "min-scale: '1'",
         "6: error: ConfigMap has no\n6: error: min-scale is mis"},
        {CONFIG("config-defaults", "_example: 'container-concurrency: 4'"),
         "5: warning: config-defaults has"},
        {OPERATOR("autoscaler: {min-scale: '1'}"), "5: error: min-scale is misplaced"},
        {INFERENCE("", "predictor: {model: {minReplicas: 1}}"), "it is the field spec.predictor.minReplicas"},
        {"apiVersion: apps/v1\nkind: Deployment\nmetadata: {annotations: {" A "target: '1'}}",
         "3: warning: "},
    };
    expect_rows(rows, COUNT_OF(rows));
}

TEST(what_a_cluster_copies_is_no_mistake)
{
    static const struct row rows[] = {
        {HEAD("Configuration") "metadata: {name: a, labels: {serving.knative.dev/service: a},\n"
                               "  annotations: {serving.knative.dev/service-min-scale: '1'}}",
         ""},
        {"apiVersion: apps/v1\nkind: Deployment\n"
         "metadata: {labels: {serving.knative.dev/revision: a}, annotations: {" A "target: '1'}}",
         ""},
    };
    expect_rows(rows, COUNT_OF(rows));
}

TEST(what_hangs_on_a_missing_configmap_is_a_warning)
{
    static const struct row rows[] = {
        {SERVICE(A "initial-scale: '0'", ""), "6: warning: "},
        {SERVICE(A "initial-scale: '0'", "") CONFIG("config-autoscaler", ""), "6: error: "},
        {SERVICE(A "initialScale: '0'", "") CONFIG("config-autoscaler", "allow-zero-initial-scale: 'true'"),
         ""},
        {SERVICE(A "metric: cpu", ""), "6: warning: "},
        {SERVICE(A "metric: cpu", "") CONFIG("config-autoscaler", ""), "6: error: "},
        {SERVICE("", "containerConcurrency: 1001"), "7: warning: "},
        {SERVICE("", "containerConcurrency: 1001") CONFIG("config-defaults", ""), "7: error: "},
        {SERVICE("", "containerConcurrency: 1001")
             CONFIG("config-defaults", "container-concurrency-max-limit: '2000'"),
         ""},
        {SERVICE("", "") CONFIG("config-defaults", "allow-container-concurrency-zero: 'false'"),
         "1: error: "},
        {CONFIG("config-defaults", "container-concurrency: '1001'"),
         "5: error: config-defaults container-conc"},
    };
    expect_rows(rows, COUNT_OF(rows));
}

TEST(files_are_read_as_kubectl_reads_them)
{
    static const struct row rows[] = {
        {SERVICE(A "target: 1, " A "target: '2'", ""), "6: warning: the key"},
        {SERVICE("<<: {x: a}, x: b", ""), ""},
        {SERVICE("x: a, <<: {x: b}", ""), "6: warning: the key \"x\" is already on line 6"},
        {SERVICE("~: a", ""), "6: error: kubectl refuses a key that is null"},
        {"--- # a comment\n" SERVICE("", "") "...\n---\n---\n", ""},
        {"--- {apiVersion: v1, kind: Pod}", "1: error: kubectl refuses anything but a comment"},
        {"%YAML 1.1\n---\n" SERVICE("", ""), "1: error: kubectl refuses a %YAML line"},
        {"{\"kind\": \"Pod\"}\n{\"apiVersion\": \"serving.knative.dev/v1\", \"kind\": \"RouteList\",\n"
         "\"items\": [{\"metadata\": {\"name\": 1}}]}",
         "3: error: name must be a string"},
        {"kind: List\nitems: [{kind: List, items: []}]", "2: error: kubectl refuses a List inside a List"},
        {"hello", "1: error: this is not an object"},
        {"metadata: {name: a}", "1: error: this object has no kind"},
        {"replicas: 2", "1: warning: this has no kind"},
        {"apiVersion: v1\nkind: Configmap",
         "2: error: there is no kind \"Configmap\"; did you mean ConfigMap?"},
        {"apiVersion: operator.knative.dev/v1beta1\nkind: KNativeServing", "did you mean KnativeServing?"},
        {"apiVersion: serving.kserve.io/v1beta1\nkind: Service\nspec: {predictor: {}}",
         "mean InferenceService?"},
        {HEAD("service"), "2: error: Knative Serving has no kind \"service\""},
        {"apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec: {template: {}}",
         "1: error: the apiVersion"},
        {"apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec: {ports: []}", ""},
    };
    expect_rows(rows, COUNT_OF(rows));
}

TEST(container_concurrency_falls_back_to_config_defaults)
{
#define FOUR CONFIG("config-defaults", "container-concurrency: '4'")
    static const struct {
        const char *text;
        int32_t want;
    } rows[] = {
        {SERVICE("", "") FOUR, 4},
        {SERVICE("", "") OPERATOR("config: {defaults: {container-concurrency: '4'}}"), 4},
        {SERVICE("", "") FOUR CONFIG("config-defaults, namespace: tekton-pipelines", "a: b"), 4},
        {INFERENCE("", "predictor: {}") FOUR, 4},
        {SERVICE("", "containerConcurrency: 0") FOUR, 0},
        {SERVICE("", "containerConcurrency: 010"), 8},
        {SERVICE("", "containerConcurrency: 1e1"), 10},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct manifests manifests = review(rows[i].text, "");

        assert_int_equal(manifests.workloads->container_concurrency, rows[i].want);
        manifests_free(&manifests);
    }
}

TEST(an_inference_service_gives_the_annotations_that_kserve_writes)
{
    static const struct {
        const char *text, *remarks, *annotations; /* of each component, without their prefix and the class */
    } rows[] = {
        {INFERENCE(A "target: '2'", "predictor: {minReplicas: 3}"), "", "min-scale=3 target=2 ;"},
        {INFERENCE(A "target: '2'",
                   "predictor: {minReplicas: 0, maxReplicas: 0, scaleTarget: 5, scaleMetric: rps}"),
         "", "min-scale=0 target=5 metric=rps ;"},
        {INFERENCE(A "window: 9s",
                   "predictor: {annotations: {" A "window: 7s}}, transformer: {maxReplicas: 4}"),
         "", "window=7s min-scale=1 ;max-scale=4 window=9s min-scale=1 ;"},
        {INFERENCE(A "min-scale: '0', " A "max-scale: '3'", "predictor: {}"),
         "3: warning: KServe ignores " A "max-scale\n3: warning: KServe ignores " A "min-scale",
         "min-scale=1 ;"},
        {INFERENCE(A "initial-scale: '0'", "predictor: {}") CONFIG("config-autoscaler", ""),
         "3: warning: KServe ignores", "min-scale=1 ;"},
        {INFERENCE(A "window: x", "predictor: {}, explainer: {}"),
         "3: error: ", "window=x min-scale=1 ;window=x min-scale=1 ;"},
        {INFERENCE("", "predictor: {minReplicas: 3, maxReplicas: 2}"),
         "4: error: ", "min-scale=3 max-scale=2 ;"},
        {INFERENCE("serving.kserve.io/deploymentMode: RawDeployment", "predictor: {}"), "", ""},
        {INFERENCE("", "predictor: {}")
             CONFIG("inferenceservice-config", "deploy: '{\"defaultDeploymentMode\": \"Standard\"}'"),
         "", ""},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct manifests manifests = review(rows[i].text, rows[i].remarks);
        struct buf got = {0};

        for (const struct workload *workload = manifests.workloads; workload; workload = workload->next) {
            const struct pair *pair = workload->annotations.items;

            assert_string_equal(pairs_get(workload->annotations, A "class"), KPA_CLASS);
            for (size_t left = workload->annotations.count; left-- > 0; pair++)
                if (!streq(pair->key, A "class"))
                    buf_printf(&got, "%s=%s ", pair->key + strlen(A), pair->value);
            buf_puts(&got, ";");
        }
        assert_string_equal(buf_text(&got), rows[i].annotations);
        buf_free(&got);
        manifests_free(&manifests);
    }
}

#define BOUNDED(outer, inner, traffic)                           \
    HEAD("Service")                                              \
    "metadata: {name: shop, annotations: {" SERVING_PREFIX outer \
    "}}\nspec: {template: {metadata: {annotations: {" A inner "}}}, traffic: [" traffic "]}\n"

TEST(bounds_that_cannot_be_reached_and_kserves_other_autoscalers_are_warned_of)
{
    static const struct row rows[] = {
        {BOUNDED("service-min-scale: '4'", "max-scale: '1'", ""),
         "3: warning: the Service's minimum of 4 cannot be reached"},
        {BOUNDED("service-min-scale: '4'", "max-scale: '4'", ""), ""},
        {BOUNDED("service-min-scale: 4 until 2001-01-01T00:00:00Z", "max-scale: '1'", ""), ""},
        {BOUNDED("service-min-scale: '4'", "max-scale: '1'",
                 "{latestRevision: true, percent: 25}, {revisionName: old, percent: 75}"),
         ""},
        {BOUNDED("service-scale-schedule: Sun 01:00-02:00 UTC min=9", "max-scale: '8'", ""),
         "minimum of 9 cannot be reached"},
        {BOUNDED("service-max-scale: '2'", "min-scale: '3'", ""), "min-scale of 3 cannot be reached"},
        {BOUNDED("service-pinned-scale: 8 until 2h", "min-scale: '3'", ""),
         "; for 2h from now, write \"8 until 20"},
        {BOUNDED("service-pinned-scale: 0 for 3d", "min-scale: '3'", ""),
         "; for 72h from now, write \"0 until 20"},
        {INFERENCE("", "predictor: {autoScaling: {metrics: []}}"),
         "4: warning: autoScaling has no effect on Knative; list its metrics in the annotation " A "signals"},
        {INFERENCE("serving.kserve.io/autoscalerClass: keda", "predictor: {}"),
         "autoscalerClass has no effect"},
    };

    expect_rows(rows, COUNT_OF(rows));
}

#define ANNOTATED(own, template)                \
    HEAD("Service")                             \
    "metadata: {name: shop, annotations: {" own \
    "}}\nspec: {template: {metadata: {annotations: {" template "}}}}\n"
#define TIGHT A "rollout-max-surge: '1', " A "rollout-max-unavailable: '0'"

TEST(a_rollout_that_would_wait_is_warned_of)
{
    static const struct row rows[] = {
        {ANNOTATED("", TIGHT), "4: warning: with 2 busy pods"},
        {ANNOTATED("", TIGHT ", " A "max-scale: '8'"), "or a rollout-max-surge of 8"},
        {ANNOTATED("", TIGHT ", " A "max-scale: '1'"), ""},
        {ANNOTATED(SERVING_PREFIX "rollout-duration: 10m", TIGHT), ""},
        {ANNOTATED("", A "rollout-max-surge: 50%"), "or a rollout-max-surge of 100%"},
        {ANNOTATED("", A "rollout-max-surge: 100%"), ""},
        {ANNOTATED("", A "rollout-max-surge: 100%, " A "rollout-standby: 10m"), "gives way to"},
        {ANNOTATED(SERVING_PREFIX "service-standby: shop-00007=100%", ""), ""},
        {ANNOTATED(SERVING_PREFIX "service-standby: cart-00007=100%", ""),
         "3: warning: service-standby names cart"},
        {ANNOTATED(SERVING_PREFIX "service-standby: shop-00007=4", ""), "is not REVISION=PERCENT%"},
    };

    expect_rows(rows, COUNT_OF(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_has_the_type_that_kubectl_gives_it),
        cmocka_unit_test(wrong_types_are_errors_wherever_they_stand),
        cmocka_unit_test(a_setting_at_the_wrong_level_is_an_error),
        cmocka_unit_test(what_a_cluster_copies_is_no_mistake),
        cmocka_unit_test(what_hangs_on_a_missing_configmap_is_a_warning),
        cmocka_unit_test(files_are_read_as_kubectl_reads_them),
        cmocka_unit_test(container_concurrency_falls_back_to_config_defaults),
        cmocka_unit_test(an_inference_service_gives_the_annotations_that_kserve_writes),
        cmocka_unit_test(bounds_that_cannot_be_reached_and_kserves_other_autoscalers_are_warned_of),
        cmocka_unit_test(a_rollout_that_would_wait_is_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
