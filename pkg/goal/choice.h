/* The pods that a wait goal asks for, given what it has learned. */
#pragma once

#include "goal/model.h"

enum goal_motive {
    MOTIVE_IDLE,
    MOTIVE_ARRIVALS,      /* the expected load, with room for its bursts */
    MOTIVE_IN_FLIGHT,     /* a pod that is needed right now is not let go */
    MOTIVE_BACKLOG,       /* the expected load, and the queue */
    MOTIVE_LONG_REQUESTS, /* requests hold every slot, and none finishes */
    MOTIVE_NEXT_REQUEST,  /* there is no load, but some is likely before a new pod could start */
};

/* What keeps the goal from being met. */
enum goal_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_MAXIMUM,
    OBSTACLE_MISSING_PODS,
    OBSTACLE_SLOW_START, /* bursts come faster than pods, and are too rare to keep pods for */
};

/* Zeroed, nothing has been chosen yet. */
struct goal_choice {
    int32_t pods;
    enum goal_motive motive;
    enum goal_obstacle obstacle;
    double waiting; /* requests */

    /* While no request arrives. */
    double likely_after; /* the idle seconds at which the next one is likely; may be infinite */
    bool has_slept;
    msec wake_at; /* when to ask for a pod for it, or NEVER */
};

/* Replaces the last choice, on which the next depends. Call it after each goal_model_observe. */
void goal_choose(struct goal_choice *choice, const struct goal_model *model, const struct goal_terms *terms);

/* The policy's state. */
struct goal_state {
    struct goal_model model;
    struct goal_choice choice;
};

static inline bool goal_wakes(const struct goal_state *goal)
{
    return goal->model.age > 0 && goal->choice.wake_at != NEVER;
}
