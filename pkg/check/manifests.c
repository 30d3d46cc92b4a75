#include "check/manifests.h"

#include <utlist.h>

#include "base/buf.h"
#include "base/json.h"
#include "base/parse.h"
#include "base/text_file.h"
#include "base/yaml.h"
#include "settings/service_settings.h"
#include "settings/table.h"

struct manifest_file {
    const char *name;
    cJSON *documents;
    struct manifest_file *next;
};

/* Where in the files the review is. */
struct review {
    struct manifests *manifests;
    FILE *out;
    const char *file;
    const cJSON *map; /* whose keys the findings are about */
};

bool manifests_read(struct manifests *manifests, const char *path, struct err *err)
{
    cJSON *documents = yaml_read_file(path, err);

    if (!documents)
        return false;

    struct manifest_file *file = arena_alloc(&manifests->arena, 1, sizeof *file);

    *file = (struct manifest_file){.name = text_file_name(path), .documents = documents};
    LL_APPEND(manifests->files, file);
    return true;
}

void manifests_free(struct manifests *manifests)
{
    for (const struct manifest_file *file = manifests->files; file; file = file->next)
        cJSON_Delete(file->documents);
    cluster_settings_free(manifests->cluster);
    arena_free(manifests->arena);
}

static void report_at(struct review *review, const cJSON *node, enum finding finding, const char *message)
{
    struct buf safe = {0};

    buf_put_printable(&safe, message);
    fprintf(review->out, "%s:%d: %s: %s\n", review->file, yaml_line(node),
            finding == FINDING_ERROR ? "error" : "warning", buf_text(&safe));
    review->manifests->errors += finding == FINDING_ERROR;
    review->manifests->warnings += finding != FINDING_ERROR;
    buf_free(&safe);
}

static void found(void *arg, enum finding finding, const char *key, const char *message)
{
    struct review *review = arg;
    const cJSON *node = key ? JSON_AT(review->map, key) : NULL;

    if (!node)
        node = JSON_AT(review->map, "_example");
    if (finding != FINDING_CHANGE)
        report_at(review, node ? node : review->map, finding, message);
}

static struct pairs take_map(struct review *review, const cJSON *map)
{
    const cJSON *item;

    review->map = map;
    if (map && !cJSON_IsObject(map) && !cJSON_IsNull(map)) {
        report_at(review, map, FINDING_ERROR, "this must be a map of keys to values");
        return (struct pairs){0};
    }
    cJSON_ArrayForEach (item, map)
        if (!cJSON_IsString(item))
            report_at(review, item, FINDING_ERROR, "this value must be a string");
    return pairs_from_json(&review->manifests->arena, map, NULL);
}

static void review_stray_config(struct review *review, const cJSON *data)
{
    const cJSON *item;

    cJSON_ArrayForEach (item, data)
        if (item->string && setting_find(IN_CONFIG_AUTOSCALER, item->string) >= 0)
            report_at(review, item, FINDING_WARNING,
                      "this key works only in the ConfigMap " CONFIG_AUTOSCALER);
}

static void review_config(struct review *review, const char *name, const cJSON *data)
{
    struct manifests *manifests = review->manifests;
    struct pairs *pairs =
        streq(name, CONFIG_AUTOSCALER) ? &manifests->autoscaler_config : &manifests->deployment_config;

    if (!data || (!streq(name, CONFIG_AUTOSCALER) && !streq(name, CONFIG_DEPLOYMENT))) {
        review_stray_config(review, data);
        return;
    }
    if (pairs->count > 0)
        report_at(review, data, FINDING_WARNING, "this replaces an earlier ConfigMap of the same name");
    manifests->config_maps++;
    *pairs = take_map(review, data);
    cluster_settings_load(manifests->cluster, name, *pairs, &(struct findings){found, review});
}

static void review_cluster(struct review *review, const cJSON *object)
{
    const char *kind = json_text(JSON_AT(object, "kind"));
    const cJSON *config;

    if (streq(kind, "ConfigMap"))
        review_config(review, json_text(JSON_AT(object, "metadata", "name")), JSON_AT(object, "data"));
    if (!streq(kind, "KnativeServing") || !cJSON_IsObject(JSON_AT(object, "spec", "config")))
        return;
    /* Knative's operator takes a ConfigMap's name with or without its prefix. */
    cJSON_ArrayForEach (config, JSON_AT(object, "spec", "config")) {
        char name[64];

        snprintf(name, sizeof name, "%s%s", has_prefix(config->string, "config-") ? "" : "config-",
                 config->string);
        review_config(review, name, config);
    }
}

