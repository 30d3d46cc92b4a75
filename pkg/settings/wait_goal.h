/* How long requests may wait for a pod: "99% within 1s". */
#pragma once

#include "base/times.h"

#define WAIT_GOAL_FORM \
    "PERCENT% within DURATION, with a percentage from 1 to under 100 and a wait from 1ms to 1h"

struct wait_goal {
    double share; /* of requests, as a fraction below 1; 0 when there is no goal */
    msec within;
};

/* Takes any letter case and spacing, a decimal comma, "p99" for "99%", "in", "under" or "<" for "within", and
 * units that are spelt out. Leaves `goal` alone when it returns false, as it does for "off". */
bool wait_goal_parse(const char *text, struct wait_goal *goal);
/* The usual spelling, which wait_goal_parse reads back. */
struct time_text wait_goal_format(struct wait_goal goal);
