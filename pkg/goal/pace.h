/* How long a revision's requests take, and how many of them a pod really works on at once. Both follow from
 * Little's law: the seconds that requests spent in pods, over the requests that finished. */
#pragma once

#include <stdbool.h>

#define PACE_SPANS 3

struct pace_tally {
    double seconds, finished;
};

/* Zeroed, it has seen no request. */
struct pace {
    struct pace_tally spans[PACE_SPANS]; /* seconds in pods; longest memory first */
    struct pace_tally full;              /* seconds of pods that had no room left */
    struct pace_tally any;               /* seconds of all pods, lately */
    double proven;                       /* the most requests a second that a pod has finished; it fades */
    struct pace_tally stall;             /* seconds in a row in which requests waited, and none finished */
    double concurrency, in_pods;         /* of the second before */
    bool was_full;
};

struct pace_sample {
    double concurrency, arrivals;
    double pods, admitted; /* those that are ready, and the requests that each lets in */
};

/* Call it once a second. */
void pace_observe(struct pace *pace, struct pace_sample sample);
double pace_request_seconds(const struct pace *pace);
/* `admitted`, or fewer for pods that were seen to slow down when full. */
double pace_slots(const struct pace *pace, double admitted);
/* Whether the requests that fill these slots have stayed far longer than any before. */
bool pace_is_stalled(const struct pace *pace, double slots);
