/* The rules that plan.c applies. Private to this package. */
#pragma once

#include "scaling/plan.h"

#define NO_SAY ((struct bound){.until = NEVER})

/* How long the newest revision may fail, while unrouted, before it counts as replaced. */
#define NEWEST_REVISION_PATIENCE MINUTE

/* What a demand, hold, floor or ceiling says. A hold is not yet cut down to the pods that are there. */
struct bound rule_bound(enum rule rule, const struct facts *facts);

/* The revision's own min-scale, if that is in force. */
int32_t own_minimum(const struct facts *facts);
msec activation_deadline(const struct facts *facts);

/* One step on the way to zero. */
struct descent {
    enum activity activity;
    enum rule guard; /* RULE_COUNT once the pods may go */
    struct bound bound;
    bool restamp;
};

/* For a revision whose pods no rule wants. `needed` is the number of ready pods that makes it active. */
struct descent descend(const struct facts *facts, int32_t needed);
