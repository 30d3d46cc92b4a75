#include "store/siblings.h"

#include "store/revision.h"
#include "store/routes.h"

/* Those with traffic are found first, so only idle ones are ever left out. */
struct siblings {
    struct revision_state *states[MOST_SIBLINGS];
    size_t count;
    bool incomplete, live; /* live: one of them has a part in a rollout */
};

static bool is_live(const struct autoscaler *autoscaler)
{
    return autoscaler && rollout_status_is_live(autoscaler->rollout);
}

static bool has_pods_or_a_part(const struct revision_state *state)
{
    return state->pod_count > 0 || revision_replicas(state) > 0 || is_live(state->autoscaler);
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

/* Those, the Routes that name the revision, and those that it stands by for. One may come more than once. */
#define FOR_EACH_ROUTE(link, state)                                                  \
    for (int pass = 0; pass < 3; pass++)                                             \
        for (const struct route_link *(link) = pass == 0   ? (state)->links          \
                                               : pass == 1 ? links_as_latest(state)  \
                                                           : (state)->standby_links; \
             (link); (link) = (link)->next)

static bool is_named(const struct revision_state *state)
{
    return state->links || links_as_latest(state);
}

static void add_sibling(struct siblings *siblings, struct revision_state *state)
{
    for (size_t i = 0; i < siblings->count; i++)
        if (siblings->states[i] == state)
            return;
    if (!state)
        return;
    siblings->live |= is_live(state->autoscaler);
    siblings->incomplete |= siblings->count == MOST_SIBLINGS;
    if (!siblings->incomplete)
        siblings->states[siblings->count++] = state;
}

/* A newest revision that no Route asks for is being tried out, and has nothing to do with the traffic. */
static void add_members(struct siblings *siblings, const struct configuration *configuration)
{
    for (struct revision_state *member = configuration->members; member; member = member->sibling_next)
        if (has_pods_or_a_part(member) &&
            (is_named(member) || !is_newest(member) || is_live(member->autoscaler) ||
             member->revision->ordinal == configuration->newest_ready))
            add_sibling(siblings, member);
}

static void find_siblings(struct siblings *siblings, const struct store *store, struct revision_state *state)
{
    *siblings = (struct siblings){0};
    add_sibling(siblings, state);
    FOR_EACH_ROUTE (link, state) {
        const struct traffic *traffic = &link->from->route->status;

        for (size_t i = 0; i < traffic_shares(*traffic); i++)
            add_sibling(siblings, store_find_revision(
                                      store, key_beside(&state->item, traffic->items[i].revision).text));
    }
    FOR_EACH_ROUTE (link, state) {
        add_sibling(siblings, link->from->standby.state);
        for (size_t i = 0; i < link->from->link_count; i++) {
            const struct route_link *target = &link->from->links[i];

            if (target->configuration)
                add_members(siblings, target->configuration);
            else if (has_pods_or_a_part(target->state))
                add_sibling(siblings, target->state);
        }
    }
    if (state->configuration)
        add_members(siblings, state->configuration);
}

void siblings_autoscaler_changed(struct store *store, const struct autoscaler *old,
                                 const struct autoscaler *autoscaler)
{
    store_count_live_rollouts(store, is_live(autoscaler) - is_live(old));
}

void siblings_queue(struct store *store, struct revision_state *state)
{
    struct siblings siblings;

    if (!is_live(state->autoscaler))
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

static void add_pods(struct sibling *sibling, const struct revision_state *state, const struct facts *facts)
{
    for (size_t i = 0; state->autoscaler && i < state->pod_count; i++) {
        const struct pod *pod = state->pods[i];
        bool stays = pod->state != POD_TERMINATING, homeless = pod->cause == CAUSE_UNSCHEDULABLE;

        if (!pod_takes_room(pod, facts->now.wall) || !revision_has_pod(state, pod))
            continue;
        sibling->created += stays;
        sibling->placed += stays && !homeless && !pod->gated;
        sibling->refused += homeless && !facts->settings->rollout.always_schedulable;
        sibling->ready += pod->state == POD_READY;
        sibling->terminating += !stays;
        if (pod->start_took <= facts->settings->progress_deadline)
            sibling->start_took = MAX(sibling->start_took, pod->start_took);
    }
}

static const char *latest_of(const struct revision_state *state)
{
    return is_newest(state) ? state->revision->configuration : NULL;
}

/* Among several Routes, the largest percent counts. */
static struct sibling describe(const struct revision_state *state, bool own, const struct facts *facts,
                               bool *settled)
{
    struct sibling sibling = {
        .name = state->item.name,
        .named = is_named(state),
        .over_quota = state->deployment && state->deployment->failure.cause == CAUSE_QUOTA,
        .replicas = own ? revision_replicas(state) : revision_replicas_ordered(state),
        .status = state->autoscaler ? state->autoscaler->rollout : &NO_ROLLOUT_STATUS,
    };

    FOR_EACH_ROUTE (link, state) {
        sibling.percent = MAX(sibling.percent, route_percent(link->from->route, sibling.name));
        sibling.coming =
            MAX(sibling.coming, percent_asked(link->from->route, sibling.name, latest_of(state)));
        *settled &= link->from->route->settled;
    }
    add_pods(&sibling, state, facts);
    return sibling;
}

/* Knative keeps a revision's claim until the Route that dropped it has settled. */
static bool is_still_claimed(const struct revision_state *state)
{
    return state->revision && state->revision->routing_state == ROUTING_ACTIVE &&
           conditions_true(state->revision->object.conditions, CONDITION_READY);
}

static bool quotes(const char *message, const char *name)
{
    for (const char *at = strchr(message, '"'); name && at; at = strchr(at + 1, '"'))
        if (has_prefix(at + 1, name) && at[1 + strlen(name)] == '"')
            return true;
    return false;
}

/* Why no Route can give the revision its traffic, or NULL. A Route that only waits for this revision can. */
static const char *route_failure(const struct revision_state *state)
{
    const char *failure = NULL, *name = state->item.name, *latest = latest_of(state);

    FOR_EACH_ROUTE (link, state) {
        if (percent_asked(link->from->route, name, latest) == 0)
            continue;
        failure = link->from->route->failure;
        if (!*failure || quotes(failure, name) || quotes(failure, latest))
            return NULL;
    }
    return failure;
}

/* The largest that is in force, or NULL. */
static const struct standby_request *standby_asked(const struct revision_state *state, msec wall)
{
    const struct standby_request *largest = NULL;

    for (const struct route_link *link = state->standby_links; link; link = link->next) {
        const struct standby_request *request = service_standby(link->from->settings);

        if (wall < request->ends && (!largest || request->percent > largest->percent))
            largest = request;
    }
    return largest;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(struct revision_state *const *)a)->item.name,
                  (*(struct revision_state *const *)b)->item.name);
}

