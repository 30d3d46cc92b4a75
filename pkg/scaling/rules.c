/* Demands, holds, floors and ceilings: one function each. */
#include "scaling/rules.h"

#include <math.h>

static struct bound pods_until(int32_t pods, msec until, const struct facts *facts)
{
    return pods > 0 && facts->now.mono < until ? (struct bound){true, pods, until} : NO_SAY;
}

static struct bound pods_if(bool condition, int32_t pods)
{
    return condition && pods > 0 ? (struct bound){true, pods, NEVER} : NO_SAY;
}

static msec delay_of(const struct facts *facts)
{
    return is_unreachable(facts) ? 0 : facts->settings->scale_down_delay;
}

/* Both averages are zero, and have been for the whole delay. */
static bool is_idle(const struct facts *facts)
{
    return facts->demand.allowed == 0 && facts->now.mono >= facts->demand.last_wanted + delay_of(facts);
}

static int32_t with_spare(int32_t pods, const struct facts *facts)
{
    return pods > 0 && !is_idle(facts) ? to_pods((double)pods + facts->settings->spare_scale) : pods;
}

/* Pods that activation-scale keeps would be held by the limits on the way down for ever, so they go at once.
 */
static bool only_last_pods_left(const struct facts *facts)
{
    return is_idle(facts) && facts->replicas <= MAX(1, facts->settings->activation_scale);
}

static struct bound load(const struct facts *facts)
{
    return (struct bound){true, facts->demand.allowed, NEVER};
}

static struct bound activation_scale(const struct facts *facts)
{
    return pods_if(facts->demand.allowed > 0, facts->settings->activation_scale);
}

static struct bound spare(const struct facts *facts)
{
    return pods_if(facts->demand.allowed > 0 && facts->settings->spare_scale > 0,
                   with_spare(MAX(facts->demand.allowed, facts->settings->activation_scale), facts));
}

/* When pods turn unready, the upward limit can fall below the replicas. */
static struct bound up_rate(const struct facts *facts)
{
    return pods_if(facts->demand.wanted > facts->demand.allowed, with_spare(facts->demand.wanted, facts));
}

static struct bound down_rate(const struct facts *facts)
{
    return pods_if(!only_last_pods_left(facts), with_spare(facts->demand.down_limit, facts));
}

static struct bound delay(const struct facts *facts)
{
    const struct demand *demand = &facts->demand;
    msec period = delay_of(facts);
    struct bound initial = has_started(facts)
                               ? pods_until(facts->settings->initial_scale, facts->started_at + period, facts)
                               : NO_SAY;
    /* The results of decisions are forgotten as they expire; this is what a raised delay has to go on. */
    struct bound recent = pods_until(1, demand->last_wanted + period, facts);

    if (period == 0)
        return NO_SAY;
    if (demand->pods > 0 && !only_last_pods_left(facts))
        recent = (struct bound){true, with_spare(demand->pods, facts), demand->delay_ends};
    return initial.pods > recent.pods ? initial : recent;
}

static struct bound tolerance(const struct facts *facts)
{
    const struct settings *settings = facts->settings;
    double lowered_target = settings->target * (1 - settings->scale_down_tolerance);

    return pods_if(settings->scale_down_tolerance > 0,
                   with_spare(to_pods(ceil(facts->demand.stable / lowered_target)), facts));
}

static struct bound step(const struct facts *facts)
{
    const struct scale_down_step *step = &facts->settings->scale_down_step;
    struct mark largest = facts->demand.largest;

    if (step->period == 0 || (only_last_pods_left(facts) && facts->replicas >= largest.pods))
        return NO_SAY;
    if (facts->replicas >= largest.pods)
        largest = (struct mark){facts->replicas, facts->now.mono};

    double amount = step->percent ? fmax(1, floor(largest.pods * step->amount / 100)) : step->amount;
    int32_t pods = to_pods(largest.pods - amount);

