/* What this package remembers about a revision while this replica scales it. */
#pragma once

#include "observe/verdict.h"

/* What the last plan showed, for the metrics. */
struct gauges {
    struct pod_counts pods;
    int32_t desired, requested;
    const char *rule; /* that decides; static, and NULL before the first plan */
    double stable, panic, target, excess_burst;
    double late_share, allowed_share; /* both 0 without a wait goal */
    enum signal signal;
    bool panicking, goal_missed, limited;
    bool pinned, pinned_for_ever;
    bool budgeted, blocked; /* of its rollouts */
};

struct notes {
    struct gauges gauges;
    bool told_of_delay, told_of_maximum, told_of_unclaimed, told_of_quota, told_of_siblings;
    bool told_of_making_way, told_of_early_traffic;
    uint16_t told_of_steps;              /* a bit for each step of the present rollout */
    const struct condition *goal_missed; /* as last told; static, or NULL */
    double woken;                        /* monotonic seconds of the report that found it at zero, or 0 */
    struct {
        const char *reason; /* static; NULL unless PodsAvailable is False */
        int32_t pods;
    } missing;
    struct {
        int32_t from, to;
        msec since; /* NEVER once it is logged */
        msec next_sample;
        bool has_begun;
        msec unseen_until; /* the cluster may have pods for requests that a dry run cannot see */
        struct dispute dispute;
    } difference; /* in a dry run */
};

/* Makes them if there are none. */
struct notes *notes_of(struct revision_state *state);
void notes_take(const struct snapshot *snapshot);
void notes_release(struct revision_state *state);
