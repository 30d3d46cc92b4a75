#include "apply/status.h"

#include <stdio.h>

#include "apply/patch.h"
#include "base/clock.h"
#include "knative/resources.h"
#include "plan/standby_condition.h"
#include "summary/takeover.h"
#include "tracker/signal_set.h"

/* Ready sums up the ones before it, of which the earlier takes precedence. */
enum {
    ACTIVE,
    SKS_READY,
    INITIALIZED,
    READY,
    HEALTH,
    AVAILABLE,
    LIMITED,
    SCRAPABLE,
    SIGNALS,
    PINNED,
    GOAL_MET,
    STANDBY,
    EDIT_COUNT
};

/* The status that the plan asks for. It points into itself and into the store. */
struct status {
    const char *service_name, *metrics_service_name;
    int32_t desired_scale, actual_scale, demand, ordered;
    const struct rollout_status *rollout;
    enum summary_state summary; /* where all else is as stored */
    struct condition_edit edits[EDIT_COUNT];
    struct condition conditions[EDIT_COUNT];
    struct notice not_owned, available, limited, pin, standby;
    char missing_signals[2048];
};

const struct condition *status_pin_notice(struct notice *notice, int32_t total, msec ends)
{
    return notice_write(notice, TRUTH_TRUE, "Info", "Pinned",
                        "service-pinned-scale holds the Service at %d pods until %s.", total,
                        ends == NEVER ? "it is removed" : format_timestamp(ends).text);
}

static struct condition active_condition(struct status *status, const struct snapshot *snapshot)
{
    const struct condition *health = status->edits[HEALTH].value;
    enum activity activity = snapshot->plan.activity;
    bool asleep =
        activity == ACTIVITY_TIMED_OUT || (activity == ACTIVITY_NO_TRAFFIC && snapshot->facts.replicas == 0);

    if (snapshot->foreign != KIND_COUNT && activity != ACTIVITY_REPLACED)
        return *notice_write(&status->not_owned, TRUTH_FALSE, NULL, REASON_NOT_OWNED,
                             "There is an existing %s \"%s\" that we do not own.",
                             RESOURCES[snapshot->foreign].kind, snapshot->state->item.name);
    /* Knative uses this message as a format string, so it cannot be the kubelet's. */
    if (health && asleep && snapshot->plan.started)
        return (struct condition){
            .status = TRUTH_FALSE,
            .reason = health->reason,
            .message = "The last wake-up failed. The ActivationHealthy condition has the details."};
    /* The Event expires, and a blocked rollout may wait for days. Knative copies this to the Revision. */
    if (activity == ACTIVITY_QUEUED && snapshot->facts.rollout.status.rollout.step == STEP_BLOCKED)
        return (struct condition){
            .reason = "RolloutBlocked",
            .message = "The rollout cannot keep its budget, and waits. kpad explain says what to change."};
    return activity_condition(activity);
}

static struct condition sks_condition(const struct snapshot *snapshot)
{
    const struct sks *sks = snapshot->state->sks;

