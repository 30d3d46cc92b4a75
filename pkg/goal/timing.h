/* How long a revision's pods take to get ready, and to go. One pod is timed at once. */
#pragma once

#include "goal/second.h"

/* Zeroed, it has timed no pod. */
struct timing {
    double start, start_deviation, starts; /* the mean, and the pods that it stands for */
    double stop, stops; /* until one is timed, removing a pod is tried as if it were free */

    int32_t awaited;           /* the starting pod is ready when this many are; 0 for none */
    double starting, stopping; /* how long the timed pods have taken so far; `stopping` is 0 for none */
    double missing;            /* for how long pods have been missing, and none has got ready */
};

/* Call it once a second. */
void timing_observe(struct timing *timing, const struct second *before, const struct second *now);
/* The mean, or a guess while no pod has been timed. */
double timing_start(const struct timing *timing);
/* How long before a request a pod must be asked for, if the request may wait for `within`. */
double timing_lead(const struct timing *timing, double within);
/* Whether pods have been missing for far longer than a start takes. */
bool timing_is_overdue(const struct timing *timing);
