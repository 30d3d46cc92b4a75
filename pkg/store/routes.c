#include "store/routes.h"

#include <utlist.h>

#include "store/revision.h"
#include "store/service_source.h"

static void queue_members(struct store *store, const struct configuration *configuration)
{
    for (struct revision_state *member = configuration->members; member; member = member->sibling_next)
        store_enqueue(store, &member->item);
}

static void queue_target(struct store *store, const struct route_link *link)
{
    if (link->state)
        store_enqueue(store, &link->state->item);
    else
        queue_members(store, link->configuration);
}

/* Knative never goes back from its latest ready revision, even if that one fails. A Route's status names only
 * revisions that were Ready. */
static bool has_been_ready(const struct revision_state *state)
{
    for (const struct route_link *link = state->links; link; link = link->next)
        if (route_percent(link->from->route, state->item.name) != UNSTATED)
            return true;
    return conditions_true(state->revision->object.conditions, CONDITION_READY);
}

static void rank(struct configuration *configuration, const struct revision_state *member)
{
    configuration->newest = MAX(configuration->newest, member->revision->ordinal);
    if (has_been_ready(member))
        configuration->newest_ready = MAX(configuration->newest_ready, member->revision->ordinal);
}

/* `changed` is a member, and `old` its Revision before the change; either may be NULL. */
static void rerank(struct store *store, struct configuration *configuration, const struct revision *old,
                   const struct revision_state *changed)
{
    int64_t newest = configuration->newest, newest_ready = configuration->newest_ready;

    if (old && (old->ordinal == newest || old->ordinal == newest_ready)) {
        configuration->newest = configuration->newest_ready = -1;
        for (const struct revision_state *member = configuration->members; member;
             member = member->sibling_next)
            rank(configuration, member);
    } else if (changed) {
        rank(configuration, changed);
    }
    if (configuration->newest != newest || configuration->newest_ready != newest_ready)
        queue_members(store, configuration);
}

static void link_standby(struct store *store, struct service_state *service)
{
    const struct standby_request *request = service_standby(service->settings);
    struct route_link *link = &service->standby;

    if (link->state) {
        DL_DELETE(link->state->standby_links, link);
        queue_target(store, link);
    }
    *link = (struct route_link){.from = service};
    if (request && service->route) {
        link->state = store_ensure_revision(store, key_beside(&service->item, request->revision).text);
        DL_APPEND(link->state->standby_links, link);
        queue_target(store, link);
    }
}

/* `edited` is a revision whose annotations changed, or NULL. */
static void refresh_routes(struct store *store, const struct route_link *links,
                           const struct revision_state *edited)
{
    for (const struct route_link *link = links; link; link = link->next) {
        struct service_state *service = link->from;

        if (!service_source_refresh(service, edited && edited == service->source))
            continue;
        link_standby(store, service);
        store_enqueue(store, &service->item);
        for (size_t i = 0; i < service->link_count; i++)
            queue_target(store, &service->links[i]);
    }
}

void routes_revision_changed(struct store *store, struct revision_state *state, const struct revision *old)
{
    const struct revision *revision = state->revision;
    struct configuration *before = state->configuration;
    struct configuration *after =
        revision && *revision->configuration
            ? store_ensure_configuration(store, key_beside(&state->item, revision->configuration).text)
            : NULL;
    const struct revision_state *edited =
        old && revision && !pairs_equal(old->annotations, revision->annotations) ? state : NULL;

    if (before && before != after) {
        DL_DELETE2(before->members, state, sibling_prev, sibling_next);
        rerank(store, before, old, NULL);
        refresh_routes(store, before->links, edited);
        store_drop_configuration_if_unused(store, before);
    }
    if (after && after != before)
        DL_APPEND2(after->members, state, sibling_prev, sibling_next);
    state->configuration = after;
    if (after) {
        rerank(store, after, after == before ? old : NULL, state);
        refresh_routes(store, after->links, edited);
    }
    refresh_routes(store, state->links, edited);
}

static struct route_link **links_to(const struct route_link *link)
{
    return link->state ? &link->state->links : &link->configuration->links;
}

static void unlink_all(struct store *store, struct service_state *service)
{
    for (size_t i = 0; i < service->link_count; i++) {
        struct route_link *link = &service->links[i];

        DL_DELETE(*links_to(link), link);
        queue_target(store, link);
        if (link->configuration)
            store_drop_configuration_if_unused(store, link->configuration);
    }
    free(service->links);
    service->links = NULL;
    service->link_count = 0;
}

