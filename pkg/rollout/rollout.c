#include "rollout/rollout.h"

#include "knative/split.h"
#include "rollout/budget.h"
#include "rollout/room.h"
#include "rollout/warming.h"

/* For a first pod to find a place, once the old pods that had to leave are gone. */
#define PLACING_PATIENCE (30 * SECOND)

static bool has_budget(const struct rollout *rollout)
{
    return rollout->budget.size > 0;
}

static bool has_arrived(const struct facts *facts)
{
    const struct peer *own = own_peer(facts);

    return own->percent > 0 && own->percent >= own->coming && facts->handover->settled;
}

static bool gains_traffic(const struct facts *facts)
{
    if (peer_share(own_peer(facts)) <= own_peer(facts)->status->percent || is_given_up(facts))
        return false;
    FOR_EACH_SIBLING (peer, facts->handover)
        if (peer->percent > 0 || peer_pods(peer) > 0)
            return true;
    return false;
}

static struct rollout begin(const struct facts *facts)
{
    const struct rollout_status *stored = own_peer(facts)->status;
    bool never_came = stored->rollout.step != STEP_NONE && !has_moved(facts, &stored->rollout);
    msec now = whole_seconds(facts->now.wall);

    return (struct rollout){
        .step = STEP_MEASURING,
        .gated = !has_started(facts),
        .from = never_came ? stored->rollout.from : stored->percent,
        .progress = INT32_MIN,
        .began = now,
        .progressed = now,
    };
}

/* The last decision of the hold must have seen a window with no second from before the traffic. */
msec rollout_settles_at(const struct facts *facts, const struct rollout *rollout)
{
    return rollout->progressed + facts->settings->stable_window + 2 * DECISION_PERIOD;
}

static bool is_over(const struct facts *facts, const struct rollout *rollout)
{
    const struct peer *own = own_peer(facts);
    bool settled = facts->now.wall >= rollout_settles_at(facts, rollout);
    bool stalled = settled && facts->now.wall >= rollout->progressed + facts->settings->progress_deadline;

    /* The old revisions go by a failed budget until its pods are gone. */
    if (is_given_up(facts))
        return !has_budget(rollout) || peer_pods(own) == 0 || (rollout->step == STEP_FAILED && stalled);
    /* Before the start it is the activation timeout that ends the wait. */
    if (!has_started(facts))
        return peer_share(own) == 0 && own->named;
    return peer_share(own) == 0 || stalled || (rollout->step == STEP_SETTLING && settled);
}

static int32_t within_bounds(const struct facts *facts, int32_t pods)
{
    int32_t service_max = facts->handover->service_max, max = facts->settings->max_scale;

    if (facts->routes.pin.route)
        return facts->routes.pin.pods;
    if (service_max > 0)
        pods = MIN(pods, share_of(service_max, peer_share(own_peer(facts))));
    return max > 0 ? MIN(pods, max) : pods;
}

static void count_pods(struct rollout *rollout, const struct facts *facts)
{
    bool had_budget = has_budget(rollout);

    /* While traffic moves, the revisions' averages overlap, and their sum is no longer the load. */
    if (peer_share(own_peer(facts)) > 0 && (rollout->step == STEP_MEASURING || !has_moved(facts, rollout))) {
        int32_t pods = pods_for_coming_load(facts, rollout);

        rollout->pods = pods > 0 ? within_bounds(facts, pods) : 0;
    }
    if (facts->settings->rollout.budgeted)
        budget_update(rollout, facts,
                      within_bounds(facts, MAX(pods_to_start(facts), facts->routes.min.pods)));
    else
        rollout->budget = NO_ROLLOUT_STATUS.rollout.budget;
    if (has_budget(rollout) != had_budget)
        rollout->progress = INT32_MIN;
}

