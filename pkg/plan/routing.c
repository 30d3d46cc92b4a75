#include "plan/routing.h"

#include <stdlib.h>
#include <string.h>

#include "knative/split.h"

const char *reachability_name(enum reachability reachability)
{
    return reachability == REACHABLE ? "reachable" : reachability == UNREACHABLE ? "unreachable" : "unknown";
}

struct route_state route_state_begin(const struct routing *routing)
{
    enum routing_state state = routing->revision ? routing->revision->routing_state : ROUTING_UNSET;

    return (struct route_state){
        .reachability = state == ROUTING_ACTIVE    ? REACHABLE
                        : state == ROUTING_RESERVE ? UNREACHABLE
                                                   : REACHABILITY_UNKNOWN,
        .unclaimed = state == ROUTING_PENDING,
        .lineage = routing->lineage,
        .next_change = NEVER,
    };
}

int32_t route_percent(const struct route *route, const char *revision)
{
    int32_t percent = traffic_has_tag(route->status, revision, "") ? 0 : UNSTATED;

    for (size_t i = 0; i < traffic_shares(route->status); i++)
        if (streq(route->status.items[i].revision, revision))
            percent = MIN(100, MAX(0, percent) + route->status.items[i].percent);
    return percent;
}

/* A target that asks for the latest means the newest Ready revision now, and the newest once that is Ready.
 */
static bool is_latest(const struct routing *routing)
{
    return routing->revision && *routing->revision->configuration &&
           (routing->lineage.newest || routing->lineage.newest_ready);
}

static bool spec_names(const struct traffic_target *target, const struct routing *routing)
{
    if (*target->revision)
        return streq(target->revision, routing->name);
    return is_latest(routing) && streq(target->configuration, routing->revision->configuration);
}

/* The percent that the Route's spec is about to send, or UNSTATED. */
static int32_t coming_percent(const struct route *route, const struct routing *routing)
{
    bool tagged = traffic_has_tag(route->spec, routing->name, "") ||
                  (is_latest(routing) && traffic_has_tag(route->spec, "", routing->revision->configuration));
    int32_t percent = tagged ? 0 : UNSTATED;

    for (size_t i = 0; i < traffic_shares(route->spec); i++)
        if (spec_names(&route->spec.items[i], routing))
            percent = MIN(100, MAX(0, percent) + route->spec.items[i].percent);
    return percent;
}

/* The revisions that get a Route's traffic, each once. */
struct contest {
    struct claim *claims; /* owned, as is `names` */
    const char **names;
    size_t count, own;
};

static struct contest contest_of(const struct route *route, const char *own)
{
    struct contest contest = {
        .claims = xcalloc(traffic_shares(route->status), sizeof *contest.claims),
        .names = (const char **)xcalloc(traffic_shares(route->status), sizeof *contest.names)};

    for (size_t i = 0; i < traffic_shares(route->status); i++) {
        const struct traffic_target *target = &route->status.items[i];
        size_t place = 0;

        if (target->percent == 0)
            continue;
        while (place < contest.count && !streq(contest.names[place], target->revision))
            place++;
        contest.count = MAX(contest.count, place + 1);
        contest.names[place] = target->revision;
        contest.claims[place].percent = MIN(100, contest.claims[place].percent + target->percent);
        contest.claims[place].wants = WANTS_ALL;
        if (streq(target->revision, own))
            contest.own = place;
    }
    return contest;
}

static void contest_free(struct contest contest)
{
    free(contest.claims);
    free((void *)contest.names);
}

static int32_t part_of_pin(const struct route *route, const struct routing *routing, int32_t total)
{
    struct contest contest = contest_of(route, routing->name);
    int32_t pods = split_allowance(total, contest.claims, contest.count, contest.own);

    contest_free(contest);
    return pods;
}

static int32_t part_of_maximum(struct route_state *routes, const struct route *route,
                               const struct routing *routing, int32_t total)
{
    struct contest contest = contest_of(route, routing->name);
    int64_t room = total;

    for (size_t i = 0; i < contest.count; i++) {
        if (i == contest.own)
            continue;

        struct sibling_demand sibling = routing->sibling(routing->arg, contest.names[i]);
        bool silent = sibling.demand == UNSTATED;

        routes->max_spans_replicas |= sibling.elsewhere;
        contest.claims[i].wants = silent ? share_of(total, contest.claims[i].percent) : sibling.demand;
        room -= silent ? MIN(sibling.replicas, contest.claims[i].wants) : sibling.replicas;
    }

    int32_t pods = split_allowance(total, contest.claims, contest.count, contest.own);

    contest_free(contest);
    /* Lent pods are taken up only once the sibling has given them back, so that the sum never overshoots. */
    if (pods > routing->replicas)
        pods = (int32_t)MAX(routing->replicas, MIN(pods, room));
    return MAX(1, pods);
}

/* Ties are broken by fixed rules, so the result does not depend on the order of the Routes. */
static void keep_share(struct share *kept, struct share share, bool keep_larger)
{
    if (!kept->route)
        *kept = share;
    else if (share.pods != kept->pods)
        *kept = (share.pods > kept->pods) == keep_larger ? share : *kept;
    else if (share.percent != kept->percent)
        *kept = share.percent > kept->percent ? share : *kept;
    else
        *kept = strcmp(share.route, kept->route) < 0 ? share : *kept;
}

static void add_minimum(struct route_state *routes, const struct route *route,
                        const struct service_bounds *bounds, int32_t percent)
{
    if (bounds->min > 0 && percent > 0)
        keep_share(&routes->min,
                   (struct share){route->object.name, share_of(bounds->min, percent), bounds->min, percent,
                                  bounds->min_scheduled, bounds->min_ends, bounds->min_from},
                   true);
}

void route_state_add(struct route_state *routes, const struct routing *routing, const struct route *route,
                     const struct service_bounds *bounds)
{
    const char *name = route->object.name;
    int32_t percent = route_percent(route, routing->name), coming = coming_percent(route, routing);

    if (percent == UNSTATED && coming == UNSTATED)
        return;
    routes->reachability = REACHABLE;
    routes->unclaimed = false;
    routes->next_change = MIN(routes->next_change, bounds->next_change);
    if (!routes->route || strcmp(name, routes->route) < 0)
        routes->route = name;

    add_minimum(routes, route, bounds, MAX(percent, coming));
    if (bounds->max != NO_BOUND && percent > 0)
        keep_share(&routes->max,
                   (struct share){name, part_of_maximum(routes, route, routing, bounds->max), bounds->max,
                                  percent, bounds->max_scheduled, bounds->max_ends, bounds->max_from},
                   false);
    if (bounds->pin != NO_BOUND)
        keep_share(&routes->pin,
                   (struct share){name,
                                  percent > 0 ? part_of_pin(route, routing, bounds->pin)
                                              : share_of(bounds->pin, MAX(0, coming)),
                                  bounds->pin, percent > 0 ? percent : MAX(0, coming), false,
                                  bounds->pin_ends, bounds->pin_from},
                   true);
    else if (percent > 0)
        routes->fed_unpinned = true;
    /* A pin stops the revisions that its Route sends nothing, but not one that serves another Route. */
    if (routes->fed_unpinned && routes->pin.percent == 0)
        routes->pin = (struct share){0};
}