static void link_traffic(struct store *store, struct service_state *service, struct traffic traffic)
{
    struct work_item *item = &service->item;

    for (size_t i = 0; i < traffic.count; i++) {
        const struct traffic_target *target = &traffic.items[i];
        struct route_link link = {.from = service};

        if (*target->revision)
            link.state = store_ensure_revision(store, key_beside(item, target->revision).text);
        else if (*target->configuration)
            link.configuration =
                store_ensure_configuration(store, key_beside(item, target->configuration).text);
        else
            continue;

        struct route_link **links = links_to(&link);

        /* A link that this Route has already made is the last in its list. */
        if (*links && (*links)->prev->from == service)
            continue;
        service->links[service->link_count] = link;
        DL_APPEND(*links, &service->links[service->link_count]);
        queue_target(store, &service->links[service->link_count++]);
    }
}

void routes_route_changed(struct store *store, struct service_state *service, bool annotations_changed)
{
    const struct route *route = service->route;

    service->bounds_at = NEVER;
    unlink_all(store, service);
    if (route) {
        service->links = xcalloc(route->status.count + route->spec.count, sizeof *service->links);
        link_traffic(store, service, route->status);
        link_traffic(store, service, route->spec);
    }
    for (size_t i = 0; i < service->link_count; i++) {
        const struct revision_state *named = service->links[i].state;

        if (named && named->configuration)
            rerank(store, named->configuration, NULL, named);
    }
    service_source_refresh(service, annotations_changed);
    link_standby(store, service);
}

/* A revision that only a tag names has no part in a Service's bounds. */
static void queue_shares(struct store *store, const struct service_state *service, struct traffic traffic)
{
    for (size_t i = 0; i < traffic_shares(traffic); i++) {
        struct revision_state *state =
            store_find_revision(store, key_beside(&service->item, traffic.items[i].revision).text);

        if (state)
            store_enqueue(store, &state->item);
    }
}

void routes_queue_dependants(struct store *store, struct revision_state *state)
{
    for (const struct route_link *link = state->links; link; link = link->next) {
        struct service_state *service = link->from;

        store_enqueue(store, &service->item);
        if (service->settings) {
            queue_shares(store, service, service->route->status);
            queue_shares(store, service, service->route->spec);
        }
    }
}

const struct service_bounds *routes_bounds(struct service_state *service, msec wall)
{
    if (wall < service->bounds_at || wall >= service->bounds.next_change) {
        service->bounds = service_bounds_at(service->settings, wall);
        service->bounds_at = wall;
    }
    return &service->bounds;
}

/* Where the siblings of a revision are looked up. */
struct neighbourhood {
    const struct store *store;
    const struct work_item *own;
};

static struct sibling_demand find_sibling(const void *arg, const char *name)
{
    const struct neighbourhood *near = arg;
    const struct revision_state *state = store_find_revision(near->store, key_beside(near->own, name).text);

    return (struct sibling_demand){
        .demand = state && state->autoscaler ? state->autoscaler->published_demand : UNSTATED,
        .replicas = state ? revision_replicas_ordered(state) : 0,
        .elsewhere = state && state->autoscaler && state->autoscaler->kpa && !state->managed,
    };
}

static void add_routes(struct route_state *routes, const struct routing *routing,
                       const struct route_link *links, msec wall)
{
    for (const struct route_link *link = links; link; link = link->next)
        route_state_add(routes, routing, link->from->route, routes_bounds(link->from, wall));
}

struct route_state routes_state(const struct store *store, const struct revision_state *state, msec wall)
{
    const struct configuration *configuration = state->configuration;
    struct routing routing = {
        .name = state->item.name,
        .revision = state->revision,
        .lineage = {.newest = true},
        .replicas = revision_replicas(state),
        .sibling = find_sibling,
        .arg = &(struct neighbourhood){store, &state->item},
    };

    if (configuration) {
        int64_t ordinal = state->revision->ordinal;

        routing.lineage = (struct lineage){
            .newest = ordinal == configuration->newest,
            .newest_ready = ordinal == configuration->newest_ready,
            .superseded = ordinal != UNSTATED && ordinal < configuration->newest_ready,
        };
    }

    struct route_state routes = route_state_begin(&routing);

    /* A Route that is in both lists counts twice, which changes nothing. */
    add_routes(&routes, &routing, state->links, wall);
    if (configuration)
        add_routes(&routes, &routing, configuration->links, wall);
    return routes;
}
