/* The parts that all writes share. */
#pragma once

#include "controller/writer.h"
#include "knative/objects.h"

/* Makes `write` a merge patch that fails if the object has changed, and returns its empty "spec" or "status".
 */
cJSON *patch_spec(struct write *write, const struct object *object);
cJSON *patch_status(struct write *write, const struct object *object);
/* The same, for a patch of the conditions. Returns the status. */
cJSON *patch_conditions(struct write *write, const struct object *object, const struct condition_edit *edits,
                        size_t count);
