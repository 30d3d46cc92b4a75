#include "rollout/room.h"

#include "rollout/budget.h"

/* A quota may be raised, or freed by others. Each try fails the Revision for a moment, so they get rarer. */
#define FIRST_RETRY (5 * SECOND)
#define LONGEST_RETRY (5 * MINUTE)
/* For a node to come, before an idle pod is taken from a sibling's minimum. */
#define SCHEDULING_PATIENCE (30 * SECOND)

static int32_t pods_ahead_of_load(const struct facts *facts)
{
    const struct route_state *routes = &facts->routes;

    return MAX(MAX(routes->min.pods, routes->pin.pods), own_peer(facts)->status->rollout.pods);
}

/* The pods that stay on order although they are refused, as they would without kpad. */
static int32_t essential_pods(const struct facts *facts)
{
    const struct rollout *rollout = &own_peer(facts)->status->rollout;
    int32_t allowed = facts->measured.demand.allowed;
    int32_t for_load = allowed > 0 ? MAX(allowed, facts->settings->activation_scale) : 0;

    if (rollout->budget.size > 0 && rollout->step != STEP_SETTLING)
        return 1;
    if (rollout->step != STEP_NONE)
        return MAX(has_started(facts), pods_to_start(facts));
    return MAX(1, MAX(for_load, pods_to_start(facts)));
}

static int32_t room_taken(const struct peer *peer)
{
    return peer->placed + peer->terminating;
}

static int32_t room_of_siblings(const struct facts *facts)
{
    int32_t pods = 0;

    FOR_EACH_SIBLING (peer, facts->handover)
        pods += room_taken(peer);
    return pods;
}

static bool awaits_traffic(const struct peer *peer)
{
    return peer->percent == 0 && peer->coming > 0;
}

static enum refusal refusal_of(const struct peer *peer)
{
    if (peer->over_quota && peer->created < peer->replicas)
        return REFUSAL_QUOTA;
    return peer->placed < MIN(peer->created, peer->replicas) ? REFUSAL_NODES : REFUSAL_NONE;
}

/* A try could fail the Revision just as the Route looks at it, and is in vain while old pods are leaving. */
static bool may_try_again(const struct facts *facts, const struct room *room)
{
    FOR_EACH_SIBLING (peer, facts->handover)
        if (!peer->named && peer_pods(peer) > 0)
            return facts->now.wall >= room->retry + LONGEST_RETRY;
    return facts->now.wall >= room->retry && !awaits_traffic(own_peer(facts));
}

struct bound room_for_own_pods(const struct facts *facts)
{
    const struct peer *own = own_peer(facts);
    const struct room *room = &own->status->room;
    int32_t essential = essential_pods(facts);
    int32_t fits = MAX(MIN(own->placed, own->replicas), room->pods - room_of_siblings(facts));

    if (room->refusal == REFUSAL_QUOTA && !may_try_again(facts, room))
        return exactly(MAX(essential, fits));
    /* Once a pod is ready, the others may wait for a node, and so make a cluster autoscaler add one. */
    if (room->refusal == REFUSAL_NODES && !has_started(facts) && own->ready == 0 && own->placed >= essential)
        return exactly(fits);
    return NO_SAY;
}

struct room room_to_store(const struct facts *facts)
{
    const struct peer *own = own_peer(facts);
    struct room room = own->status->room;
    enum refusal refusal = refusal_of(own);
    int32_t ahead = pods_ahead_of_load(facts), taken = room_of_siblings(facts) + room_taken(own);
    msec now = whole_seconds(facts->now.wall);

    if (ahead == 0 || is_given_up(facts) || (own->placed >= ahead && has_started(facts)))
        return NO_ROLLOUT_STATUS.room;
    if (refusal != REFUSAL_NONE && refusal != room.refusal)
        return (struct room){refusal, taken, essential_pods(facts), now, now + FIRST_RETRY};
    if (room.refusal == REFUSAL_NONE)
        return room;
    room.pods = MAX(room.pods, taken);
    /* Where nothing can come off the order, a lower count would only take more pods from the siblings. */
    if (refusal == REFUSAL_QUOTA && own->replicas > essential_pods(facts)) {
        room.pods = taken;
        if (now >= room.retry)
            room.retry = now + MIN(LONGEST_RETRY, MAX(FIRST_RETRY, now - room.since));
    }
    return room;
}

/* Whether the sibling cannot start unless the revision gives up idle pods of the Service's minimum. */
static bool needs_idle_pods(const struct facts *facts, const struct peer *peer)
{
    const struct room *room = &peer->status->room;

    return awaits_traffic(peer) && (facts->routes.min.route || facts->routes.pin.route) &&
           (room->refusal == REFUSAL_QUOTA || facts->now.wall >= room->since + SCHEDULING_PATIENCE);
}

const struct peer *room_claimant(const struct facts *facts)
{
    const struct peer *own = own_peer(facts);
    bool left_behind = !own->named && !own->draining && has_started(facts);

    if (budget_holder(facts))
        return NULL;
    FOR_EACH_SIBLING (peer, facts->handover)
        if (peer->status->room.refusal != REFUSAL_NONE &&
            (own->percent > 0 ? needs_idle_pods(facts, peer) : left_behind && peer->percent > 0))
            return peer;
    return NULL;
}

static struct bound room_for_sibling(const struct facts *facts)
{
    const struct peer *claimant = room_claimant(facts);

    if (!claimant)
        return NO_SAY;
    if (own_peer(facts)->percent == 0)
        return exactly(0);

    const struct room *room = &claimant->status->room;
    int32_t left = room->pods - room->needs - (room_of_siblings(facts) - room_taken(claimant));

    /* Only idle pods are given up, also in the middle of a rollout of its own. */
    return exactly(MAX(MAX(essential_pods(facts), facts->measured.demand.allowed), left));
}

struct bound ceiling_of_room(const struct facts *facts)
{
    return facts->handover ? lower_of(room_for_own_pods(facts), room_for_sibling(facts)) : NO_SAY;
}
