/* How long a request takes in a pod, by Little's law: the seconds that pods worked on requests, over the
 * requests that finished. If pods worked on 6 at a time for a minute and 120 finished, each took 3 s. */
#pragma once

#include "goal/second.h"

#define RECENT_SPANS 2

struct work {
    double seconds, finished;
};

/* Zeroed, it has seen no request. */
struct pace {
    struct work usual;                /* fades over half an hour */
    struct work recent[RECENT_SPANS]; /* over a minute, and over seconds */
    struct work stall;                /* since requests last finished */
    double stalled_for, since_queue;
    double length;      /* as of now; 0 before the first request */
    double unusual_for; /* how long that has been far above the usual */
};

/* One second with a ready pod. */
struct pace_sample {
    double working, arrivals;
    double finished; /* or left; noisy, even negative, but the errors cancel in a sum */
    bool queued;     /* requests waited outside the pods, and some of those may have given up */
};

void pace_observe(struct pace *pace, struct pace_sample sample);
/* Whether enough requests have finished, and are still finishing, to go by their length. */
bool pace_is_known(const struct pace *pace);
/* The length of a request outside incidents. */
double pace_usual(const struct pace *pace);
/* Replaces that. */
void pace_accept(struct pace *pace, double length);
