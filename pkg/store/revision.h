/* Questions about one cached revision. */
#pragma once

#include "store/store.h"

/* Whether its PodAutoscaler is one for kpad, on whichever replica. It is not while the watches disagree on
 * which revision of that name exists. */
bool revision_is_scalable(const struct revision_state *state);
/* Those of its Deployment, or 0. */
int32_t revision_replicas(const struct revision_state *state);
/* The same, or more if a scale-up is on its way, from whichever replica. */
int32_t revision_replicas_ordered(const struct revision_state *state);
struct pod *revision_find_pod(const struct revision_state *state, const char *name); /* or NULL */

/* The rest need a PodAutoscaler. */

/* Those of the Revision, which a user edits; failing that, the PodAutoscaler's copy. */
struct pairs revision_annotations(const struct revision_state *state);
void revision_settings(const struct store *store, const struct revision_state *state,
                       struct settings *settings);
/* False for the pod of an earlier revision of the same name. */
bool revision_has_pod(const struct revision_state *state, const struct pod *pod);
