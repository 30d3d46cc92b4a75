#include "rollout/budget.h"

#include "knative/split.h"
#include "rollout/warming.h"

/* The size grows when the request rate rises by this factor; a queue, which the budget itself causes, does
 * not count. Nearer to 1, the noise of a short window would loosen the budget. */
#define GROWTH_THAT_COUNTS 1.5
#define IDLE_RPS 0.001

/* A revision that only a tag names was not serving, and is not being replaced. */
static bool is_old(const struct sibling *sibling)
{
    return sibling->coming == 0 && (sibling->percent > 0 || !sibling->named || sibling->status->load.served);
}

static bool keeps_last_pod(const struct sibling *sibling)
{
    return sibling->percent > 0 || sibling->named;
}

static struct old_side old_side_of(const struct rollout_input *in, const struct sibling *successor)
{
    struct old_side old = {0};

    for (const struct sibling *sibling = in->siblings; sibling < in->siblings + in->count; sibling++) {
        if (sibling == successor || !is_old(sibling))
            continue;
        old.pods = to_pods((double)old.pods + pods_held(sibling));
        old.ready += sibling->ready;
        old.percent += sibling->percent;
        old.draining |= sibling->draining;
        old.last_pods += keeps_last_pod(sibling) && pods_held(sibling) > 0;
    }
    return old;
}

struct old_side budget_old_side(const struct rollout_input *in)
{
    return old_side_of(in, in->own);
}

static int32_t pods_to_replace(const struct rollout_input *in, const struct rollout *rollout,
                               const struct sibling *sibling)
{
    bool replaced = sibling != in->own && is_old(sibling) && (sibling->percent > 0 || has_moved(in, rollout));

    return replaced ? MIN(sibling->placed, sibling->replicas) : 0;
}

static bool is_unfinished(const struct rollout *rollout)
{
    return rollout->budget.size > 0 && rollout->step != STEP_SETTLING;
}

/* The size is the pods that serve now. An unfinished rollout has already added or removed some, so its size
 * is taken over. Beside a failed one the others may have grown, but its own pods are still its surge. */
static void begin_budget(struct rollout *rollout, const struct rollout_input *in)
{
    struct budget *budget = &rollout->budget;
    int32_t old = 0, own = rollout->from > 0 ? in->own->placed : 0;

    FOR_EACH_SIBLING (sibling, in)
        old += pods_to_replace(in, rollout, sibling);
    /* After a rollback they may all have been told to leave already, but they still take their room. */
    if (old == 0 && has_moved(in, rollout))
        old = budget_old_side(in).pods;
    budget->size = old > 0 ? old + own : 0;
    for (const struct sibling *sibling = in->siblings; sibling < in->siblings + in->count; sibling++) {
        const struct rollout *earlier = &sibling->status->rollout;
        int32_t others = budget->size - pods_to_replace(in, rollout, sibling);

        if (is_unfinished(earlier) && (sibling != in->own || earlier->step != STEP_BLOCKED))
            budget->size = MAX(earlier->budget.size, earlier->step == STEP_FAILED ? others : 0);
    }
    budget->old_pods = budget->size > 0 ? MAX(1, budget->size - own) : 0;
}

static bool traffic_is_moving(const struct rollout_input *in, const struct rollout *rollout)
{
    FOR_EACH_SIBLING (sibling, in)
        if (sibling->percent > 0 && sibling->status->rollout.step != STEP_NONE)
            return true;
    return has_moved(in, rollout);
}

/* The load of the old revisions and the new together. While traffic moves their averages overlap, so the
 * largest rate stands for the whole. */
static struct published_load whole_load(const struct rollout_input *in, const struct rollout *rollout)
{
    struct published_load whole = in->own->percent > 0 ? present_load(in) : NO_ROLLOUT_STATUS.load;
    bool measuring = rollout->step == STEP_MEASURING, overlap = !measuring && traffic_is_moving(in, rollout);

