#include "plan/holds.h"

#include "tracker/past.h"
#include "tracker/signal_set.h"

static msec period_of(enum memory memory, const struct facts *facts)
{
    struct view view = plain_view(facts);

    return memory_period(memory, &view);
}

/* Both averages are zero, and have been for the whole delay. */
static bool is_idle(const struct facts *facts)
{
    return facts->measured.demand.allowed == 0 && facts->measured.demand.earlier.pods == 0 &&
           facts->now.mono >= facts->measured.demand.last_wanted + period_of(MEMORY_DELAY, facts);
}

static int32_t with_spare(int32_t pods, const struct facts *facts)
{
    return pods > 0 && !is_idle(facts) ? to_pods((double)pods + facts->settings->spare_scale) : pods;
}

/* An idle revision at activation-scale goes straight to zero. The limits on scaling down would otherwise hold
 * it there for ever. */
static bool only_last_pods_left(const struct facts *facts)
{
    return is_idle(facts) && facts->replicas <= MAX(1, facts->settings->activation_scale);
}

struct bound demand_for_load(const struct facts *facts)
{
    return exactly(facts->measured.demand.allowed);
}

struct bound demand_for_activation(const struct facts *facts)
{
    return pods_if(facts->measured.demand.allowed > 0, facts->settings->activation_scale);
}

struct bound demand_with_spare(const struct facts *facts)
{
    return pods_if(facts->measured.demand.allowed > 0 && facts->settings->spare_scale > 0,
                   with_spare(MAX(facts->measured.demand.allowed, facts->settings->activation_scale), facts));
}

/* When pods turn unready, the upward limit can fall below the replicas. */
struct bound hold_for_up_rate(const struct facts *facts)
{
    return pods_if(facts->measured.demand.wanted > facts->measured.demand.allowed,
                   with_spare(facts->measured.demand.wanted, facts));
}

struct bound hold_for_down_rate(const struct facts *facts)
{
    return pods_if(!only_last_pods_left(facts), with_spare(facts->measured.demand.down_limit, facts));
}

struct bound hold_for_delay(const struct facts *facts)
{
    const struct demand *demand = &facts->measured.demand;
    msec period = period_of(MEMORY_DELAY, facts);
    struct bound initial = has_started(facts)
                               ? pods_until(facts->settings->initial_scale, facts->started_at + period, facts)
                               : NO_SAY;
    /* Expired results are gone, so a delay that was raised since can only keep one pod, from the last load
     * on. */
    struct bound recent = pods_until(1, demand->last_wanted + period, facts);

    if (period == 0)
        return NO_SAY;
    if (demand->pods > 0 && !only_last_pods_left(facts))
        recent = (struct bound){true, with_spare(demand->pods, facts), demand->delay_ends};
    return initial.pods > recent.pods ? initial : recent;
}

/* A pod goes only if the others then stay this far below their target. At 10%, a load of 2.8 pods keeps 4. */
struct bound hold_for_tolerance(const struct facts *facts)
{
    const struct settings *settings = facts->settings;
    double lowered = 1 - settings->scale_down_tolerance;
    double for_requests =
        facts->measured.demand.own_timing ? 0 : facts->measured.demand.stable / (settings->target * lowered);
    double pods = fmax(for_requests, signal_set_load(facts->measured.signals) / lowered);

    return pods_if(settings->scale_down_tolerance > 0, with_spare(to_pods(ceil(pods)), facts));
}

struct bound hold_for_step(const struct facts *facts)
{
    const struct scale_down_step *step = &facts->settings->scale_down_step;
    struct mark largest = facts->measured.demand.largest;

    if (period_of(MEMORY_STEP, facts) == 0 || (only_last_pods_left(facts) && facts->replicas >= largest.pods))
        return NO_SAY;
    if (facts->replicas >= largest.pods)
        largest = (struct mark){facts->replicas, facts->now.mono};

    double amount = step->percent ? fmax(1, floor(largest.pods * step->amount / 100)) : step->amount;
    int32_t pods = to_pods(largest.pods - amount);

    return pods > 0 ? (struct bound){true, pods, largest.at + step->period} : NO_SAY;
}

struct bound hold_for_activation(const struct facts *facts)
{
    return pods_if(facts->measured.demand.allowed == 0 && facts->settings->activation_scale > 1,
                   facts->settings->activation_scale);
}

struct bound hold_without_samples(const struct facts *facts)
{
    return pods_if(facts->measured.load_unknown && !facts->measured.abandoned, facts->replicas);
}

/* The samples of an earlier owner are lost, but not the pods that they asked for. */
static struct bound hold_for_earlier_load(const struct facts *facts)
{
    const struct settings *settings = facts->settings;
    struct mark load = facts->measured.demand.earlier;
    bool in_window = facts->now.mono < load.at + settings->stable_window;
    int32_t pods = in_window ? to_pods(ceil(load.pods / (1 - settings->scale_down_tolerance))) : load.pods;

    return pods > 0 ? (struct bound){true, with_spare(pods, facts),
                                     load.at + period_of(MEMORY_EARLIER_LOAD, facts)}
                    : NO_SAY;
}

/* For as long as the history that was lost could have kept the pods. */
struct bound hold_after_restart(const struct facts *facts)
{
    struct bound earlier = hold_for_earlier_load(facts);
    struct bound unknown =
        pods_until(facts->inherited.pods, facts->inherited.at + period_of(MEMORY_UNKNOWN_LOAD, facts), facts);

    return earlier.pods > unknown.pods ? earlier : unknown;
}

/* Requests that reached the pods before the activator was in the path are invisible until they time out. */
struct bound hold_while_blind(const struct facts *facts)
{
    if (facts->measured.blind_since == NEVER || facts->measured.abandoned)
        return NO_SAY;

    msec watched_since = MAX(facts->measured.blind_since, facts->activator_since);

    return pods_until(facts->replicas, MIN(NEVER, watched_since + facts->request_timeout), facts);
}

/* Kubernetes removes unready pods first, whatever their deletion cost, so no pod can go. */
struct bound hold_for_unready_pods(const struct facts *facts)
{
    return pods_until(facts->replicas, facts->measured.unready_busy_until, facts);
}

/* Keeps initial-scale for a window, since no traffic comes before the revision is Ready. A single pod needs
 * no rule: the stable-window guard keeps it. */
struct bound hold_for_first_traffic(const struct facts *facts)
{
    const struct settings *settings = facts->settings;
    bool passed_over = is_unreachable(facts) && !facts->routes.lineage.newest;

    if (!has_started(facts) || passed_over || settings->initial_scale < 2)
        return NO_SAY;
    return pods_until(settings->initial_scale, facts->started_at + settings->stable_window, facts);
}

struct bound hold_while_starting(const struct facts *facts)
{
    return pods_if(!has_started(facts), facts->replicas);
}
