#include "rollout/room.h"

#include "rollout/budget.h"

/* A quota may be raised, or freed by others. Each try fails the Revision for a moment, so they get rarer. */
#define FIRST_RETRY (5 * SECOND)
#define LONGEST_RETRY (5 * MINUTE)
/* For a node to come, before an idle pod is taken from a sibling's minimum. */
#define SCHEDULING_PATIENCE (30 * SECOND)

static int32_t pods_ahead_of_load(const struct rollout_input *in)
{
    const struct rollout_status *stored = in->own->status;

    return MAX(MAX(in->service_min, in->pin), MAX(stored->rollout.pods, stored->standby.pods));
}

/* The pods that stay on order although they are refused, as they would without kpad. */
static int32_t essential_pods(const struct rollout_input *in)
{
    const struct rollout *rollout = &in->own->status->rollout;
    int32_t for_load = in->demand->allowed > 0 ? MAX(in->demand->allowed, in->settings->activation_scale) : 0;

    if (rollout->budget.size > 0 && rollout->step != STEP_SETTLING)
        return 1;
    if (rollout->step != STEP_NONE)
        return MAX(in->started, in->pods_to_start);
    return MAX(share_due(in->own) > 0 || !in->started, MAX(for_load, in->pods_to_start));
}

static int32_t room_taken(const struct sibling *sibling)
{
    return sibling->placed + sibling->terminating;
}

static int32_t room_of_siblings(const struct rollout_input *in)
{
    int32_t pods = 0;

    FOR_EACH_SIBLING (sibling, in)
        pods += room_taken(sibling);
    return pods;
}

static bool awaits_traffic(const struct sibling *sibling)
{
    return sibling->percent == 0 && sibling->coming > 0;
}

int32_t pods_refused(const struct sibling *sibling)
{
    if (sibling->over_quota && sibling->created < sibling->replicas)
        return sibling->replicas - sibling->created + sibling->refused;
    return MAX(0, sibling->refused - MAX(0, sibling->created - sibling->replicas));
}

static enum refusal refusal_of(const struct sibling *sibling)
{
    if (sibling->over_quota && sibling->created < sibling->replicas)
        return REFUSAL_QUOTA;
    return pods_refused(sibling) > 0 ? REFUSAL_NODES : REFUSAL_NONE;
}

/* No Route can turn to a failed Revision, so a standby of which no pod finds a node would prevent the very
 * rollback that it is for. */
static bool fails_revision(const struct rollout_input *in, enum refusal refusal)
{
    const struct sibling *own = in->own;

    return refusal == REFUSAL_QUOTA ||
           (refusal == REFUSAL_NODES && in->started && own->status->standby.percent > 0 &&
            own->percent == 0 && own->placed == 0);
}

/* Ordering the refused pods again makes the Revision not Ready for a moment, so it waits until the Route has
 * moved, and until the old pods have left. But no traffic moves while a budget lacks the room for that. */
static bool may_try_again(const struct rollout_input *in, const struct room *room)
{
    const struct budget *budget = &in->own->status->rollout.budget;
    bool cannot_switch = !in->started && room->pods < budget->new_needs + budget->old_needs;

    FOR_EACH_SIBLING (sibling, in)
        if (!sibling->named && pods_held(sibling) > 0)
            return in->now >= room->retry + LONGEST_RETRY;
    return in->now >= room->retry && (cannot_switch || !awaits_traffic(in->own));
}

int32_t room_for_own_pods(const struct rollout_input *in)
{
    const struct sibling *own = in->own;
    const struct room *room = &own->status->room;
    int32_t essential = essential_pods(in);
    int32_t fits = MAX(MIN(own->placed, own->replicas), room->pods - room_of_siblings(in));

    if (fails_revision(in, room->refusal) && !may_try_again(in, room))
        return MAX(essential, fits);
    /* Once a pod is ready, the others may wait for a node, and so make a cluster autoscaler add one. */
    if (room->refusal == REFUSAL_NODES && !in->started && own->ready == 0 && own->placed >= essential)
        return fits;
    return NO_CEILING;
}

struct room room_to_store(const struct rollout_input *in)
{
    const struct sibling *own = in->own;
    struct room room = own->status->room;
    enum refusal refusal = refusal_of(own);
    int32_t ahead = pods_ahead_of_load(in), taken = room_of_siblings(in) + room_taken(own);
    msec now = whole_seconds(in->now);

    if (ahead == 0 || in->given_up || (own->placed >= ahead && in->started))
        return NO_ROLLOUT_STATUS.room;
    if (refusal != REFUSAL_NONE && refusal != room.refusal)
        return (struct room){refusal, taken, essential_pods(in), now, now + FIRST_RETRY};
    if (room.refusal == REFUSAL_NONE)
        return room;
    room.pods = MAX(room.pods, taken);
    /* Believe a lower count only if the revision can lower its own replicas; or else its siblings would pay.
     */
    if (fails_revision(in, refusal) && own->replicas > essential_pods(in)) {
        room.pods = taken;
        if (now >= room.retry)
            room.retry = now + MIN(LONGEST_RETRY, MAX(FIRST_RETRY, now - room.since));
    }
    return room;
}

/* Whether the sibling cannot start unless the revision gives up idle pods of the Service's minimum. */
static bool needs_idle_pods(const struct rollout_input *in, const struct sibling *sibling)
{
    const struct room *room = &sibling->status->room;

    return awaits_traffic(sibling) && (in->service_min > 0 || in->pin != NO_BOUND) &&
           (room->refusal == REFUSAL_QUOTA || in->now >= room->since + SCHEDULING_PATIENCE);
}

const struct sibling *room_claimant(const struct rollout_input *in)
{
    const struct sibling *own = in->own;
    bool left_behind = !own->named && !own->draining && in->started;

    if (budget_holder(in))
        return NULL;
    FOR_EACH_SIBLING (sibling, in)
        if (sibling->status->room.refusal != REFUSAL_NONE &&
            (own->percent > 0 ? needs_idle_pods(in, sibling) : left_behind && sibling->percent > 0))
            return sibling;
    return NULL;
}

static int32_t room_for_sibling(const struct rollout_input *in)
{
    const struct sibling *claimant = room_claimant(in);

    if (!claimant)
        return NO_CEILING;
    if (in->own->percent == 0)
        return 0;

    const struct room *room = &claimant->status->room;
    int32_t left = room->pods - room->needs - (room_of_siblings(in) - room_taken(claimant));

    /* Only idle pods are given up, also in the middle of a rollout of its own. */
    return MAX(MAX(essential_pods(in), in->demand->allowed), left);
}

int32_t room_ceiling(const struct rollout_input *in)
{
    return MIN(room_for_own_pods(in), room_for_sibling(in));
}
