#include "controller/status.h"

#include <stdio.h>

#include "controller/announce.h"
#include "controller/awake.h"
#include "controller/patch.h"
#include "controller/resources.h"

/* Ready sums up the ones before it, of which the earlier takes precedence. */
enum { ACTIVE, SKS_READY, INITIALIZED, READY, HEALTH, SCRAPABLE, PINNED, EDIT_COUNT };

/* The status that the plan asks for. It points into itself and into the cache. */
struct status {
    const char *service_name, *metrics_service_name;
    int32_t desired_scale, actual_scale, demand;
    struct condition_edit edits[EDIT_COUNT];
    struct condition conditions[EDIT_COUNT];
    struct pin_notice pin;
    char not_owned[384];
};

static const struct condition ACTIVITIES[] = {
    [ACTIVITY_QUEUED] = {.status = TRUTH_UNKNOWN,
                         .reason = "Queued",
                         .message =
                             "Requests to the target are being buffered as resources are provisioned."},
    [ACTIVITY_ACTIVE] = {.status = TRUTH_TRUE},
    [ACTIVITY_NO_TRAFFIC] = {.status = TRUTH_FALSE,
                             .reason = REASON_NO_TRAFFIC,
                             .message = MESSAGE_NO_TRAFFIC},
    [ACTIVITY_TIMED_OUT] = {.status = TRUTH_FALSE,
                            .reason = "TimedOut",
                            .message = "The target could not be activated."},
    [ACTIVITY_REPLACED] = {.status = TRUTH_FALSE,
                           .reason = "Replaced",
                           .message =
                               "The target never started and no route names it, so its pods were released."},
};

enum activity status_activity(const struct autoscaler *autoscaler)
{
    const struct condition *active = conditions_find(autoscaler->object.conditions, CONDITION_ACTIVE);
    bool started = conditions_true(autoscaler->object.conditions, CONDITION_INITIALIZED);

    if (!active || active->status == TRUTH_UNKNOWN || streq(active->reason, REASON_NOT_OWNED))
        return ACTIVITY_QUEUED;
    if (active->status == TRUTH_TRUE)
        return ACTIVITY_ACTIVE;
    if (!started && streq(active->reason, ACTIVITIES[ACTIVITY_REPLACED].reason))
        return ACTIVITY_REPLACED;
    /* Stock turns TimedOut into NoTraffic, but the Revision has failed all the same. */
    if (streq(active->reason, REASON_NO_TRAFFIC) && (started || !*autoscaler->service_name))
        return ACTIVITY_NO_TRAFFIC;
    return ACTIVITY_TIMED_OUT;
}

const struct condition *status_pin_notice(struct pin_notice *notice, int32_t total, msec ends)
{
    snprintf(notice->message, sizeof notice->message,
             "service-pinned-scale holds the Service at %d pods until %s.", total,
             ends == NEVER ? "it is removed" : format_timestamp(ends).text);
    notice->condition = (struct condition){
        .status = TRUTH_TRUE, .severity = "Info", .reason = "Pinned", .message = notice->message};
    return &notice->condition;
}

static struct condition active_condition(struct status *status, const struct view *view)
{
    const struct condition *health = status->edits[HEALTH].value;
    enum activity activity = view->plan.activity;
    bool asleep =
        activity == ACTIVITY_TIMED_OUT || (activity == ACTIVITY_NO_TRAFFIC && view->facts.replicas == 0);

    if (view->foreign != KIND_COUNT && activity != ACTIVITY_REPLACED) {
        snprintf(status->not_owned, sizeof status->not_owned,
                 "There is an existing %s \"%s\" that we do not own.", RESOURCES[view->foreign].kind,
                 view->entry->subject.name);
        return (struct condition){
            .status = TRUTH_FALSE, .reason = REASON_NOT_OWNED, .message = status->not_owned};
    }
    /* Knative uses this message as a format string, so it cannot be the kubelet's. */
    if (health && asleep && view->plan.started)
        return (struct condition){
            .status = TRUTH_FALSE,
            .reason = health->reason,
            .message = "The last wake-up failed. The ActivationHealthy condition has the details."};
    return ACTIVITIES[activity];
}

static struct condition sks_condition(const struct view *view)
{
    const struct sks *sks = view->entry->sks;

    if (!view->facts.networked)
        return (struct condition){.reason = "NotReady", .message = "No Private Service Name"};

    const struct condition *ready = conditions_find(sks->object.conditions, CONDITION_READY);

    if (ready && ready->status == TRUTH_TRUE && sks->object.observed_generation == sks->object.generation)
        return (struct condition){.status = TRUTH_TRUE};
    return (struct condition){.reason = "NotReady", .message = ready ? ready->message : ""};
}

static struct condition ready_condition(const struct condition conditions[READY])
{
    const struct condition *worst = &conditions[0];

    for (int i = 1; i < READY; i++)
        if (worst->status == TRUTH_TRUE)
            worst = &conditions[i];
    return *worst;
}

