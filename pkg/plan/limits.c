#include "plan/limits.h"

struct bound floor_of_initial_scale(const struct facts *facts)
{
    return pods_if(!has_started(facts) && !is_unreachable(facts), facts->settings->initial_scale);
}

struct bound floor_of_revision(const struct facts *facts)
{
    const struct settings *settings = facts->settings;

    if (facts->routes.unclaimed && settings->pending_period > 0)
        return pods_until(settings->min_scale, facts->created + settings->pending_period, facts);
    return pods_if(!is_unreachable(facts), settings->min_scale);
}

static struct bound bound_of_share(const struct share *share, const struct facts *facts)
{
    return share->route ? pods_until(share->pods, mono_at(facts->now, share->ends), facts) : NO_SAY;
}

struct bound floor_of_service(const struct facts *facts)
{
    return bound_of_share(&facts->routes.min, facts);
}

struct bound floor_of_one(const struct facts *facts)
{
    const struct settings *settings = facts->settings;

    return pods_if(!settings->scale_to_zero && !(settings->unrouted_to_zero && is_unreachable(facts)), 1);
}

struct bound ceiling_of_revision(const struct facts *facts)
{
    return pods_if(true, facts->settings->max_scale);
}

struct bound ceiling_of_service(const struct facts *facts)
{
    return bound_of_share(&facts->routes.max, facts);
}

/* The owner may know of a pin that this replica's watch has not brought, and only owners can agree on how to
 * share a Service's maximum. */
struct bound ceiling_of_stand_in(const struct facts *facts)
{
    if (facts->stands_in && facts->pinned && !facts->routes.pin.route)
        return exactly(0);
    return pods_if(facts->stands_in && facts->routes.max_spans_replicas, 1);
}

/* A revision that is starting is allowed a pod whatever the pin. */
struct bound override_by_pin(const struct facts *facts)
{
    const struct share *pin = &facts->routes.pin;

    if (!pin->route)
        return NO_SAY;

    bool starting =
        !has_started(facts) && MAX(facts->settings->initial_scale, floor_of_revision(facts).pods) > 0;

    /* A pin beats the revision's own bounds, but not the operator's limit on all of them. */
    int32_t limit = facts->settings->max_scale_limit, pods = limit > 0 ? MIN(pin->pods, limit) : pin->pods;

    return (struct bound){true, MAX(pods, starting ? 1 : 0), mono_at(facts->now, pin->ends)};
}

struct bound override_without_network(const struct facts *facts)
{
    return facts->networked || facts->measured.abandoned ? NO_SAY : exactly(facts->replicas);
}

static int32_t below(struct bound ceiling, int32_t pods)
{
    return ceiling.applies ? MIN(pods, ceiling.pods) : pods;
}

/* Readiness never waits for a Service's minimum, nor for pods that a ceiling, a pool or a pin forbids. */
static int32_t pods_needed_if(bool started, const struct facts *facts)
{
    int32_t needed = MAX(floor_of_revision(facts).pods, started ? 1 : facts->settings->initial_scale);
    struct bound pin = override_by_pin(facts);

    needed = below(pods_if(true, facts->rollout.most_needed), needed);
    if (facts->pool.denied)
        needed = MIN(needed, MAX(1, facts->pool.share));
    if (pin.applies)
        return MIN(needed, MAX(1, pin.pods));
    needed = below(ceiling_of_service(facts), below(ceiling_of_revision(facts), needed));
    /* Nothing adds pods to an unrouted revision, so those that it has must do. */
    return is_unreachable(facts) && facts->replicas > 0 ? MIN(needed, facts->replicas) : needed;
}

bool counts_as_started(const struct facts *facts)
{
    return has_started(facts) || (facts->networked && !facts->rollout.delays_start &&
                                  facts->ready >= pods_needed_if(false, facts) &&
                                  (facts->ready > 0 || facts->activity < ACTIVITY_TIMED_OUT));
}

int32_t pods_needed(const struct facts *facts)
{
    return pods_needed_if(counts_as_started(facts), facts);
}

bool has_enough_pods(const struct facts *facts)
{
    return facts->ready >= MAX(1, pods_needed(facts));
}
