/* How long a revision's pods take from being asked for until they are ready. Times are in seconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed, it has timed no pod. */
struct start_time {
    double mean, deviation;
    double samples; /* capped, so that the mean follows a change */

    /* One pod is timed at once. It is ready when the ready pods number `awaited`. */
    int32_t awaited, missing;
    double waited;
};

/* Call it once a second. */
void start_time_observe(struct start_time *start, int32_t ready, int32_t replicas);
/* The mean, or a guess while no pod has been timed. */
double start_time_usual(const struct start_time *start);
/* How long before a pod is needed it must be asked for. */
double start_time_lead(const struct start_time *start);
/* Whether the pod that is being timed has taken far longer than usual. */
bool start_time_is_overdue(const struct start_time *start);
