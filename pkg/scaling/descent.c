/* The way to zero. Each step waits for the one before to be stored, so a restart can resume at any point. */
#include "scaling/rules.h"

/* How long a passed probe or census vouches for the present. */
#define CHECK_LIFE (3 * SECOND)

static struct descent wait_for(enum rule guard, enum activity activity, int32_t pods, msec until)
{
    return (struct descent){.activity = activity, .guard = guard, .bound = {true, pods, until}};
}

static struct descent arrive(enum activity activity)
{
    return (struct descent){.activity = activity, .guard = RULE_COUNT, .bound = NO_SAY};
}

static int32_t last_pods(const struct facts *facts)
{
    return MIN(facts->replicas, MAX(1, facts->settings->activation_scale));
}

static bool is_fresh(msec checked, const struct facts *facts)
{
    return checked > facts->now.mono - CHECK_LIFE && checked >= facts->demand.last_load;
}

/* Pods that cannot be asked may go when the activator has seen every request that they could still have. */
static bool census_allows(const struct facts *facts)
{
    bool activator_saw_all = facts->settings->burst_capacity < 0 ||
                             facts->now.mono >= facts->activator_since + facts->request_timeout;

    return facts->ready == 0 || is_fresh(facts->census_passed, facts) ||
           (activator_saw_all && is_fresh(facts->census_failed, facts));
}

/* While the revision counts as active, or is being woken. */
static struct descent descend_from_active(const struct facts *facts, int32_t needed)
{
    msec now = facts->now.mono, window = facts->settings->stable_window;
    enum activity by_pods = facts->ready >= needed ? ACTIVITY_ACTIVE : ACTIVITY_QUEUED;

    /* An idle pod that turns unready goes on down: as a new wake-up, a flapping one would stay for ever. */
    if (facts->activity == ACTIVITY_ACTIVE && by_pods == ACTIVITY_ACTIVE &&
        now < facts->activity_since + window)
        return wait_for(RULE_STABLE_WINDOW, by_pods, last_pods(facts), facts->activity_since + window);
    if (facts->activity == ACTIVITY_QUEUED && by_pods == ACTIVITY_ACTIVE)
        return wait_for(RULE_STABLE_WINDOW, by_pods, last_pods(facts), now + window);
    if (facts->activity == ACTIVITY_QUEUED && !is_unreachable(facts)) {
        if (now < activation_deadline(facts))
            return wait_for(RULE_ACTIVATING, by_pods, facts->replicas, activation_deadline(facts));
        return arrive(ACTIVITY_TIMED_OUT);
    }
    return wait_for(RULE_ACTIVATOR, ACTIVITY_NO_TRAFFIC, facts->replicas, NEVER);
}

static struct descent descend_from_inactive(const struct facts *facts)
{
    const struct settings *settings = facts->settings;
    const enum activity idle = ACTIVITY_NO_TRAFFIC;
    msec now = facts->now.mono, since = facts->activity_since;
    msec grace_ends = MIN(since, facts->activator_since) + settings->grace_period;
    bool routed = !is_unreachable(facts);

    if (facts->ready == 0 && (facts->activity == ACTIVITY_TIMED_OUT || !routed))
        return arrive(facts->activity);
    if (!facts->proxy || since < facts->demand.last_load) {
        struct descent descent = wait_for(RULE_ACTIVATOR, idle, facts->replicas, NEVER);

        descent.restamp = since < facts->demand.last_load;
        return descent;
    }
    if (routed && now < since + settings->retention && settings->retention >= settings->keep_warm)
        return wait_for(RULE_RETENTION, idle, last_pods(facts), since + settings->retention);
    if (routed && now < since + settings->keep_warm)
        return wait_for(RULE_KEEP_WARM, idle, last_pods(facts), since + settings->keep_warm);
    if (now < grace_ends)
        return wait_for(RULE_GRACE, idle, facts->replicas, grace_ends);

    struct bound restart = rule_bound(RULE_RESTART, facts);

    if (restart.applies)
        return wait_for(RULE_RESTART, idle, facts->replicas, restart.until);
    /* At a burst capacity of -1 the activator never left the path. */
    if (routed && settings->burst_capacity >= 0 && !is_fresh(facts->probe_passed, facts))
        return wait_for(RULE_PROBE, idle, facts->replicas, NEVER);
    if (!census_allows(facts))
        return wait_for(RULE_CENSUS, idle, facts->replicas, NEVER);
    return arrive(idle);
}

struct descent descend(const struct facts *facts, int32_t needed)
{
    if (facts->replicas == 0)
        return arrive(ACTIVITY_NO_TRAFFIC);
    return is_inactive(facts->activity) ? descend_from_inactive(facts) : descend_from_active(facts, needed);
}
