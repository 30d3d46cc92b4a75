#include "plan/giving_up.h"

#include "plan/pool_rules.h"

/* How long the newest revision may fail, while unrouted, before it counts as replaced. */
#define NEWEST_REVISION_PATIENCE MINUTE

static msec deadline_after(msec since, const struct facts *facts)
{
    return MAX(since, pool_wait_ended(facts)) + facts->settings->progress_deadline +
           facts->settings->activation_buffer;
}

/* A rollout may order its pods in turn, each after an old one has drained, so each step starts the wait
 * again. One that is blocked has ordered none. */
msec activation_deadline(const struct facts *facts)
{
    const struct rollout *rollout = &facts->rollout.status.rollout;
    msec step = mono_at(facts->now, rollout->step == STEP_FAILED ? rollout->began : rollout->progressed);

    if (has_started(facts) || rollout->step == STEP_NONE)
        return deadline_after(facts->activity_since, facts);
    return rollout->step == STEP_BLOCKED ? NEVER : deadline_after(MAX(facts->activity_since, step), facts);
}

/* The newest revision keeps trying for its min-scale: its owner wants those pods, and no newer revision needs
 * the room. */
static bool waits_for_its_minimum(const struct facts *facts)
{
    return facts->routes.lineage.newest && !is_unreachable(facts) &&
           facts->settings->min_scale >= facts->settings->initial_scale;
}

msec timed_out_at(const struct facts *facts)
{
    if (facts->activity == ACTIVITY_TIMED_OUT || facts->rollout.lost)
        return LONG_AGO;
    if (facts->activity != ACTIVITY_QUEUED)
        return NEVER;
    if (facts->ready == 0)
        return activation_deadline(facts);
    /* With too few pods it never becomes Ready, and takes the room of its successor. As on a Deployment, each
     * new pod starts the deadline again. */
    if (facts->measured.demand.allowed > 0 || waits_for_its_minimum(facts))
        return NEVER;
    return MAX(activation_deadline(facts), deadline_after(facts->last_progress, facts));
}

msec replaced_at(const struct facts *facts)
{
    if (facts->activity == ACTIVITY_REPLACED)
        return facts->routes.reachability == REACHABLE ? NEVER : LONG_AGO;
    if (!is_unreachable(facts))
        return NEVER;
    if (facts->routes.lineage.superseded || facts->rollout.abandoned)
        return LONG_AGO;
    return MIN(NEVER, facts->failing_since + (facts->routes.lineage.newest ? NEWEST_REVISION_PATIENCE : 0));
}

struct bound override_when_timed_out(const struct facts *facts)
{
    return facts->now.mono >= timed_out_at(facts) ? exactly(0) : NO_SAY;
}

struct bound override_when_replaced(const struct facts *facts)
{
    return facts->now.mono >= replaced_at(facts) ? exactly(0) : NO_SAY;
}
