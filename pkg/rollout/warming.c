#include "rollout/warming.h"

#include <float.h>

/* A sibling's owner may be restarting, or may not be kpad at all. */
#define MEASURING_PATIENCE (10 * SECOND)
#define CHANGE_WORTH_A_WRITE 0.1

static double rounded_up(double amount)
{
    return fmin(ceil(amount * 1000) / 1000, FLT_MAX);
}

struct published_load present_load(const struct facts *facts)
{
    const struct settings *settings = facts->settings;
    const struct demand *demand = &facts->measured.demand;
    const struct peer *own = own_peer(facts);
    /* The stable window of a revision that has only just got its traffic is mostly from before. */
    bool rising = demand->panicking || own->status->rollout.step != STEP_NONE;
    struct load load = rising ? load_max(demand->stable_load, demand->panic_load) : demand->stable_load;
    bool has_slots = settings->metric == METRIC_CONCURRENCY && isfinite(settings->capacity);

    return (struct published_load){
        .given = true,
        .served = own->percent > 0 || own->status->load.served,
        .concurrency = rounded_up(load.of[SIGNAL_CONCURRENCY]),
        .rps = rounded_up(load.of[SIGNAL_RPS]),
        .pods = demand->allowed,
        .slots = has_slots ? rounded_up(demand->allowed * settings->capacity) : 0,
    };
}

static bool is_near(double a, double b)
{
    return fabs(a - b) <= CHANGE_WORTH_A_WRITE * fmin(a, b);
}

static bool is_asked_for_load(const struct facts *facts)
{
    FOR_EACH_SIBLING (peer, facts->handover)
        if (peer->status->rollout.step != STEP_NONE ||
            (peer->status->room.refusal != REFUSAL_NONE && own_peer(facts)->coming == 0))
            return true;
    return false;
}

bool has_handed_over(const struct facts *facts)
{
    const struct peer *own = own_peer(facts);

    return own->status->load.given && !own->named && facts->replicas == 0 &&
           facts->measured.demand.allowed > 0 &&
           (own->terminating > 0 || facts->now.mono > facts->measured.demand.last_load + DECISION_PERIOD);
}

struct published_load load_to_publish(const struct facts *facts)
{
    const struct published_load *stored = &own_peer(facts)->status->load;

    if (!is_asked_for_load(facts))
        return has_handed_over(facts) ? *stored : NO_ROLLOUT_STATUS.load;
    if (facts->measured.load_unknown || (!stored->given && peer_pods(own_peer(facts)) == 0))
        return *stored;

    struct published_load load = present_load(facts);
    bool same = stored->given && stored->served == load.served && stored->pods == load.pods &&
                is_near(stored->concurrency, load.concurrency) && is_near(stored->rps, load.rps);

    return same ? *stored : load;
}

/* Once the traffic has moved, the Route no longer tells who had it. */
static bool gives_load(const struct facts *facts, const struct rollout *rollout, const struct peer *peer)
{
    return (peer->percent > 0 || has_moved(facts, rollout)) &&
           (peer_pods(peer) > 0 || peer->status->load.given);
}

static bool patience_is_over(const struct facts *facts, const struct rollout *rollout)
{
    return facts->now.wall >= rollout->began + MEASURING_PATIENCE;
}

bool load_is_measured(const struct facts *facts, const struct rollout *rollout)
{
    FOR_EACH_SIBLING (peer, facts->handover)
        if (gives_load(facts, rollout, peer) && !peer->status->load.given)
            return patience_is_over(facts, rollout);
    return true;
}

/* In pods of the revision that has these settings. */
static double pods_worth(const struct published_load *load, const struct settings *settings)
{
    bool by_rps = settings->metric == METRIC_RPS, has_goal = settings->wait_goal.share > 0;
    double amount = by_rps ? load->rps : load->concurrency;
    double pods = amount / (has_goal ? settings->capacity : settings->target);

    /* A wait goal and other signals ask for pods that no target explains: go by what the sibling needed. */
    if (has_goal && !by_rps && load->slots > 0)
        pods = fmax(pods, load->slots / settings->capacity);
    else if (has_goal || settings->signals)
        pods = fmax(pods, load->pods);
    /* Any load needs a pod, even at an infinite target. */
    return amount > 0 ? fmax(pods, DBL_EPSILON) : pods;
}

int32_t pods_for_coming_load(const struct facts *facts, const struct rollout *rollout)
{
    const struct settings *settings = facts->settings;
    struct published_load own_load = present_load(facts);
    double worth = rollout->from > 0 ? pods_worth(&own_load, settings) : 0;

    FOR_EACH_SIBLING (peer, facts->handover) {
        if (!gives_load(facts, rollout, peer))
            continue;
        if (peer->status->load.given)
            worth += pods_worth(&peer->status->load, settings);
        else if (patience_is_over(facts, rollout))
            worth += peer->ready;
    }

    double pods = ceil(worth * peer_share(own_peer(facts)) / 100);

    return pods > 0 ? to_pods(fmax(pods, settings->activation_scale) + settings->spare_scale) : 0;
}
