/* One revision as the store has it now, with its plan. */
#pragma once

#include "plan/diagnosis.h"
#include "plan/plan.h"
#include "store/revision.h"

struct pod_counts {
    int32_t ready, not_ready, pending, terminating;
};

/* It points into itself and into the store: do not copy it, or keep it beyond this turn of the loop. */
struct snapshot {
    struct revision_state *state;
    struct settings settings;
    struct pod_counts pods;
    struct pod_starts starts;
    struct symptom symptom;   /* why no pod is ready */
    struct symptom hindrance; /* why not all are */
    enum kind foreign; /* the kind of an object of its name that belongs to someone else, or KIND_COUNT */
    struct sibling siblings[MOST_SIBLINGS];
    struct facts facts;
    struct plan plan;
};

/* Fills in all but the plan. The revision must be scalable. */
void snapshot_gather(struct snapshot *snapshot, const struct store *store, struct revision_state *state,
                     struct instant now);
/* Reads the tracker again, after it has changed, and takes the rollout's step from there. */
void snapshot_measure(struct snapshot *snapshot);
/* Gathers and plans. Returns false, and does neither, unless this replica is scaling the revision. */
bool snapshot_take(struct snapshot *snapshot, const struct store *store, struct revision_state *state,
                   struct instant now);

/* Of a snapshot with a plan. */
static inline struct order snapshot_order(const struct snapshot *snapshot)
{
    const struct revision_state *state = snapshot->state;

    return plan_order(&snapshot->plan, &snapshot->facts, &state->writes, state->autoscaler->published_order);
}
