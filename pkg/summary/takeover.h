/* Passes a revision's history from one owner to the next, through its stored summary: when that must be
 * written, what it shall say, and what a successor makes of it. */
#pragma once

#include "base/err.h"
#include "plan/plan.h"
#include "tracker/tracker.h"

/* All of it is borrowed. */
struct takeover {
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
    SUMMARY_OUTDATED, /* it would keep them too long, or know too little of what was learned */
};

enum summary_state takeover_check(const struct takeover *takeover);
/* The summary to store now, or "" for none. The caller frees it. */
char *takeover_summary(const struct takeover *takeover);

/* Gives a new tracker the stored history. `absence` is the time for which nobody has listened. Returns the
 * replicas that the history accounts for, and sets `inherited` as in struct facts. If it cannot be relied on,
 * returns UNSTATED with the cause, and changes nothing. */
int32_t takeover_resume(const struct autoscaler *autoscaler, msec absence, struct tracker *tracker,
                        const struct view *view, struct mark *inherited, struct err *err);
/* Loads what the policy of that PodAutoscaler had learned. `own` is false for a predecessor's. Returns false,
 * and changes nothing, if there is nothing that the slot's policy can use. */
bool takeover_learned(struct policy_slot *slot, const struct autoscaler *autoscaler, bool own,
                      struct instant now);
