#include "scaling/giving_up.h"

#include "scaling/rollout.h"

/* How long the newest revision may fail, while unrouted, before it counts as replaced. */
#define NEWEST_REVISION_PATIENCE MINUTE

msec activation_deadline(const struct facts *facts)
{
    return facts->activity_since + facts->settings->progress_deadline + facts->settings->activation_buffer;
}

msec timed_out_at(const struct facts *facts)
{
    if (facts->activity == ACTIVITY_TIMED_OUT || rollout_is_lost(facts))
        return LONG_AGO;
    return facts->activity == ACTIVITY_QUEUED && facts->ready == 0 ? activation_deadline(facts) : NEVER;
}

msec replaced_at(const struct facts *facts)
{
    if (facts->activity == ACTIVITY_REPLACED)
        return facts->standing.reachability == REACHABLE ? NEVER : LONG_AGO;
    if (!is_unreachable(facts))
        return NEVER;
    if (facts->standing.lineage.superseded || rollout_is_abandoned(facts))
        return LONG_AGO;
    return MIN(NEVER, facts->failing_since + (facts->standing.lineage.newest ? NEWEST_REVISION_PATIENCE : 0));
}

struct bound override_when_timed_out(const struct facts *facts)
{
    return facts->now.mono >= timed_out_at(facts) ? exactly(0) : NO_SAY;
}

struct bound override_when_replaced(const struct facts *facts)
{
    return facts->now.mono >= replaced_at(facts) ? exactly(0) : NO_SAY;
}
