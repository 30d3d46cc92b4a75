/* What a revision's past still has to say about its pods: the little that its next owner needs of a tracker.
 * Times are on the monotonic clock. */
#pragma once

#include "policy/demand.h"
#include "policy/view.h"

/* What a list of marks is remembered for. Each mark keeps its pods for a period that the settings give. */
enum memory {
    MEMORY_DELAY,        /* the results of past decisions */
    MEMORY_LAST_POD,     /* the last decision that found any load */
    MEMORY_STEP,         /* past counts of replicas */
    MEMORY_EARLIER_LOAD, /* what an earlier owner's stable window asked for, when its successor took over */
    MEMORY_UNKNOWN_LOAD, /* the replicas of a takeover that had no history to go by */
    MEMORY_COUNT
};

#define PAST_MARKS 64
/* The two clocks are not read at the same moment, so a time that is stored and read back moves a little. */
#define CLOCK_JITTER 100

/* The present load is stored as a count with no time, so a steady load needs no new write. */
struct past {
    int32_t replicas; /* that it accounts for; any more were added by someone who did not write it */
    int32_t load;     /* the pods that the stable window asks for */
    int32_t lately;   /* the most that the last few decisions asked for; it is not stored */
    struct {
        struct mark marks[PAST_MARKS]; /* oldest and largest first */
        size_t count;
    } of[MEMORY_COUNT];
};

msec memory_period(enum memory memory, const struct view *view);
/* Whether the settings remember anything for longer than the stable window. */
bool has_long_memory(const struct view *view);

/* Takes those of a peak's marks that have more pods than `above` and have not run out, each `later` than it
 * is. If they are too many, neighbours are merged, towards more pods. */
void past_keep(struct past *past, enum memory memory, struct peak peak, int32_t above, msec later,
               const struct view *view);
/* Notes the marks in a peak, each `earlier` than it is. */
void past_restore(const struct past *past, enum memory memory, struct peak *peak, msec earlier, msec now);
/* Whether a successor that is given `stored` keeps every pod for as long as one that is given `current`. */
bool past_covers(const struct past *stored, const struct past *current);
/* Whether so much load can have come and gone while nobody listened that a history says nothing any more. */
bool absence_is_too_long(msec absence, const struct settings *settings);