    whole.given = true;
    FOR_EACH_SIBLING (sibling, in) {
        const struct published_load *load = &sibling->status->load;

        if (is_old(sibling) && (sibling->percent > 0 || measuring)) {
            whole.given &= load->given || pods_held(sibling) == 0;
            whole.rps = overlap ? fmax(whole.rps, load->rps) : whole.rps + load->rps;
            whole.pods = to_pods((double)whole.pods + load->pods);
        }
    }
    return whole;
}

static double known_rps(const struct published_load *load)
{
    return load->given ? fmax(load->rps, IDLE_RPS) : 0;
}

/* The new revision may need more pods for the same load. But pods that the load wanted and did not get are no
 * part of the size, since there may be no room for them: if 4 served a load that asked for 8, and the new
 * revision needs 12 for it, the size is 6. */
static void fit_size_to_load(struct rollout *rollout, const struct rollout_input *in)
{
    struct budget *budget = &rollout->budget;
    struct published_load load = whole_load(in, rollout);
    double served = budget->size / fmax(budget->size, load.pods);

    budget->size = MAX(budget->size, to_pods(round(rollout->pods * served)));
    budget->rps = known_rps(&load);
    /* While an unfinished rollout moves traffic, the averages lag, and their recovery would pass for growth.
     */
    FOR_EACH_SIBLING (sibling, in)
        if (is_unfinished(&sibling->status->rollout))
            budget->rps = fmax(budget->rps, sibling->status->rollout.budget.rps);
}

static void follow_growth(struct rollout *rollout, const struct rollout_input *in)
{
    struct budget *budget = &rollout->budget;
    struct published_load load = whole_load(in, rollout);

    if (budget->rps == 0)
        budget->rps = known_rps(&load);
    if (budget->rps == 0 || load.pods <= budget->size || load.rps <= budget->rps * GROWTH_THAT_COUNTS)
        return;

    int32_t size = MIN(load.pods, to_pods(budget->size * load.rps / budget->rps));

    budget->old_pods += size - budget->size;
    budget->size = size;
    budget->rps = load.rps;
}

/* All the traffic is on the old pods until the switch, and on the new ones after it. Each side must then have
 * the pods that the budget promises, unless the load takes fewer. With 8 pods, none unavailable and a load
 * for 5, each needs 5, which takes a surge of 2. */
static void count_needs(struct rollout *rollout, const struct rollout_input *in)
{
    struct budget *budget = &rollout->budget;
    int32_t fewest = rollout_fewest_ready(&in->settings->rollout, budget->size), old = 0;
    double load = coming_worth(in, rollout).covered * share_due(in->own) / 100;

    FOR_EACH_SIBLING (sibling, in)
        if (is_old(sibling) && sibling->percent > 0)
            old += sibling->status->load.given ? MIN(sibling->ready, sibling->status->load.pods)
                                               : sibling->ready;
    budget->new_needs = MIN(MIN(fewest, rollout->pods), to_pods(ceil(load)));
    budget->old_needs = MIN(MIN(fewest, budget->old_pods), old);
}

/* The limit, less any surge that the cluster has turned out to have no room for. */
static int32_t usable_limit(const struct rollout_input *in, const struct budget *budget)
{
    const struct room *room = &in->own->status->room;
    int32_t least = MAX(budget->size, budget->new_needs + budget->old_needs);

    return room->refusal == REFUSAL_NONE ? budget->limit : MIN(budget->limit, MAX(least, room->pods));
}

/* Both sides have the same part of what they need at the switch: limit x new / (new + old). With a limit of 9
 * and 8 pods on each side, that is 4. */
