/* From documents to objects, and each object to the code that knows its kind. */
#include "check/manifests.h"

#include <strings.h>
#include <utlist.h>

#include "check/review.h"

#define LIST_SUFFIX "List"

static struct manifest manifest_of(const cJSON *json, const char *file)
{
    return (struct manifest){.json = json,
                             .api_version = json_text(JSON_AT(json, "apiVersion")),
                             .kind = json_text(JSON_AT(json, "kind")),
                             .file = file};
}

static void add_manifest(struct review *review, struct manifest **all, struct manifest manifest)
{
    struct manifest *kept = arena_alloc(&review->manifests->arena, 1, sizeof *kept);

    *kept = manifest;
    DL_APPEND(*all, kept);
}

/* The API server leaves the kind out of the items of a list such as ServiceList. */
static void add_items(struct review *review, struct manifest **all, const struct manifest *list,
                      const cJSON *items)
{
    size_t length = strlen(list->kind), stem = length - MIN(length, strlen(LIST_SUFFIX));
    const char *kind = review_keep(review, "%.*s", (int)stem, list->kind);
    const cJSON *item;

    cJSON_ArrayForEach (item, items) {
        struct manifest manifest = manifest_of(item, list->file);

        if (!*manifest.kind && !*manifest.api_version && streq(list->kind + stem, LIST_SUFFIX)) {
            manifest.kind = kind;
            manifest.api_version = list->api_version;
        }
        if (cJSON_IsArray(JSON_AT(item, "items")))
            review_error(review, item, "kubectl refuses a List inside a List");
        else
            add_manifest(review, all, manifest);
    }
}

static void add_document(struct review *review, struct manifest **all, struct manifest document)
{
    const cJSON *items = JSON_AT(document.json, "items");

    review->manifest = &document;
    if (cJSON_IsArray(document.json)) {
        review_warning(review, NULL, "kubectl does not read a bare list; make it the items of a List");
        add_items(review, all, &document, document.json);
    } else if (cJSON_IsArray(items)) {
        add_items(review, all, &document, items);
    } else if (!streq(document.kind, LIST_SUFFIX)) {
        add_manifest(review, all, document);
    } else if (items) {
        review_error(review, items, "the items of a List must be a list");
    }
    review->manifest = NULL;
}

/* Knative copies a revision's annotations to what it makes for it, and labels those with the revision. */
static void warn_of_plain_workload(struct review *review)
{
    const struct manifest *manifest = review->manifest;
    const cJSON *holders[] = {manifest->json, JSON_AT(manifest->json, "spec", "template")}, *annotation;

    if ((!streq(manifest->api_version, "v1") && !streq(manifest->api_version, "apps/v1")) ||
        JSON_AT(manifest->json, "metadata", "labels", SERVING_PREFIX "revision") ||
        JSON_AT(manifest->json, "metadata", "ownerReferences"))
        return;
    for (size_t i = 0; i < COUNT_OF(holders); i++)
        cJSON_ArrayForEach (annotation, JSON_AT(holders[i], "metadata", "annotations"))
            if (annotation->string && is_setting_annotation(annotation->string))
                review_warning(review, annotation,
                               "%.200s has no effect on a %.100s of %s; it is for a Knative Service",
                               annotation->string, manifest->kind, manifest->api_version);
}

/* The kind that kpad would have checked, had it been spelt right; or NULL. */
static const char *kind_meant(const struct manifest *manifest)
{
    const char *meant = NULL;

    if (strcasecmp(manifest->kind, "ConfigMap") == 0)
        meant = "ConfigMap";
    else if (has_prefix(manifest->api_version, "operator.knative.dev/") &&
             !streq(manifest->kind, "KnativeEventing"))
        meant = "KnativeServing";
    else if (has_prefix(manifest->api_version, KSERVE_PREFIX) && JSON_AT(manifest->json, "spec", "predictor"))
        meant = "InferenceService";
    return meant && !streq(meant, manifest->kind) ? meant : NULL;
}

static void skip(struct review *review)
{
    const cJSON *json = review->manifest->json;
    const char *meant = kind_meant(review->manifest);

    review->manifests->skipped++;
    if (!cJSON_IsObject(json))
        review_error(review, NULL, "this is not an object, and kubectl refuses it");
    else if (meant)
        review_error(review, JSON_AT(json, "kind"), "there is no kind \"%.100s\"; did you mean %s?",
                     review->manifest->kind, meant);
    else if (*review->manifest->kind)
        warn_of_plain_workload(review);
    else if (JSON_AT(json, "metadata"))
        review_error(review, NULL, "this object has no kind, and kubectl refuses it");
    else /* Such as the values of a chart, in the same folder. */
        review_warning(review, NULL, "this has no kind, so it is skipped; kubectl would refuse it");
}

/* The cluster's settings go first, wherever they stand, since they decide what a workload may ask for. */
static void review_all(struct review *review, struct manifest *all)
{
    struct manifest *manifest, *next;

    DL_FOREACH_SAFE (all, manifest, next) {
        review->manifest = manifest;
        if (review_config(review)) {
            review->manifests->checked++;
            DL_DELETE(all, manifest);
        }
    }
    DL_FOREACH (all, manifest) {
        review->manifest = manifest;
        if (review_knative(review) || review_inference_service(review))
            review->manifests->checked++;
        else
            skip(review);
    }
}

void manifests_review(struct manifests *manifests, FILE *out)
{
    struct review review = {.manifests = manifests, .concurrency = USUAL_CONCURRENCY, .kserve_mode = ""};
    struct manifest *all = NULL;
    const cJSON *document;

    manifests->cluster = cluster_settings_new();
    for (const struct manifest_file *file = manifests->files; file; file = file->next)
        cJSON_ArrayForEach (document, file->documents)
            add_document(&review, &all, manifest_of(document, file->name));
    review_all(&review, all);
    manifests->default_concurrency = review.concurrency.value;

    remarks_tidy(&manifests->remarks);
    for (const struct remark *remark = manifests->remarks; remark; remark = remark->next) {
        manifests->errors += remark->finding == FINDING_ERROR;
        manifests->warnings += remark->finding == FINDING_WARNING;
        if (out)
            remark_print(out, remark);
    }
}

void manifests_free(struct manifests *manifests)
{
    for (const struct manifest_file *file = manifests->files; file; file = file->next)
        cJSON_Delete(file->documents);
    cluster_settings_free(manifests->cluster);
    arena_free(manifests->arena);
}
