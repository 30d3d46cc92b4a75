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

/* A time in which a request is too unlikely to pay for a pod. */
struct lull {
    double ends;   /* the idle time; may be infinite */
    double lasts;  /* the chance that no request comes before then */
    double saving; /* the pod-seconds that sleeping through it saves on average, after cold starts */
};

/* The lull from `idle` on, if a cold start costs that many pod-seconds. It may end at once. */
struct lull gaps_lull(const struct gaps *gaps, double idle, double cold_start);
/* How many times longer than the shortest of the gaps above `least` the longest is; 1 if there are none. */
double gaps_spread(const struct gaps *gaps, double least);
