#include "store/service_source.h"

/* Generations compare only within a Configuration. Creation times are whole seconds, but for the jitter of
 * their conversion to the monotonic clock. */
static bool is_newer(const struct revision *a, const struct revision *b)
{
    msec apart = a->object.created - b->object.created;

    if (streq(a->configuration, b->configuration) && a->ordinal != b->ordinal)
        return a->ordinal > b->ordinal;
    return llabs(apart) >= SECOND / 2 ? apart > 0 : strcmp(a->object.name, b->object.name) > 0;
}

static const struct revision_state *newer_of(const struct revision_state *best,
                                             const struct revision_state *other)
{
    return other && other->revision && (!best || is_newer(other->revision, best->revision)) ? other : best;
}

/* The newest revision that the Route names. One that is only about to be named, once it is Ready, speaks
 * when there is no other: a rollout that fails must not change the bounds of the revisions that serve. */
static const struct revision_state *find_source(const struct service_state *service)
{
    const struct revision_state *named = NULL, *coming = NULL;

    for (size_t i = 0; i < service->link_count; i++)
        named = newer_of(named, service->links[i].state);
    for (size_t i = 0; !named && i < service->link_count; i++) {
        const struct configuration *configuration = service->links[i].configuration;

        for (const struct revision_state *member = configuration ? configuration->members : NULL; member;
             member = member->sibling_next)
            coming = newer_of(coming, member);
    }
    return named ? named : coming;
}

bool service_source_refresh(struct service_state *service, bool edited)
{
    const struct revision_state *source = find_source(service);
    struct pairs none = {0};
    bool had_settings = service->settings != NULL;

    /* Reading a schedule goes to the disk for its time zones. */
    if (source == service->source && !edited)
        return false;
    service_settings_free(service->settings);
    service->settings = service_settings_resolve(service->route ? service->route->annotations : none,
                                                 source ? source->revision->annotations : none,
                                                 source ? source->item.name : "");
    service->source = source;
    service->bounds_at = NEVER;
    return had_settings || service->settings;
}
