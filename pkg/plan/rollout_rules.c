#include "plan/rollout_rules.h"

#include "knative/pod.h"
#include "rollout/budget.h"
#include "rollout/room.h"
#include "tracker/signal_set.h"

void rollout_follow(struct facts *facts)
{
    const struct settings *settings = facts->settings;
    struct rollout_input *in = &facts->rollout_input;

    if (!in->own)
        return;
    in->now = facts->now.wall;
    in->settings = settings;
    in->started = has_started(facts);
    in->started_at = in->started ? wall_at(facts->now, facts->started_at) : NEVER;
    in->failing = facts->now.mono >= facts->failing_since;
    in->given_up = !in->started && (facts->activity == ACTIVITY_TIMED_OUT ||
                                    (facts->activity == ACTIVITY_REPLACED && !in->own->named));
    in->pods_to_start =
        MAX(is_unreachable(facts) ? 0 : settings->min_scale, in->started ? 0 : settings->initial_scale);
    in->service_min = facts->routes.min.pods;
    in->pin = facts->routes.pin.route ? facts->routes.pin.pods : NO_BOUND;
    in->demand = &facts->measured.demand;
    in->pod_rps = signal_set_pod_rps(facts->measured.signals);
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

struct bound floor_of_standby(const struct facts *facts)
{
    const struct standby_outcome *standby = &facts->rollout.standby;

    return pods_until(standby->floor, mono_at(facts->now, standby->ends), facts);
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

/* Pods are traded in turns, in each of which old ones drain and new ones start. Twice that time keeps the
 * pods ahead of the traffic: 8 pods, one at a time, with a start of 6 s, give 2 x 8 x 36 s, or 10m. */
static msec duration_that_would_do(const struct rollout_input *in, const struct budget *budget)
{
    int32_t at_a_time = MAX(1, budget->limit - rollout_fewest_ready(&in->settings->rollout, budget->size));
    msec start = 0;

    FOR_EACH_SIBLING (sibling, in)
        start = MAX(start, sibling->start_took);
    return (msec)ceil(2 * ceil((double)budget->size / at_a_time) * (double)(start + DRAIN_TIME) / MINUTE) *
           MINUTE;
}

static void put_blocked(struct buf *out, const struct rollout_input *in, const struct budget *budget)
{
    if (in->route_failure)
        buf_printf(out, "the old revision keeps its pods until the Route can move its traffic: %s",
                   in->route_failure);
    else if (in->started)
        buf_puts(out,
                 "it is Ready but Knative has not moved the traffic, so the old revision gets its pods back");
    else
        buf_printf(out,
                   "Knative would move all the traffic at once, from %d old pods to %d new ones, and the "
                   "budget has %d; it goes on when the load falls, with " SERVING_PREFIX
                   "rollout-duration: \"%s\" on the Service, or with rollout-max-surge: \"%d\"",
                   budget->old_needs, budget->new_needs, budget->limit,
                   format_duration(duration_that_would_do(in, budget)).text,
                   budget->old_needs + budget->new_needs - budget->size);
}

static void put_failure(struct buf *out, const struct rollout_input *in, const struct rollout *rollout)
{
    msec retry = rollout_retries_at(rollout), deadline = rollout->began + in->settings->progress_deadline;
    bool wanted = share_due(in->own) > 0;

    buf_printf(out, "%s, so the old revision gets its pods back",
               !wanted              ? "the Route no longer asks for this revision"
               : in->own->ready > 0 ? "too few pods for its traffic get ready"
                                    : "no pod of this revision gets ready");
    if (wanted && !in->given_up && retry < deadline &&
        (in->own->placed == 0 || rollout->budget.limit == rollout->budget.size))
        buf_printf(out, "; it is tried again at %s", format_timestamp(retry).text);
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
                   rollout->pods, format_timestamp(rollout->progressed + time_to_settle(in)).text);
        break;
    case STEP_BLOCKED:
        put_blocked(out, in, &rollout->budget);
        break;
    default:
        put_failure(out, in, rollout);
    }
}

static void put_yielding(struct buf *out, const struct rollout_input *in)
{
    const struct sibling *holder = budget_holder(in);

    if (!holder)
        buf_puts(out, "its pods have made way for a rollout, and its load is over");
    else if (!budget_is_going_on(holder))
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

void put_standby(struct buf *out, const struct ruling *ruling)
{
    const struct facts *facts = ruling->facts;
    bool after_loss = facts->rollout.status.standby.kept > share_due(facts->rollout_input.own);

    buf_printf(out, "%s keeps %d for %d percent of the Service's load",
               after_loss                     ? "rollout-standby"
               : facts->rollout_input.standby ? "service-standby"
                                              : "a standby",
               ruling->pods, facts->rollout.status.standby.percent);
}

void put_rollout_ceiling(struct buf *out, const struct ruling *ruling)
{
    const struct rollout_input *in = &ruling->facts->rollout_input;
    const struct rollout *rollout = &ruling->facts->rollout.status.rollout;

    if (rollout->step == STEP_SHORT || rollout->step == STEP_FAILED || rollout->step == STEP_BLOCKED)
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
