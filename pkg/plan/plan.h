/* The one decision about a revision. Writes, log lines, Events, `explain`, `replay` and the dry run are all
 * renderings of it. */
#pragma once

#include "plan/rules.h"

struct plan {
    int32_t replicas;
    enum rule rule; /* the last that changed the count */
    struct bound bounds[RULE_COUNT];
    int32_t unclamped; /* the replicas, were there no ceiling or pin on the Service */

    /* For the PodAutoscaler. */
    enum activity activity;
    bool restamp; /* a stored Active=False is older than the last load, and must count from now */
    bool started;
    int32_t needed; /* ready pods, to count as active */

    /* For the ServerlessService. */
    bool proxy;
    int32_t activators;
    double excess_burst;

    msec next; /* the first time at which the same facts could give another plan, or NEVER */
};

/* The facts as the tracker and the policy see them. */
struct view plan_view(const struct facts *facts);
void plan_make(struct plan *plan, const struct facts *facts);
/* Changes the facts to those of the revision at zero with one request waiting, and plans for that. */
void plan_first_request(struct plan *plan, struct facts *facts);
/* Appends why the plan has these replicas: the deciding rule, its source and its end. */
void plan_put_reason(struct buf *out, const struct facts *facts, const struct plan *plan);
