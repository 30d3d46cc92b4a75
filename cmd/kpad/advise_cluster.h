/* Settings for `kpad advise`, straight from a cluster. */
#pragma once

#include "check/manifests.h"
#include "kube/client.h"

/* Adds the cluster's Knative Services to manifests that were reviewed, before theirs, and its
 * config-autoscaler unless they have one. `namespace` is NULL for all. It only reads. */
bool manifests_add_cluster(struct manifests *manifests, const struct kube_options *options,
                           const char *namespace, struct err *err);
