/* Locust's Requests/s is a mean over ten seconds, which hides a burst. Its count of all requests so far shows
 * what came between two rows. */
#pragma once

#include "trace/recording.h"

/* Zero-initialise it, and again for each table. */
struct running_count {
    const struct trace_points *rates; /* that the last row went to */
    double count;
    size_t unchanged; /* of the last rows, in a row */
};

/* Call it right after a row's own rate has been added to `rates`. Corrects that and the ones before it. */
void running_count_note(struct running_count *running, struct trace_points *rates, double count);
