#include "controller/scale.h"

#include "base/clock.h"
#include "controller/announce.h"
#include "controller/awake.h"
#include "controller/cache.h"
#include "controller/last_checks.h"
#include "controller/metrics.h"
#include "controller/patch.h"
#include "scaling/reason.h"

static bool is_due(const struct view *view, bool its_turn)
{
    const struct plan *plan = &view->plan;
    const struct deployment *deployment = view->entry->deployment;

    if (!deployment || deployment->object.deleting || plan->replicas == deployment->replicas)
        return false;
    if (plan->replicas > deployment->replicas)
        return true;
    /* The evidence goes with the pods, so the verdict is stored first. */
    if (plan->rule == RULE_TIMED_OUT || plan->rule == RULE_REPLACED)
        return view->facts.activity == plan->activity;
    return !last_checks_delay_scale_down(view, its_turn);
}

static bool compose(struct subject *subject, UNUSED const cJSON *template, struct write *write)
{
    struct view view;
    struct buf reason = {0};

    if (!view_make(&view, as_entry(subject)) || !is_due(&view, true))
        return false;

    const struct object *deployment = &view.entry->deployment->object;

    json_add_integer(patch_spec(write, deployment), "replicas", view.plan.replicas);
    write->subresource = subject->controller->scale_forbidden ? NULL : "scale";
    write->from = view.facts.replicas;
    write->to = view.plan.replicas;
    /* A scale-up must not lose to a change of status. But until this replica has written the count itself,
     * its cache may be behind the last owner's, and the write could really be a scale-down. */
    if (write->to > write->from && view.entry->has_scaled) {
        cJSON *metadata = cJSON_GetObjectItem(write->body, "metadata");

        cJSON_DeleteItemFromObject(metadata, "resourceVersion");
        cJSON_AddStringToObject(metadata, "uid", deployment->uid);
    }
    plan_put_reason(&reason, &view.facts, &view.plan);
    write->rule = rule_name(view.plan.rule, &view.facts);
    write->reason = buf_take(&reason);
    return true;
}

static bool answered(struct subject *subject, const struct write *write, const struct kube_reply *reply)
{
    struct controller *controller = subject->controller;
    struct entry *entry = as_entry(subject);

    /* The role of Knative before 1.22 allows the Deployment, but not its scale; later ones, the reverse. */
    if (reply->status == 403 && strstr(json_text(JSON_AT(reply->body, "message")), "cannot patch")) {
        controller->scale_forbidden = write->subresource;
        return write->subresource;
    }
    if (!kube_ok(reply))
        return false;
    entry->has_scaled = true;
    cache_set_replicas(entry, write->to, version_of(reply->body));
    if (entry->awake)
        entry->awake->priced = LONG_AGO;
    if (entry->awake && entry->awake->woken > 0) {
        histogram_observe(&controller->counters.wake_seconds, clock_mono_seconds() - entry->awake->woken);
        entry->awake->woken = 0;
    }
    announce_scaled(entry, write);
    return false;
}

void scale_sync(const struct view *view)
{
    static const struct write_handler HANDLER = {compose, answered};
    int32_t replicas = view->facts.replicas;

    if (is_due(view, false))
        writer_request(&view->entry->subject, KIND_DEPLOYMENT, &HANDLER,
                       replicas == 0                    ? URGENCY_WAKE
                       : view->plan.replicas > replicas ? URGENCY_SCALE_UP
                                                        : URGENCY_SCALE_DOWN);
}
