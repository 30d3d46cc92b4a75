#include "plan/pool_rules.h"

/* For the nodes to learn that requests now go to the activator. */
#define TIME_TO_REROUTE (2 * SECOND)

/* The first pod may have been taken back for lack of room, and nothing else orders it again for a revision
 * that no Route names. */
struct bound floor_of_deploy(const struct facts *facts)
{
    return pods_if(facts->pool.pool && !has_started(facts) && is_unreachable(facts),
                   MIN(1, facts->settings->initial_scale));
}

bool pool_allows_no_pod(const struct facts *facts)
{
    return facts->pool.pool && facts->pool.pods == 0;
}

/* Requests must have somewhere to wait before the last pod goes. */
struct bound ceiling_of_pool(const struct facts *facts)
{
    msec rerouted = facts->proxy ? MIN(NEVER, facts->activator_since + TIME_TO_REROUTE) : NEVER;
    bool serves = has_started(facts) && facts->ready > 0 && facts->replicas > 0;

    if (pool_allows_no_pod(facts) && serves && facts->now.mono < rerouted)
        return (struct bound){true, 1, rerouted};
    return facts->pool.pool ? exactly(facts->pool.pods) : NO_SAY;
}

bool is_failed_deploy(const struct facts *facts)
{
    return facts->pods_failed && !has_started(facts);
}

msec pool_wait_ended(const struct facts *facts)
{
    bool waits = facts->replicas == 0 && !is_failed_deploy(facts);

    return !facts->pool.pool ? LONG_AGO : waits ? facts->now.mono : facts->pool.placed_at;
}

/* These words go into Events, which a namespace's own users read. */
void put_pool(struct buf *out, const struct ruling *ruling)
{
    const struct pool_room *room = &ruling->facts->pool;

    buf_printf(out, "pool %s %s %d", room->pool, room->denied ? "has room for" : "has granted", room->pods);
    if (ruling->pods > room->pods)
        buf_puts(out, ", once the activator is in the path");
    if (room->denied && room->share > room->pods)
        buf_printf(out, ", and for %d once other pods have stopped", room->share);
    else if (room->gave_to)
        buf_printf(out, ", after making way for %s",
                   room->gave_at_home ? strchr(room->gave_to, '/') + 1 : "another namespace");
}
