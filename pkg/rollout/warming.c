#include "rollout/warming.h"

#include <float.h>

#include "knative/split.h"

/* A sibling's owner may be restarting, or may not be kpad at all. */
#define MEASURING_PATIENCE (10 * SECOND)
#define CHANGE_WORTH_A_WRITE 0.1
/* The most times that the work may exceed what the pods finish. The estimate divides by a difference of
 * averages, which is mostly noise beyond this. */
#define MOST_OVERLOAD 4

static double rounded_up(double amount)
{
    return fmin(ceil(amount * 1000) / 1000, FLT_MAX);
}

/* The concurrency that the arriving requests would have if none of them waited. Pods that are full finish
 * what arrives, less the growth of the queue. If 6 requests arrive each second at 2 slots and the queue grows
 * by 4, the slots finish 2, and the work is 2 x 6 / 2 = 6. Without a ready pod, a request takes as long
 * as it did before. */
static double arriving_work(const struct rollout_input *in, struct load load)
{
    const struct settings *settings = in->settings;
    double slots = (double)in->own->ready * settings->container_concurrency, rps = load.of[SIGNAL_RPS];
    double rise =
        in->demand->panic_load.of[SIGNAL_CONCURRENCY] - in->demand->stable_load.of[SIGNAL_CONCURRENCY];
    double growth = 2 * rise / fmax(1, in_seconds(settings->stable_window - settings->panic_window));
    double overload = growth > 0 && rps > 0 ? rps / fmax(rps - growth, rps / MOST_OVERLOAD) : 1;

    if (in->own->ready == 0)
        return fmin(load.of[SIGNAL_CONCURRENCY], rps * in->demand->request_length);
    if (slots == 0)
        return load.of[SIGNAL_CONCURRENCY];
    return fmin(load.of[SIGNAL_CONCURRENCY], slots * overload);
}

struct published_load present_load(const struct rollout_input *in)
{
    const struct settings *settings = in->settings;
    const struct demand *demand = in->demand;
    const struct sibling *own = in->own;
    /* The stable window of a revision that has only just got its traffic is mostly from before. */
    bool rising = demand->panicking || own->status->rollout.step != STEP_NONE;
    struct load load = rising ? load_max(demand->stable_load, demand->panic_load) : demand->stable_load;
    bool by_rps = settings->metric == METRIC_RPS;
    double work = arriving_work(in, load), pods = demand->allowed;

    if (!by_rps && work < load.of[SIGNAL_CONCURRENCY])
        pods = fmin(pods, fmax(own->ready, ceil(pods * work / load.of[SIGNAL_CONCURRENCY])));

    /* An empty queue asks for no pods, but those that keep it empty are needed all the same. */
    if (in->pod_rps > 0)
        pods = fmax(pods, MIN(own->ready, pods_for(load.of[SIGNAL_RPS], in->pod_rps)));

    /* A panic keeps asking for the pods of its peak, so the target may tell better how many it needs now. */
    double needed =
        settings->signals ? pods : fmin(pods, (by_rps ? load.of[SIGNAL_RPS] : work) / settings->target);

    return (struct published_load){
        .given = true,
        .served = own->percent > 0 || own->status->load.served,
        .concurrency = rounded_up(work),
        .rps = rounded_up(load.of[SIGNAL_RPS]),
        .pods = to_pods(pods),
        .slots = !by_rps && isfinite(settings->capacity) ? rounded_up(pods * settings->capacity) : 0,
        .uncovered = own->ready == 0       ? 1
                     : needed > own->ready ? ceil(100 - 100.0 * own->ready / needed) / 100
                                           : 0,
        .pod_rps = rounded_up(in->pod_rps),
    };
}

static bool is_near(double a, double b)
{
    return fabs(a - b) <= CHANGE_WORTH_A_WRITE * fmin(a, b);
}

static bool is_asked_for_load(const struct rollout_input *in)
{
    FOR_EACH_SIBLING (sibling, in)
        if (sibling->status->rollout.step != STEP_NONE || sibling->status->standby.percent > 0 ||
            (sibling->status->room.refusal != REFUSAL_NONE && in->own->coming == 0))
            return true;
    return false;
}

bool has_handed_over(const struct rollout_input *in)
{
    const struct sibling *own = in->own;

    return own->status->load.given && !own->named && own->replicas == 0 && in->demand->allowed > 0 &&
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
                is_near(stored->concurrency, load.concurrency) && is_near(stored->rps, load.rps) &&
                is_near(stored->pod_rps, load.pod_rps) &&
                fabs(stored->uncovered - load.uncovered) <= CHANGE_WORTH_A_WRITE;

    return same ? *stored : load;
}

double siblings_pod_rps(const struct rollout_input *in)
{
    double most = 0;

    FOR_EACH_SIBLING (sibling, in)
        most = fmax(most, sibling->status->load.pod_rps);
    return most;
}

/* In pods of the revision that has these settings. */
static double pods_worth(const struct published_load *load, const struct settings *settings)
{
    bool by_rps = settings->metric == METRIC_RPS, has_goal = has_wait_goal(settings);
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

struct worth own_worth(const struct rollout_input *in)
{
    struct published_load load = present_load(in);
    double pods = pods_worth(&load, in->settings);

    return (struct worth){pods, pods, load.rps, .known = true};
}

struct worth with_siblings(const struct rollout_input *in, struct worth worth, bool moved, msec asked_at)
{
    FOR_EACH_SIBLING (sibling, in) {
        const struct published_load *load = &sibling->status->load;
        bool awaited = !load->given && in->now < asked_at + MEASURING_PATIENCE;
        double pods = load->given ? pods_worth(load, in->settings) : awaited ? 0 : sibling->ready;

        if ((sibling->percent == 0 && !moved) || (pods_held(sibling) == 0 && !load->given))
            continue;
        worth.all += pods;
        worth.covered += pods * fmax(0, 1 - load->uncovered);
        worth.rps += load->rps;
        worth.stuck |= sibling->ready == 0 && load->rps > 0;
        worth.known &= !awaited;
    }
    return worth;
}

struct worth coming_worth(const struct rollout_input *in, const struct rollout *rollout)
{
    struct worth own = rollout->from > 0 ? own_worth(in) : (struct worth){.known = true};

    return with_siblings(in, own, has_moved(in, rollout), rollout->began);
}

int32_t pods_for_share(const struct rollout_input *in, double worth, int32_t percent)
{
    const struct settings *settings = in->settings;
    double pods = ceil(worth * percent / 100);

    return pods > 0
               ? within_bounds(in, to_pods(fmax(pods, settings->activation_scale) + settings->spare_scale),
                               percent)
               : 0;
}

int32_t within_bounds(const struct rollout_input *in, int32_t pods, int32_t percent)
{
    if (in->pin != NO_BOUND)
        return in->pin;
    if (in->service_max > 0)
        pods = MIN(pods, share_of(in->service_max, percent));
    return in->settings->max_scale > 0 ? MIN(pods, in->settings->max_scale) : pods;
}
