#include "observe/annotation_report.h"

#include "base/log.h"

/* Whose annotations a finding is about. */
struct finding_place {
    struct notifier *notifier;
    struct work_item *item;
};

static void found_on_revision(void *arg, UNUSED enum finding finding, UNUSED const char *key,
                              const char *message)
{
    const struct finding_place *place = arg;

    notify_warning(place->notifier, as_revision_state(place->item), "InvalidAnnotation", "%s", message);
}

void notify_revision_annotations(struct notifier *notifier, const struct store *store,
                                 struct revision_state *state)
{
    if (!state->item.annotations_checked)
        settings_check_annotations(
            store_settings(store), revision_annotations(state),
            &(struct findings){found_on_revision, &(struct finding_place){notifier, &state->item}});
    state->item.annotations_checked = true;
}

static void found_on_route(void *arg, UNUSED enum finding finding, UNUSED const char *key,
                           const char *message)
{
    const struct finding_place *place = arg;
    struct service_state *service = as_service_state(place->item);

    LOG(LOG_WARNING, FIELDS(LOG_KEY(service->item.key), LOG_TEXT("event", "InvalidAnnotation")), "%s",
        message);
    for (size_t i = 0; i < COUNT_OF(service->objects); i++)
        notify_event(place->notifier, service->objects[i], true, "InvalidAnnotation", message);
}

void notify_route_annotations(struct notifier *notifier, struct service_state *service)
{
    /* The Service's watch may be behind the Route's, and it is on the Service that people look. */
    if (service->item.annotations_checked || !service->route ||
        (*service->route->service && !service->service))
        return;
    service_settings_free(service_settings_parse(
        service->route->annotations,
        &(struct findings){found_on_route, &(struct finding_place){notifier, &service->item}}));
    if (service->standby.state && !service->standby.state->revision) {
        char *message =
            xasprintf("service-standby names the revision %s, which does not exist; it waits for that",
                      service->standby.state->item.name);

        found_on_route(&(struct finding_place){notifier, &service->item}, FINDING_WARNING, NULL, message);
        free(message);
    }
    service->item.annotations_checked = true;
}
