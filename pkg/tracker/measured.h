/* What a tracker has found out about a revision's load. Times are on the monotonic clock. */
#pragma once

#include "tracker/slot.h"

struct measured {
    struct demand demand;
    struct load level;                /* of the latest sample */
    struct policy_slot policy;        /* borrowed; empty for a revision that has not been awake */
    const struct signal_set *signals; /* NULL unless the revision lists any; borrowed */
    bool load_unknown;                /* there are ready pods, and no word yet of their load */
    msec heard;                       /* when a report or a scrape last came, or LONG_AGO */
    msec blind_since;                 /* no pod can be scraped; or NEVER */
    const char *scrape_error;         /* why, if that is known, or NULL; borrowed from the tracker */
    msec unready_busy_until; /* unready pods have requests, which have timed out by then; or LONG_AGO */
    bool abandoned;          /* unrouted, and with no load seen, for longer than any request can take */

    /* The last checks before zero; each LONG_AGO until it happens. */
    msec probe_passed; /* a probe reached the activator */
    msec pods_idle;    /* every pod, asked afresh, had no request */
    msec pods_silent;  /* none had one, but some did not answer */
};

#define NOTHING_MEASURED                               \
    ((struct measured){.demand = NO_DEMAND,            \
                       .heard = LONG_AGO,              \
                       .blind_since = NEVER,           \
                       .unready_busy_until = LONG_AGO, \
                       .probe_passed = LONG_AGO,       \
                       .pods_idle = LONG_AGO,          \
                       .pods_silent = LONG_AGO})
