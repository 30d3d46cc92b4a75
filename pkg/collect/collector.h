/* Runs the trackers: their timers, and the reports, scrapes and probes that feed them. */
#pragma once

#include "collect/options.h"

struct collector;

struct collector *collector_new(const struct collector_options *options);
void collector_free(struct collector *collector); /* after every revision is released */

/* For a revision that this replica manages. Returns true if its demand changed and cannot wait for the queue.
 */
bool collector_report(struct collector *collector, struct revision_state *state, const struct report *report);
/* Starts, adjusts or ends the tracker to suit a gathered snapshot, and brings the snapshot's facts up to
 * date. */
void collector_follow(struct collector *collector, struct snapshot *snapshot);
/* Starts the check that the plan waits for, if any. Returns when to call again, or NEVER. */
msec collector_check(const struct snapshot *snapshot);
/* Asks each pod for its load. `pods_measured` follows within a second, if the pods can be scraped at all. */
void collector_measure_pods(struct revision_state *state);
/* Forgets all that was measured. */
void collector_release(struct revision_state *state);
