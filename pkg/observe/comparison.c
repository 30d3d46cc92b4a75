#include "observe/comparison.h"

#include "observe/notes.h"

/* Two autoscalers decide at different moments, so only a difference that outlasts two decisions is real. */
#define DIFFERENCE_PATIENCE (2 * DECISION_PERIOD + SECOND)

msec compare_with_cluster(struct notifier *notifier, const struct snapshot *snapshot)
{
    struct revision_state *state = snapshot->state;
    struct notes *notes = notes_of(state);
    int32_t from = snapshot->facts.replicas, to = snapshot->plan.replicas;
    msec now = snapshot->facts.now.mono;
    struct buf reason = {0};

    if (from != notes->difference.from || to != notes->difference.to) {
        notes->difference.from = from;
        notes->difference.to = to;
        notes->difference.since = now;
    }
    if (from == to || !state->deployment || notes->difference.since == NEVER)
        return NEVER;
    if (now < notes->difference.since + DIFFERENCE_PATIENCE)
        return notes->difference.since + DIFFERENCE_PATIENCE;

    const char *rule = rule_name(snapshot->plan.rule, &snapshot->facts);

    plan_put_reason(&reason, &snapshot->facts, &snapshot->plan);
    log_change(state, "would scale", (struct change){from, to, rule, buf_text(&reason)});
    counters_add_difference(notifier->counters, rule);
    notes->difference.since = NEVER;
    buf_free(&reason);
    return NEVER;
}
