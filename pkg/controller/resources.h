/* Where the API server keeps each kind. */
#pragma once

#include "knative/objects.h"
#include "kube/client.h"

extern const struct kube_resource RESOURCES[KIND_COUNT];
