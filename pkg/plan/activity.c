#include "plan/activity.h"

static const struct condition ACTIVITIES[] = {
    [ACTIVITY_QUEUED] = {.status = TRUTH_UNKNOWN,
                         .reason = "Queued",
                         .message =
                             "Requests to the target are being buffered as resources are provisioned."},
    [ACTIVITY_ACTIVE] = {.status = TRUTH_TRUE},
    [ACTIVITY_NO_TRAFFIC] = {.status = TRUTH_FALSE,
                             .reason = REASON_NO_TRAFFIC,
                             .message = MESSAGE_NO_TRAFFIC},
    [ACTIVITY_TIMED_OUT] = {.status = TRUTH_FALSE,
                            .reason = "TimedOut",
                            .message = "The target could not be activated."},
    [ACTIVITY_REPLACED] = {.status = TRUTH_FALSE,
                           .reason = "Replaced",
                           .message =
                               "The target never started and no route names it, so its pods were released."},
};

enum activity activity_of(const struct autoscaler *autoscaler)
{
    const struct condition *active = conditions_find(autoscaler->object.conditions, CONDITION_ACTIVE);
    bool started = conditions_true(autoscaler->object.conditions, CONDITION_INITIALIZED);

    if (!active || active->status == TRUTH_UNKNOWN || streq(active->reason, REASON_NOT_OWNED))
        return ACTIVITY_QUEUED;
    if (active->status == TRUTH_TRUE)
        return ACTIVITY_ACTIVE;
    if (!started && streq(active->reason, ACTIVITIES[ACTIVITY_REPLACED].reason))
        return ACTIVITY_REPLACED;
    /* Stock turns TimedOut into NoTraffic, but the Revision has failed all the same. */
    if (streq(active->reason, REASON_NO_TRAFFIC) && (started || !*autoscaler->service_name))
        return ACTIVITY_NO_TRAFFIC;
    return ACTIVITY_TIMED_OUT;
}

struct condition activity_condition(enum activity activity)
{
    return ACTIVITIES[activity];
}