int32_t budget_pods_to_switch(const struct rollout_input *in, const struct rollout *rollout)
{
    const struct budget *budget = &rollout->budget;
    int32_t limit = usable_limit(in, budget);
    int32_t old_stays = MIN(budget->old_pods, rollout_fewest_ready(&in->settings->rollout, budget->size));
    int32_t half = to_pods((double)limit * rollout->pods / fmax(1, (double)rollout->pods + budget->old_pods));
    /* Gradual traffic is best started early, while the old revision can still carry it. */
    int32_t pods =
        in->gradual ? limit - old_stays : MAX(budget->new_needs, MIN(half, limit - budget->old_needs));

    return MIN(rollout->pods, MAX(1, MIN(pods, limit - budget_old_side(in).last_pods)));
}

/* Old pods that must stay: size - unavailable - the ready new ones. With 10 pods, 2 unavailable and 3 new
 * ones ready, that is 5. More stay while the new revision has no use for their room, or while they have
 * traffic. */
static int32_t pods_to_keep(const struct rollout_input *in, const struct rollout *rollout)
{
    const struct budget *budget = &rollout->budget;
    struct old_side old = budget_old_side(in);
    int32_t fewest = rollout_fewest_ready(&in->settings->rollout, budget->size);
    int32_t ready = MIN(in->own->ready, in->own->replicas); /* any others are about to go */

    /* When a write fails during a gradual rollout, Knative says for a moment that all traffic has moved. */
    if (old.percent == 0 && old.draining)
        return budget->keep;
    /* In a rollback the traffic has moved already, and the old pods are only in the way. */
    if (old.percent == 0)
        return rollout->gated ? MIN(fewest, rollout->pods) - ready : 0;

    int32_t limit = usable_limit(in, budget), keep = fewest - ready;

    if (!in->started)
        return MAX(keep, limit - budget_pods_to_switch(in, rollout));

    int32_t moved = MAX(0, in->own->percent - rollout->from);
    int32_t for_traffic =
        to_pods(ceil((double)MIN(fewest, budget->old_pods) * old.percent / (old.percent + moved)));

    return MAX(MAX(keep, for_traffic), limit - rollout->pods);
}

void budget_update(struct rollout *rollout, const struct rollout_input *in, int32_t least)
{
    struct budget *budget = &rollout->budget;
    bool measuring = rollout->step == STEP_MEASURING, waits = rollout->step == STEP_BLOCKED && !in->started;

    /* While no pod is traded, the old revision follows its load, and the size follows that. */
    if (waits)
        *budget = (struct budget){0};

    bool begins = budget->size == 0;

    if (begins && (measuring || !has_moved(in, rollout)))
        begin_budget(rollout, in);
    if (budget->size == 0)
        return;
    if (begins || measuring)
        fit_size_to_load(rollout, in);
    else
        follow_growth(rollout, in);
    budget->size = MAX(budget->size, least);
    budget->limit = to_pods((double)budget->size + rollout_surge(&in->settings->rollout, budget->size));
    rollout->pods = MIN(MAX(rollout->pods, least), budget->size);
    if (in->gradual || !rollout->gated)
        budget->new_needs = budget->old_needs = 0;
    else if (measuring || waits)
        count_needs(rollout, in);
    /* Pods cannot be traded in turns if the traffic moves after the first turn. */
    if (in->routes_early && !in->gradual && rollout->gated)
        budget->old_needs = MIN(budget->old_pods, rollout_fewest_ready(&in->settings->rollout, budget->size));
    budget->keep = MAX(0, MIN(budget->old_pods, pods_to_keep(in, rollout)));
}

