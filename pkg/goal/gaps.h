/* The gaps between a revision's requests, and from them, when the next one is likely. Times are in seconds.
 *
 * Like the hybrid histogram of Shahrad et al. (USENIX ATC 2020), it gives a time to keep a pod and a time to
 * bring one back. Its bins are clusters that move to where the gaps are, so a timer is known to the second.
 */
#pragma once

#define GAP_CLUSTERS 24
/* Requests in consecutive seconds have no gap between them. */
#define SHORTEST_GAP 2
/* Longer gaps are not waited for. It leaves room for a daily call. */
#define LONGEST_GAP (25 * 3600.0)
/* A cluster whose count has faded below this is forgotten. */
#define FAINTEST_GAP 0.01

struct gap_cluster {
    float length, count, variance;
    float width; /* of the lengths that it stands for, the unseen ones included */
};

/* Zeroed, it has seen no gap. */
struct gaps {
    struct gap_cluster clusters[GAP_CLUSTERS + 1]; /* by length; the last is room to work in */
    int count;
};

void gaps_observe(struct gaps *gaps, double length);
/* Adds a cluster as it is, but for its width. */
void gaps_add_cluster(struct gaps *gaps, struct gap_cluster cluster);
/* The chance of a request in the next second, once none has come for `idle` seconds. */
double gaps_hazard(const struct gaps *gaps, double idle);
/* The first idle time from `idle` on at which that chance is above `hazard`, or infinity. */
double gaps_next_likely(const struct gaps *gaps, double idle, double hazard);
