#include "observe/notify.h"

#include <stdarg.h>

#include "base/clock.h"
#include "base/log.h"
#include "knative/resources.h"
#include "observe/notes.h"

void notify_event(struct notifier *notifier, const struct object *object, bool warning, const char *reason,
                  const char *message)
{
    if (object && notifier->events)
        kube_events_record(notifier->events,
                           &(struct kube_event){&RESOURCES[object->kind], object->namespace, object->name,
                                                object->uid, warning, reason, message});
}

void notify_change(struct notifier *notifier, struct revision_state *state, const char *verb,
                   struct change change)
{
    LOG(LOG_INFO,
        FIELDS(LOG_KEY(state->item.key), LOG_NUMBER("from", change.from), LOG_NUMBER("to", change.to),
               LOG_TEXT("rule", change.rule), LOG_TEXT("reason", change.reason)),
        "%s from %d to %d: %s", verb, change.from, change.to, change.reason);
    history_add(&notifier->histories, state,
                (struct happening){clock_wall(), change.from, change.to, change.rule, change.reason});
}

void notify_woken(struct revision_state *state)
{
    notes_of(state)->woken = clock_mono_seconds();
}

void notify_scaled(struct notifier *notifier, struct revision_state *state, struct change change)
{
    const char *reason = change.from == 0          ? "Waking"
                         : change.to == 0          ? "Sleeping"
                         : change.to > change.from ? "ScaledUp"
                                                   : "ScaledDown";
    char *message = xasprintf("Scaled from %d to %d: %s", change.from, change.to, change.reason);
    struct notes *notes = notes_of(state);

    notify_change(notifier, state, "scaled", change);
    notify_event(notifier, state->objects[KIND_AUTOSCALER], false, reason, message);
    if (notes->woken > 0)
        histogram_observe(&notifier->counters->wake_seconds, clock_mono_seconds() - notes->woken);
    notes->woken = 0;
    notes->told_of_delay = false;
    free(message);
}

void notify_failure(struct notifier *notifier, struct revision_state *state, const char *cause,
                    const char *detail)
{
    if (cause_named(cause) != CAUSE_NONE)
        notifier->counters->failed_activations[cause_named(cause)]++;
    notify_warning(notifier, state, "ActivationFailed", "no pod gets ready: %s: %s", cause, detail);
}

void notify_warning(struct notifier *notifier, struct revision_state *state, const char *reason,
                    const char *format, ...)
{
    char *message = FORMATTED(format);

    LOG(LOG_WARNING, FIELDS(LOG_KEY(state->item.key), LOG_TEXT("event", reason)), "%s", message);
    notify_event(notifier, state->objects[KIND_AUTOSCALER], true, reason, message);
    history_add(&notifier->histories, state,
                (struct happening){clock_wall(), UNSTATED, UNSTATED, reason, message});
    free(message);
}

void notify_refusal(struct notifier *notifier, struct work_item *item, const char *kind, const char *error)
{
    const struct object *object = item->is_service
                                      ? as_service_state(item)->objects[KIND_SERVICE - KIND_ROUTE]
                                      : as_revision_state(item)->objects[KIND_AUTOSCALER];
    char *message = xasprintf("Cannot write the %s: %s", kind, error);

    notify_event(notifier, object, true, "UpdateFailed", message);
    free(message);
}

void log_plan(const struct snapshot *snapshot)
{
    const struct facts *facts = &snapshot->facts;
    struct buf reason = {0};

    if (!log_enabled(LOG_DEBUG))
        return;
    plan_put_reason(&reason, facts, &snapshot->plan);
    LOG(LOG_DEBUG,
        FIELDS(LOG_KEY(snapshot->state->item.key), LOG_TEXT("rule", rule_name(snapshot->plan.rule, facts))),
        "planned %d, with %d of %d ready: %s", snapshot->plan.replicas, facts->ready, facts->replicas,
        buf_text(&reason));
    buf_free(&reason);
}
