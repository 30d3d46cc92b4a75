/* All that the wait goal has learned about one revision. It is of a fixed size and owns no memory; zeroed, it
 * knows nothing. */
#pragma once

#include "goal/allowance.h"
#include "goal/forecast.h"
#include "goal/pauses.h"
#include "goal/period.h"
#include "goal/risk.h"
#include "goal/serving.h"
#include "goal/timing.h"

struct goal_model {
    struct timing timing;
    struct serving serving;
    struct forecast forecast;
    struct risk risk;
    struct periods periods;
    struct pauses pauses;
    struct allowance allowance;

    struct second latest;
    msec observed; /* monotonic */
    double age;    /* since the first sample */

    bool partial;      /* the activators' queue is not seen, so the waits are not known */
    bool capped;       /* a ceiling or a pin allows fewer pods than were wanted */
    bool disturbed;    /* by that, an outage, a stall or a first load, until its queue has gone */
    double steady_for; /* since it was */
    double price;      /* of a late request in pod-seconds, as of the last arrival */
};

/* Call it about once a second while the revision is awake. Seconds that are skipped after an idle one were
 * idle. `wanted` is the pods that were last asked for. */
void goal_model_observe(struct goal_model *model, const struct view *view, const struct observation *seen,
                        int32_t wanted);

static inline double allowed_share(const struct view *view)
{
    return 1 - view->settings->wait_goal.share;
}
