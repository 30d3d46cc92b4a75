/* Looks among the knobs' values for the least cost at a share of late requests. It starts from candidates far
 * apart, and then keeps varying the best so far. The same input always gives the same result. */
#pragma once

#include "tune/knobs.h"

struct trial {
    struct candidate candidate;
    int64_t cost;
    double late; /* a share from 0 to 1 */
};

/* Fills in the cost and the late share, or returns false for settings that contradict each other. */
typedef bool trial_fn(void *arg, struct trial *trial);

struct search {
    const struct knobs *knobs;
    trial_fn *measure; /* must accept the candidate that changes nothing */
    void *arg;
    struct trial *trials; /* the caller frees them; the first changes nothing */
    size_t count;
};

/* Makes about `budget` trials. Most aim at `allowed`, and the others at shares around it. */
void search_explore(struct search *search, double allowed, size_t budget);
/* Of the trials that are no later than `allowed`, or else as little late as any, and that cost within 1% of
 * the cheapest of them: the one that changes least. Makes further trials, to drop changes that do not help.
 */
struct trial search_choose(struct search *search, double allowed);
