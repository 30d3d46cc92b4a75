#include "plan/rollout_words.h"

#include "rollout/budget.h"
#include "rollout/rollout.h"
#include "rollout/room.h"

static void put_own_room(struct buf *out, const struct facts *facts)
{
    const struct room *room = &own_peer(facts)->status->room;

    buf_printf(out, "%s for %d pods of this Service, and the rest are ordered as room appears",
               room->refusal == REFUSAL_QUOTA ? "a quota leaves room" : "the nodes have room", room->pods);
}

static void put_failure(struct buf *out, const struct facts *facts)
{
    buf_printf(out, "%s, so the old revision gets its pods back",
               peer_share(own_peer(facts)) == 0 ? "the Route no longer asks for this revision"
                                                : "no pod of this revision gets ready");
}

static void put_warming(struct buf *out, const struct facts *facts, const struct rollout *rollout)
{
    if (has_started(facts)) {
        buf_printf(out, "it has %d ready and needs %d for its traffic", facts->ready, rollout->pods);
        return;
    }
    buf_printf(out, "it has %d ready and needs %d to take its traffic; it waits until %s", facts->ready,
               rollout_pods_to_switch(facts, rollout),
               format_timestamp(rollout_patience_ends(facts, rollout)).text);
}

static void put_step_wait(struct buf *out, const struct facts *facts, const struct rollout *rollout)
{
    const struct peer *own = own_peer(facts);

    switch (rollout->step) {
    case STEP_MEASURING:
        buf_puts(out, "it waits to learn the load of the revisions that had the traffic");
        break;
    case STEP_MAKING_ROOM:
        buf_printf(out, "it waits for the old pods to go from %d to %d", budget_old_side(facts).pods,
                   rollout->budget.keep);
        break;
    case STEP_WARMING:
        put_warming(out, facts, rollout);
        break;
    case STEP_SHORT:
        buf_printf(out, "only %d of %d pods %s, so the rollout goes on with those", facts->ready,
                   rollout->pods,
                   own->status->room.refusal == REFUSAL_QUOTA ? "fit the quota" : "got ready in time");
        break;
    case STEP_ROUTING:
        buf_printf(out, "it waits for Knative to route %d percent of the traffic, and has %d",
                   peer_share(own), own->percent);
        break;
    case STEP_SETTLING:
        buf_printf(out, "it has its traffic, and keeps %d pods until its own samples are in at %s",
                   rollout->pods, format_timestamp(rollout_settles_at(facts, rollout)).text);
        break;
    default:
        put_failure(out, facts);
    }
}

static void put_yielding(struct buf *out, const struct facts *facts)
{
    const struct peer *holder = budget_holder(facts);

    if (!holder)
        buf_puts(out, "its pods have made way for a rollout, and its load is over");
    else if (holder->status->rollout.step == STEP_FAILED || peer_share(holder) == 0)
        buf_printf(out, "its pods come back as those of %s leave", holder->name);
    else
        buf_printf(out, "the rollout of %s, with %d ready, leaves the old revisions %d of %d pods",
                   holder->name, holder->ready, holder->status->rollout.budget.keep,
                   holder->status->rollout.budget.limit);
}

void put_warm_pods(struct buf *out, const struct ruling *ruling)
{
    buf_printf(out, "a warm rollout keeps %d for %d percent of the traffic", ruling->pods,
               peer_share(own_peer(ruling->facts)));
}

void put_rollout_ceiling(struct buf *out, const struct ruling *ruling)
{
    const struct facts *facts = ruling->facts;
    struct rollout rollout = rollout_now(facts);

    if (rollout.step == STEP_SHORT || rollout.step == STEP_FAILED)
        put_step_wait(out, facts, &rollout);
    else if (rollout.budget.size > 0 && budget_for_new(facts, &rollout).pods == ruling->pods)
        buf_printf(out, "the rollout's budget is %d pods, and the old revisions have %d",
                   rollout.budget.limit, budget_old_side(facts).pods);
    else
        put_yielding(out, facts);
}

void put_room(struct buf *out, const struct ruling *ruling)
{
    const struct peer *claimant = room_claimant(ruling->facts);

    if (claimant)
        buf_printf(out, "%s has no room for its pods, so those that the load does not need make way",
                   claimant->name);
    else
        put_own_room(out, ruling->facts);
}

const char *rollout_part(const struct facts *facts)
{
    enum rollout_step step = rollout_now(facts).step;

    if (step != STEP_NONE)
        return rollout_step_name(step);
    if (!facts->handover)
        return NULL;
    if (budget_for_old(facts).applies || room_claimant(facts))
        return "MakingWay";
    return room_for_own_pods(facts).applies ? "WaitingForRoom" : NULL;
}

void rollout_put_wait(struct buf *out, const struct facts *facts)
{
    struct rollout rollout = rollout_now(facts);

    if (rollout.step != STEP_NONE)
        put_step_wait(out, facts, &rollout);
    else if (budget_for_old(facts).applies)
        put_yielding(out, facts);
    else
        put_room(out, &(struct ruling){.facts = facts});
}
