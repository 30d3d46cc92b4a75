/* Any JSON decodes as any kind, and its conditions survive being written back. */
#include "knative/objects.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct instant now = {HOUR, 1800000000 * SECOND};
    struct err err;
    cJSON *json = json_parse((const char *)data, size, &err);

    for (enum kind kind = 0; json && kind < KIND_COUNT; kind++) {
        struct object *object = object_decode(kind, json, now);
        cJSON *conditions = conditions_encode(object->conditions, NULL, 0, now.wall);

        assert(object->name && object->created <= now.mono);
        assert((size_t)cJSON_GetArraySize(conditions) == object->conditions.count);
        cJSON_Delete(conditions);
        object_free(object);
    }
    cJSON_Delete(json);
    return 0;
}
