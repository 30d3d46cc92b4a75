#include "apply/condition_mirror.h"

#include "apply/patch.h"
#include "apply/status.h"
#include "base/clock.h"
#include "store/routes.h"

/* The conditions that an object shall carry. It points into itself and into the store. */
struct mirror {
    struct condition_edit edits[2];
    size_t count;
    struct notice health, pin;
};

static const struct condition *health_of(const struct revision_state *state)
{
    if (!state || !revision_is_scalable(state))
        return NULL;
    return conditions_find(state->autoscaler->object.conditions, CONDITION_ACTIVATION_HEALTHY);
}

/* Knative's controller writes the first conditions; before that, there is no status to add to. */
static bool has_drifted(const struct object *object, const struct mirror *mirror)
{
    return object && !object->deleting && object->conditions.count > 0 &&
           conditions_differ(object->conditions, mirror->edits, mirror->count);
}

static bool plan_revision(struct mirror *mirror, const struct revision_state *state)
{
    mirror->edits[0] =
        (struct condition_edit){.type = CONDITION_ACTIVATION_HEALTHY, .value = health_of(state)};
    mirror->count = 1;
    return revision_is_scalable(state) && has_drifted(state->objects[KIND_REVISION], mirror);
}

static bool shows_on_service(const struct store *store, const struct revision_state *state)
{
    struct settings settings;

    revision_settings(store, state, &settings);
    return settings.service_conditions;
}

static const struct condition *first_failure(struct mirror *mirror, const struct store *store,
                                             const struct service_state *service)
{
    struct traffic traffic = service->route ? service->route->status : (struct traffic){0};

    for (size_t i = 0; i < traffic.count; i++) {
        const char *name = traffic.items[i].revision;
        const struct revision_state *state =
            store_find_revision(store, key_beside(&service->item, name).text);
        const struct condition *health = health_of(state);

        if (health && shows_on_service(store, state))
            return notice_write(&mirror->health, health->status, health->severity, health->reason,
                                "Revision \"%s\": %s", name, health->message);
    }
    return NULL;
}

static bool plan_service(struct mirror *mirror, const struct store *store, struct service_state *service)
{
    const struct service_bounds *bounds = routes_bounds(service, clock_wall());

    mirror->edits[0] = (struct condition_edit){.type = CONDITION_ACTIVATION_HEALTHY,
                                               .value = first_failure(mirror, store, service)};
    mirror->edits[1] = (struct condition_edit){
        .type = CONDITION_SCALE_PINNED,
        .value =
            bounds->pin == NO_BOUND ? NULL : status_pin_notice(&mirror->pin, bounds->pin, bounds->pin_ends)};
    mirror->count = 2;
    return service->service && has_drifted(&service->service->object, mirror);
}

static bool compose_revision(UNUSED struct write_context *context, struct work_item *item,
                             UNUSED const cJSON *template, struct write *write)
{
    struct revision_state *state = as_revision_state(item);
    struct mirror mirror;

    return plan_revision(&mirror, state) &&
           patch_conditions(write, &state->revision->object, mirror.edits, mirror.count);
}

static bool compose_service(struct write_context *context, struct work_item *item,
                            UNUSED const cJSON *template, struct write *write)
{
    struct service_state *service = as_service_state(item);
    struct mirror mirror;

    return plan_service(&mirror, context->store, service) &&
           patch_conditions(write, &service->service->object, mirror.edits, mirror.count);
}

void mirror_sync_revision(struct writer *writer, struct revision_state *state)
{
    static const struct write_handler HANDLER = {KIND_REVISION, compose_revision, NULL};
    struct mirror mirror;

    if (plan_revision(&mirror, state))
        writer_request(writer, &state->item, &HANDLER, URGENCY_ROUTINE);
}

void mirror_sync_service(struct writer *writer, const struct store *store, struct service_state *service)
{
    static const struct write_handler HANDLER = {KIND_SERVICE, compose_service, NULL};
    struct mirror mirror;

    if (plan_service(&mirror, store, service))
        writer_request(writer, &service->item, &HANDLER, URGENCY_ROUTINE);
}
