#include "rollout/rollout.h"

#include "rollout/budget.h"
#include "rollout/room.h"
#include "rollout/warming.h"

/* For a first pod to find a place, once the old pods that had to leave are gone. */
#define PLACING_PATIENCE (30 * SECOND)
/* For Knative to move traffic to a Ready revision, which it usually does within a second. */
#define ROUTING_PATIENCE (30 * SECOND)
#define FIRST_RETRY (30 * SECOND)

static bool has_budget(const struct rollout *rollout)
{
    return rollout->budget.size > 0;
}

static bool has_arrived(const struct rollout_input *in)
{
    const struct sibling *own = in->own;

    return own->percent > 0 && own->percent >= own->coming && in->settled;
}

static bool gains_traffic(const struct rollout_input *in)
{
    if (share_due(in->own) <= in->own->status->percent || in->given_up)
        return false;
    FOR_EACH_SIBLING (sibling, in)
        if (sibling->percent > 0 || pods_held(sibling) > 0)
            return true;
    return false;
}

static struct rollout begin(const struct rollout_input *in)
{
    const struct rollout_status *stored = in->own->status;
    bool never_came = stored->rollout.step != STEP_NONE && !has_moved(in, &stored->rollout);
    msec now = whole_seconds(in->now);

    return (struct rollout){
        .step = STEP_MEASURING,
        .gated = !in->started,
        .from = never_came ? stored->rollout.from : stored->percent,
        .progress = INT32_MIN,
        .began = now,
        .progressed = now,
    };
}

static bool is_over(const struct rollout_input *in, const struct rollout *rollout)
{
    const struct sibling *own = in->own;
    bool settled = in->now >= rollout->progressed + time_to_settle(in);
    bool stalled = settled && in->now >= rollout->progressed + in->settings->progress_deadline;

    /* The old revisions go by a failed budget until its pods are gone. */
    if (in->given_up)
        return !has_budget(rollout) || pods_held(own) == 0 || (rollout->step == STEP_FAILED && stalled);
    /* Before the start it is the activation timeout that ends the wait. */
    if (!in->started)
        return share_due(own) == 0 && own->named;
    /* One that was called off before it settled returns its pods within the budget, and does not order them
     * again for the tail of its averages, or for its min-scale while Knative still claims it. */
    if (share_due(own) == 0)
        return !has_budget(rollout) || rollout->step == STEP_SETTLING || own->named || stalled ||
               (pods_held(own) == 0 && in->pods_to_start == 0 &&
                (in->demand->allowed == 0 || !in->load_ended));
    return stalled || (rollout->step == STEP_SETTLING && settled);
}

static void count_pods(struct rollout *rollout, const struct rollout_input *in)
{
    bool had_budget = has_budget(rollout);
    int32_t share = share_due(in->own);

    /* While traffic moves, the revisions' averages overlap, and their sum is no longer the load. */
    if (share > 0 && (rollout->step == STEP_MEASURING || !has_moved(in, rollout)))
        rollout->pods = pods_for_share(in, coming_worth(in, rollout).all, share);
    if (in->settings->rollout.budgeted)
        budget_update(rollout, in, within_bounds(in, MAX(in->pods_to_start, in->service_min), share));
    else
        rollout->budget = NO_ROLLOUT_STATUS.rollout.budget;
    if (has_budget(rollout) != had_budget)
        rollout->progress = INT32_MIN;
}

/* Progress is ready pods gained, traffic gained and old pods gone. Only a new best counts, so that a pod that
 * comes and goes cannot keep a rollout alive. */
static void note_progress(struct rollout *rollout, const struct rollout_input *in)
{
    struct old_side old = has_budget(rollout) ? budget_old_side(in) : (struct old_side){0};
    int32_t progress = MIN(in->own->ready, rollout->pods) + in->own->percent - old.pods;

    if (progress > rollout->progress && !(old.draining && old.percent == 0)) {
        rollout->progress = progress;
        rollout->progressed = whole_seconds(in->now);
    }
}

/* Whether no new pod fits, although the old revisions have made all the room that they have to. An old
 * revision's last pod may still go to sleep, so there is no verdict while that is in the way. */
static bool finds_no_place(const struct rollout_input *in, const struct rollout *rollout)
{
    const struct sibling *own = in->own;

    return own->status->room.refusal != REFUSAL_NONE && own->placed == 0 && own->replicas > 0 &&
           budget_old_side(in).pods <= rollout->budget.keep &&
           in->now >= rollout->progressed + PLACING_PATIENCE;
}

