#include "observe/shortage_report.h"

#include "base/log.h"
#include "observe/notes.h"

/* Reasons are compared by their address. */
static const char POOL_FULL[] = REASON_POOL_FULL;

static void notify_recovery(struct notifier *notifier, const struct snapshot *snapshot)
{
    const struct facts *facts = &snapshot->facts;
    char *message =
        xasprintf("%s: %d of %d are ready",
                  notes_of(snapshot->state)->missing.reason == POOL_FULL ? "no longer waits for room"
                                                                         : "no pod is missing any more",
                  facts->ready, facts->replicas);

    LOG(LOG_INFO, FIELDS(LOG_KEY(snapshot->state->item.key)), "%s", message);
    history_add(&notifier->histories, snapshot->state,
                (struct happening){facts->now.wall, UNSTATED, UNSTATED, CONDITION_PODS_AVAILABLE, message});
    free(message);
}

void shortage_notify(struct notifier *notifier, const struct snapshot *snapshot)
{
    struct revision_state *state = snapshot->state;
    struct conditions stored = state->autoscaler->object.conditions;
    const struct condition *missing = conditions_find(stored, CONDITION_PODS_AVAILABLE);
    const struct condition *limited = conditions_find(stored, CONDITION_SCALING_LIMITED);
    enum cause cause = missing ? cause_named(missing->reason) : CAUSE_NONE;
    bool pool_is_full = missing && streq(missing->reason, POOL_FULL);
    const char *reason = pool_is_full ? POOL_FULL : cause == CAUSE_NONE ? NULL : cause_name(cause);
    int32_t needed = pool_is_full ? snapshot->facts.pool.waits_for : snapshot->facts.replicas;
    struct notes *notes = notes_of(state);

    if (reason && reason != notes->missing.reason)
        notify_warning(notifier, state, "PodsUnavailable", "%s: %s", reason, missing->message);
    else if (!reason && notes->missing.reason)
        notify_recovery(notifier, snapshot);
    if (limited && !notes->told_of_maximum)
        notify_warning(notifier, state, CONDITION_SCALING_LIMITED, "%s", limited->message);
    notes->told_of_maximum = limited;
    notes->missing.reason = reason;
    notes->missing.pods = reason ? MAX(0, needed - snapshot->facts.ready) : 0;
}

void shortage_explain(cJSON *json, const struct snapshot *snapshot)
{
    int32_t demand = limited_demand(&snapshot->facts, &snapshot->plan);

    if (demand > 0)
        json_add_integer(cJSON_AddObjectToObject(json, "limited"), "demand", demand);
}
