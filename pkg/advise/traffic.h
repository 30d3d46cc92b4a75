/* The requests behind a history: how many came in each step, and how long they took. */
#pragma once

#include "advise/timeline.h"

struct traffic {
    float *arrivals; /* owned; one for each step, NAN where the history does not tell */
    double requests; /* their sum */
    double counted;  /* those of them that a counter showed; the others follow from the load */
    double length;   /* the mean, in seconds */
    bool length_measured;
};

/* `capacity` is the concurrency above which a pod's requests queue, or 0 for no limit. */
struct traffic traffic_of(const struct timeline *timeline, int32_t capacity, double assumed_length);
void traffic_free(struct traffic *traffic);
