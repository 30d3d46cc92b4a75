/* The PodAutoscaler's Active condition, as one word. */
#pragma once

#include "knative/objects.h"

#define REASON_NOT_OWNED "NotOwned"

/* The last three are False. */
enum activity {
    ACTIVITY_QUEUED,
    ACTIVITY_ACTIVE,
    ACTIVITY_NO_TRAFFIC,
    ACTIVITY_TIMED_OUT,
    ACTIVITY_REPLACED
};

static inline bool is_inactive(enum activity activity)
{
    return activity >= ACTIVITY_NO_TRAFFIC;
}

enum activity activity_of(const struct autoscaler *autoscaler);
/* Its texts are static. */
struct condition activity_condition(enum activity activity);
