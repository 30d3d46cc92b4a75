/* The CPU of pods that were removed. CPU is reported late: until the pods that stay show the work that they
 * took over, their total is too low, and one scale-down would lead to the next. */
#pragma once

#include "base/times.h"
#include "knative/pod.h"

/* metrics-server needs two readings of a pod, by default a minute apart. */
#define USAGE_PATIENCE (3 * MINUTE)

/* Zero-initialise it. */
struct departures {
    struct departure *items;
    size_t count;
};

/* For a pod that is no longer ready; `pod` is NULL if it is gone. One that is not being removed does not
 * count, since it is still among the replicas, and may come and go without end. */
void departures_note(struct departures *departures, const struct pod *pod, double cores, msec now);
/* The cores that do not show yet, if the oldest measurement of the other pods began at the wall time
 * `measured_since`. Each pod's count for USAGE_PATIENCE at most. */
double departures_unseen_cores(struct departures *departures, msec measured_since, struct instant now);
void departures_free(struct departures *departures);
