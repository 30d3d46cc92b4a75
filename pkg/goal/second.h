/* What the parts of the wait goal share. Durations in this folder are in seconds. A *slot* is the room for
 * one request in a pod, and a request is *late* once it has waited longer than the goal allows.
 *
 * Constants that are called tuned were chosen on public traces: see docs/wait-goal.md.
 */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* One second of a revision. */
struct second {
    double wall;        /* Unix time */
    double concurrency; /* the mean of the requests in flight, waiting ones included */
    double arrivals;
    int32_t ready, replicas, terminating;
};

/* What a pod can do, and what is asked of it. */
struct terms {
    double slots;  /* the requests that it works on at once */
    double length; /* of a request */
    double within; /* the longest wait that is not late */
};

/* The requests that a slot can have, if all but one are to begin in time: 1.5 for requests of 2 s within 1 s.
 */
static inline double requests_per_slot(const struct terms *terms)
{
    return 1 + terms->within / terms->length;
}

/* What is left of a fading sum after `elapsed`, if it remembers about the last `memory`. */
static inline double kept_after(double elapsed, double memory)
{
    return exp(-elapsed / memory);
}

/* How far chance may move a count of independent events, by three standard deviations: 100 may be 70 or 130.
 */
static inline double doubt_about(double count)
{
    return 3 * sqrt(fmax(0, count) + 1);
}

/* Fewer events than this show nothing. */
#define A_FEW 3.0
