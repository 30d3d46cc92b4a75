#include "controller/announce.h"

#include <stdarg.h>

#include "controller/metrics.h"
#include "controller/resources.h"
#include "kube/events.h"
#include "scaling/reason.h"

/* Two autoscalers decide at different moments, so only a difference that outlasts two decisions is real. */
#define DIFFERENCE_PATIENCE (2 * DECISION_PERIOD + SECOND)

static void record_event(const struct subject *subject, const struct object *object, bool warning,
                         const char *reason, const char *message)
{
    if (object && !subject->controller->options.dry_run)
        kube_events_record(subject->controller->events,
                           &(struct kube_event){&RESOURCES[object->kind], object->namespace, object->name,
                                                object->uid, warning, reason, message});
}

static void log_change(const struct entry *entry, const char *verb, int32_t from, int32_t to,
                       const char *rule, const char *reason)
{
    LOG(LOG_INFO,
        FIELDS(LOG_KEY(entry->subject.key), LOG_NUMBER("from", from), LOG_NUMBER("to", to),
               LOG_TEXT("rule", rule), LOG_TEXT("reason", reason)),
        "%s from %d to %d: %s", verb, from, to, reason);
}

void announce_scaled(struct entry *entry, const struct write *write)
{
    const char *reason = write->from == 0          ? "Waking"
                         : write->to == 0          ? "Sleeping"
                         : write->to > write->from ? "ScaledUp"
                                                   : "ScaledDown";
    char *message = xasprintf("Scaled from %d to %d: %s", write->from, write->to, write->reason);

    log_change(entry, "scaled", write->from, write->to, write->rule, write->reason);
    record_event(&entry->subject, entry->objects[KIND_AUTOSCALER], false, reason, message);
    entry->told_of_delay = false;
    free(message);
}

void announce_failure(struct entry *entry, const char *cause, const char *detail)
{
    for (enum cause known = 0; known < CAUSE_NONE; known++)
        entry->subject.controller->counters.failed_activations[known] += streq(cause_name(known), cause);
    announce_warning(entry, "ActivationFailed", "no pod gets ready: %s: %s", cause, detail);
}

void announce_warning(struct entry *entry, const char *reason, const char *format, ...)
{
    struct buf message = {0};
    va_list arguments;

    va_start(arguments, format);
    buf_vprintf(&message, format, arguments);
    va_end(arguments);
    LOG(LOG_WARNING, FIELDS(LOG_KEY(entry->subject.key), LOG_TEXT("event", reason)), "%s",
        buf_text(&message));
    record_event(&entry->subject, entry->objects[KIND_AUTOSCALER], true, reason, buf_text(&message));
    buf_free(&message);
}

void announce_refusal(struct subject *subject, const char *kind, const char *error)
{
    const struct object *object = subject->is_service ? (struct object *)as_service(subject)->service
                                                      : as_entry(subject)->objects[KIND_AUTOSCALER];
    char *message = xasprintf("Cannot write the %s: %s", kind, error);

    record_event(subject, object, true, "UpdateFailed", message);
    free(message);
}

static void announce_delay(const struct view *view)
{
    struct entry *entry = view->entry;
    bool delayed = view->plan.rule == RULE_DELAY && view->plan.replicas == view->facts.replicas;
    struct buf reason = {0};

    if (delayed && !entry->told_of_delay) {
        plan_put_reason(&reason, &view->facts, &view->plan);
        LOG(LOG_INFO,
            FIELDS(LOG_KEY(entry->subject.key), LOG_TEXT("rule", rule_name(RULE_DELAY, &view->facts))),
            "not scaling down yet: %s", buf_text(&reason));
        buf_free(&reason);
    }
    entry->told_of_delay = delayed;
}

msec announce_holds(const struct view *view)
{
    struct entry *entry = view->entry;
    const struct bound *minimum = &view->plan.bounds[RULE_MIN_SCALE];
    msec overdue = view->facts.created + view->settings.progress_deadline;

    announce_delay(view);
    if (!view->facts.standing.unclaimed || !minimum->applies || entry->told_of_unclaimed)
        return NEVER;
    if (view->facts.now.mono < overdue)
        return overdue;

    char *message =
        xasprintf("No Route has claimed this revision, so it keeps its min-scale of %d %s.", minimum->pods,
                  minimum->until == NEVER ? "for ever; pending-min-scale-period would end that"
                                          : "until pending-min-scale-period ends");

    LOG(LOG_INFO, FIELDS(LOG_KEY(entry->subject.key)), "%s", message);
    record_event(&entry->subject, entry->objects[KIND_AUTOSCALER], false, "Unclaimed", message);
    entry->told_of_unclaimed = true;
    free(message);
    return NEVER;
}

msec announce_difference(const struct view *view)
{
    struct entry *entry = view->entry;
    int32_t from = view->facts.replicas, to = view->plan.replicas;
    msec now = view->facts.now.mono;
    struct buf reason = {0};

    if (from != entry->difference.from || to != entry->difference.to) {
        entry->difference.from = from;
        entry->difference.to = to;
        entry->difference.since = now;
    }
    if (from == to || !entry->deployment || entry->difference.since == NEVER)
        return NEVER;
    if (now < entry->difference.since + DIFFERENCE_PATIENCE)
        return entry->difference.since + DIFFERENCE_PATIENCE;

    const char *rule = rule_name(view->plan.rule, &view->facts);

    plan_put_reason(&reason, &view->facts, &view->plan);
    log_change(entry, "would scale", from, to, rule, buf_text(&reason));
    metrics_count_difference(&entry->subject.controller->counters, rule);
    entry->difference.since = NEVER;
    buf_free(&reason);
    return NEVER;
}

static void found_on_revision(void *arg, UNUSED enum finding finding, UNUSED const char *key,
                              const char *message)
{
    announce_warning(arg, "InvalidAnnotation", "%s", message);
}

void announce_revision_annotations(struct entry *entry)
{
    if (!entry->subject.annotations_checked)
        settings_check_annotations(entry->subject.controller->settings, entry_annotations(entry),
                                   &(struct findings){found_on_revision, entry});
    entry->subject.annotations_checked = true;
}

static void found_on_route(void *arg, UNUSED enum finding finding, UNUSED const char *key,
                           const char *message)
{
    struct service_entry *service = arg;

    LOG(LOG_WARNING, FIELDS(LOG_KEY(service->subject.key), LOG_TEXT("event", "InvalidAnnotation")), "%s",
        message);
    for (size_t i = 0; i < COUNT_OF(service->objects); i++)
        record_event(&service->subject, service->objects[i], true, "InvalidAnnotation", message);
}

void announce_route_annotations(struct service_entry *service)
{
    /* The Service's watch may be behind the Route's, and it is on the Service that people look. */
    if (service->subject.annotations_checked || !service->route ||
        (*service->route->service && !service->service))
        return;
    service_settings_free(
        service_settings_parse(service->route->annotations, &(struct findings){found_on_route, service}));
    service->subject.annotations_checked = true;
}
