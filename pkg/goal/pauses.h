/* When a revision's requests pause, and what comes after. An *opening* is what follows a pause that is long
 * enough to sleep through, for as long as a pod takes to start. */
#pragma once

#include "goal/gaps.h"
#include "goal/second.h"

#define OPENINGS 24

/* Zeroed, there has been no request. */
struct pauses {
    struct gaps gaps;
    float opening_slots[OPENINGS]; /* the most that each of the last needed, the latest first */
    int openings;
    double opening_requests; /* the mean */
    double opening_left;     /* seconds of the present one */

    bool has_had_request;
    double idle;     /* since the last arrival; before the first, since a pod got ready */
    double patience; /* a shorter silence does not break a run of arrivals */
};

/* Call it once a second. `needed` is the slots that the load takes. */
void pauses_observe(struct pauses *pauses, const struct second *now, double needed, double start);
/* The requests of an opening that would find no room on these slots, on average. */
double pauses_overflow(const struct pauses *pauses, double slots);
