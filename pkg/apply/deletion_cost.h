/* Sets deletion costs on a revision's pods, so that a scale-down takes the least busy ones. */
#pragma once

#include "apply/writer.h"

/* Begins an update of the costs if the plan calls for one. Returns true if so: the pods are then to be
 * measured. */
bool deletion_cost_begin(struct writer *writer, const struct snapshot *snapshot);
/* Goes on with the update. */
void deletion_cost_take_loads(struct writer *writer, struct revision_state *state,
                              const struct measured_pod *pods, size_t count);
/* Forgets the update, as after a change of scale. */
void deletion_cost_release(struct revision_state *state);
