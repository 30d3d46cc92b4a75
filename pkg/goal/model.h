/* All that the wait goal has learned about one revision. It outlives the revision's sleep. It is of a fixed
 * size and owns no memory; zeroed, it knows nothing. Durations are in seconds. */
#pragma once

#include "goal/allowance.h"
#include "goal/gaps.h"
#include "goal/pace.h"
#include "goal/rate.h"
#include "goal/start.h"
#include "goal/surges.h"
#include "goal/waits.h"
#include "settings/wait_goal.h"

#define PAST_FORECASTS 3

/* What the settings say. */
struct goal_terms {
    struct wait_goal goal;
    double admitted; /* the requests that a pod lets in at once; may be infinite */
    double rps;      /* the most that a pod takes in a second; may be infinite */
};

/* One second of a revision. */
struct goal_sample {
    msec now;
    double concurrency, arrivals;
    int32_t ready, replicas;
    bool capped; /* a maximum or a pin allows fewer pods than were wanted */
    bool unreachable;
};

/* What follows a gap that is long enough to sleep through, for as long as a pod takes to start. */
struct openings {
    double count, requests, crowds; /* fading sums; of each opening's largest crowd */
    double seconds_left, largest_crowd;
};

struct goal_model {
    struct start_time start;
    struct pace pace;
    struct rate rate;
    struct surges surges;
    struct gaps gaps;
    struct openings openings;
    struct waits waits;
    struct allowance allowance;

    struct goal_sample latest;
    double age;      /* since the first sample */
    double idle;     /* since the last arrival */
    double patience; /* a shorter silence does not break a run of arrivals */
    bool has_had_request;
    bool after_gap; /* the last arrival began a new run */

    /* As of the latest sample. */
    double request_seconds;
    double slots;   /* of one pod */
    double horizon; /* over which arrivals make up a crowd: see goal_surges.h */
    double crowd;
    double arrival_rate;
    double forecast; /* of the crowd, when a pod that is asked for now is ready */
    double price;    /* of a late request in pod-seconds, as of the last arrival */

    double past_forecasts[PAST_FORECASTS], since_forecast; /* the last is about one start time old */
};

/* Call it about once a second while the revision is awake. Seconds that are skipped after an idle one were
 * idle. */
void goal_model_observe(struct goal_model *model, const struct goal_terms *terms, struct goal_sample sample);
