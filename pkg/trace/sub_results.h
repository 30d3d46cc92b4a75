/* When JMeter follows a redirect or fetches a page's resources, it writes a row "Home" for the whole, and
 * then "Home-0", "Home-1" and so on for the requests that it made. Only those count. */
#pragma once

#include "trace/recording.h"

/* Zero-initialise it. */
struct sub_results {
    struct thread_row *threads; /* a hash table */
};

/* Call it for each row, right after its request has been added to the recording. */
void sub_results_note(struct sub_results *results, struct recording *recording, const char *thread,
                      const char *label);
/* Takes the rows that sum up others out of the recording, and frees `results`. */
void sub_results_finish(struct sub_results *results, struct recording *recording);