/* It counts only beyond its best so far, so that a pod that comes and goes cannot keep a rollout alive. */
static void note_progress(struct rollout *rollout, const struct facts *facts)
{
    int32_t progress = MIN(facts->ready, rollout->pods) + own_peer(facts)->percent -
                       (has_budget(rollout) ? budget_old_side(facts).pods : 0);

    if (progress > rollout->progress) {
        rollout->progress = progress;
        rollout->progressed = whole_seconds(facts->now.wall);
    }
}

/* Although the old revisions have made all the room that they have to. A last pod that is in the way has not:
 * it may yet go to sleep. */
static bool finds_no_place(const struct facts *facts, const struct rollout *rollout)
{
    const struct peer *own = own_peer(facts);

    return own->status->room.refusal != REFUSAL_NONE && own->placed == 0 && own->replicas > 0 &&
           budget_old_side(facts).pods <= rollout->budget.keep &&
           facts->now.wall >= rollout->progressed + PLACING_PATIENCE;
}

static bool has_failed(const struct facts *facts, const struct rollout *rollout)
{
    if (!has_budget(rollout) || (has_started(facts) && budget_old_side(facts).percent == 0))
        return false;
    if (peer_share(own_peer(facts)) == 0 || is_given_up(facts))
        return true;
    return facts->ready == 0 && (rollout->step == STEP_FAILED || facts->now.mono >= facts->failing_since ||
                                 finds_no_place(facts, rollout));
}

int32_t rollout_pods_to_switch(const struct facts *facts, const struct rollout *rollout)
{
    if (has_budget(rollout))
        return budget_pods_to_switch(facts, rollout);
    if (own_peer(facts)->status->room.refusal != REFUSAL_QUOTA)
        return rollout->pods;
    return lower_of(room_for_own_pods(facts), exactly(rollout->pods)).pods;
}

/* Pods that were ordered together get ready at about the same time, so the first one renews the wait a
 * little. A budget orders them in turn, and each turn gets the whole wait. */
msec rollout_patience_ends(const struct facts *facts, const struct rollout *rollout)
{
    msec deadline = facts->settings->progress_deadline;

    return MAX(rollout->began + deadline / 2,
               rollout->progressed + deadline / (has_budget(rollout) ? 2 : 20));
}

static enum rollout_step step_while_pods_are_missing(const struct facts *facts, const struct rollout *rollout)
{
    struct bound allowed = has_budget(rollout) ? budget_for_new(facts, rollout) : NO_SAY;

    return allowed.applies && allowed.pods <= facts->ready ? STEP_MAKING_ROOM : STEP_WARMING;
}

static enum rollout_step step_before_traffic(const struct facts *facts, const struct rollout *rollout)
{
    int32_t least = has_budget(rollout) ? 1 : pods_to_start(facts);

    if (facts->ready >= rollout_pods_to_switch(facts, rollout))
        return has_budget(rollout) || facts->ready >= rollout->pods ? STEP_ROUTING : STEP_SHORT;
    if (facts->ready >= least && facts->now.wall >= rollout_patience_ends(facts, rollout))
        return STEP_SHORT;
    return step_while_pods_are_missing(facts, rollout);
}

static enum rollout_step next_step(const struct facts *facts, const struct rollout *rollout)
{
    struct old_side old = budget_old_side(facts);

    if (rollout->step == STEP_MEASURING && !load_is_measured(facts, rollout))
        return STEP_MEASURING;
    if (rollout->gated && !has_moved(facts, rollout))
        return step_before_traffic(facts, rollout);
    if (has_arrived(facts) && (!has_budget(rollout) || old.pods <= old.last_pods))
        return STEP_SETTLING;
    if (facts->ready < rollout->pods)
        return step_while_pods_are_missing(facts, rollout);
    return has_arrived(facts) ? STEP_MAKING_ROOM : STEP_ROUTING;
}

static void enter(struct rollout *rollout, enum rollout_step step, const struct facts *facts)
{
    if (step != rollout->step && (step == STEP_SETTLING || step == STEP_FAILED))
        rollout->progressed = whole_seconds(facts->now.wall);
    rollout->step = step;
}

