#include "rollout/budget.h"

#include "knative/split.h"
#include "rollout/warming.h"

/* Requests queue while a budget holds pods back, which must not loosen it. Only more requests do. */
#define GROWTH_THAT_COUNTS 1.5
#define IDLE_RPS 0.001

/* A revision that only a tag names was not serving, and is not being replaced. */
static bool is_old(const struct peer *peer)
{
    return peer->coming == 0 && (peer->percent > 0 || !peer->named || peer->status->load.served);
}

static bool keeps_last_pod(const struct peer *peer)
{
    return peer->percent > 0 || peer->named;
}

static void add_old(struct old_side *old, const struct peer *peer)
{
    old->pods = to_pods((double)old->pods + peer_pods(peer));
    old->ready += peer->ready;
    old->terminating += peer->terminating;
    old->percent += peer->percent;
    old->last_pods += keeps_last_pod(peer) && peer_pods(peer) > 0;
}

static struct old_side old_side_of(const struct handover *handover, const struct peer *successor)
{
    struct old_side old = {0};

    for (const struct peer *peer = handover->peers; peer < handover->peers + handover->count; peer++)
        if (peer != successor && is_old(peer))
            add_old(&old, peer);
    return old;
}

struct old_side budget_old_side(const struct facts *facts)
{
    return old_side_of(facts->handover, own_peer(facts));
}

static int32_t pods_to_replace(const struct facts *facts, const struct rollout *rollout)
{
    int32_t pods = 0;

    FOR_EACH_SIBLING (peer, facts->handover)
        if (is_old(peer) && (peer->percent > 0 || has_moved(facts, rollout)))
            pods += MIN(peer->placed, peer->replicas);
    return pods;
}

/* The Service has the pods that serve now, unless an unfinished rollout has already added or removed some. */
static void begin_budget(struct rollout *rollout, const struct facts *facts)
{
    struct budget *budget = &rollout->budget;
    int32_t old = pods_to_replace(facts, rollout), own = rollout->from > 0 ? own_peer(facts)->placed : 0;

    if (old == 0)
        return;
    budget->size = old + own;
    FOR_EACH_SIBLING (peer, facts->handover) {
        const struct rollout *earlier = &peer->status->rollout;

        if (earlier->budget.size > 0 && earlier->step != STEP_SETTLING)
            budget->size = MAX(earlier->budget.size, earlier->step == STEP_FAILED ? budget->size : 0);
    }
    budget->old_pods = MAX(1, budget->size - own);
}

static bool traffic_is_moving(const struct facts *facts, const struct rollout *rollout)
{
    FOR_EACH_SIBLING (peer, facts->handover)
        if (peer->percent > 0 && peer->status->rollout.step != STEP_NONE)
            return true;
    return has_moved(facts, rollout);
}

/* That of the old revisions and the new together. While traffic moves their averages overlap, so the largest
 * rate stands for the whole. */
static struct published_load whole_load(const struct facts *facts, const struct rollout *rollout)
{
    struct published_load whole = own_peer(facts)->percent > 0 ? present_load(facts) : NO_ROLLOUT_STATUS.load;
    bool measuring = rollout->step == STEP_MEASURING,
         overlap = !measuring && traffic_is_moving(facts, rollout);

