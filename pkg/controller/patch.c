#include "controller/patch.h"

#include "base/clock.h"

static cJSON *patch_part(struct write *write, const struct object *object, const char *part)
{
    write->verb = KUBE_MERGE_PATCH;
    write->namespace = object->namespace;
    write->name = object->name;
    write->version = object->version;
    write->body = cJSON_CreateObject();
    version_add(cJSON_AddObjectToObject(write->body, "metadata"), object);
    return cJSON_AddObjectToObject(write->body, part);
}

cJSON *patch_spec(struct write *write, const struct object *object)
{
    return patch_part(write, object, "spec");
}

cJSON *patch_status(struct write *write, const struct object *object)
{
    write->subresource = "status";
    return patch_part(write, object, "status");
}

cJSON *patch_conditions(struct write *write, const struct object *object, const struct condition_edit *edits,
                        size_t count)
{
    cJSON *status = patch_status(write, object);

    cJSON_AddItemToObject(status, "conditions",
                          conditions_encode(object->conditions, edits, count, clock_wall()));
    return status;
}
