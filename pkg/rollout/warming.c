#include "rollout/warming.h"

#include <float.h>

/* A sibling's owner may be restarting, or may not be kpad at all. */
#define MEASURING_PATIENCE (10 * SECOND)
#define CHANGE_WORTH_A_WRITE 0.1

static double rounded_up(double amount)
{
    return fmin(ceil(amount * 1000) / 1000, FLT_MAX);
}

struct published_load present_load(const struct rollout_input *in)
{
    const struct settings *settings = in->settings;
    const struct sibling *own = in->own;
    /* The stable window of a revision that has only just got its traffic is mostly from before. */
    bool rising = in->demand->panicking || own->status->rollout.step != STEP_NONE;
    struct load load =
        rising ? load_max(in->demand->stable_load, in->demand->panic_load) : in->demand->stable_load;
    bool has_slots = settings->metric == METRIC_CONCURRENCY && isfinite(settings->capacity);

    return (struct published_load){
        .given = true,
        .served = own->percent > 0 || own->status->load.served,
        .concurrency = rounded_up(load.of[SIGNAL_CONCURRENCY]),
        .rps = rounded_up(load.of[SIGNAL_RPS]),
        .pods = in->demand->allowed,
        .slots = has_slots ? rounded_up(in->demand->allowed * settings->capacity) : 0,
    };
}

static bool is_near(double a, double b)
{
    return fabs(a - b) <= CHANGE_WORTH_A_WRITE * fmin(a, b);
}

static bool is_asked_for_load(const struct rollout_input *in)
{
    FOR_EACH_SIBLING (sibling, in)
        if (sibling->status->rollout.step != STEP_NONE ||
            (sibling->status->room.refusal != REFUSAL_NONE && in->own->coming == 0))
            return true;
    return false;
}

bool has_handed_over(const struct rollout_input *in)
{
    const struct sibling *own = in->own;

    return own->status->load.given && !own->named && in->own->replicas == 0 && in->demand->allowed > 0 &&
           (own->terminating > 0 || in->load_ended);
}

struct published_load load_to_publish(const struct rollout_input *in)
{
    const struct published_load *stored = &in->own->status->load;

    if (!is_asked_for_load(in))
        return has_handed_over(in) ? *stored : NO_ROLLOUT_STATUS.load;
    if (in->load_unknown || (!stored->given && pods_held(in->own) == 0))
        return *stored;

    struct published_load load = present_load(in);
    bool same = stored->given && stored->served == load.served && stored->pods == load.pods &&
                is_near(stored->concurrency, load.concurrency) && is_near(stored->rps, load.rps);

    return same ? *stored : load;
}

/* Once the traffic has moved, the Route no longer tells who had it. */
static bool gives_load(const struct rollout_input *in, const struct rollout *rollout,
                       const struct sibling *sibling)
{
    return (sibling->percent > 0 || has_moved(in, rollout)) &&
           (pods_held(sibling) > 0 || sibling->status->load.given);
}

static bool patience_is_over(const struct rollout_input *in, const struct rollout *rollout)
{
    return in->now >= rollout->began + MEASURING_PATIENCE;
}

bool load_is_measured(const struct rollout_input *in, const struct rollout *rollout)
{
    FOR_EACH_SIBLING (sibling, in)
        if (gives_load(in, rollout, sibling) && !sibling->status->load.given)
            return patience_is_over(in, rollout);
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

int32_t pods_for_coming_load(const struct rollout_input *in, const struct rollout *rollout)
{
    const struct settings *settings = in->settings;
    struct published_load own_load = present_load(in);
    double worth = rollout->from > 0 ? pods_worth(&own_load, settings) : 0;

    FOR_EACH_SIBLING (sibling, in) {
        if (!gives_load(in, rollout, sibling))
            continue;
        if (sibling->status->load.given)
            worth += pods_worth(&sibling->status->load, settings);
        else if (patience_is_over(in, rollout))
            worth += sibling->ready;
    }

    double pods = ceil(worth * share_due(in->own) / 100);

    return pods > 0 ? to_pods(fmax(pods, settings->activation_scale) + settings->spare_scale) : 0;
}
