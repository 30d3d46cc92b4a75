#include "store/siblings.h"

#include "store/revision.h"
#include "store/routes.h"

/* Those with traffic come first, so that it is idle ones that do not fit. */
struct siblings {
    struct revision_state *states[MOST_PEERS];
    size_t count;
};

static const struct rollout_status *status_of(const struct revision_state *state)
{
    return state->autoscaler ? state->autoscaler->rollout : &NO_ROLLOUT_STATUS;
}

static bool has_pods_or_a_part(const struct revision_state *state)
{
    return state->pod_count > 0 || revision_replicas(state) > 0 || rollout_status_is_live(status_of(state));
}

static bool is_newest(const struct revision_state *state)
{
    return state->configuration && state->revision->ordinal == state->configuration->newest;
}

/* The Routes that ask for the latest revision, if this is the one that they are heading for. */
static const struct route_link *links_as_latest(const struct revision_state *state)
{
    return is_newest(state) ? state->configuration->links : NULL;
}

static bool is_named(const struct revision_state *state)
{
    return state->links || links_as_latest(state);
}

static void add_sibling(struct siblings *siblings, struct revision_state *state)
{
    for (size_t i = 0; i < siblings->count; i++)
        if (siblings->states[i] == state)
            return;
    if (state && siblings->count < MOST_PEERS)
        siblings->states[siblings->count++] = state;
}

/* A newest revision that no Route asks for is being tried out, and has nothing to do with the traffic. */
static void add_members(struct siblings *siblings, const struct configuration *configuration)
{
    for (struct revision_state *member = configuration->members; member; member = member->sibling_next)
        if (has_pods_or_a_part(member) &&
            (is_named(member) || !is_newest(member) || rollout_status_is_live(status_of(member)) ||
             member->revision->ordinal == configuration->newest_ready))
            add_sibling(siblings, member);
}

static void add_served(struct siblings *siblings, const struct store *store, const struct route_link *links)
{
    for (const struct route_link *link = links; link; link = link->next) {
        const struct traffic *traffic = &link->from->route->status;

        for (size_t i = 0; i < traffic_shares(*traffic); i++)
            if (traffic->items[i].percent > 0)
                add_sibling(siblings,
                            store_find_revision(
                                store, key_beside(&link->from->item, traffic->items[i].revision).text));
    }
}

static void add_targets(struct siblings *siblings, const struct route_link *links)
{
    for (const struct route_link *link = links; link; link = link->next) {
        for (size_t i = 0; i < link->from->link_count; i++) {
            const struct route_link *target = &link->from->links[i];

            if (target->configuration)
                add_members(siblings, target->configuration);
            else if (has_pods_or_a_part(target->state))
                add_sibling(siblings, target->state);
        }
    }
}

/* The revision itself is the first. */
static void find_siblings(struct siblings *siblings, const struct store *store, struct revision_state *state)
{
    siblings->states[0] = state;
    siblings->count = 1;
    add_served(siblings, store, state->links);
    add_served(siblings, store, links_as_latest(state));
    add_targets(siblings, state->links);
    add_targets(siblings, links_as_latest(state));
    if (state->configuration)
        add_members(siblings, state->configuration);
}

static bool is_live(const struct autoscaler *autoscaler)
{
    return autoscaler && rollout_status_is_live(autoscaler->rollout);
}

void siblings_autoscaler_changed(struct store *store, const struct autoscaler *old,
                                 const struct autoscaler *autoscaler)
{
    store_count_live_rollouts(store, is_live(autoscaler) - is_live(old));
}

void siblings_queue(struct store *store, struct revision_state *state)
{
    struct siblings siblings;

    if (!rollout_status_is_live(status_of(state)))
        return;
    find_siblings(&siblings, store, state);
    for (size_t i = 0; i < siblings.count; i++)
        store_enqueue(store, &siblings.states[i]->item);
}

/* Of the Route's spec. `latest` is the Configuration whose newest revision this is, or NULL. */
static int32_t percent_asked(const struct route *route, const char *name, const char *latest)
{
    int32_t percent = 0;

    for (size_t i = 0; i < traffic_shares(route->spec); i++) {
        const struct traffic_target *target = &route->spec.items[i];

        if (streq(target->revision, name) || (latest && streq(target->configuration, latest)))
            percent = MIN(100, percent + target->percent);
    }
    return percent;
}

