#include "knative/resources.h"

const struct kube_resource RESOURCES[KIND_COUNT] = {
    [KIND_AUTOSCALER] = {"autoscaling.internal.knative.dev/v1alpha1", "PodAutoscaler", "podautoscalers"},
    [KIND_REVISION] = {"serving.knative.dev/v1", "Revision", "revisions"},
    [KIND_DEPLOYMENT] = {"apps/v1", "Deployment", "deployments"},
    [KIND_SKS] = {"networking.internal.knative.dev/v1alpha1", "ServerlessService", "serverlessservices"},
    [KIND_METRIC] = {"autoscaling.internal.knative.dev/v1alpha1", "Metric", "metrics"},
    [KIND_POD] = {"v1", "Pod", "pods"},
    [KIND_ROUTE] = {"serving.knative.dev/v1", "Route", "routes"},
    [KIND_SERVICE] = {"serving.knative.dev/v1", "Service", "services"},
    [KIND_CONFIG_MAP] = {"v1", "ConfigMap", "configmaps"},
};
