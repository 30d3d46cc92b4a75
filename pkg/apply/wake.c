#include "apply/wake.h"

#include "apply/scale.h"
#include "base/clock.h"

/* The owner's time to act: enough to connect to it, and then enough for a busy one. */
#define TIME_TO_CONNECT 250
#define TIME_TO_WAKE SECOND
/* An activator repeats its report each second while a request waits. */
#define REPORT_LIFE (3 * SECOND)

static bool is_asleep(const struct revision_state *state)
{
    return revision_is_scalable(state) && state->deployment && state->deployment->replicas == 0 &&
           !state->deployment->object.deleting;
}

static bool is_waited_for(const struct revision_state *state, msec now)
{
    return now < state->waiting.until && is_asleep(state);
}

bool wake_note_request(struct revision_state *state, msec now)
{
    if (!is_asleep(state))
        return false;
    if (now >= state->waiting.until) {
        state->waiting.since = now;
        state->waiting.lacks_room = false;
    }
    state->waiting.until = now + REPORT_LIFE;
    return true;
}

void wake_forget_request(struct revision_state *state)
{
    state->waiting.until = 0;
}

/* Returns the pods to order, or 0. */
static int32_t plan_wake_up(struct snapshot *snapshot, const struct store *store,
                            struct revision_state *state)
{
    struct instant now = clock_now();

    if (!is_waited_for(state, now.mono))
        return 0;
    snapshot_gather(snapshot, store, state, now);
    snapshot->facts.stands_in = true;
    plan_first_request(&snapshot->plan, &snapshot->facts);
    state->waiting.lacks_room = snapshot->plan.rule == RULE_POOL && snapshot->plan.replicas == 0;
    return snapshot->plan.replicas;
}

/* A replica that was paused or cut off may know nothing of the owner's latest decisions, and those show in
 * the PodAutoscaler. So that is read first, and the write is conditional on the Deployment's version. */
static bool compose(struct write_context *context, struct work_item *item, const cJSON *autoscaler,
                    struct write *write)
{
    struct revision_state *state = as_revision_state(item);
    struct snapshot snapshot;
    struct buf reason = {0};
    int32_t pods = plan_wake_up(&snapshot, context->store, state);

    if (pods == 0)
        return false;
    if (!autoscaler) {
        *write = (struct write){
            .verb = KUBE_GET, .namespace = state->autoscaler->object.namespace, .name = item->name};
        return true;
    }
    if (version_of(autoscaler) != state->autoscaler->object.version)
        return false;
    buf_puts(&reason, "a request is waiting, and the replica that owns the revision has not woken it");
    if (snapshot.plan.rule != RULE_LOAD) {
        buf_puts(&reason, "; ");
        plan_put_reason(&reason, &snapshot.facts, &snapshot.plan);
    }
    scale_compose(context, &snapshot, pods, &reason, write);
    return true;
}

msec wake_sync(struct writer *writer, const struct store *store, struct revision_state *state,
               bool owner_in_reach)
{
    static const struct write_handler HANDLER = {KIND_DEPLOYMENT, compose, scale_answered};
    msec now = clock_mono(), since = state->waiting.since;
    struct snapshot snapshot;

    if (!is_waited_for(state, now))
        return NEVER;
    if (now < since + TIME_TO_CONNECT)
        return since + TIME_TO_CONNECT;
    if (now < since + TIME_TO_WAKE && owner_in_reach)
        return since + TIME_TO_WAKE;
    if (plan_wake_up(&snapshot, store, state) > 0)
        writer_request_without_lease(writer, &state->item, &HANDLER);
    return NEVER;
}