static const struct condition *scrapable_condition(struct condition *fresh, const struct view *view)
{
    const struct entry *entry = view->entry;
    const struct condition *stored =
        conditions_find(entry->autoscaler->object.conditions, CONDITION_PODS_SCRAPABLE);

    if (view->facts.blind_since == NEVER)
        return NULL;
    if (stored || !entry->awake->scrape_error)
        return stored;
    *fresh = (struct condition){.status = TRUTH_FALSE,
                                .severity = "Warning",
                                .reason = "ScrapeFailed",
                                .message = entry->awake->scrape_error};
    return fresh;
}

static void plan_conditions(struct status *status, const struct view *view)
{
    static const char *const TYPES[EDIT_COUNT] = {
        CONDITION_ACTIVE,      CONDITION_SKS_READY,          CONDITION_INITIALIZED,
        CONDITION_READY,       CONDITION_ACTIVATION_HEALTHY, CONDITION_PODS_SCRAPABLE,
        CONDITION_SCALE_PINNED};
    const struct share *pin = &view->facts.standing.pin;
    struct conditions stored = view->entry->autoscaler->object.conditions;
    struct condition *conditions = status->conditions;
    struct condition_edit *edits = status->edits;

    for (int i = 0; i < EDIT_COUNT; i++)
        edits[i] = (struct condition_edit){.type = TYPES[i], .value = &conditions[i]};
    edits[HEALTH].value =
        diagnose(&view->facts, view->symptom, conditions_find(stored, TYPES[HEALTH]), &conditions[HEALTH]);
    edits[SCRAPABLE].value = scrapable_condition(&conditions[SCRAPABLE], view);
    edits[PINNED].value = pin->route ? status_pin_notice(&status->pin, pin->total, pin->ends) : NULL;
    edits[ACTIVE].restamp = view->plan.restamp;
    conditions[ACTIVE] = active_condition(status, view);
    conditions[SKS_READY] = sks_condition(view);
    conditions[INITIALIZED] = (struct condition){.status = view->plan.started ? TRUTH_TRUE : TRUTH_UNKNOWN};
    conditions[READY] = ready_condition(conditions);
}

/* Returns whether the stored status differs. */
static bool plan_status(struct status *status, const struct view *view)
{
    const struct autoscaler *stored = view->entry->autoscaler;
    const struct sks *sks = view->entry->sks;
    const struct plan *plan = &view->plan;
    bool networked = view->facts.networked;

    if (!view->entry->deployment)
        return false;
    /* The names are never withdrawn: Knative would take the revision for one that has not started. */
    status->service_name = networked ? sks->service_name : stored->service_name;
    status->metrics_service_name = networked ? sks->private_service_name : stored->metrics_service_name;
    status->desired_scale = is_inactive(plan->activity) ? 0 : plan->replicas;
    status->actual_scale = view->facts.ready;
    status->demand = view->facts.standing.max.route ? plan->unclamped : UNSTATED;
    plan_conditions(status, view);
    return !streq(status->service_name, stored->service_name) ||
           !streq(status->metrics_service_name, stored->metrics_service_name) ||
           status->desired_scale != stored->desired_scale || status->actual_scale != stored->actual_scale ||
           status->demand != stored->published_demand ||
           stored->object.observed_generation != stored->object.generation ||
           conditions_differ(stored->object.conditions, status->edits, EDIT_COUNT);
}

static cJSON *demand_annotation(int32_t demand)
{
    char text[16];

    snprintf(text, sizeof text, "%d", demand);
    return demand == UNSTATED ? cJSON_CreateNull() : cJSON_CreateString(text);
}

static bool compose(struct subject *subject, UNUSED const cJSON *template, struct write *write)
{
    struct view view;
    struct status status;

    if (!view_make(&view, as_entry(subject)) || !plan_status(&status, &view))
        return false;

    const struct autoscaler *stored = view.entry->autoscaler;
    cJSON *json = patch_conditions(write, &stored->object, status.edits, EDIT_COUNT);

    cJSON_AddStringToObject(json, "serviceName", status.service_name);
    cJSON_AddStringToObject(json, "metricsServiceName", status.metrics_service_name);
    json_add_integer(json, "desiredScale", status.desired_scale);
    json_add_integer(json, "actualScale", status.actual_scale);
    json_add_integer(json, "observedGeneration", stored->object.generation);
    if (status.demand != stored->published_demand)
        cJSON_AddItemToObject(cJSON_AddObjectToObject(json, "annotations"), ANNOTATION_DEMAND,
                              demand_annotation(status.demand));
    if (status.edits[HEALTH].value == &status.conditions[HEALTH]) {
        write->rule = status.conditions[HEALTH].reason;
        write->reason = xstrdup(status.conditions[HEALTH].message);
    }
    return true;
}

static bool answered(struct subject *subject, const struct write *write, const struct kube_reply *reply)
{
    if (kube_ok(reply) && write->reason)
        announce_failure(as_entry(subject), write->rule, write->reason);
    return false;
}

void status_sync(const struct view *view)
{
    static const struct write_handler HANDLER = {compose, answered};
    struct status status;

    if (plan_status(&status, view))
        writer_request(&view->entry->subject, KIND_AUTOSCALER, &HANDLER, URGENCY_ROUTINE);
}
