#include "observe/comparison.h"

#include "observe/notes.h"

static msec log_difference(struct notifier *notifier, const struct snapshot *snapshot)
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
    notify_change(notifier, state, "would scale", (struct change){from, to, rule, buf_text(&reason)});
    counters_add_difference(notifier->counters, rule);
    notes->difference.since = NEVER;
    buf_free(&reason);
    return NEVER;
}

/* Sleep, and a plan that keeps what it finds for want of knowledge, would agree with any autoscaler. */
static bool is_a_decision(const struct snapshot *snapshot)
{
    const struct plan *plan = &snapshot->plan;

    return snapshot->state->deployment && (plan->replicas > 0 || snapshot->facts.replicas > 0) &&
           plan->rule != RULE_RESTART && plan->rule != RULE_RESTART_GUARD && plan->rule != RULE_NO_SAMPLES &&
           plan->rule != RULE_BLIND;
}

/* The activators report to the other autoscaler alone, so a dry run does not see the requests that wait in
 * them. They can wait where no pod is ready or a containerConcurrency is set. If the cluster then adds more
 * pods than the visible load explains, those may be for them: for a panic, the window after it, and any
 * delay. */
static void note_unseen_load(const struct snapshot *snapshot)
{
    const struct facts *facts = &snapshot->facts;
    const struct settings *settings = facts->settings;
    const struct demand *demand = &facts->measured.demand;
    struct notes *notes = notes_of(snapshot->state);
    bool can_wait =
        facts->ready == 0 || (facts->proxy && snapshot->state->autoscaler->container_concurrency > 0);
    enum rule_kind kind = rule_kind(snapshot->plan.rule); /* holds and guards keep whatever they find */
    int32_t planned = kind == RULE_IS_HOLD || kind == RULE_IS_GUARD ? 0 : snapshot->plan.replicas;
    int32_t explained = MAX(planned, pods_for(fmax(demand->stable, demand->panic), settings->target));
    bool adds =
        notes->difference.has_begun && can_wait && facts->replicas > MAX(notes->difference.from, explained);
    bool still_waits = facts->now.mono < notes->difference.unseen_until && facts->ready < facts->replicas;

    if (adds || still_waits)
        notes->difference.unseen_until =
            facts->now.mono + 2 * settings->stable_window + settings->scale_down_delay;
    notes->difference.has_begun = true;
}

/* Plans follow events, so they are sampled at the rate of stock's decisions. */
static msec count_decision(struct verdict *verdict, const struct snapshot *snapshot)
{
    struct notes *notes = notes_of(snapshot->state);
    msec now = snapshot->facts.now.mono;

    if (!is_a_decision(snapshot)) {
        notes->difference.dispute = (struct dispute){0};
        return NEVER;
    }
    if (now >= notes->difference.next_sample) {
        if (now < notes->difference.unseen_until && snapshot->plan.replicas < snapshot->facts.replicas)
            verdict_set_apart(verdict, &notes->difference.dispute, snapshot);
        else
            verdict_count(verdict, &notes->difference.dispute, snapshot);
        notes->difference.next_sample = now + DECISION_PERIOD;
    }
    return notes->difference.next_sample;
}

msec compare_with_cluster(struct notifier *notifier, const struct snapshot *snapshot)
{
    note_unseen_load(snapshot);

    msec next_line = log_difference(notifier, snapshot),
         next_sample = count_decision(notifier->verdict, snapshot);

    return MIN(next_line, next_sample);
}
