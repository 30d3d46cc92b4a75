#include "plan/descent.h"

#include "plan/giving_up.h"
#include "plan/holds.h"
#include "plan/limits.h"

/* How long a passed probe, or a look at the pods, vouches for the present. */
#define CHECK_LIFE (3 * SECOND)

static int32_t last_pods(const struct facts *facts)
{
    return MIN(facts->replicas, MAX(1, facts->settings->activation_scale));
}

static bool is_fresh(msec checked, const struct facts *facts)
{
    return checked > facts->now.mono - CHECK_LIFE && checked >= facts->measured.demand.last_load;
}

static bool is_being_woken(const struct facts *facts)
{
    return facts->activity == ACTIVITY_QUEUED && !has_enough_pods(facts) && !is_unreachable(facts);
}

bool descent_is_over(const struct facts *facts, enum activity *activity)
{
    if (facts->replicas == 0 || facts->measured.abandoned)
        *activity = ACTIVITY_NO_TRAFFIC;
    else if (is_being_woken(facts) && facts->now.mono >= activation_deadline(facts))
        *activity = ACTIVITY_TIMED_OUT;
    else if (is_inactive(facts->activity) && facts->ready == 0 &&
             (facts->activity == ACTIVITY_TIMED_OUT || is_unreachable(facts)))
        *activity = facts->activity;
    else
        return false;
    return true;
}

bool inactivity_is_stale(const struct facts *facts)
{
    return is_inactive(facts->activity) && facts->activity_since < facts->measured.demand.last_load;
}

struct bound guard_activation(const struct facts *facts)
{
    return is_being_woken(facts) ? pods_until(facts->replicas, activation_deadline(facts), facts) : NO_SAY;
}

/* An idle pod that turns unready is not kept. If that counted as a new wake-up, a pod that flaps would stay
 * for ever. */
struct bound guard_stable_window(const struct facts *facts)
{
    msec active_since = facts->activity == ACTIVITY_ACTIVE ? facts->activity_since : facts->now.mono;

    if (is_inactive(facts->activity) || !has_enough_pods(facts) || facts->measured.demand.own_timing)
        return NO_SAY;
    return pods_until(last_pods(facts), active_since + facts->settings->stable_window, facts);
}

struct bound guard_activator(const struct facts *facts)
{
    return pods_if(!is_inactive(facts->activity) || !facts->proxy || inactivity_is_stale(facts),
                   facts->replicas);
}

static struct bound keep_last_pods(msec period, const struct facts *facts)
{
    return is_unreachable(facts) ? NO_SAY
                                 : pods_until(last_pods(facts), facts->activity_since + period, facts);
}

/* The longer of this and keep-warm is the better reason. */
struct bound guard_retention(const struct facts *facts)
{
    const struct settings *settings = facts->settings;

    return settings->retention >= settings->keep_warm ? keep_last_pods(settings->retention, facts) : NO_SAY;
}

struct bound guard_keep_warm(const struct facts *facts)
{
    return keep_last_pods(facts->settings->keep_warm, facts);
}

struct bound guard_grace_period(const struct facts *facts)
{
    msec since = MIN(facts->activity_since, facts->activator_since);

    return pods_until(facts->replicas, since + facts->settings->grace_period, facts);
}

struct bound guard_restart(const struct facts *facts)
{
    struct bound hold = hold_after_restart(facts);

    return hold.applies ? pods_until(facts->replicas, hold.until, facts) : NO_SAY;
}

/* At a burst capacity of -1 the activator never left the path. Once Knative has long said that it is in the
 * path, a failing probe is taken for a blocked one: requests reach the pods through the activator or not at
 * all. */
struct bound guard_probe(const struct facts *facts)
{
    msec since = MAX(facts->activity_since, facts->activator_since);

    if (is_unreachable(facts) || facts->settings->burst_capacity < 0 ||
        is_fresh(facts->measured.probe_passed, facts))
        return NO_SAY;
    return pods_until(facts->replicas, MIN(NEVER, since + facts->settings->progress_deadline), facts);
}

/* Pods that cannot be asked may go when the activator has seen every request that they could still have. */
struct bound guard_last_look(const struct facts *facts)
{
    bool activator_saw_all = facts->settings->burst_capacity < 0 ||
                             facts->now.mono >= facts->activator_since + facts->request_timeout;
    bool may_go = facts->ready == 0 || is_fresh(facts->measured.pods_idle, facts) ||
                  (activator_saw_all && is_fresh(facts->measured.pods_silent, facts));

    return pods_if(!may_go, facts->replicas);
}
