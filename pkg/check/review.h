/* What the files of this folder share while they go through the objects. */
#pragma once

#include "base/yaml.h"
#include "check/inventory.h"
#include "settings/table.h"

#define KSERVE_PREFIX "serving.kserve.io/"
#define CONFIG_DEFAULTS "config-defaults"
#define CONTAINER_CONCURRENCY "containerConcurrency"

struct manifest_file {
    const char *name;
    cJSON *documents;
    struct manifest_file *prev, *next;
};

/* A document, or an item of a List, which may owe its kind to the List. */
struct manifest {
    const cJSON *json;
    const char *api_version, *kind, *file;
    struct manifest *prev, *next;
};

/* What config-defaults says about containerConcurrency. */
struct concurrency_defaults {
    bool given, zero_allowed;
    int32_t value, limit;
};

#define USUAL_CONCURRENCY ((struct concurrency_defaults){.zero_allowed = true, .limit = 1000})

struct review {
    struct manifests *manifests;
    const struct manifest *manifest; /* the one in hand */
    struct concurrency_defaults concurrency;
    const char *kserve_mode; /* the cluster's default deployment mode; "" when not given */
};

/* Annotations or a ConfigMap's data, and for each pair the node that it came from. */
struct string_map {
    struct pair *items;
    const cJSON **nodes;
    size_t count;
    size_t *slots, slot_count; /* a hash table of the items, by their number from 1 */
    const cJSON *whole;        /* stands in for a key that is not there */
};

/* review.c: remarks, and values as the API server takes them. What is taken lives in the manifests' arena. */

void review_remark(struct review *review, const cJSON *node, enum finding finding, const char *format, ...)
    PRINTF_LIKE(4, 5);
#define review_error(review, node, ...) review_remark(review, node, FINDING_ERROR, __VA_ARGS__)
#define review_warning(review, node, ...) review_remark(review, node, FINDING_WARNING, __VA_ARGS__)
#define review_keep(review, ...) arena_printf(&(review)->manifests->arena, __VA_ARGS__)

/* Each of these accepts NULL, and reports a node of another type. */
bool expect_map(struct review *review, const cJSON *node);
bool expect_string(struct review *review, const cJSON *node);
bool expect_count(struct review *review, const cJSON *node, int32_t *count);
/* Reports the members of a map that the NULL-terminated `known` does not name. */
void expect_fields(struct review *review, const cJSON *map, const char *const *known);
#define FIELD_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
/* Checks the name and apiVersion of the object in hand; NULL takes any version. */
void expect_identity(struct review *review, const char *api_version);
/* Checks the types under holder.metadata, and returns its annotations. */
struct string_map take_metadata(struct review *review, const cJSON *holder);
struct string_map take_string_map(struct review *review, const cJSON *node);

struct string_map string_map_new(struct review *review, size_t capacity, const cJSON *whole);
void string_map_add(struct string_map *map, const char *key, const char *value, const cJSON *node);
struct pairs string_map_pairs(const struct string_map *map);
const cJSON *string_map_node(const struct string_map *map, const char *key);

/* The `arg` of report_in_map, which turns the findings of pkg/settings into remarks. */
struct map_findings {
    struct review *review;
    const struct string_map *map;
};
void report_in_map(void *arg, enum finding finding, const char *key, const char *message);
#define FINDINGS_IN(review, map) (&(struct findings){report_in_map, &(struct map_findings){review, map}})

/* config.c, workloads.c and kserve.c. Each returns false for an object that is not its to check. */

bool review_config(struct review *review);
bool review_knative(struct review *review);
bool review_inference_service(struct review *review);

/* Appends a workload for the object in hand, which starts at `node`. */
struct workload *workload_add(struct review *review, const cJSON *node);
/* Gives a workload its revision: the annotations, and the containerConcurrency node, which may be NULL. Set
 * its footprint first. */
void workload_set_revision(struct review *review, struct workload *workload,
                           const struct string_map *annotations, const cJSON *concurrency);
bool is_zero_initial_scale(const struct pair *annotation);

/* bounds.c. Warns of bounds on a whole Service that the revision's own defeat. `percent` is the revision's
 * share of the traffic. */
void check_service_bounds(struct review *review, const struct workload *workload, int32_t percent);
/* That share, for the revision that a Service's template makes. */
int32_t percent_of_template(const cJSON *service);

/* rollouts.c. For a Service, with its own annotations and its template's. */
void review_rollouts(struct review *review, const struct workload *workload, const struct string_map *own,
                     const struct string_map *template);

/* misplaced.c */

/* Where settings work in one kind of object. Unused places are NULL. */
struct homes {
    const cJSON *maps[4];        /* whose keys are settings, and are checked as such by the caller */
    const cJSON *field_maps[3];  /* that take `fields` */
    const cJSON *structure[6];   /* other maps with fixed fields, where even a bare minScale is a mistake */
    const char *const *fields;   /* NULL-terminated */
    const char *annotation_path; /* where an annotation belongs, in words */
    const char *field_path;
};

/* Both report each setting that is anywhere else in the object in hand. */
void find_misplaced_settings(struct review *review, const struct homes *homes);
void find_misplaced_config(struct review *review, const cJSON *home, const char *path);
/* Whether this is containerConcurrency in any spelling, bare or under one of Knative's prefixes. */
bool names_container_concurrency(const char *key);
bool is_setting_annotation(const char *key);
