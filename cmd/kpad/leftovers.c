#include "leftovers.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text_file.h"
#include "knative/resources.h"
#include "settings/settings.h"

static void list(const struct object *object, const char *what, const char *detail)
{
    print_line(stdout, "%s %s/%s: %s %s", RESOURCES[object->kind].kind, object->namespace, object->name, what,
               detail);
}

static int list_ignored(const struct object *object, struct pairs settings)
{
    int count = 0;

    for (size_t i = 0; i < settings.count; i++) {
        if (settings_stock_ignores(settings.items[i].key)) {
            list(object, "Knative ignores", settings.items[i].key);
            count++;
        }
    }
    return count;
}

static void print_refusal(void *arg, UNUSED enum finding finding, UNUSED const char *key, const char *message)
{
    list(arg, "Knative's autoscaler would not start:", message);
}

int leftovers_list_settings(const struct object *object)
{
    if (object->kind == KIND_REVISION)
        return list_ignored(object, ((const struct revision *)object)->annotations);
    if (object->kind == KIND_ROUTE)
        return list_ignored(object, ((const struct route *)object)->annotations);
    if (object->kind != KIND_CONFIG_MAP)
        return 0;

    struct pairs data = ((const struct config_map *)object)->data;
    bool accepted =
        settings_stock_accepts(object->name, data, &(struct findings){print_refusal, (void *)object});

    return !accepted + (streq(object->name, CONFIG_AUTOSCALER) ? list_ignored(object, data) : 0);
}

static void remove_conditions(cJSON *status, const struct object *object)
{
    struct condition_edit *edits = xcalloc(object->conditions.count, sizeof *edits);
    size_t count = 0;

    for (size_t i = 0; i < object->conditions.count; i++) {
        const char *type = object->conditions.items[i].type;

        if (condition_is_own(type)) {
            list(object, "has kpad's condition", type);
            edits[count++] = (struct condition_edit){.type = type};
        }
    }
    if (count > 0)
        cJSON_AddItemToObject(status, "conditions", conditions_encode(object->conditions, edits, count, 0));
    free(edits);
}

static void remove_status_annotation(cJSON *status, const struct object *object, const char *key)
{
    cJSON *annotations = cJSON_GetObjectItem(status, "annotations");

    list(object, "has kpad's status annotation", key);
    cJSON_AddNullToObject(annotations ? annotations : cJSON_AddObjectToObject(status, "annotations"), key);
}

static void remove_status_annotations(cJSON *status, const struct autoscaler *autoscaler)
{
    if (autoscaler->published_demand != UNSTATED)
        remove_status_annotation(status, &autoscaler->object, ANNOTATION_DEMAND);
    if (autoscaler->published_order != UNSTATED)
        remove_status_annotation(status, &autoscaler->object, ANNOTATION_ORDERED);
    if (autoscaler->has_reason)
        remove_status_annotation(status, &autoscaler->object, ANNOTATION_REASON);
    if (*autoscaler->summary)
        remove_status_annotation(status, &autoscaler->object, ANNOTATION_SUMMARY);
    if (autoscaler->rollout != &NO_ROLLOUT_STATUS)
        remove_status_annotation(status, &autoscaler->object, ANNOTATION_ROLLOUT);
}

char *leftovers_list_marks(const struct object *object)
{
    cJSON *patch = cJSON_CreateObject(), *metadata = cJSON_AddObjectToObject(patch, "metadata");
    cJSON *status = cJSON_AddObjectToObject(patch, "status");

    remove_conditions(status, object);
    if (object->kind == KIND_AUTOSCALER)
        remove_status_annotations(status, (const struct autoscaler *)object);
    if (object->kind == KIND_POD && ((const struct pod *)object)->cost_owner == COST_OWN) {
        cJSON *annotations = cJSON_AddObjectToObject(metadata, "annotations");

        list(object, "has kpad's", ANNOTATION_DELETION_COST);
        cJSON_AddNullToObject(annotations, ANNOTATION_DELETION_COST);
        cJSON_AddNullToObject(annotations, ANNOTATION_OWN_COST);
    }
    if (!status->child && !metadata->child) {
        cJSON_Delete(patch);
        return NULL;
    }
    version_add(metadata, object);
    return json_finish(patch);
}
