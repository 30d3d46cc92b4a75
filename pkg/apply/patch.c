#include "apply/patch.h"

#include "base/clock.h"
#include "knative/resources.h"

/* Returns the metadata. */
static cJSON *begin_patch(struct write *write, const struct object *object)
{
    write->verb = KUBE_MERGE_PATCH;
    write->namespace = object->namespace;
    write->name = object->name;
    write->object = object;
    write->version = object->version;
    write->body = cJSON_CreateObject();

    cJSON *metadata = cJSON_AddObjectToObject(write->body, "metadata");

    version_add(metadata, object);
    return metadata;
}

cJSON *patch_annotations(struct write *write, const struct object *object)
{
    return cJSON_AddObjectToObject(begin_patch(write, object), "annotations");
}

cJSON *patch_spec(struct write *write, const struct object *object)
{
    begin_patch(write, object);
    return cJSON_AddObjectToObject(write->body, "spec");
}

cJSON *patch_conditions(struct write *write, const struct object *object, const struct condition_edit *edits,
                        size_t count)
{
    write->subresource = "status";
    begin_patch(write, object);

    cJSON *status = cJSON_AddObjectToObject(write->body, "status");

    cJSON_AddItemToObject(status, "conditions",
                          conditions_encode(object->conditions, edits, count, clock_wall()));
    return status;
}

static void add_copy(cJSON *object, const char *key, const cJSON *value)
{
    if (value)
        cJSON_AddItemToObject(object, key, cJSON_Duplicate(value, true));
}

static cJSON *owner_reference(const struct object *owner)
{
    cJSON *reference = cJSON_CreateObject();

    cJSON_AddStringToObject(reference, "apiVersion", RESOURCES[owner->kind].api_version);
    cJSON_AddStringToObject(reference, "kind", RESOURCES[owner->kind].kind);
    cJSON_AddStringToObject(reference, "name", owner->name);
    cJSON_AddStringToObject(reference, "uid", owner->uid);
    cJSON_AddTrueToObject(reference, "controller");
    cJSON_AddTrueToObject(reference, "blockOwnerDeletion");
    return reference;
}

cJSON *create_owned(struct write *write, enum kind kind, const struct object *owner, const cJSON *template)
{
    write->namespace = owner->namespace;
    if (!template) {
        write->verb = KUBE_GET;
        write->name = owner->name;
        return NULL;
    }
    write->verb = KUBE_CREATE;
    write->body = cJSON_CreateObject();
    cJSON_AddStringToObject(write->body, "apiVersion", RESOURCES[kind].api_version);
    cJSON_AddStringToObject(write->body, "kind", RESOURCES[kind].kind);

    cJSON *metadata = cJSON_AddObjectToObject(write->body, "metadata");

    cJSON_AddStringToObject(metadata, "name", owner->name);
    add_copy(metadata, "labels", JSON_AT(template, "metadata", "labels"));
    add_copy(metadata, "annotations", JSON_AT(template, "metadata", "annotations"));
    if (kind == KIND_SKS)
        cJSON_DeleteItemFromObjectCaseSensitive(cJSON_GetObjectItem(metadata, "annotations"),
                                                AUTOSCALING_PREFIX "metric");
    cJSON_AddItemToArray(cJSON_AddArrayToObject(metadata, "ownerReferences"), owner_reference(owner));
    return cJSON_AddObjectToObject(write->body, "spec");
}
