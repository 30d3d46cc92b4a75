/* Counts the requests that waited too long. Nobody reports waits, but a queue is first come, first served:
 * if 7 wait and only 4 arrived within the allowed time, 3 are late. */
#pragma once

#include "goal/second.h"
#include "load/load.h"

#define WAIT_MARKS 18

/* Zeroed, it has seen no request. */
struct waits {
    double within;            /* the rest starts afresh when this changes */
    double arrived, judged;   /* requests so far; and of those, the ones whose time is up */
    double marks[WAIT_MARKS]; /* `arrived` at even steps back in time, the latest first */
    double since_mark;
};

/* Call it once a second. Returns the requests that became late in it. */
double waits_observe(struct waits *waits, const struct second *now, double waiting, double within);
/* The share of independent arrivals that are late at `slots` with one queue, of which `busy` are taken on
 * average. */
double waits_by_chance(const struct terms *terms, double busy, double slots);
/* The share of arrivals that are late, if each goes to one of these pods and waits there. */
double waits_in_pods(const struct terms *terms, const struct pod_loads *pods);