static void review_labels(struct review *review, const cJSON *holder)
{
    const cJSON *label;

    cJSON_ArrayForEach (label, JSON_AT(holder, "metadata", "labels"))
        if (label->string &&
            (has_prefix(label->string, AUTOSCALING_PREFIX) || settings_stock_ignores(label->string)))
            report_at(review, label, FINDING_ERROR,
                      "this is a label, and has no effect; settings are annotations");
}

static void review_revision(struct review *review, struct workload *workload, const cJSON *revision)
{
    const cJSON *concurrency = JSON_AT(revision, "spec", "containerConcurrency");

    workload->has_revision = true;
    workload->annotations = take_map(review, JSON_AT(revision, "metadata", "annotations"));
    settings_check_annotations(review->manifests->cluster, workload->annotations,
                               &(struct findings){found, review});
    review_labels(review, revision);
    if (concurrency && !cJSON_IsNull(concurrency) &&
        (!parse_int32(json_text(concurrency), &workload->container_concurrency) ||
         workload->container_concurrency < 0)) {
        workload->container_concurrency = 0;
        report_at(review, concurrency, FINDING_ERROR,
                  "containerConcurrency must be a whole number of 0 or more");
    }
}

static void review_outer_annotations(struct review *review, struct workload *workload, const cJSON *object)
{
    struct pairs annotations = take_map(review, JSON_AT(object, "metadata", "annotations"));
    bool routes = !streq(workload->kind, "Configuration");

    for (size_t i = 0; i < annotations.count; i++) {
        const char *key = annotations.items[i].key;

        if (has_prefix(key, AUTOSCALING_PREFIX))
            found(review, FINDING_ERROR, key,
                  "autoscaling annotations belong in spec.template.metadata.annotations; Knative refuses "
                  "them here");
        else if (!routes && settings_stock_ignores(key))
            found(review, FINDING_ERROR, key, "this has no effect on a Configuration; put it on the Route");
    }
    review_labels(review, object);
    if (routes) {
        workload->service_annotations = annotations;
        service_settings_free(service_settings_parse(annotations, &(struct findings){found, review}));
    }
}

static void review_workload(struct review *review, const cJSON *object)
{
    const char *kind = json_text(JSON_AT(object, "kind"));

    if (!has_prefix(json_text(JSON_AT(object, "apiVersion")), SERVING_PREFIX) ||
        !(streq(kind, "Service") || streq(kind, "Configuration") || streq(kind, "Revision") ||
          streq(kind, "Route")))
        return;

    struct workload *workload = arena_alloc(&review->manifests->arena, 1, sizeof *workload);

    *workload = (struct workload){.kind = kind,
                                  .namespace = json_text(JSON_AT(object, "metadata", "namespace")),
                                  .name = json_text(JSON_AT(object, "metadata", "name")),
                                  .file = review->file,
                                  .line = yaml_line(object)};
    DL_APPEND(review->manifests->workloads, workload);
    if (!streq(kind, "Revision"))
        review_outer_annotations(review, workload, object);
    if (!streq(kind, "Route"))
        review_revision(review, workload,
                        streq(kind, "Revision") ? object : JSON_AT(object, "spec", "template"));
}

static void visit_all(struct review *review, void (*visit)(struct review *review, const cJSON *object))
{
    const cJSON *document, *item;

    for (const struct manifest_file *file = review->manifests->files; file; file = file->next) {
        review->file = file->name;
        cJSON_ArrayForEach (document, file->documents) {
            visit(review, document);
            /* A List from kubectl, or a bare array from jq. */
            const cJSON *list = cJSON_IsArray(document) ? document : JSON_AT(document, "items");

            cJSON_ArrayForEach (item, list)
                visit(review, item);
        }
    }
}

void manifests_review(struct manifests *manifests, FILE *out)
{
    struct review review = {.manifests = manifests, .out = out};

    manifests->cluster = cluster_settings_new();
    visit_all(&review, review_cluster);
    visit_all(&review, review_workload);
}