    if (!snapshot->facts.networked)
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

static const struct condition *scrapable_condition(struct condition *fresh, const struct snapshot *snapshot)
{
    const struct revision_state *state = snapshot->state;
    const struct condition *stored =
        conditions_find(state->autoscaler->object.conditions, CONDITION_PODS_SCRAPABLE);

    if (snapshot->facts.measured.blind_since == NEVER)
        return NULL;
    if (stored || !snapshot->facts.measured.scrape_error)
        return stored;
    *fresh = (struct condition){.status = TRUTH_FALSE,
                                .severity = "Warning",
                                .reason = "ScrapeFailed",
                                .message = snapshot->facts.measured.scrape_error};
    return fresh;
}

/* It has the reason of the first signal that is missing, and the details of as many as fit. */
static const struct condition *signals_condition(struct status *status, const struct signal_set *set)
{
    struct buf message = {.limit = sizeof status->missing_signals - 1};
    const char *reason = NULL;

    for (size_t i = 0; set && i < set->list->count; i++) {
        const struct signal_state *signal = &set->signals[i];

        if (!signal->reason)
            continue;
        buf_printf(&message, "%sNo pod has a value for %s: %s.", reason ? " " : "", signal->spec->name,
                   signal->detail);
        reason = reason ? reason : signal->reason;
    }
    memcpy(status->missing_signals, buf_text(&message), message.length + 1);
    buf_free(&message);
    status->conditions[SIGNALS] = (struct condition){
        .status = TRUTH_FALSE, .severity = "Warning", .reason = reason, .message = status->missing_signals};
    return reason ? &status->conditions[SIGNALS] : NULL;
}

static void plan_conditions(struct status *status, const struct snapshot *snapshot)
{
    static const char *const TYPES[EDIT_COUNT] = {
        CONDITION_ACTIVE,          CONDITION_SKS_READY,          CONDITION_INITIALIZED,
        CONDITION_READY,           CONDITION_ACTIVATION_HEALTHY, CONDITION_PODS_AVAILABLE,
        CONDITION_SCALING_LIMITED, CONDITION_PODS_SCRAPABLE,     CONDITION_SIGNALS_AVAILABLE,
        CONDITION_SCALE_PINNED,    CONDITION_WAIT_GOAL_MET,      CONDITION_STANDBY_READY};
    const struct share *pin = &snapshot->facts.routes.pin;
    const struct shortage *shortage = &snapshot->state->shortage;
    struct conditions stored = snapshot->state->autoscaler->object.conditions;
    struct condition *conditions = status->conditions;
    struct condition_edit *edits = status->edits;

    for (int i = 0; i < EDIT_COUNT; i++)
        edits[i] = (struct condition_edit){.type = TYPES[i], .value = &conditions[i]};
    edits[HEALTH].value = diagnose(&snapshot->facts, snapshot->symptom,
                                   conditions_find(stored, TYPES[HEALTH]), &conditions[HEALTH]);
    edits[AVAILABLE].value = shortage_of_pods(shortage, &snapshot->facts, snapshot->hindrance,
                                              conditions_find(stored, TYPES[AVAILABLE]), &status->available);
    edits[LIMITED].value = shortage_by_maximum(shortage, &snapshot->facts, &snapshot->plan,
                                               conditions_find(stored, TYPES[LIMITED]), &status->limited);
    edits[SCRAPABLE].value = scrapable_condition(&conditions[SCRAPABLE], snapshot);
    edits[SIGNALS].value = signals_condition(status, snapshot->facts.measured.signals);
    edits[PINNED].value = pin->route ? status_pin_notice(&status->pin, pin->total, pin->ends) : NULL;
    edits[GOAL_MET].value = snapshot->facts.measured.demand.outlook.missed;
    edits[STANDBY].value = standby_condition(&snapshot->facts, &snapshot->plan, &status->standby);
    edits[ACTIVE].restamp = snapshot->plan.restamp;
    conditions[ACTIVE] = active_condition(status, snapshot);
    conditions[SKS_READY] = sks_condition(snapshot);
    conditions[INITIALIZED] =
        (struct condition){.status = snapshot->plan.started ? TRUTH_TRUE : TRUTH_UNKNOWN};
    conditions[READY] = ready_condition(conditions);
}

/* Returns whether the stored status differs. */
static bool plan_status(struct status *status, const struct snapshot *snapshot)
{
    const struct autoscaler *stored = snapshot->state->autoscaler;
    const struct sks *sks = snapshot->state->sks;
    const struct plan *plan = &snapshot->plan;
    bool networked = snapshot->facts.networked;
    int32_t ordered =
        MAX(snapshot->state->writes.ordered, snapshot_order(snapshot).announces ? plan->replicas : 0);

    /* The names are never withdrawn: Knative would take the revision for one that has not started. */
    status->service_name = networked ? sks->service_name : stored->service_name;
    status->metrics_service_name = networked ? sks->private_service_name : stored->metrics_service_name;
    status->desired_scale = is_inactive(plan->activity) ? 0 : plan->replicas;
    status->actual_scale = snapshot->facts.ready;
    status->demand = snapshot->facts.routes.max.route ? plan->unclamped : UNSTATED;
    status->rollout = &snapshot->facts.rollout.status;
    status->ordered = snapshot->facts.routes.max_spans_replicas && ordered > 0 ? ordered : UNSTATED;
    plan_conditions(status, snapshot);
    return !streq(status->service_name, stored->service_name) ||
           !streq(status->metrics_service_name, stored->metrics_service_name) ||
           status->desired_scale != stored->desired_scale || status->actual_scale != stored->actual_scale ||
           status->demand != stored->published_demand || status->ordered != stored->published_order ||
           !rollout_status_equal(status->rollout, stored->rollout) ||
           stored->object.observed_generation != stored->object.generation ||
           conditions_differ(stored->object.conditions, status->edits, EDIT_COUNT);
}

/* Adds a change of one of the status's annotations to a patch. Takes the value; null removes it. */
static void publish(cJSON *status, const char *key, cJSON *value)
{
    cJSON *annotations = cJSON_GetObjectItem(status, "annotations");

    cJSON_AddItemToObject(annotations ? annotations : cJSON_AddObjectToObject(status, "annotations"), key,
                          value);
}

static void publish_count(cJSON *status, const char *key, int32_t count, int32_t stored)
{
    char text[16];

    snprintf(text, sizeof text, "%d", count);
    if (count != stored)
        publish(status, key, count == UNSTATED ? cJSON_CreateNull() : cJSON_CreateString(text));
}

static void add_annotations(cJSON *json, const struct status *status, const struct autoscaler *stored)
{
    publish_count(json, ANNOTATION_DEMAND, status->demand, stored->published_demand);
    publish_count(json, ANNOTATION_ORDERED, status->ordered, stored->published_order);
    if (!rollout_status_equal(status->rollout, stored->rollout))
        publish(json, ANNOTATION_ROLLOUT, rollout_status_encode(status->rollout));
}

static struct takeover takeover_of(const struct snapshot *snapshot)
{
    const struct revision_state *state = snapshot->state;