    whole.given = true;
    FOR_EACH_SIBLING (peer, facts->handover) {
        const struct published_load *load = &peer->status->load;

        if (is_old(peer) && (peer->percent > 0 || measuring)) {
            whole.given &= load->given || peer_pods(peer) == 0;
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
 * part of the size: there may be no room for them. */
static void fit_size_to_load(struct rollout *rollout, const struct facts *facts)
{
    struct budget *budget = &rollout->budget;
    struct published_load load = whole_load(facts, rollout);
    double served = budget->size / fmax(budget->size, load.pods);

    budget->size = MAX(budget->size, to_pods(round(rollout->pods * served)));
    budget->rps = known_rps(&load);
}

static void follow_growth(struct rollout *rollout, const struct facts *facts)
{
    struct budget *budget = &rollout->budget;
    struct published_load load = whole_load(facts, rollout);

    if (budget->rps == 0)
        budget->rps = known_rps(&load);
    if (budget->rps == 0 || load.pods <= budget->size || load.rps <= budget->rps * GROWTH_THAT_COUNTS)
        return;

    int32_t size = MIN(load.pods, to_pods(budget->size * load.rps / budget->rps));

    budget->old_pods += size - budget->size;
    budget->size = size;
    budget->rps = load.rps;
}

/* A surge is rounded up and the unavailable pods down, as on a Deployment. */
static int32_t surge_of(const struct rollout_settings *settings, int32_t size)
{
    struct portion surge = settings->max_surge;

    return surge.percent ? to_pods(ceil((double)size * surge.amount / 100)) : surge.amount;
}

static int32_t fewest_ready(const struct rollout_settings *settings, int32_t size)
{
    struct portion unavailable = settings->max_unavailable;
    int32_t pods =
        unavailable.percent ? to_pods((double)size * unavailable.amount / 100) : unavailable.amount;

    return MAX(0, size - (pods == 0 && surge_of(settings, size) == 0 ? 1 : pods));
}

/* The limit, less any surge that the cluster has turned out to have no room for. */
static int32_t usable_limit(const struct facts *facts, const struct budget *budget)
{
    const struct room *room = &own_peer(facts)->status->room;

    return room->refusal == REFUSAL_NONE ? budget->limit : MIN(budget->limit, MAX(budget->size, room->pods));
}

int32_t budget_pods_to_switch(const struct facts *facts, const struct rollout *rollout)
{
    const struct budget *budget = &rollout->budget;
    int32_t limit = usable_limit(facts, budget);
    int32_t old_stays = MIN(budget->old_pods, fewest_ready(&facts->settings->rollout, budget->size));
    int32_t half = to_pods((double)limit * rollout->pods / fmax(1, (double)rollout->pods + budget->old_pods));
    /* Gradual traffic is best started early, while the old revision can still carry it. */
    int32_t pods = facts->handover->gradual ? limit - old_stays : half;

    return MIN(rollout->pods, MAX(1, MIN(pods, limit - budget_old_side(facts).last_pods)));
}

static int32_t pods_to_keep(const struct facts *facts, const struct rollout *rollout)
{
    const struct budget *budget = &rollout->budget;
    struct old_side old = budget_old_side(facts);
    int32_t fewest = fewest_ready(&facts->settings->rollout, budget->size);
    int32_t ready = MIN(facts->ready, facts->replicas); /* any others are about to go */

    /* Where Knative has not waited, pods without traffic only keep the room from those that have it. */
    if (old.percent == 0)
        return rollout->gated ? MIN(fewest, rollout->pods) - ready : 0;

    int32_t limit = usable_limit(facts, budget), keep = fewest - ready;

    if (!has_started(facts))
        return MAX(keep, limit - budget_pods_to_switch(facts, rollout));

    int32_t moved = MAX(0, own_peer(facts)->percent - rollout->from);
    int32_t for_traffic =
        to_pods(ceil((double)MIN(fewest, budget->old_pods) * old.percent / (old.percent + moved)));

    return MAX(MAX(keep, for_traffic), limit - rollout->pods);
}

void budget_update(struct rollout *rollout, const struct facts *facts, int32_t least)
{
    struct budget *budget = &rollout->budget;
    bool measuring = rollout->step == STEP_MEASURING, begins = budget->size == 0;

    if (begins && (measuring || !has_moved(facts, rollout)))
        begin_budget(rollout, facts);
    if (budget->size == 0)
        return;
    if (begins || measuring)
        fit_size_to_load(rollout, facts);
    else
        follow_growth(rollout, facts);
    budget->size = MAX(budget->size, least);
    budget->limit = to_pods((double)budget->size + surge_of(&facts->settings->rollout, budget->size));
    rollout->pods = MIN(MAX(rollout->pods, least), budget->size);
    budget->keep = MAX(0, MIN(budget->old_pods, pods_to_keep(facts, rollout)));
}

struct bound budget_for_new(const struct facts *facts, const struct rollout *rollout)
{
    const struct budget *budget = &rollout->budget;
    const struct peer *own = own_peer(facts);
    struct old_side old = budget_old_side(facts);
    bool none_can_leave = old.pods <= old.last_pods;

    if (rollout->step == STEP_FAILED) {
        int32_t surge = peer_share(own) > 0 ? budget->limit - budget->size : 0;

        return exactly(MAX(own->percent > 0, MIN(facts->replicas, surge)));
    }
    if (old.percent == 0 && none_can_leave)
        return NO_SAY;

    /* What the old revisions may keep is theirs, also while they do not use it. */
    double taken = (double)MAX(old.pods, old.percent > 0 ? budget->keep : 0) + own->terminating;
    bool gets_one = own->percent > 0 || (none_can_leave && own->terminating == 0);
    int32_t least = MAX(gets_one, MIN(facts->ready, facts->replicas));

    return exactly(MAX(least, to_pods(budget->limit - taken)));
}

static bool is_going_on(const struct peer *peer)
{
    return peer->status->rollout.step != STEP_FAILED && peer_share(peer) > 0;
}

const struct peer *budget_holder(const struct facts *facts)
{
    const struct peer *holder = NULL;

    FOR_EACH_SIBLING (peer, facts->handover) {
        /* The rollout that the Route is heading for beats one that it has left behind. */
        if (peer->status->rollout.budget.size > 0 &&
            (!holder || is_going_on(peer) + (peer->coming > 0) > is_going_on(holder) + (holder->coming > 0)))
            holder = peer;
    }
    return holder;
}

/* The pods go to the revisions that have traffic, by their percent; or else to those that have ready pods. */
static int32_t part_of_keep(const struct facts *facts, const struct peer *holder, struct old_side old)
{
    const struct handover *handover = facts->handover;
    const struct peer *own = own_peer(facts);
    struct claim claims[MOST_PEERS];
    size_t count = 0, place = 0;

    if (old.percent > 0 && own->percent == 0)
        return 0;
    for (const struct peer *peer = handover->peers; peer < handover->peers + handover->count; peer++) {
        if (peer == holder || !is_old(peer) || (old.percent > 0 && peer->percent == 0))
            continue;
        place = peer == own ? count : place;
        claims[count++] = (struct claim){MAX(1, peer->percent), MAX(peer->percent > 0, peer->ready)};
    }

    int32_t pods = split_allowance(holder->status->rollout.budget.keep, claims, count, place);

    return own->percent > 0 ? pods : MIN(pods, own->ready);
}

struct bound budget_for_old(const struct facts *facts)
{
    const struct peer *own = own_peer(facts), *holder = budget_holder(facts);

    if (!holder || (is_going_on(holder) ? !is_old(own) : own->percent == 0))
        return NO_SAY;

    const struct budget *budget = &holder->status->rollout.budget;
    struct old_side old = old_side_of(facts->handover, holder);
    double others = (double)peer_pods(holder) + old.pods - (is_old(own) ? peer_pods(own) : 0);
    int32_t fits = MAX(facts->replicas, to_pods(budget->limit - others - own->terminating));

    /* After a failure, its pods come back as the new ones leave. */
    if (!is_going_on(holder))
        return peer_pods(holder) > budget->limit - budget->size ? exactly(MAX(1, fits)) : NO_SAY;
    if (own->draining)
        return exactly(MAX(keeps_last_pod(own), facts->replicas));
    return exactly(MAX(keeps_last_pod(own), MIN(fits, part_of_keep(facts, holder, old))));
}

struct bound hold_for_budget(const struct facts *facts)
{
    const struct peer *holder = facts->handover ? budget_holder(facts) : NULL;

    if (!holder || !is_going_on(holder) || !is_old(own_peer(facts)))
        return NO_SAY;
    return pods_if(true,
                   MIN(facts->ready, part_of_keep(facts, holder, old_side_of(facts->handover, holder))));
}
