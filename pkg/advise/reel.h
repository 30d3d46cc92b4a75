/* Which steps of a history are played, one after the other: all that are known, or a sample of them. */
#pragma once

#include "base/mem.h"

struct frame {
    size_t step;
    double weight; /* how many steps it stands for; 0 if it only leads up to those that count */
};

struct reel {
    struct frame *frames; /* the caller frees them; in the order of time */
    size_t count;
    bool sampled;
};

/* Takes about `affordable` of the steps at which `arrivals` is a number, in stretches of at most `stretch`.
 * The weights add up to the number of those steps. The same input always gives the same reel. */
struct reel reel_choose(const float *arrivals, size_t steps, size_t affordable, size_t stretch);
