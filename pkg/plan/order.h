/* The replicas that may be written now: those of the plan, unless another write must come first. */
#pragma once

#include "plan/plan.h"

/* This replica's writes of a revision's scale. */
struct scale_writes {
    int64_t count;         /* that have succeeded */
    int32_t ordered;       /* the replicas of a scale-up that may yet be stored, or 0 */
    msec announcing_since; /* a scale-up that other replicas must hear of first; or 0 */
    msec costs_end;        /* when the update of deletion costs ends, done or not; 0 without one */
};

struct order {
    int32_t replicas;
    bool announces, needs_costs; /* what this change of scale takes */
    const char *waits_for;       /* in words, or NULL; static */
    msec due;                    /* when that wait ends at the latest; NEVER if it has not begun */
};

/* `announced` is the order that the stored status tells of, or UNSTATED. */
struct order plan_order(const struct plan *plan, const struct facts *facts, const struct scale_writes *writes,
                        int32_t announced);
