/* What a revision's past decisions still say about its pods: scale-down-delay, the steps of a scale-down, and
 * the load that an earlier owner saw. A zeroed struct has none; decisions_free releases what it gathers. */
#pragma once

#include "policy/policy.h"
#include "tracker/past.h"

struct decisions {
    struct peak results, replica_counts, earlier_loads;
    int32_t last_few[3]; /* results, the latest first */
    int32_t ready;       /* the pods that the last one was made for */
};

void decisions_free(struct decisions *decisions);
/* Notes a result that was decided within one `period` of the clock, and fills in the parts of the demand that
 * depend on earlier ones. */
void decisions_note(struct decisions *decisions, const struct view *view, msec period, int32_t result,
                    struct demand *demand);
/* A result is marked with the start of its period, and was decided `lag` later. */
void decisions_add_past(const struct decisions *decisions, msec lag, const struct view *view,
                        struct past *past);
void decisions_take_past(struct decisions *decisions, msec lag, const struct past *past, msec now);
