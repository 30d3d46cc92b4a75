#include "controller/copies.h"

#include <stdio.h>

#include "base/clock.h"
#include "controller/patch.h"
#include "controller/routes.h"
#include "controller/status.h"
#include "controller/subject.h"

/* The conditions that an object shall carry. It points into itself and into the cache. */
struct copies {
    struct condition_edit edits[2];
    size_t count;
    struct condition health;
    struct pin_notice pin;
    char message[1024];
};

static const struct condition *health_of(const struct entry *entry)
{
    if (!entry || !entry_is_scalable(entry))
        return NULL;
    return conditions_find(entry->autoscaler->object.conditions, CONDITION_ACTIVATION_HEALTHY);
}

/* Knative's controller writes the first conditions; before that, there is no status to add to. */
static bool has_drifted(const struct object *object, const struct copies *copies)
{
    return object && !object->deleting && object->conditions.count > 0 &&
           conditions_differ(object->conditions, copies->edits, copies->count);
}

static bool plan_revision(struct copies *copies, const struct entry *entry)
{
    copies->edits[0] =
        (struct condition_edit){.type = CONDITION_ACTIVATION_HEALTHY, .value = health_of(entry)};
    copies->count = 1;
    return entry_is_scalable(entry) && has_drifted(entry->objects[KIND_REVISION], copies);
}

static bool shows_on_service(const struct entry *entry)
{
    struct settings settings;

    entry_settings(entry, &settings);
    return settings.service_conditions;
}

static const struct condition *first_failure(struct copies *copies, const struct service_entry *service)
{
    struct traffic traffic = service->route ? service->route->status : (struct traffic){0};

    for (size_t i = 0; i < traffic.count; i++) {
        const char *name = traffic.items[i].revision;
        const struct entry *entry =
            entry_find(service->subject.controller, key_beside(&service->subject, name).text);
        const struct condition *health = health_of(entry);

        if (health && shows_on_service(entry)) {
            snprintf(copies->message, sizeof copies->message, "Revision \"%s\": %s", name, health->message);
            copies->health = *health;
            copies->health.message = copies->message;
            return &copies->health;
        }
    }
    return NULL;
}

static bool plan_service(struct copies *copies, struct service_entry *service)
{
    const struct service_bounds *bounds = routes_bounds(service, clock_wall());

    copies->edits[0] = (struct condition_edit){.type = CONDITION_ACTIVATION_HEALTHY,
                                               .value = first_failure(copies, service)};
    copies->edits[1] = (struct condition_edit){
        .type = CONDITION_SCALE_PINNED,
        .value =
            bounds->pin == NO_BOUND ? NULL : status_pin_notice(&copies->pin, bounds->pin, bounds->pin_ends)};
    copies->count = 2;
    return service->service && has_drifted(&service->service->object, copies);
}

static bool compose(struct subject *subject, UNUSED const cJSON *template, struct write *write)
{
    struct copies copies;

    if (subject->is_service ? !plan_service(&copies, as_service(subject))
                            : !plan_revision(&copies, as_entry(subject)))
        return false;
    patch_conditions(write,
                     subject->is_service ? &as_service(subject)->service->object
                                         : &as_entry(subject)->revision->object,
                     copies.edits, copies.count);
    return true;
}

static const struct write_handler HANDLER = {.compose = compose};

void copies_sync_revision(struct entry *entry)
{
    struct copies copies;

    if (plan_revision(&copies, entry))
        writer_request(&entry->subject, KIND_REVISION, &HANDLER, URGENCY_ROUTINE);
}

void copies_sync_service(struct service_entry *service)
{
    struct copies copies;

    if (plan_service(&copies, service))
        writer_request(&service->subject, KIND_SERVICE, &HANDLER, URGENCY_ROUTINE);
}
