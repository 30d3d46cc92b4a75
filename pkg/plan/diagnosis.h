/* Why a revision's pods do not get ready, and the ActivationHealthy condition that says so. */
#pragma once

#include "plan/facts.h"

/* Start from NO_SYMPTOM. */
struct symptom {
    enum cause cause;
    const char *detail; /* borrowed from the object that shows it */
    msec counts_at;     /* when a cause that the kubelet retries has lasted long enough */
};

#define NO_SYMPTOM ((struct symptom){CAUSE_NONE, "", NEVER})

/* Each keeps the more telling symptom. */
void symptom_add_pod(struct symptom *symptom, const struct pod *pod);
void symptom_add_deployment(struct symptom *symptom, const struct deployment *deployment);
/* After the pods. An evicted pod can linger for days, so it counts only if pods have been missing since. */
void symptom_add_eviction(struct symptom *symptom, const struct pod *pod, msec missing_since);
/* What to report when pods are overdue, even if nothing shows why. */
struct symptom symptom_or_absence(struct symptom symptom);
/* Whether the pods are failing, as opposed to waiting or being retried. */
bool symptom_is_failure(struct symptom symptom, msec now);

/* The condition's reason. Static. */
const char *cause_name(enum cause cause);
enum cause cause_named(const char *reason); /* or CAUSE_NONE */

/* When a revision that shows no failure is diagnosed all the same, or NEVER. */
msec diagnosis_deadline(const struct facts *facts);

/* Returns what ActivationHealthy shall be: NULL, `stored` (which may be NULL), or `fresh`, filled in. */
const struct condition *diagnose(const struct facts *facts, struct symptom symptom,
                                 const struct condition *stored, struct condition *fresh);