int32_t budget_for_new(const struct rollout_input *in, const struct rollout *rollout)
{
    const struct budget *budget = &rollout->budget;
    const struct sibling *own = in->own;
    struct old_side old = budget_old_side(in);
    bool none_can_leave = old.pods <= old.last_pods;

    /* A blocked rollout may wait for long, so it keeps pods only if it is Ready and may get traffic. */
    if (rollout->step == STEP_FAILED || rollout->step == STEP_BLOCKED) {
        bool keeps_surge = share_due(own) > 0 && (rollout->step == STEP_FAILED || in->started);
        int32_t surge = keeps_surge ? budget->limit - budget->size : 0;

        return MAX(own->percent > 0, MIN(in->own->replicas, surge));
    }
    /* It was called off, and keeps its pods only until the ingress has stopped sending it requests. */
    if (share_due(own) == 0)
        return own->replicas;
    if (old.percent == 0 && none_can_leave)
        return NO_CEILING;

    /* Room that the old revisions may keep stays reserved, even while they have fewer pods. */
    double taken = (double)MAX(old.pods, old.percent > 0 ? budget->keep : 0) + own->terminating;
    bool gets_one = own->percent > 0 || (none_can_leave && own->terminating == 0);
    int32_t least = MAX(gets_one, MIN(in->own->ready, in->own->replicas));

    return MAX(least, to_pods(budget->limit - taken));
}

bool budget_is_going_on(const struct sibling *sibling)
{
    enum rollout_step step = sibling->status->rollout.step;

    return step != STEP_FAILED && step != STEP_BLOCKED && share_due(sibling) > 0;
}

const struct sibling *budget_holder(const struct rollout_input *in)
{
    const struct sibling *holder = NULL;

    FOR_EACH_SIBLING (sibling, in) {
        /* The rollout that the Route is heading for beats one that it has left behind. */
        if (sibling->status->rollout.budget.size > 0 &&
            (!holder || budget_is_going_on(sibling) + (sibling->coming > 0) >
                            budget_is_going_on(holder) + (holder->coming > 0)))
            holder = sibling;
    }
    return holder;
}

/* The pods go to the revisions that have traffic, by their percent; or else to those that have ready pods. */
static int32_t part_of_keep(const struct rollout_input *in, const struct sibling *holder, struct old_side old)
{
    const struct sibling *own = in->own;
    struct claim claims[MOST_SIBLINGS];
    size_t count = 0, place = 0;

    if (old.percent > 0 && own->percent == 0)
        return 0;
    for (const struct sibling *sibling = in->siblings; sibling < in->siblings + in->count; sibling++) {
        if (sibling == holder || !is_old(sibling) || (old.percent > 0 && sibling->percent == 0))
            continue;
        place = sibling == own ? count : place;
        claims[count++] = (struct claim){MAX(1, sibling->percent), MAX(sibling->percent > 0, sibling->ready)};
    }

    int32_t pods = split_allowance(holder->status->rollout.budget.keep, claims, count, place);

    return own->percent > 0 ? pods : MIN(pods, own->ready);
}

int32_t budget_for_old(const struct rollout_input *in)
{
    const struct sibling *own = in->own, *holder = budget_holder(in);

    if (!holder || (budget_is_going_on(holder) ? !is_old(own) : own->percent == 0))
        return NO_CEILING;

    const struct budget *budget = &holder->status->rollout.budget;
    struct old_side old = old_side_of(in, holder);
    double others = (double)pods_held(holder) + old.pods - (is_old(own) ? pods_held(own) : 0);
    int32_t fits = MAX(in->own->replicas, to_pods(budget->limit - others - own->terminating));

    /* Once the trade has stopped, its pods come back as the new ones leave, and then it follows its load. */
    if (!budget_is_going_on(holder)) {
        int32_t in_the_way =
            pods_held(holder) + (holder->status->rollout.step == STEP_BLOCKED ? 0 : own->terminating);
        bool regains = own->ready < budget->old_pods && in_the_way > 0;

        return regains || pods_held(holder) > budget->limit - budget->size ? MAX(1, fits) : NO_CEILING;
    }
    if (own->draining)
        return MAX(keeps_last_pod(own), in->own->replicas);
    return MAX(keeps_last_pod(own), MIN(fits, part_of_keep(in, holder, old)));
}

int32_t budget_hold(const struct rollout_input *in)
{
    const struct sibling *holder = budget_holder(in);

    if (!holder || !budget_is_going_on(holder) || !is_old(in->own))
        return 0;
    return MIN(in->own->ready, part_of_keep(in, holder, old_side_of(in, holder)));
}