    return pods > 0 ? (struct bound){true, pods, largest.at + step->period} : NO_SAY;
}

/* It does not want pods by itself: plan.c lets it act only while another rule does. */
static struct bound activation_hold(const struct facts *facts)
{
    return pods_if(facts->demand.allowed == 0 && facts->settings->activation_scale > 1,
                   facts->settings->activation_scale);
}

static struct bound no_samples(const struct facts *facts)
{
    return pods_if(facts->load_unknown, facts->replicas);
}

/* For as long as the history that was lost could have kept the pods. */
static struct bound restart(const struct facts *facts)
{
    const struct settings *settings = facts->settings;
    msec memory = settings->stable_window + MAX(delay_of(facts), settings->scale_down_step.period);

    return pods_until(facts->inherited.pods, facts->inherited.at + memory, facts);
}

/* Requests that reached the pods before the activator was in the path are invisible until they time out. */
static struct bound blind(const struct facts *facts)
{
    if (facts->blind_since == NEVER)
        return NO_SAY;

    msec watched_since = MAX(facts->blind_since, facts->activator_since);

    return pods_until(facts->replicas, MIN(NEVER, watched_since + facts->request_timeout), facts);
}

static struct bound starting(const struct facts *facts)
{
    return pods_if(!has_started(facts), facts->replicas);
}

static struct bound initial_scale(const struct facts *facts)
{
    return pods_if(!has_started(facts) && !is_unreachable(facts), facts->settings->initial_scale);
}

static struct bound min_scale(const struct facts *facts)
{
    const struct settings *settings = facts->settings;

    if (facts->standing.unclaimed && settings->pending_period > 0)
        return pods_until(settings->min_scale, facts->created + settings->pending_period, facts);
    return pods_if(!is_unreachable(facts), settings->min_scale);
}

static struct bound service_min(const struct facts *facts)
{
    return pods_if(facts->standing.min.route, facts->standing.min.pods);
}

static struct bound no_zero(const struct facts *facts)
{
    const struct settings *settings = facts->settings;

    return pods_if(!settings->scale_to_zero && !(settings->unrouted_to_zero && is_unreachable(facts)), 1);
}

static struct bound max_scale(const struct facts *facts)
{
    return pods_if(true, facts->settings->max_scale);
}

static struct bound service_max(const struct facts *facts)
{
    return pods_if(facts->standing.max.route, facts->standing.max.pods);
}

static struct bound (*const RULES[RULE_COUNT])(const struct facts *facts) = {
    [RULE_LOAD] = load,
    [RULE_ACTIVATION_SCALE] = activation_scale,
    [RULE_SPARE] = spare,
    [RULE_UP_RATE] = up_rate,
    [RULE_DOWN_RATE] = down_rate,
    [RULE_DELAY] = delay,
    [RULE_TOLERANCE] = tolerance,
    [RULE_STEP] = step,
    [RULE_ACTIVATION_HOLD] = activation_hold,
    [RULE_NO_SAMPLES] = no_samples,
    [RULE_RESTART] = restart,
    [RULE_BLIND] = blind,
    [RULE_STARTING] = starting,
    [RULE_INITIAL_SCALE] = initial_scale,
    [RULE_MIN_SCALE] = min_scale,
    [RULE_SERVICE_MIN] = service_min,
    [RULE_NO_ZERO] = no_zero,
    [RULE_MAX_SCALE] = max_scale,
    [RULE_SERVICE_MAX] = service_max,
};

struct bound rule_bound(enum rule rule, const struct facts *facts)
{
    return RULES[rule] ? RULES[rule](facts) : NO_SAY;
}

int32_t own_minimum(const struct facts *facts)
{
    return min_scale(facts).pods;
}

msec activation_deadline(const struct facts *facts)
{
    return facts->activity_since + facts->settings->progress_deadline + facts->settings->activation_buffer;
}
