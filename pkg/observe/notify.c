#include "observe/notify.h"

#include <stdarg.h>

#include "base/clock.h"
#include "base/log.h"
#include "knative/resources.h"
#include "observe/notes.h"
#include "plan/rollout_rules.h"

static void record_event(struct notifier *notifier, const struct object *object, bool warning,
                         const char *reason, const char *message)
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
    record_event(notifier, state->objects[KIND_AUTOSCALER], false, reason, message);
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
    record_event(notifier, state->objects[KIND_AUTOSCALER], true, reason, message);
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

    record_event(notifier, object, true, "UpdateFailed", message);
    free(message);
}

static void notify_delay(const struct snapshot *snapshot)
{
    struct revision_state *state = snapshot->state;
    bool delayed = snapshot->plan.rule == RULE_DELAY && snapshot->plan.replicas == snapshot->facts.replicas;
    struct buf reason = {0};

    if (delayed && !notes_of(state)->told_of_delay) {
        plan_put_reason(&reason, &snapshot->facts, &snapshot->plan);
        LOG(LOG_INFO,
            FIELDS(LOG_KEY(state->item.key), LOG_TEXT("rule", rule_name(RULE_DELAY, &snapshot->facts))),
            "not scaling down yet: %s", buf_text(&reason));
        buf_free(&reason);
    }
    notes_of(state)->told_of_delay = delayed;
}

static void notify_rollout_step(struct notifier *notifier, const struct snapshot *snapshot)
{
    struct revision_state *state = snapshot->state;
    struct rollout rollout = snapshot->facts.rollout.status.rollout;
    uint16_t *told = &notes_of(state)->told_of_steps, step = (uint16_t)(1U << rollout.step);
    bool warning = rollout.step == STEP_SHORT || rollout.step == STEP_FAILED || rollout.step == STEP_BLOCKED;
    struct buf wait = {0};

    _Static_assert(STEP_COUNT <= 16, "each step has a bit");
    if (rollout.step == STEP_NONE)
        *told = 0;
    if ((rollout.pods == 0 && !warning) || rollout.step == STEP_MEASURING || (*told & step))
        return;
    *told |= step;
    rollout_put_wait(&wait, &snapshot->facts);

    char *reason = xasprintf("Rollout%s", rollout_step_name(rollout.step));

    LOG(warning ? LOG_WARNING : LOG_INFO, FIELDS(LOG_KEY(state->item.key), LOG_TEXT("event", reason)),
        "rollout step %s: %s", rollout_step_name(rollout.step), buf_text(&wait));
    record_event(notifier, state->objects[KIND_AUTOSCALER], warning, reason, buf_text(&wait));
    free(reason);
    buf_free(&wait);
}

static void notify_early_traffic(struct notifier *notifier, const struct snapshot *snapshot)
{
    const struct facts *facts = &snapshot->facts;

    if (!facts->rollout_input.routes_early || facts->rollout.status.rollout.step == STEP_NONE ||
        notes_of(snapshot->state)->told_of_early_traffic)
        return;
    notify_warning(
        notifier, snapshot->state, "KnativeDoesNotWait",
        "this Knative moves traffic to a revision's first ready pod, so a rollout cannot wait for the "
        "others, and trades no old pods for them; Knative 1.18.2, 1.19.7 and 1.20 do wait");
    notes_of(snapshot->state)->told_of_early_traffic = true;
}

static void notify_room(struct notifier *notifier, const struct snapshot *snapshot)
{
    struct revision_state *state = snapshot->state;
    const struct room *room = &state->autoscaler->rollout->room;
    bool refused = room->refusal == REFUSAL_QUOTA, crowded = snapshot->facts.rollout_input.incomplete;

    if (refused && !notes_of(state)->told_of_quota)
        notify_warning(
            notifier, state, "PodsRefused",
            "a quota leaves room for %d pods of this Service; the rest are ordered as room appears",
            room->pods);
    notes_of(state)->told_of_quota = refused;
    if (crowded && !notes_of(state)->told_of_siblings)
        notify_warning(notifier, state, "TooManyRevisions",
                       "more than %d related revisions have pods; rollouts do not count the pods of the rest",
                       MOST_SIBLINGS);
    notes_of(state)->told_of_siblings = crowded;
}

msec notify_holds(struct notifier *notifier, const struct snapshot *snapshot)
{
    struct revision_state *state = snapshot->state;
    const struct bound *minimum = &snapshot->plan.bounds[RULE_MIN_SCALE];
    msec overdue = snapshot->facts.created + snapshot->settings.progress_deadline;

    notify_delay(snapshot);
    notify_rollout_step(notifier, snapshot);
    notify_early_traffic(notifier, snapshot);
    notify_room(notifier, snapshot);
    if (!snapshot->facts.routes.unclaimed || !minimum->applies || notes_of(state)->told_of_unclaimed)
        return NEVER;
    if (snapshot->facts.now.mono < overdue)
        return overdue;

    char *message =
        xasprintf("No Route has claimed this revision, so it keeps its min-scale of %d %s.", minimum->pods,
                  minimum->until == NEVER ? "for ever; pending-min-scale-period would end that"
                                          : "until pending-min-scale-period ends");

    LOG(LOG_INFO, FIELDS(LOG_KEY(state->item.key)), "%s", message);
    record_event(notifier, state->objects[KIND_AUTOSCALER], false, "Unclaimed", message);
    notes_of(state)->told_of_unclaimed = true;
    free(message);
    return NEVER;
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
        record_event(place->notifier, service->objects[i], true, "InvalidAnnotation", message);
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
