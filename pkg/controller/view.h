/* One revision as the cache has it now, with its plan. */
#pragma once

#include "controller/state.h"
#include "scaling/diagnosis.h"

/* It points into itself and into the cache: do not copy it, or keep it beyond this turn of the loop. */
struct view {
    struct entry *entry;
    struct settings settings;
    struct pod_counts pods;
    struct symptom symptom;
    enum kind foreign; /* the kind of an object of its name that belongs to someone else, or KIND_COUNT */
    struct facts facts;
    struct plan plan;
};

/* Whether its PodAutoscaler is one for kpad, on whichever replica. It is not while the watches disagree on
 * which revision of that name exists. */
bool entry_is_scalable(const struct entry *entry);
/* Those of the Revision, which a user edits; failing that, the PodAutoscaler's copy. */
struct pairs entry_annotations(const struct entry *entry);
void entry_settings(const struct entry *entry, struct settings *settings);
/* False for the pod of an earlier revision of the same name. */
bool entry_has_pod(const struct entry *entry, const struct pod *pod);

/* The entry must be scalable. */
void view_gather(struct view *view, struct entry *entry);
/* Gathers and plans. Returns false, and does neither, unless this replica is scaling the revision. */
bool view_make(struct view *view, struct entry *entry);
