/* Bursts that come by the clock, such as an hourly batch, whatever other traffic there is.
 *
 * It remembers the last few bursts. Three of a similar size at equal distances are a *pattern*, and so are
 * two that lie a round time apart. Times are Unix times, so a pattern outlasts the process. */
#pragma once

#include "goal/second.h"

#define BURSTS 10
#define SHORTEST_PERIOD 50.0
#define LONGEST_PERIOD (25 * 3600.0)

struct burst {
    double at;     /* when it began; for a pattern, when it was last due */
    double slots;  /* that it needed; 0 for an unused entry */
    double period; /* 0 unless it is a pattern */
    double jitter; /* how far from its time it comes */
    int hits, misses;
    bool has_strayed; /* it has come at another time, since it was last on time */
};

/* Zeroed, it has seen none. */
struct periods {
    struct burst bursts[BURSTS];
    struct burst latest; /* as far as it has been measured */
    bool measuring;
    double base, last_high; /* the forecast before it, and when the load was last far above that */
};

struct period_sample {
    double wall, start;
    double needed, expected; /* slots */
};

enum burst_news {
    NO_PATTERN,
    BURST_EXPECTED, /* the present load is a pattern's */
    PATTERN_FOUND,  /* it explains all the large bursts that are remembered */
};

/* Call it once a second while the revision is awake. */
enum burst_news periods_observe(struct periods *periods, const struct terms *terms,
                                struct period_sample sample);
/* The slots for the bursts that may begin within `ahead`, or are beginning. */
double periods_slots(const struct periods *periods, double wall, double ahead);
/* The first time at which a pattern's burst may begin, or infinity. */
double periods_next(const struct periods *periods);
/* Whether it is a pattern, and too regular to be chance. */
bool burst_is_trusted(const struct burst *burst);
/* What is kept ready for it. */
double burst_slots(const struct burst *pattern);
