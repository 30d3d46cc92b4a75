/* A write that is conditional on an object's version loses to every change of that object. Behind a slow
 * webhook it can lose each time, to changes that have no bearing on it. */
#pragma once

#include "knative/objects.h"

/* Turns a merge patch of the spec or the status into a JSON patch that fails only if the object is another
 * one, or if its spec or its conditions, respectively, have changed. Returns NULL for any other patch. The
 * caller owns the result. */
cJSON *narrow_patch(const cJSON *merge_patch, const struct object *object);
