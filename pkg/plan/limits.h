/* The rules that hold whatever the load: floors, ceilings and pins; and the pods that readiness waits for. */
#pragma once

#include "plan/bound.h"

rule_fn floor_of_initial_scale, floor_of_revision, floor_of_service, floor_of_one;
rule_fn ceiling_of_revision, ceiling_of_service, ceiling_of_stand_in;
rule_fn override_by_pin, override_without_network;

/* Whether ScaleTargetInitialized is True, or shall be. */
bool counts_as_started(const struct facts *facts);
/* The ready pods that make the revision active; 0 for one that may start with none. */
int32_t pods_needed(const struct facts *facts);
bool has_enough_pods(const struct facts *facts);