/* Among several Routes, the largest percent counts. */
static void add_traffic(struct peer *peer, struct handover *handover, const struct revision_state *state,
                        const struct route_link *links)
{
    const char *latest = is_newest(state) ? state->revision->configuration : NULL;

    for (const struct route_link *link = links; link; link = link->next) {
        const struct route *route = link->from->route;

        peer->percent = MAX(peer->percent, route_percent(route, peer->name));
        peer->coming = MAX(peer->coming, percent_asked(route, peer->name, latest));
        handover->settled &= route->settled;
    }
}

static void add_pods(struct peer *peer, const struct revision_state *state)
{
    for (size_t i = 0; state->autoscaler && i < state->pod_count; i++) {
        const struct pod *pod = state->pods[i];
        bool stays = pod->state != POD_TERMINATING;

        if (pod->state == POD_ENDED || !revision_has_pod(state, pod))
            continue;
        peer->created += stays;
        peer->placed += stays && pod->cause != CAUSE_UNSCHEDULABLE;
        peer->ready += pod->state == POD_READY;
        peer->terminating += !stays;
    }
}

static void add_peer(struct handover *handover, const struct revision_state *state, bool own)
{
    if (own)
        handover->own = handover->count;

    struct peer *peer = &handover->peers[handover->count++];

    *peer = (struct peer){
        .name = state->item.name,
        .named = is_named(state),
        .over_quota = state->deployment && state->deployment->failure.cause == CAUSE_QUOTA,
        .replicas = own ? revision_replicas(state) : revision_replicas_ordered(state),
        .status = status_of(state),
    };
    add_traffic(peer, handover, state, state->links);
    add_traffic(peer, handover, state, links_as_latest(state));
    add_pods(peer, state);
}

/* Knative keeps a revision's claim until the Route that dropped it has settled. */
static bool is_still_claimed(const struct revision_state *state)
{
    return state->revision && state->revision->routing_state == ROUTING_ACTIVE &&
           conditions_true(state->revision->object.conditions, CONDITION_READY);
}

static void add_service_max(struct handover *handover, const struct route_link *links, msec wall)
{
    for (const struct route_link *link = links; link; link = link->next) {
        int32_t max = routes_bounds(link->from, wall)->max;

        if (max != NO_BOUND && (handover->service_max == 0 || max < handover->service_max))
            handover->service_max = max;
    }
}

/* Knative moves traffic gradually only towards the latest revision. */
static bool is_gradual(const struct store *store, const struct revision_state *state)
{
    for (const struct route_link *link = links_as_latest(state); link; link = link->next)
        if (link->from->route->gradual || store_routes_are_gradual(store))
            return true;
    return false;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(struct revision_state *const *)a)->item.name,
                  (*(struct revision_state *const *)b)->item.name);
}

static bool any_is_live(const struct siblings *siblings)
{
    for (size_t i = 0; i < siblings->count; i++)
        if (rollout_status_is_live(status_of(siblings->states[i])))
            return true;
    return false;
}

bool siblings_gather(struct handover *handover, const struct store *store, struct revision_state *state,
                     const struct facts *facts)
{
    bool orders_ahead = (facts->settings->rollout.warm && is_named(state)) || facts->routes.min.route ||
                        facts->routes.pin.route;
    struct siblings siblings;

    if (!orders_ahead && (store_live_rollouts(store) == 0 || !has_pods_or_a_part(state)))
        return false;
    find_siblings(&siblings, store, state);
    if (!orders_ahead && !any_is_live(&siblings))
        return false;
    qsort((void *)siblings.states, siblings.count, sizeof(struct revision_state *), by_name);

    *handover = (struct handover){.settled = true, .gradual = is_gradual(store, state)};
    for (size_t i = 0; i < siblings.count; i++)
        add_peer(handover, siblings.states[i], siblings.states[i] == state);
    for (size_t i = 0; i < siblings.count; i++)
        handover->peers[i].draining =
            !handover->settled && handover->peers[i].percent == 0 && is_still_claimed(siblings.states[i]);
    add_service_max(handover, state->links, facts->now.wall);
    add_service_max(handover, links_as_latest(state), facts->now.wall);
    return true;
}
