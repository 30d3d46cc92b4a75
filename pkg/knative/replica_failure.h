/* A Deployment's ReplicaFailure condition, which says why its ReplicaSet cannot make or remove pods. */
#pragma once

#include "knative/pod.h"

struct replica_failure {
    enum cause cause; /* CAUSE_NONE without the condition */
    const char *message;
};

struct replica_failure replica_failure_decode(struct arena *arena, const cJSON *status);