static bool has_failed(const struct rollout_input *in, const struct rollout *rollout)
{
    if (!has_budget(rollout))
        return false;
    if (share_due(in->own) == 0 || in->given_up)
        return !in->own->draining;
    if (in->started && budget_old_side(in).percent == 0)
        return false;
    if (in->own->ready == 0)
        return rollout->step == STEP_FAILED || in->failing || finds_no_place(in, rollout);
    /* Going on with too few pods, as a rollout without a budget does, would break the budget's promise. */
    return !in->started && rollout->step != STEP_BLOCKED &&
           in->own->ready < MIN(rollout->budget.new_needs, rollout_pods_to_switch(in, rollout)) &&
           in->now >= (rollout->step == STEP_FAILED ? rollout->began + in->settings->progress_deadline / 2
                                                    : rollout_patience_ends(in, rollout));
}

/* Each try takes a pod from the old revision, so the pause grows to half of the time so far: failures at 40,
 * 110 and 205 s are tried again at 70, 165 and 307 s. */
msec rollout_retries_at(const struct rollout *rollout)
{
    return rollout->progressed + whole_seconds(MAX(FIRST_RETRY, (rollout->progressed - rollout->began) / 2));
}

static bool is_overdue(const struct rollout_input *in, const struct rollout *rollout)
{
    return in->now >= rollout->began + in->settings->progress_deadline;
}

/* A pod that is on a node is retried by its kubelet. */
static bool tries_again(const struct rollout_input *in, const struct rollout *rollout)
{
    return share_due(in->own) > 0 && !in->given_up && in->own->placed == 0 &&
           in->now >= rollout_retries_at(rollout) && !is_overdue(in, rollout);
}

static bool is_blocked(const struct rollout_input *in, const struct rollout *rollout)
{
    const struct budget *budget = &rollout->budget;

    if (!has_budget(rollout) || !rollout->gated || has_moved(in, rollout))
        return false;
    return in->route_failure || (in->started ? in->now >= in->started_at + ROUTING_PATIENCE
                                             : budget->new_needs + budget->old_needs > budget->limit);
}

/* Traffic is never held on revisions that serve it worse than this one would. If they have ready pods for a
 * quarter of their load, a quarter of this one's pods will do. Otherwise returns NO_CEILING. */
static int32_t pods_as_good(const struct rollout_input *in, const struct rollout *rollout)
{
    struct worth worth = coming_worth(in, rollout);
    struct old_side old = budget_old_side(in);

    if (worth.covered >= worth.all && (old.ready > 0 || old.percent == 0))
        return NO_CEILING;
    return MAX(1, pods_for_share(in, worth.covered, share_due(in->own)));
}

int32_t rollout_pods_to_switch(const struct rollout_input *in, const struct rollout *rollout)
{
    int32_t pods = has_budget(rollout) ? budget_pods_to_switch(in, rollout) : rollout->pods;

    if (!has_budget(rollout) && in->own->status->room.refusal == REFUSAL_QUOTA)
        pods = MIN(pods, room_for_own_pods(in));
    return MIN(pods, pods_as_good(in, rollout));
}

/* Half the progress deadline, so that Knative does not fail the Revision first. Pods that were ordered
 * together get ready at about the same time, so each ready pod adds a twentieth: 30 s of the usual 600 s. A
 * budget orders pods in turn, and each turn gets the whole half. */
msec rollout_patience_ends(const struct rollout_input *in, const struct rollout *rollout)
{
    msec deadline = in->settings->progress_deadline;

    return MAX(rollout->began + deadline / 2,
               rollout->progressed + deadline / (has_budget(rollout) ? 2 : 20));
}

static enum rollout_step step_while_pods_are_missing(const struct rollout_input *in,
                                                     const struct rollout *rollout)
{
    return has_budget(rollout) && budget_for_new(in, rollout) <= in->own->ready ? STEP_MAKING_ROOM
                                                                                : STEP_WARMING;
}

static enum rollout_step step_before_traffic(const struct rollout_input *in, const struct rollout *rollout)
{
    int32_t least = has_budget(rollout) ? 1 : in->pods_to_start;
    int32_t ready = MIN(in->own->ready, in->own->replicas); /* any others are about to go */

    if (ready >= rollout_pods_to_switch(in, rollout))
        return has_budget(rollout) || ready >= MIN(rollout->pods, pods_as_good(in, rollout)) ? STEP_ROUTING
                                                                                             : STEP_SHORT;
    if (ready >= least && in->now >= rollout_patience_ends(in, rollout))
        return STEP_SHORT;
    return step_while_pods_are_missing(in, rollout);
}

static enum rollout_step next_step(const struct rollout_input *in, const struct rollout *rollout)
{
    struct old_side old = budget_old_side(in);

