/* Load passes from the revisions that have it to the one that is about to: they publish it, and that one
 * counts it in its own target. */
#pragma once

#include "rollout/input.h"

/* The revision's load at this moment. */
struct published_load present_load(const struct rollout_input *in);
/* What its status shall say. That follows the load only roughly, since each change is a write. */
struct published_load load_to_publish(const struct rollout_input *in);
/* Whether the revision has handed over its pods, and only the tail of its averages would bring them back. */
bool has_handed_over(const struct rollout_input *in);

/* Whether the siblings have published their load, or have been waited for long enough. */
bool load_is_measured(const struct rollout_input *in, const struct rollout *rollout);
/* The pods for the revision's coming share of the present load, before any maximum. */
int32_t pods_for_coming_load(const struct rollout_input *in, const struct rollout *rollout);
