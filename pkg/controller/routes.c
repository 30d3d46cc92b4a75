#include "controller/routes.h"

#include <utlist.h>

#include "controller/queue.h"
#include "controller/subject.h"

static struct family *family_ensure(struct subject *beside, const char *configuration)
{
    struct controller *controller = beside->controller;
    struct key key = key_beside(beside, configuration);
    struct family *family;

    HASH_FIND_STR(controller->families, key.text, family);
    if (!family) {
        family = xcalloc(1, sizeof *family);
        family->key = xstrdup(key.text);
        family->newest = family->newest_ready = -1;
        HASH_ADD_KEYPTR(hh, controller->families, family->key, strlen(family->key), family);
    }
    return family;
}

static void family_free_if_unused(struct controller *controller, struct family *family)
{
    if (family->members || family->links)
        return;
    HASH_DEL(controller->families, family);
    free(family->key);
    free(family);
}

static void queue_members(const struct family *family)
{
    for (struct entry *member = family->members; member; member = member->family_next)
        queue_add(&member->subject);
}

static void queue_target(const struct link *link)
{
    if (link->entry)
        queue_add(&link->entry->subject);
    else
        queue_members(link->family);
}

static void rank(struct family *family, const struct revision *revision)
{
    family->newest = MAX(family->newest, revision->ordinal);
    if (conditions_true(revision->object.conditions, CONDITION_READY))
        family->newest_ready = MAX(family->newest_ready, revision->ordinal);
}

/* `old` and `revision` are one member before and after a change; either may be NULL. */
static void rerank(struct family *family, const struct revision *old, const struct revision *revision)
{
    int64_t newest = family->newest, newest_ready = family->newest_ready;

    if (old && (old->ordinal == newest || old->ordinal == newest_ready)) {
        family->newest = family->newest_ready = -1;
        for (const struct entry *member = family->members; member; member = member->family_next)
            rank(family, member->revision);
    } else if (revision) {
        rank(family, revision);
    }
    if (family->newest != newest || family->newest_ready != newest_ready)
        queue_members(family);
}

void routes_revision_changed(struct entry *entry, const struct revision *old)
{
    const struct revision *revision = entry->revision;
    struct family *before = entry->family;
    struct family *after =
        revision && *revision->configuration ? family_ensure(&entry->subject, revision->configuration) : NULL;

    if (before && before != after) {
        DL_DELETE2(before->members, entry, family_prev, family_next);
        rerank(before, old, NULL);
        family_free_if_unused(entry->subject.controller, before);
    }
    if (after && after != before)
        DL_APPEND2(after->members, entry, family_prev, family_next);
    entry->family = after;
    if (after)
        rerank(after, after == before ? old : NULL, revision);
}

static struct link **links_to(const struct link *link)
{
    return link->entry ? &link->entry->links : &link->family->links;
}

static void unlink_all(struct service_entry *service)
{
    for (size_t i = 0; i < service->link_count; i++) {
        struct link *link = &service->links[i];

        DL_DELETE(*links_to(link), link);
        queue_target(link);
        if (link->family)
            family_free_if_unused(service->subject.controller, link->family);
    }
    free(service->links);
    service->links = NULL;
    service->link_count = 0;
}

static void link_traffic(struct service_entry *service, struct traffic traffic)
{
    struct subject *subject = &service->subject;

    for (size_t i = 0; i < traffic.count; i++) {
        const struct traffic_target *target = &traffic.items[i];
        struct link link = {.from = service};

        if (*target->revision)
            link.entry = entry_ensure(subject->controller, key_beside(subject, target->revision).text);
        else if (*target->configuration)
            link.family = family_ensure(subject, target->configuration);
        else
            continue;

        struct link **links = links_to(&link);

        /* A link that this Route has already made is the last in its list. */
        if (*links && (*links)->prev->from == service)
            continue;
        service->links[service->link_count] = link;
        DL_APPEND(*links, &service->links[service->link_count]);
        queue_target(&service->links[service->link_count++]);
    }
}

void routes_route_changed(struct service_entry *service, bool annotations_changed)
{
    const struct route *route = service->route;

    if (annotations_changed) {
        service_settings_free(service->settings);
        service->settings = route ? service_settings_parse(route->annotations, NULL) : NULL;
    }
    service->bounds_at = NEVER;
    unlink_all(service);
    if (!route)
        return;
    service->links = xcalloc(route->status.count + route->spec.count, sizeof *service->links);
    link_traffic(service, route->status);
    link_traffic(service, route->spec);
}

void routes_queue_dependants(struct entry *entry)
{
    for (const struct link *link = entry->links; link; link = link->next) {
        struct service_entry *service = link->from;

        queue_add(&service->subject);
        for (size_t i = 0; service->settings && i < service->link_count; i++)
            if (service->links[i].entry)
                queue_target(&service->links[i]);
    }
}

const struct service_bounds *routes_bounds(struct service_entry *service, msec wall)
{
    if (wall < service->bounds_at || wall >= service->bounds.next_change) {
        service->bounds = service_bounds_at(service->settings, wall);
        service->bounds_at = wall;
    }
    return &service->bounds;
}

static struct sibling find_sibling(const void *arg, const char *name)
{
    const struct subject *own = arg;
    const struct entry *entry = entry_find(own->controller, key_beside(own, name).text);

    return (struct sibling){
        .demand = entry && entry->autoscaler ? entry->autoscaler->published_demand : UNSTATED,
        .replicas = entry && entry->deployment ? entry->deployment->replicas : 0,
    };
}

static void add_routes(struct standing *standing, const struct routing *routing, const struct link *links,
                       msec wall)
{
    for (const struct link *link = links; link; link = link->next)
        standing_add(standing, routing, link->from->route, routes_bounds(link->from, wall));
}

struct standing routes_standing(const struct entry *entry, msec wall)
{
    const struct family *family = entry->family;
    struct routing routing = {
        .name = entry->subject.name,
        .revision = entry->revision,
        .lineage = {.newest = true},
        .replicas = entry->deployment ? entry->deployment->replicas : 0,
        .sibling = find_sibling,
        .arg = &entry->subject,
    };

    if (family) {
        int64_t ordinal = entry->revision->ordinal;

        routing.lineage = (struct lineage){
            .newest = ordinal == family->newest,
            .newest_ready = ordinal == family->newest_ready,
            .superseded = ordinal != UNSTATED && ordinal < family->newest_ready,
        };
    }

    struct standing standing = standing_begin(&routing);

    /* A Route that is in both lists counts twice, which changes nothing. */
    add_routes(&standing, &routing, entry->links, wall);
    if (family)
        add_routes(&standing, &routing, family->links, wall);
    return standing;
}
