/* The scaling settings in a set of YAML files, and the mistakes among them. */
#pragma once

#include <stdio.h>

#include "settings/settings.h"

/* A Service, Configuration, Revision or Route. */
struct workload {
    const char *kind, *namespace, *name, *file;
    int line;
    bool has_revision; /* it is a Revision, or has a template for one */
    struct pairs annotations, service_annotations;
    int32_t container_concurrency;
    struct workload *prev, *next;
};

/* Owns all that it points to. Start from a zeroed one. */
struct manifests {
    struct arena arena;
    struct manifest_file *files;
    /* Filled by manifests_review. */
    struct pairs autoscaler_config, deployment_config;
    struct cluster_settings *cluster;
    struct workload *workloads;
    int config_maps, errors, warnings;
};

/* `path` must outlive the manifests; "-" is standard input. */
bool manifests_read(struct manifests *manifests, const char *path, struct err *err);
/* Call it once, after reading. Prints each mistake to `out` as "FILE:LINE: error: ...", and counts it. */
void manifests_review(struct manifests *manifests, FILE *out);
void manifests_free(struct manifests *manifests);
