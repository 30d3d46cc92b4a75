/* Counts the requests that waited too long, from the length of the queue. Nobody reports waits, but the queue
 * is first come, first served: whatever in it is not among the latest arrivals is late. */
#pragma once

#define WAIT_MARKS 18

/* Zeroed, it has seen no request. */
struct waits {
    double within;            /* seconds; the rest starts afresh when this changes */
    double arrived, judged;   /* requests so far; and of those, the ones whose time is up */
    double marks[WAIT_MARKS]; /* `arrived` at even steps back in time, the latest first */
    double since_mark;        /* seconds */
};

struct queue {
    double concurrency, arrivals; /* of one second */
    double slots;                 /* of all ready pods */
    double request_seconds;
};

/* Call it once a second. Returns the requests that became late in it. */
double waits_observe(struct waits *waits, struct queue queue, double within);
/* The share of requests that are late in queues too brief to show in a second's mean, when `busy` of the
 * slots are taken on average. It is 0 for a goal of a second or more. */
double waits_unseen_share(double busy, double slots, double request_seconds, double within);
