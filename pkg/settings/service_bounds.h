/* A Service's minimum, maximum and pin at one moment, and its standby. */
#pragma once

#include "base/times.h"

#define NO_BOUND (-1)

struct service_bounds {
    int32_t min, max, pin;             /* each NO_BOUND when not in force; a maximum is at least 1 */
    bool min_scheduled, max_scheduled; /* set by a window of the schedule */
    msec min_ends, max_ends, pin_ends; /* wall time, or NEVER */
    msec next_change;                  /* wall time, after now, before which none of this changes; or NEVER */
    /* The revision whose annotation sets each, or NULL for the Service's own. Borrowed from the settings. */
    const char *min_from, *max_from, *pin_from;
};

#define LONGEST_REVISION_NAME 63

/* What service-standby asks for. */
struct standby_request {
    char revision[LONGEST_REVISION_NAME + 1];
    int32_t percent; /* 0 for none */
    msec ends;       /* wall time, or NEVER */
};
