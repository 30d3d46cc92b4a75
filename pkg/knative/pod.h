/* Reads a pod: its state, and what keeps it from getting ready. Private to this package. */
#pragma once

#include "knative/objects.h"

/* Fills the struct pod that `object` starts. */
void pod_decode(struct object *object, const cJSON *json, struct instant now);
