#include "apply/narrow.h"

#include "base/buf.h"

/* Takes the value, which may be NULL. */
static void add_operation(cJSON *patch, const char *op, const char *path, cJSON *value)
{
    cJSON *operation = cJSON_CreateObject();

    cJSON_AddStringToObject(operation, "op", op);
    cJSON_AddStringToObject(operation, "path", path);
    if (value)
        cJSON_AddItemToObject(operation, "value", value);
    cJSON_AddItemToArray(patch, operation);
}

/* A JSON patch cannot add to a map that is not there, so such a map is added whole. */
static bool is_absent(const struct object *object, const char *path)
{
    if (streq(path, "/status/annotations"))
        return object->kind == KIND_AUTOSCALER && !OBJECT_AS(autoscaler, object)->has_reason;
    return streq(path, "/status") && object->conditions.count == 0;
}

static void add_changes(cJSON *patch, const struct object *object, const char *parent, const cJSON *change)
{
    struct buf pointer = {0};
    const cJSON *member;

    /* Kubernetes allows no ~ in a key. */
    buf_printf(&pointer, "%s/", parent);
    for (const char *at = change->string; *at; at++)
        buf_puts(&pointer, *at == '/' ? "~1" : (char[]){*at, '\0'});

    char *path = buf_take(&pointer);

    if (cJSON_IsNull(change)) {
        add_operation(patch, "remove", path, NULL);
    } else if (!cJSON_IsObject(change)) {
        add_operation(patch, "add", path, cJSON_Duplicate(change, true));
    } else if (is_absent(object, path)) {
        add_operation(patch, "test", path, cJSON_CreateNull());
        add_operation(patch, "add", path, cJSON_Duplicate(change, true));
    } else {
        cJSON_ArrayForEach (member, change)
            add_changes(patch, object, path, member);
    }
    free(path);
}

cJSON *narrow_patch(const cJSON *merge_patch, const struct object *object)
{
    const cJSON *spec = JSON_AT(merge_patch, "spec"), *status = JSON_AT(merge_patch, "status");

    if (!spec && !status)
        return NULL;

    cJSON *patch = cJSON_CreateArray();

    add_operation(patch, "test", "/metadata/uid", cJSON_CreateString(object->uid));
    if (spec)
        add_operation(patch, "test", "/metadata/generation", cJSON_CreateNumber((double)object->generation));
    else if (object->conditions.count > 0)
        add_operation(patch, "test", "/status/conditions", conditions_encode(object->conditions, NULL, 0, 0));
    add_changes(patch, object, "", spec ? spec : status);
    return patch;
}
