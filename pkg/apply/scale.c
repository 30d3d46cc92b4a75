#include "apply/scale.h"

#include "apply/deletion_cost.h"
#include "apply/patch.h"
#include "base/clock.h"
#include "store/cache.h"

static bool is_due(const struct snapshot *snapshot)
{
    const struct plan *plan = &snapshot->plan;
    const struct deployment *deployment = snapshot->state->deployment;

    if (!deployment || deployment->object.deleting || plan->replicas == deployment->replicas)
        return false;
    if (plan->replicas > deployment->replicas)
        return true;
    /* The evidence goes with the pods, so the verdict is stored first. */
    if (plan->rule == RULE_TIMED_OUT || plan->rule == RULE_REPLACED)
        return snapshot->facts.activity == plan->activity;
    return snapshot->facts.now.mono >= deletion_cost_settles_at(snapshot);
}

static bool compose(struct write_context *context, struct work_item *item, UNUSED const cJSON *template,
                    struct write *write)
{
    struct snapshot snapshot;
    struct buf reason = {0};

    if (!snapshot_take(&snapshot, context->store, as_revision_state(item), clock_now()) || !is_due(&snapshot))
        return false;

    const struct object *deployment = &snapshot.state->deployment->object;

    json_add_integer(patch_spec(write, deployment), "replicas", snapshot.plan.replicas);
    write->subresource = context->scale_forbidden ? NULL : "scale";
    write->from = snapshot.facts.replicas;
    write->to = snapshot.plan.replicas;
    /* A scale-up must not lose to a change of status. But until this replica has written the count itself,
     * its cache may be behind the last owner's, and the write could really be a scale-down. */
    if (write->to > write->from && snapshot.state->tenure.has_scaled) {
        cJSON *metadata = cJSON_GetObjectItem(write->body, "metadata");

        cJSON_DeleteItemFromObject(metadata, "resourceVersion");
        cJSON_AddStringToObject(metadata, "uid", deployment->uid);
    }
    plan_put_reason(&reason, &snapshot.facts, &snapshot.plan);
    write->rule = rule_name(snapshot.plan.rule, &snapshot.facts);
    write->reason = buf_take(&reason);
    return true;
}

static bool answered(struct write_context *context, struct work_item *item, const struct write *write,
                     const struct kube_reply *reply)
{
    struct revision_state *state = as_revision_state(item);

    /* The role of Knative before 1.22 allows the Deployment, but not its scale; later ones, the reverse. */
    if (reply->status == 403 && strstr(json_text(JSON_AT(reply->body, "message")), "cannot patch")) {
        context->scale_forbidden = write->subresource;
        return write->subresource;
    }
    if (!kube_ok(reply))
        return false;
    state->tenure.has_scaled = true;
    cache_set_replicas(context->store, state, write->to, version_of(reply->body));
    deletion_cost_release(state);
    notify_scaled(context->notifier, state,
                  (struct change){write->from, write->to, write->rule, write->reason});
    return false;
}

void scale_sync(struct writer *writer, const struct snapshot *snapshot)
{
    static const struct write_handler HANDLER = {KIND_DEPLOYMENT, compose, answered};
    int32_t replicas = snapshot->facts.replicas;

    if (is_due(snapshot))
        writer_request(writer, &snapshot->state->item, &HANDLER,
                       replicas == 0                        ? URGENCY_WAKE
                       : snapshot->plan.replicas > replicas ? URGENCY_SCALE_UP
                                                            : URGENCY_SCALE_DOWN);
}