struct rollout rollout_now(const struct facts *facts)
{
    if (!facts->handover || !facts->settings->rollout.warm)
        return NO_ROLLOUT_STATUS.rollout;

    struct rollout rollout = gains_traffic(facts) ? begin(facts) : own_peer(facts)->status->rollout;

    if (rollout.step == STEP_NONE || is_over(facts, &rollout))
        return NO_ROLLOUT_STATUS.rollout;
    if (rollout.step == STEP_FAILED && has_failed(facts, &rollout))
        return rollout;
    if (rollout.step == STEP_FAILED) {
        rollout.step = STEP_WARMING;
        rollout.progress = INT32_MIN;
    }
    count_pods(&rollout, facts);
    note_progress(&rollout, facts);
    enter(&rollout, has_failed(facts, &rollout) ? STEP_FAILED : next_step(facts, &rollout), facts);
    return rollout;
}

struct rollout_status rollout_status_to_store(const struct facts *facts)
{
    if (!facts->handover)
        return NO_ROLLOUT_STATUS;

    const struct peer *own = own_peer(facts);
    struct rollout_status status = {
        .percent = facts->settings->rollout.warm ? peer_share(own) : 0,
        .rollout = rollout_now(facts),
        .load = load_to_publish(facts),
        .room = room_to_store(facts),
    };

    /* Each step of a gradual rollout is not a new one. */
    if (status.rollout.step != STEP_NONE && status.percent > 0)
        status.percent = MAX(status.percent, own->status->percent);
    return status;
}

bool rollout_is_live(const struct facts *facts)
{
    return facts->handover && rollout_status_is_live(own_peer(facts)->status);
}

struct bound floor_of_rollout(const struct facts *facts)
{
    struct rollout rollout = rollout_now(facts);

    return pods_if(rollout.step != STEP_FAILED, rollout.pods);
}

struct bound ceiling_of_rollout(const struct facts *facts)
{
    if (!facts->handover)
        return NO_SAY;

    struct rollout rollout = rollout_now(facts);
    struct bound ceiling = has_handed_over(facts) ? exactly(0) : budget_for_old(facts);

    if (has_budget(&rollout))
        ceiling = lower_of(ceiling, budget_for_new(facts, &rollout));
    /* A Deployment that has never had all its pods fails its Revision at the deadline, Ready or not. */
    if (rollout.step == STEP_SHORT)
        ceiling = lower_of(
            ceiling, exactly(MAX(facts->ready, has_started(facts) ? facts->measured.demand.allowed : 0)));
    return ceiling;
}

bool rollout_delays_start(const struct facts *facts)
{
    enum rollout_step step = rollout_now(facts).step;

    if (step == STEP_SHORT)
        return facts->replicas > facts->ready;
    return step != STEP_NONE && step != STEP_ROUTING && step != STEP_SETTLING;
}

int32_t rollout_pods_needed(const struct facts *facts, int32_t needed)
{
    struct rollout rollout = rollout_now(facts);

    if (!has_started(facts) && !has_budget(&rollout))
        return needed;

    struct bound ceiling = has_started(facts) ? ceiling_of_rollout(facts) : exactly(facts->ready);

    return ceiling.applies ? MIN(needed, MAX(1, ceiling.pods)) : needed;
}

bool rollout_is_lost(const struct facts *facts)
{
    struct rollout rollout = rollout_now(facts);

    return rollout.step == STEP_FAILED && peer_share(own_peer(facts)) > 0 &&
           (rollout.budget.limit == rollout.budget.size ||
            facts->now.wall >= rollout.began + facts->settings->progress_deadline);
}

bool rollout_is_abandoned(const struct facts *facts)
{
    return rollout_now(facts).step == STEP_FAILED && peer_share(own_peer(facts)) == 0;
}
