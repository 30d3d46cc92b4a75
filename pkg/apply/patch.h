/* The parts that all writes share. */
#pragma once

#include "apply/writer.h"
#include "knative/objects.h"

/* Makes `write` a merge patch that fails if the object has changed, and returns that part of it, empty. */
cJSON *patch_annotations(struct write *write, const struct object *object);
cJSON *patch_spec(struct write *write, const struct object *object);
/* The same, for a patch of the conditions. Returns the status. */
cJSON *patch_conditions(struct write *write, const struct object *object, const struct condition_edit *edits,
                        size_t count);

/* An object that a PodAutoscaler owns takes all of the PodAutoscaler's labels and annotations, which are too
 * bulky to cache. So this first composes a GET of it, and returns NULL; given the answer, it composes the
 * creation, and returns its spec. */
cJSON *create_owned(struct write *write, enum kind kind, const struct object *owner, const cJSON *template);
