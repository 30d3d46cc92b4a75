/* Where the API server keeps each kind. */
#pragma once

#include "base/kube_resource.h"
#include "knative/objects.h"

extern const struct kube_resource RESOURCES[KIND_COUNT];
