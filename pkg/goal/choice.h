/* The pods that a wait goal asks for, given what it has learned. Each motive names a count, and the largest
 * wins. */
#pragma once

#include "goal/model.h"

enum goal_motive {
    MOTIVE_IDLE,
    MOTIVE_FIRST_REQUEST, /* a new revision's pods wait for their first callers */
    MOTIVE_NEXT_REQUEST,  /* there is no load, but some is likely before a new pod could start */
    MOTIVE_ARRIVALS,      /* the expected load, with room for its bursts */
    MOTIVE_TURNOVER,      /* removing a pod would not save anything yet */
    MOTIVE_TRIAL,         /* more pods will show whether requests wait inside the pods */
    MOTIVE_PERIOD,        /* a burst is due by the clock */
    MOTIVE_BACKLOG,       /* the expected load, and the queue */
    MOTIVE_LONG_REQUESTS, /* requests wait, and too few have finished to know for how long */
    MOTIVE_IN_FLIGHT,     /* a pod that is needed right now, or is still starting, is not let go */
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

    /* The count for the arrivals, and the pod-seconds that one pod more, or fewer, would have saved lately.
     */
    double steady, lack, surplus;
    double most_wanted; /* while that surplus grew */

    /* While no request arrives. */
    double likely_after; /* the idle seconds at which the next one is likely; may be infinite */
    bool worth_sleeping; /* until then */
    bool wakes;
    msec wake_at; /* when to ask for a pod again, if it `wakes` */
};

/* The policy's state. */
struct goal_state {
    struct goal_model model;
    struct goal_choice choice;
};

/* Replaces the last choice, on which the next depends. Call it after each goal_model_observe. */
void goal_choose(struct goal_choice *choice, const struct goal_model *model, const struct view *view);
/* The pods that have these slots; at least one. */
double pods_for_slots(const struct goal_model *model, double slots);
/* The requests a second that would be late on so many, under the present load. */
double goal_expected_late(const struct goal_model *model, double pods);