    return (struct takeover){state->autoscaler->summary,
                             state->autoscaler->object.uid,
                             state->tracker,
                             &snapshot->facts,
                             &snapshot->plan,
                             state->summary_raised_at};
}

/* The summary goes with every write of the status, and seldom needs one of its own. */
static void add_summary(cJSON *json, const struct snapshot *snapshot)
{
    struct takeover takeover = takeover_of(snapshot);
    char *text = takeover_summary(&takeover);

    if (!streq(text, takeover.stored))
        publish(json, ANNOTATION_SUMMARY, *text ? cJSON_CreateString(text) : cJSON_CreateNull());
    free(text);
}

/* For those who may read the object, but cannot ask the daemon. It is never worth a write of its own. Another
 * autoscaler would leave it behind, which the desiredScale in it shows. */
static void add_reason(cJSON *json, const struct status *status, const struct snapshot *snapshot)
{
    const struct facts *facts = &snapshot->facts;
    struct buf reason = {0}, text = {0};

    plan_put_reason(&reason, facts, &snapshot->plan);
    buf_printf(&text, "{\"time\":\"%s\",\"desiredScale\":%d,\"replicas\":%d,\"rule\":\"%s\",\"reason\":",
               format_timestamp(facts->now.wall).text, status->desired_scale, snapshot->plan.replicas,
               rule_name(snapshot->plan.rule, facts));
    buf_put_json(&text, buf_text(&reason));
    buf_puts(&text, "}");
    publish(json, ANNOTATION_REASON, cJSON_CreateString(buf_text(&text)));
    buf_free(&reason);
    buf_free(&text);
}

/* Returns whether there is anything to write. */
static bool plan_write(struct status *status, const struct snapshot *snapshot)
{
    if (!snapshot->state->deployment)
        return false;
    status->summary = SUMMARY_WILL_DO;
    if (plan_status(status, snapshot))
        return true;

    struct takeover takeover = takeover_of(snapshot);

    status->summary = takeover_check(&takeover);
    return status->summary != SUMMARY_WILL_DO;
}

static bool compose(struct write_context *context, struct work_item *item, UNUSED const cJSON *template,
                    struct write *write)
{
    struct snapshot snapshot;
    struct status status;

    if (!snapshot_take(&snapshot, context->store, as_revision_state(item), clock_now()) ||
        !plan_write(&status, &snapshot))
        return false;

    const struct autoscaler *stored = snapshot.state->autoscaler;
    cJSON *json = patch_conditions(write, &stored->object, status.edits, EDIT_COUNT);

    cJSON_AddStringToObject(json, "serviceName", status.service_name);
    cJSON_AddStringToObject(json, "metricsServiceName", status.metrics_service_name);
    json_add_integer(json, "desiredScale", status.desired_scale);
    json_add_integer(json, "actualScale", status.actual_scale);
    json_add_integer(json, "observedGeneration", stored->object.generation);
    add_annotations(json, &status, stored);
    add_summary(json, &snapshot);
    add_reason(json, &status, &snapshot);
    if (status.summary == SUMMARY_TOO_LOW)
        snapshot.state->summary_raised_at = snapshot.facts.now.mono;
    if (status.edits[HEALTH].value == &status.conditions[HEALTH]) {
        write->rule = status.conditions[HEALTH].reason;
        write->reason = xstrdup(status.conditions[HEALTH].message);
    }
    return true;
}

static bool answered(struct write_context *context, struct work_item *item, const struct write *write,
                     const struct kube_reply *reply)
{
    if (kube_ok(reply) && write->reason)
        notify_failure(context->notifier, as_revision_state(item), write->rule, write->reason);
    return false;
}

void status_sync(struct writer *writer, const struct snapshot *snapshot)
{
    static const struct write_handler HANDLER = {KIND_AUTOSCALER, compose, answered};
    struct status status;

    if (plan_write(&status, snapshot))
        writer_request(writer, &snapshot->state->item, &HANDLER, URGENCY_ROUTINE);
}