struct rollout_input siblings_gather(struct sibling room[MOST_SIBLINGS], const struct store *store,
                                     struct revision_state *state, const struct facts *facts)
{
    const struct rollout_settings *settings = &facts->settings->rollout;
    const struct standby_request *standby = standby_asked(state, facts->now.wall);
    bool orders_ahead = ((settings->warm || settings->standby > 0) && is_named(state)) || standby ||
                        state->autoscaler->rollout->standby.had > 0 || facts->routes.min.route ||
                        facts->routes.pin.route;
    struct siblings siblings;

    if (!orders_ahead && (store_live_rollouts(store) == 0 || !has_pods_or_a_part(state)))
        return (struct rollout_input){0};
    find_siblings(&siblings, store, state);
    if (!orders_ahead && !siblings.live)
        return (struct rollout_input){0};
    qsort((void *)siblings.states, siblings.count, sizeof(struct revision_state *), by_name);

    struct rollout_input in = {.siblings = room,
                               .count = siblings.count,
                               .incomplete = siblings.incomplete,
                               .settled = true,
                               .route_failure = route_failure(state),
                               .standby = standby};

    for (size_t i = 0; i < siblings.count; i++) {
        room[i] = describe(siblings.states[i], siblings.states[i] == state, facts, &in.settled);
        in.own = siblings.states[i] == state ? &room[i] : in.own;
    }
    for (size_t i = 0; i < siblings.count; i++)
        room[i].draining = !in.settled && room[i].percent == 0 && is_still_claimed(siblings.states[i]);
    FOR_EACH_ROUTE (link, state) {
        const struct service_bounds *bounds = routes_bounds(link->from, facts->now.wall);
        int32_t max = bounds->max;

        in.service_max =
            max != NO_BOUND && (in.service_max == 0 || max < in.service_max) ? max : in.service_max;
        in.service_pinned |= bounds->pin != NO_BOUND;
        /* Knative moves traffic gradually only towards the latest revision. */
        in.gradual |= link->configuration && (link->from->route->gradual || store_routes_are_gradual(store));
    }
    return in;
}