    if (rollout->step == STEP_MEASURING && !coming_worth(in, rollout).known)
        return STEP_MEASURING;
    if (is_blocked(in, rollout))
        return STEP_BLOCKED;
    if (rollout->gated && !has_moved(in, rollout))
        return step_before_traffic(in, rollout);
    if (has_arrived(in) && (!has_budget(rollout) || old.pods <= old.last_pods))
        return STEP_SETTLING;
    if (in->own->ready < rollout->pods)
        return step_while_pods_are_missing(in, rollout);
    return has_arrived(in) ? STEP_MAKING_ROOM : STEP_ROUTING;
}

static void enter(struct rollout *rollout, enum rollout_step step, const struct rollout_input *in)
{
    msec now = whole_seconds(in->now);

    if (step != rollout->step && (step == STEP_SETTLING || step == STEP_FAILED))
        rollout->progressed = now;
    /* No old pod leaves before it is known that the new ones can take the traffic. */
    if (rollout->gated && (step == STEP_MEASURING || step == STEP_BLOCKED))
        rollout->budget.keep = rollout->budget.old_pods;
    rollout->step = step;
}

/* The time for which it was blocked counts against no deadline. If the traffic came all the same, it is as in
 * a rollback. */
static void unblock(struct rollout *rollout, const struct rollout_input *in)
{
    rollout->step = STEP_WARMING;
    rollout->gated = !has_moved(in, rollout);
    rollout->began = rollout->progressed = whole_seconds(in->now);
    rollout->progress = INT32_MIN;
}

static struct rollout advance(const struct rollout_input *in)
{
    if (!in->settings->rollout.warm)
        return NO_ROLLOUT_STATUS.rollout;

    struct rollout rollout = gains_traffic(in) ? begin(in) : in->own->status->rollout;

    if (rollout.step == STEP_NONE || is_over(in, &rollout))
        return NO_ROLLOUT_STATUS.rollout;
    if (rollout.step == STEP_FAILED) {
        bool failed = has_failed(in, &rollout);

        if (failed && !tries_again(in, &rollout))
            return rollout;
        rollout.step = failed ? STEP_MEASURING : STEP_WARMING;
        rollout.progress = INT32_MIN;
    }
    /* Traffic that has not waited is as in a rollback. */
    if (in->routes_early && has_moved(in, &rollout))
        rollout.gated = false;
    count_pods(&rollout, in);
    if (rollout.step == STEP_BLOCKED && !is_blocked(in, &rollout))
        unblock(&rollout, in);
    note_progress(&rollout, in);
    enter(&rollout, has_failed(in, &rollout) ? STEP_FAILED : next_step(in, &rollout), in);
    return rollout;
}

static int32_t ceiling_of(const struct rollout_input *in, const struct rollout *rollout)
{
    int32_t ceiling = has_handed_over(in) ? 0 : budget_for_old(in);

    if (has_budget(rollout))
        ceiling = MIN(ceiling, budget_for_new(in, rollout));
    /* A Deployment that has never had all its pods fails its Revision at the deadline, Ready or not. */
    if (rollout->step == STEP_SHORT)
        ceiling = MIN(ceiling, MAX(in->own->ready, in->started ? in->demand->allowed : 0));
    return ceiling;
}

struct rollout_outcome rollout_step(const struct rollout_input *in)
{
    const struct sibling *own = in->own;
    struct rollout rollout = advance(in);
    enum rollout_step step = rollout.step;
    int32_t percent = in->settings->rollout.warm ? share_due(own) : 0, ceiling = ceiling_of(in, &rollout);
    bool overtaken = in->routes_early && !rollout.gated;
    struct standby_outcome standby = {0};
    struct standby standby_status = standby_step(in, &standby);

    /* Each step of a gradual rollout is not a new one. */
    if (step != STEP_NONE && percent > 0)
        percent = MAX(percent, own->status->percent);
    return (struct rollout_outcome){
        .status = {percent, rollout, load_to_publish(in), room_to_store(in), standby_status},
        .floor = step == STEP_FAILED ? 0 : rollout.pods,
        .hold = budget_hold(in),
        .ceiling = ceiling,
        .room = room_ceiling(in),
        .most_needed = in->started            ? MAX(1, ceiling)
                       : has_budget(&rollout) ? MAX(1, own->ready)
                                              : 0,
        .delays_start = step == STEP_SHORT ? own->replicas > own->ready
                                           : step != STEP_NONE && step != STEP_ROUTING &&
                                                 step != STEP_SETTLING && !overtaken,
        .lost = step == STEP_FAILED && share_due(own) > 0 && is_overdue(in, &rollout),
        .abandoned = step == STEP_FAILED && share_due(own) == 0,
        .siblings_pod_rps = siblings_pod_rps(in),
        .standby = standby,
    };
}
