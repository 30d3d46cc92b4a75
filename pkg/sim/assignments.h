/* Settings from the command line, each as KEY=VALUE. A later one beats an earlier. */
#pragma once

#include "base/buf.h"
#include "base/json.h"

/* Owns copies of them. Zero-initialise it. */
struct assignments {
    char **items;
    size_t count;
};

void assignments_add(struct assignments *list, const char *assignment);
void assignments_addf(struct assignments *list, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds each of "K=V,K=V". A comma that no KEY= follows belongs to the value, as in a schedule's "Sat,Sun",
 * and so does one between braces. */
void assignments_add_list(struct assignments *list, const char *text);
void assignments_put(struct buf *out, const struct assignments *list, const char *separator);
/* As annotations: lines of YAML, each after `indent`, or the object "annotations". */
void assignments_put_yaml(struct buf *out, const struct assignments *list, const char *indent);
void assignments_add_json(cJSON *json, const struct assignments *list);
void assignments_free(struct assignments *list);
