/* Passes a revision's history from one owner to the next, through its stored summary: when that must be
 * written, what it shall say, and what a successor makes of it. */
#pragma once

#include "base/err.h"
#include "scaling/plan.h"
#include "scaling/tracker.h"

/* All of it is borrowed. */
struct succession {
    const char *stored;            /* the summary, or "" */
    const char *uid;               /* of the PodAutoscaler */
    const struct tracker *tracker; /* NULL while the revision sleeps */
    const struct facts *facts;
    const struct plan *plan;
    msec raised_at; /* when a write was last made for SUMMARY_TOO_LOW alone, or LONG_AGO */
};

enum summary_state {
    SUMMARY_WILL_DO,  /* until the status is written anyway */
    SUMMARY_TOO_LOW,  /* a successor would remove pods too soon */
    SUMMARY_OUTDATED, /* it would keep them too long, or know too little of the wait goal */
};

enum summary_state succession_check(const struct succession *succession);
/* The summary to store now, or "" for none. The caller frees it. */
char *succession_summary(const struct succession *succession);

/* Gives a new tracker, which has followed the facts, the stored history, and brings the facts up to date.
 * `absence` is the time for which nobody has listened. Returns the replicas that the history accounts for. If
 * it cannot be relied on, returns UNSTATED with the cause, and changes nothing. */
int32_t succession_resume(const char *stored, const char *uid, msec absence, struct tracker *tracker,
                          struct facts *facts, struct err *err);
/* What the summary says of the wait goal, or NULL. The caller frees it with free(). */
struct goal_state *succession_goal(const char *stored, const char *uid, struct instant now);
