/* Prints the settings that are in force for a workload, each with its source. */
#pragma once

#include "check/manifests.h"

/* Without `all`, it leaves out the lesser settings that are at their defaults. `workload` may be NULL, for a
 * revision with no annotations. */
void effective_print(FILE *out, const struct manifests *manifests, const struct workload *workload, bool all);
