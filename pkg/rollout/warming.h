/* Load passes from the revisions that have it to one that may get it: they publish it, and that one counts it
 * in its own target. */
#pragma once

#include "rollout/input.h"

/* The revision's load at this moment. */
struct published_load present_load(const struct rollout_input *in);
/* What its status shall say. That follows the load only roughly, since each change is a write. */
struct published_load load_to_publish(const struct rollout_input *in);
/* Whether the revision has handed over its pods, and only the tail of its averages would bring them back. */
bool has_handed_over(const struct rollout_input *in);
double siblings_pod_rps(const struct rollout_input *in);

/* Load, counted in pods of this revision. */
struct worth {
    double all;
    double covered; /* the part of it for which its present revisions have ready pods */
    double rps;
    bool stuck; /* requests arrive at a sibling without a ready pod, so `all` is too low */
    bool known; /* each sibling has published its load, or has been waited for long enough */
};

struct worth own_worth(const struct rollout_input *in);
/* Adds that of the siblings which have traffic; if it has `moved` already, that of all. */
struct worth with_siblings(const struct rollout_input *in, struct worth worth, bool moved, msec asked_at);
/* The Service's load, as a rollout must take it over. */
struct worth coming_worth(const struct rollout_input *in, const struct rollout *rollout);

/* The pods for that percent of a load, within the revision's bounds. */
int32_t pods_for_share(const struct rollout_input *in, double worth, int32_t percent);
/* Within the maximums that the revision has at that percent of the traffic; or its pin. */
int32_t within_bounds(const struct rollout_input *in, int32_t pods, int32_t percent);
