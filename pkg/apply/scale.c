#include "apply/scale.h"

#include "apply/deletion_cost.h"
#include "apply/patch.h"
#include "base/clock.h"
#include "store/cache.h"
#include "store/routes.h"

static bool is_due(const struct snapshot *snapshot)
{
    const struct deployment *deployment = snapshot->state->deployment;

    return deployment && !deployment->object.deleting &&
           snapshot_order(snapshot).replicas != deployment->replicas;
}

void scale_compose(const struct write_context *context, const struct snapshot *snapshot, int32_t replicas,
                   struct buf *reason, struct write *write)
{
    write->subresource = context->scale_forbidden ? NULL : "scale";
    write->from = snapshot->facts.replicas;
    write->to = replicas;
    write->rule = rule_name(snapshot->plan.rule, &snapshot->facts);
    write->reason = buf_take(reason);
    json_add_integer(patch_spec(write, &snapshot->state->deployment->object), "replicas", replicas);
}

static bool compose(struct write_context *context, struct work_item *item, UNUSED const cJSON *template,
                    struct write *write)
{
    struct snapshot snapshot;
    struct buf reason = {0};

    as_revision_state(item)->writes.ordered = 0;
    if (!snapshot_take(&snapshot, context->store, as_revision_state(item), clock_now()) || !is_due(&snapshot))
        return false;

    plan_put_reason(&reason, &snapshot.facts, &snapshot.plan);
    scale_compose(context, &snapshot, snapshot_order(&snapshot).replicas, &reason, write);
    snapshot.state->writes.ordered = write->to > write->from ? write->to : 0;
    /* A scale-up must not lose to a change of status. But until this replica has written the count itself,
     * its cache may be behind the last owner's, and the write could really be a scale-down. */
    if (write->to > write->from && snapshot.state->writes.count > 0) {
        cJSON *metadata = cJSON_GetObjectItem(write->body, "metadata");

        cJSON_DeleteItemFromObject(metadata, "resourceVersion");
        cJSON_AddStringToObject(metadata, "uid", snapshot.state->deployment->object.uid);
    }
    return true;
}

bool scale_answered(struct write_context *context, struct work_item *item, const struct write *write,
                    const struct kube_reply *reply)
{
    struct revision_state *state = as_revision_state(item);

    /* Without an answer, or after a time-out on the server, the write may still land. */
    if (reply->status != 0 && reply->status != 504) {
        state->writes.ordered = 0;
        routes_queue_dependants(context->store, state);
    }
    /* The role of Knative before 1.22 allows the Deployment, but not its scale; later ones, the reverse. */
    if (reply->status == 403 && strstr(json_text(JSON_AT(reply->body, "message")), "cannot patch")) {
        context->scale_forbidden = write->subresource;
        return write->subresource;
    }
    if (!kube_ok(reply))
        return false;
    state->writes.count++;
    state->writes.announcing_since = 0;
    cache_set_replicas(context->store, state, write->to, version_of(reply->body));
    deletion_cost_release(state);
    notify_scaled(context->notifier, state,
                  (struct change){write->from, write->to, write->rule, write->reason});
    return false;
}

/* Load may return while a scale-down waits in an admission webhook. */
static void withdraw_regretted_scale_down(const struct snapshot *snapshot)
{
    struct work_item *item = &snapshot->state->item;
    const struct write *write = writer_write_in_flight(item, KIND_DEPLOYMENT);

    if (write && write->to < snapshot->facts.replicas && write->to < snapshot->plan.replicas)
        writer_withdraw(item, KIND_DEPLOYMENT);
}

void scale_sync(struct writer *writer, const struct snapshot *snapshot)
{
    static const struct write_handler HANDLER = {KIND_DEPLOYMENT, compose, scale_answered};
    int32_t replicas = snapshot->facts.replicas;
    struct scale_writes *writes = &snapshot->state->writes;

    withdraw_regretted_scale_down(snapshot);
    if (!snapshot_order(snapshot).announces)
        writes->announcing_since = 0;
    else if (writes->announcing_since == 0)
        writes->announcing_since = snapshot->facts.now.mono;
    if (is_due(snapshot))
        writer_request(writer, &snapshot->state->item, &HANDLER,
                       replicas == 0                        ? URGENCY_WAKE
                       : snapshot->plan.replicas > replicas ? URGENCY_SCALE_UP
                                                            : URGENCY_SCALE_DOWN);
}
