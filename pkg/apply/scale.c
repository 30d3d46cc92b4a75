#include "apply/scale.h"

#include "apply/deletion_cost.h"
#include "apply/patch.h"
#include "base/clock.h"
#include "store/cache.h"
#include "store/routes.h"

/* Two replicas that share a Service's maximum must not both take the last room. So each says in its
 * PodAutoscaler's status what it is about to order, and gives the other time to hear of it. */
#define TIME_TO_HEAR 500
#define LONGEST_WAIT_FOR_STATUS (3 * SECOND)

static bool must_announce(const struct snapshot *snapshot)
{
    const struct facts *facts = &snapshot->facts;

    return facts->routes.max_spans_replicas && snapshot->plan.replicas > MAX(1, facts->replicas);
}

int32_t scale_announcement(const struct snapshot *snapshot)
{
    int32_t ordered =
        MAX(snapshot->state->tenure.ordered, must_announce(snapshot) ? snapshot->plan.replicas : 0);

    return snapshot->facts.routes.max_spans_replicas && ordered > 0 ? ordered : UNSTATED;
}

/* A wake-up does not wait: a revision with load may have a first pod, whatever the maximum. */
static int32_t replicas_to_write(const struct snapshot *snapshot)
{
    return snapshot->facts.now.mono < scale_due_at(snapshot) && snapshot->facts.replicas == 0
               ? 1
               : snapshot->plan.replicas;
}

msec scale_due_at(const struct snapshot *snapshot)
{
    const struct revision_state *state = snapshot->state;
    int32_t replicas = snapshot->plan.replicas;

    if (!must_announce(snapshot))
        return deletion_cost_settles_at(snapshot);

    if (state->tenure.announcing_since == 0)
        return NEVER;
    return state->tenure.announcing_since +
           (state->autoscaler->published_order >= replicas ? TIME_TO_HEAR : LONGEST_WAIT_FOR_STATUS);
}

static bool is_due(const struct snapshot *snapshot)
{
    const struct plan *plan = &snapshot->plan;
    const struct deployment *deployment = snapshot->state->deployment;

    if (!deployment || deployment->object.deleting || plan->replicas == deployment->replicas)
        return false;
    if (deployment->replicas == 0)
        return true;
    /* The evidence goes with the pods, so the verdict is stored first. */
    if (plan->rule == RULE_TIMED_OUT || plan->rule == RULE_REPLACED)
        return snapshot->facts.activity == plan->activity;
    return snapshot->facts.now.mono >= scale_due_at(snapshot);
}

static bool compose(struct write_context *context, struct work_item *item, UNUSED const cJSON *template,
                    struct write *write)
{
    struct snapshot snapshot;
    struct buf reason = {0};

    as_revision_state(item)->tenure.ordered = 0;
    if (!snapshot_take(&snapshot, context->store, as_revision_state(item), clock_now()) || !is_due(&snapshot))
        return false;

    const struct object *deployment = &snapshot.state->deployment->object;

    write->subresource = context->scale_forbidden ? NULL : "scale";
    write->from = snapshot.facts.replicas;
    write->to = replicas_to_write(&snapshot);
    json_add_integer(patch_spec(write, deployment), "replicas", write->to);
    snapshot.state->tenure.ordered = write->to > write->from ? write->to : 0;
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

bool scale_answered(struct write_context *context, struct work_item *item, const struct write *write,
                    const struct kube_reply *reply)
{
    struct revision_state *state = as_revision_state(item);

    /* Without an answer, or after a time-out on the server, the write may still land. */
    if (reply->status != 0 && reply->status != 504) {
        state->tenure.ordered = 0;
        routes_queue_dependants(context->store, state);
    }
    /* The role of Knative before 1.22 allows the Deployment, but not its scale; later ones, the reverse. */
    if (reply->status == 403 && strstr(json_text(JSON_AT(reply->body, "message")), "cannot patch")) {
        context->scale_forbidden = write->subresource;
        return write->subresource;
    }
    if (!kube_ok(reply))
        return false;
    state->tenure.has_scaled = true;
    state->tenure.announcing_since = 0;
    state->tenure.at_zero = false;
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
    struct tenure *tenure = &snapshot->state->tenure;

    withdraw_regretted_scale_down(snapshot);
    if (!must_announce(snapshot))
        tenure->announcing_since = 0;
    else if (tenure->announcing_since == 0)
        tenure->announcing_since = snapshot->facts.now.mono;
    if (is_due(snapshot))
        writer_request(writer, &snapshot->state->item, &HANDLER,
                       replicas == 0                        ? URGENCY_WAKE
                       : snapshot->plan.replicas > replicas ? URGENCY_SCALE_UP
                                                            : URGENCY_SCALE_DOWN);
}
