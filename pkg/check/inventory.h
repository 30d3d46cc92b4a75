/* The scaling settings in a set of YAML files, and the mistakes among them. manifests.h fills it. */
#pragma once

#include "check/remarks.h"
#include "knative/footprint.h"

/* A Service, Configuration, Revision or Route, or one component of an InferenceService. */
struct workload {
    const char *kind, *namespace, *name, *file;
    int line;
    const char *component; /* predictor, transformer or explainer; NULL for Knative's own kinds */
    bool has_revision;     /* it is a Revision, or has a template for one */
    struct pairs annotations, service_annotations;
    struct pairs origins;              /* for each annotation that KServe writes, what it makes it from */
    const struct footprint *footprint; /* may be NULL */
    int32_t container_concurrency;
    bool concurrency_is_default; /* it comes from config-defaults */
    struct workload *prev, *next;
};

/* Owns all that it points to. Start from a zeroed one. */
struct manifests {
    struct arena arena;
    struct manifest_file *files; /* those that could be read */
    struct remark *remarks;
    /* Filled by manifests_review. */
    struct pairs autoscaler_config, deployment_config;
    bool autoscaler_config_given; /* otherwise it holds only what the workloads cannot exist without */
    int32_t default_concurrency;  /* for a revision that states no containerConcurrency */
    struct cluster_settings *cluster;
    struct workload *workloads;
    double *pool_floors; /* for each of its pools, what the minimums so far take */
    int config_maps, checked, skipped, errors, warnings;
};
