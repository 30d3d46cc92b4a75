/* The CPU and memory that containers use, from metrics.k8s.io. One list, repeated, serves every reader. */
#pragma once

#include "kube/client.h"

struct container_usage {
    double cores, bytes;
    msec since; /* the start of the time over which `cores` was measured, on the wall clock */
};

struct pod_metrics;

/* Lists the pods of all namespaces that match `label_selector`, at once and then every few seconds. */
struct pod_metrics *pod_metrics_new(struct kube *kube, const char *label_selector);
void pod_metrics_free(struct pod_metrics *metrics); /* accepts NULL */

/* From the last list; NULL if that failed or lacks the container. Borrowed until the loop runs again. */
const struct container_usage *pod_metrics_find(const struct pod_metrics *metrics, const char *namespace,
                                               const char *pod, const char *container);

struct pod_metrics_fault {
    const char *reason; /* for a condition; NULL if the last list worked, or none has ended yet. Static */
    struct err detail;  /* the cause and the mend */
};

const struct pod_metrics_fault *pod_metrics_fault(const struct pod_metrics *metrics);
