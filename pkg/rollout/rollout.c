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

/* By then a decision has been made on a stable window that holds no second from before the traffic came. */
msec rollout_settles_at(const struct rollout_input *in, const struct rollout *rollout)
{
    return rollout->progressed + in->settings->stable_window + 2 * DECISION_PERIOD;
}

static bool is_over(const struct rollout_input *in, const struct rollout *rollout)
{
    const struct sibling *own = in->own;
    bool settled = in->now >= rollout_settles_at(in, rollout);
    bool stalled = settled && in->now >= rollout->progressed + in->settings->progress_deadline;

    /* The old revisions go by a failed budget until its pods are gone. */
    if (in->given_up)
        return !has_budget(rollout) || pods_held(own) == 0 || (rollout->step == STEP_FAILED && stalled);
    /* Before the start it is the activation timeout that ends the wait. */
    if (!in->started)
        return share_due(own) == 0 && own->named;
    return share_due(own) == 0 || stalled || (rollout->step == STEP_SETTLING && settled);
}

static int32_t within_bounds(const struct rollout_input *in, int32_t pods)
{
    int32_t service_max = in->service_max, max = in->settings->max_scale;

    if (in->pin != NO_BOUND)
        return in->pin;
    if (service_max > 0)
        pods = MIN(pods, share_of(service_max, share_due(in->own)));
    return max > 0 ? MIN(pods, max) : pods;
}

static void count_pods(struct rollout *rollout, const struct rollout_input *in)
{
    bool had_budget = has_budget(rollout);

    /* While traffic moves, the revisions' averages overlap, and their sum is no longer the load. */
    if (share_due(in->own) > 0 && (rollout->step == STEP_MEASURING || !has_moved(in, rollout))) {
        int32_t pods = pods_for_coming_load(in, rollout);

        rollout->pods = pods > 0 ? within_bounds(in, pods) : 0;
    }
    if (in->settings->rollout.budgeted)
        budget_update(rollout, in, within_bounds(in, MAX(in->pods_to_start, in->service_min)));
    else
        rollout->budget = NO_ROLLOUT_STATUS.rollout.budget;
    if (has_budget(rollout) != had_budget)
        rollout->progress = INT32_MIN;
}

/* Progress is ready pods gained, traffic gained and old pods gone. Only a new best counts, so that a pod that
 * comes and goes cannot keep a rollout alive. */
static void note_progress(struct rollout *rollout, const struct rollout_input *in)
{
    int32_t progress = MIN(in->own->ready, rollout->pods) + in->own->percent -
                       (has_budget(rollout) ? budget_old_side(in).pods : 0);

    if (progress > rollout->progress) {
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
    if (!has_budget(rollout) || (in->started && budget_old_side(in).percent == 0))
        return false;
    if (share_due(in->own) == 0 || in->given_up)
        return true;
    return in->own->ready == 0 &&
           (rollout->step == STEP_FAILED || in->failing || finds_no_place(in, rollout));
}

int32_t rollout_pods_to_switch(const struct rollout_input *in, const struct rollout *rollout)
{
    if (has_budget(rollout))
        return budget_pods_to_switch(in, rollout);
    if (in->own->status->room.refusal != REFUSAL_QUOTA)
        return rollout->pods;
    return MIN(room_for_own_pods(in), rollout->pods);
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

    if (in->own->ready >= rollout_pods_to_switch(in, rollout))
        return has_budget(rollout) || in->own->ready >= rollout->pods ? STEP_ROUTING : STEP_SHORT;
    if (in->own->ready >= least && in->now >= rollout_patience_ends(in, rollout))
        return STEP_SHORT;
    return step_while_pods_are_missing(in, rollout);
}

static enum rollout_step next_step(const struct rollout_input *in, const struct rollout *rollout)
{
    struct old_side old = budget_old_side(in);

    if (rollout->step == STEP_MEASURING && !load_is_measured(in, rollout))
        return STEP_MEASURING;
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
    if (step != rollout->step && (step == STEP_SETTLING || step == STEP_FAILED))
        rollout->progressed = whole_seconds(in->now);
    rollout->step = step;
}

static struct rollout advance(const struct rollout_input *in)
{
    if (!in->settings->rollout.warm)
        return NO_ROLLOUT_STATUS.rollout;

    struct rollout rollout = gains_traffic(in) ? begin(in) : in->own->status->rollout;

    if (rollout.step == STEP_NONE || is_over(in, &rollout))
        return NO_ROLLOUT_STATUS.rollout;
    if (rollout.step == STEP_FAILED && has_failed(in, &rollout))
        return rollout;
    if (rollout.step == STEP_FAILED) {
        rollout.step = STEP_WARMING;
        rollout.progress = INT32_MIN;
    }
    count_pods(&rollout, in);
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
    bool overdue = in->now >= rollout.began + in->settings->progress_deadline;

    /* Each step of a gradual rollout is not a new one. */
    if (step != STEP_NONE && percent > 0)
        percent = MAX(percent, own->status->percent);
    return (struct rollout_outcome){
        .status = {percent, rollout, load_to_publish(in), room_to_store(in)},
        .floor = step == STEP_FAILED ? 0 : rollout.pods,
        .hold = budget_hold(in),
        .ceiling = ceiling,
        .room = room_ceiling(in),
        .most_needed = in->started            ? MAX(1, ceiling)
                       : has_budget(&rollout) ? MAX(1, own->ready)
                                              : 0,
        .delays_start = step == STEP_SHORT
                            ? own->replicas > own->ready
                            : step != STEP_NONE && step != STEP_ROUTING && step != STEP_SETTLING,
        .lost = step == STEP_FAILED && share_due(own) > 0 &&
                (rollout.budget.limit == rollout.budget.size || overdue),
        .abandoned = step == STEP_FAILED && share_due(own) == 0,
    };
}
