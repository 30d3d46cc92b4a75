#include "observe/hold_report.h"

#include "base/log.h"
#include "observe/notes.h"
#include "plan/rollout_rules.h"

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
    notify_event(notifier, state->objects[KIND_AUTOSCALER], warning, reason, buf_text(&wait));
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
    notify_event(notifier, state->objects[KIND_AUTOSCALER], false, "Unclaimed", message);
    notes_of(state)->told_of_unclaimed = true;
    free(message);
    return NEVER;
}
