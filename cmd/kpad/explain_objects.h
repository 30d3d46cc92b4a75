/* Explains revisions from their objects alone, for someone who may view a namespace but cannot reach kpad. */
#pragma once

#include "base/json.h"
#include "kube/client.h"

/* `name` is a revision, a Service or a Route; or "" for all. The caller owns the answer, which has
 * "revisions" as the daemon's has. NULL on failure. */
cJSON *explain_from_objects(struct kube *kube, const char *namespace, const char *name, struct err *err);
