/* Why a revision has fewer pods than it needs: pods that were ordered do not come (PodsAvailable), or a
 * maximum forbids them (ScalingLimited). Neither condition bears on Ready, or on a plan. */
#pragma once

#include "plan/diagnosis.h"
#include "plan/plan.h"

/* What a revision's pods show of their start. */
struct pod_starts {
    msec waiting_since; /* the creation of the oldest that has never been ready, or NEVER */
    msec total;         /* the time that `count` of them took to get ready */
    int32_t count;
};

#define NO_POD_STARTS ((struct pod_starts){.waiting_since = NEVER})

void pod_starts_add(struct pod_starts *starts, const struct pod *pod, const struct settings *settings);

/* What is remembered from plan to plan. Zeroed, nothing is missing. */
struct shortage {
    msec missing_since, limited_since;
    msec usual_start; /* 0 until a pod has shown it; it outlasts the pods */
    int32_t ordered;  /* the replicas that have been awaited since `missing_since`, or 0 */
    bool limited;
};

void shortage_follow(struct shortage *shortage, const struct facts *facts, const struct plan *plan,
                     struct pod_starts starts);
/* When one of the conditions is next due, or NEVER. */
msec shortage_deadline(const struct shortage *shortage, const struct facts *facts, struct symptom symptom);

/* Each returns what its condition shall be: NULL, `stored` (which may be NULL), or that of `fresh`. */
const struct condition *shortage_of_pods(const struct shortage *shortage, const struct facts *facts,
                                         struct symptom symptom, const struct condition *stored,
                                         struct notice *fresh);
const struct condition *shortage_by_maximum(const struct shortage *shortage, const struct facts *facts,
                                            const struct plan *plan, const struct condition *stored,
                                            struct notice *fresh);

/* The pods that the load asks for, if a maximum holds the plan below them; or 0. */
int32_t limited_demand(const struct facts *facts, const struct plan *plan);
