/* The part of what the cluster says about a revision that its tracker and its policy read. */
#pragma once

#include "settings/settings.h"

struct view {
    struct instant now;
    const struct settings *settings; /* borrowed */
    int32_t replicas, ready, terminating;
    int32_t most_pods; /* that the plan's ceilings and a pin allow */
    bool never_sleeps; /* a minimum keeps a pod, with requests or without */
    bool started;      /* ScaleTargetInitialized */
    bool unreachable;
    bool networked; /* the ServerlessService has its Services */
    bool proxy;     /* it asks for the activator in the path */
    msec request_timeout;
    double siblings_pod_rps; /* the most that a sibling's signals let one pod get; or 0 */
};
