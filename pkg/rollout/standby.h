/* Keeps a revision sized for a share of its Service's load that it does not have: because service-standby
 * asks for that, or because it has just lost that share and has a rollout-standby. */
#pragma once

#include "rollout/input.h"

struct standby_outcome {
    int32_t floor;            /* the standby's pods, less those that give way */
    bool measured;            /* they stand for the Service's present load */
    msec ends;                /* on the wall clock, or NEVER */
    const char *gives_way_to; /* in words, or NULL; static */
};

/* Returns what the revision's status shall say. */
struct standby standby_step(const struct rollout_input *in, struct standby_outcome *outcome);
