#include "plan/rollout_rules.h"

#include "rollout/budget.h"
#include "rollout/room.h"

void rollout_follow(struct facts *facts)
{
    const struct settings *settings = facts->settings;
    struct rollout_input *in = &facts->rollout_input;

    if (!in->own)
        return;
    in->now = facts->now.wall;
    in->settings = settings;
    in->started = has_started(facts);
    in->failing = facts->now.mono >= facts->failing_since;
    in->given_up = !in->started && (facts->activity == ACTIVITY_TIMED_OUT ||
                                    (facts->activity == ACTIVITY_REPLACED && !in->own->named));
    in->pods_to_start =
        MAX(is_unreachable(facts) ? 0 : settings->min_scale, in->started ? 0 : settings->initial_scale);
    in->service_min = facts->routes.min.pods;
    in->pin = facts->routes.pin.route ? facts->routes.pin.pods : NO_BOUND;
    in->demand = &facts->measured.demand;
    in->load_unknown = facts->measured.load_unknown;
    in->load_ended = facts->now.mono > in->demand->last_load + DECISION_PERIOD;
    facts->rollout = rollout_step(in);
}

static struct bound ceiling_at(int32_t pods, const struct facts *facts)
{
    return facts->rollout_input.own && pods != NO_CEILING ? exactly(pods) : NO_SAY;
}

struct bound hold_for_budget(const struct facts *facts)
{
    return pods_if(true, facts->rollout.hold);
}

struct bound floor_of_rollout(const struct facts *facts)
{
    return pods_if(true, facts->rollout.floor);
}

struct bound ceiling_of_rollout(const struct facts *facts)
{
    return ceiling_at(facts->rollout.ceiling, facts);
}

struct bound ceiling_of_room(const struct facts *facts)
{
    return ceiling_at(facts->rollout.room, facts);
}

static void put_warming(struct buf *out, const struct rollout_input *in, const struct rollout *rollout)
{
    if (in->started) {
        buf_printf(out, "it has %d ready and needs %d for its traffic", in->own->ready, rollout->pods);
        return;
    }
    buf_printf(out, "it has %d ready and needs %d to take its traffic; it waits until %s", in->own->ready,
               rollout_pods_to_switch(in, rollout),
               format_timestamp(rollout_patience_ends(in, rollout)).text);
}

static void put_step_wait(struct buf *out, const struct rollout_input *in, const struct rollout *rollout)
{
    const struct sibling *own = in->own;

    switch (rollout->step) {
    case STEP_MEASURING:
        buf_puts(out, "it waits to learn the load of the revisions that had the traffic");
        break;
    case STEP_MAKING_ROOM:
        buf_printf(out, "it waits for the old pods to go from %d to %d", budget_old_side(in).pods,
                   rollout->budget.keep);
        break;
    case STEP_WARMING:
        put_warming(out, in, rollout);
        break;
    case STEP_SHORT:
        buf_printf(out, "only %d of %d pods %s, so the rollout goes on with those", in->own->ready,
                   rollout->pods,
                   own->status->room.refusal == REFUSAL_QUOTA ? "fit the quota" : "got ready in time");
        break;
    case STEP_ROUTING:
        buf_printf(out, "it waits for Knative to route %d percent of the traffic, and has %d", share_due(own),
                   own->percent);
        break;
    case STEP_SETTLING:
        buf_printf(out, "it has its traffic, and keeps %d pods until its own samples are in at %s",
                   rollout->pods, format_timestamp(rollout_settles_at(in, rollout)).text);
        break;
    default:
        buf_printf(out, "%s, so the old revision gets its pods back",
                   share_due(own) == 0 ? "the Route no longer asks for this revision"
                                       : "no pod of this revision gets ready");
    }
}

static void put_yielding(struct buf *out, const struct rollout_input *in)
{
    const struct sibling *holder = budget_holder(in);

    if (!holder)
        buf_puts(out, "its pods have made way for a rollout, and its load is over");
    else if (holder->status->rollout.step == STEP_FAILED || share_due(holder) == 0)
        buf_printf(out, "its pods come back as those of %s leave", holder->name);
    else
        buf_printf(out, "the rollout of %s, with %d ready, leaves the old revisions %d of %d pods",
                   holder->name, holder->ready, holder->status->rollout.budget.keep,
                   holder->status->rollout.budget.limit);
}

void put_warm_pods(struct buf *out, const struct ruling *ruling)
{
    buf_printf(out, "a warm rollout keeps %d for %d percent of the traffic", ruling->pods,
               share_due(ruling->facts->rollout_input.own));
}

void put_rollout_ceiling(struct buf *out, const struct ruling *ruling)
{
    const struct rollout_input *in = &ruling->facts->rollout_input;
    const struct rollout *rollout = &ruling->facts->rollout.status.rollout;

    if (rollout->step == STEP_SHORT || rollout->step == STEP_FAILED)
        put_step_wait(out, in, rollout);
    else if (rollout->budget.size > 0 && budget_for_new(in, rollout) == ruling->pods)
        buf_printf(out, "the rollout's budget is %d pods, and the old revisions have %d",
                   rollout->budget.limit, budget_old_side(in).pods);
    else
        put_yielding(out, in);
}

void put_room(struct buf *out, const struct ruling *ruling)
{
    const struct sibling *claimant = room_claimant(&ruling->facts->rollout_input);
    const struct room *room = &ruling->facts->rollout_input.own->status->room;

    if (claimant)
        buf_printf(out, "%s has no room for its pods, so those that the load does not need make way",
                   claimant->name);
    else
        buf_printf(out, "%s for %d pods of this Service, and the rest are ordered as room appears",
                   room->refusal == REFUSAL_QUOTA ? "a quota leaves room" : "the nodes have room",
                   room->pods);
}

const char *rollout_part(const struct facts *facts)
{
    const struct rollout_input *in = &facts->rollout_input;

    if (!in->own)
        return NULL;
    if (facts->rollout.status.rollout.step != STEP_NONE)
        return rollout_step_name(facts->rollout.status.rollout.step);
    if (budget_for_old(in) != NO_CEILING || room_claimant(in))
        return "MakingWay";
    return facts->rollout.room != NO_CEILING ? "WaitingForRoom" : NULL;
}

void rollout_put_wait(struct buf *out, const struct facts *facts)
{
    const struct rollout_input *in = &facts->rollout_input;

    if (facts->rollout.status.rollout.step != STEP_NONE)
        put_step_wait(out, in, &facts->rollout.status.rollout);
    else if (budget_for_old(in) != NO_CEILING)
        put_yielding(out, in);
    else
        put_room(out, &(struct ruling){.facts = facts});
}
