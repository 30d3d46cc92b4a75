/* One signal's value on one pod, from page after page. No I/O; times are monotonic seconds.
 *
 * A page can be odd: a gauge glitches, a counter restarts, or another worker process answers with counters of
 * its own. No single page may pass for a burst of load. */
#pragma once

#include "stats/exposition.h"

/* Set `target`, and zero the rest. */
struct pod_signal {
    double target;
    double believed, believed_at; /* the highest value that earlier pages make plausible */
    bool has_been_read;

    /* Of a counter. */
    struct selection marks; /* the highest value of each series */
    double marked_at, rate;
    double behind;    /* by how much the last page was below the marks */
    int pages_behind; /* in a row, without a further fall */
    int falls;        /* lately */
    double fell_at;
    bool several; /* one of those falls was too deep to be the same counter, read a moment earlier */
};

/* Each returns the value, which is not negative; or NAN if it cannot be told yet. */
double pod_signal_gauge(struct pod_signal *signal, const struct selection *found, double now);
/* The growth a second. Takes the values out of `found`. */
double pod_signal_rate(struct pod_signal *signal, struct selection *found, double now);
/* Forgets a counter's values, and frees them. */
void pod_signal_clear(struct pod_signal *signal);

/* More often than restarts explain. With `several`, it then has no rate. */
bool pod_signal_keeps_falling(const struct pod_signal *signal);
