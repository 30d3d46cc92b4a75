#include "summary/takeover.h"

#include "summary/summary.h"

/* A young revision learns fast, so what it has learned is stored more often. */
#define FIRST_SAVE_INTERVAL (10 * SECOND)
#define LONGEST_SAVE_INTERVAL (30 * MINUTE)

static bool has_long_past(const struct takeover *takeover)
{
    struct view view = plain_view(takeover->facts);

    return has_long_memory(&view);
}

static bool learns(const struct policy *policy)
{
    return policy && policy->save;
}

static int32_t replicas_of(const struct takeover *takeover)
{
    return MAX(takeover->facts->replicas, takeover->plan->replicas);
}

/* Without a history, a successor keeps all pods for a stable window. Unless the settings remember more, that
 * is as good as a history while the pods are those that the load or a floor asks for. */
static bool has_past(const struct takeover *takeover)
{
    enum rule_kind kind = rule_kind(takeover->plan->rule);

    return replicas_of(takeover) > 0 &&
           (has_long_past(takeover) || kind == RULE_IS_HOLD || kind == RULE_IS_GUARD);
}

/* Without a delay or a step, the history gets a write of its own only while a restart holds pods. A series of
 * restarts would otherwise hold them for ever. */
static bool needs_past(const struct takeover *takeover)
{
    enum rule rule = takeover->plan->rule;

    return has_past(takeover) &&
           (has_long_past(takeover) || rule == RULE_RESTART || rule == RULE_RESTART_GUARD);
}

static void take_past(struct past *past, const struct takeover *takeover)
{
    const struct facts *facts = takeover->facts;
    struct view view = plain_view(facts);
    struct mark inherited = facts->inherited;
    int32_t allowed = facts->measured.demand.allowed;

    *past = (struct past){.replicas = replicas_of(takeover), .load = replicas_of(takeover)};
    if (!has_past(takeover))
        return;
    past->load = allowed > 0 ? MAX(allowed, facts->settings->activation_scale) : 0;
    past_keep(past, MEMORY_UNKNOWN_LOAD, (struct peak){.marks = &inherited, .count = 1}, 0, 0, &view);
    if (takeover->tracker)
        tracker_add_past(takeover->tracker, &view, past);
}

static bool learned_is_outdated(const struct summary *stored, const struct takeover *takeover)
{
    const struct facts *facts = takeover->facts;
    msec interval =
        MIN(MAX((stored->written - facts->created) / 2, FIRST_SAVE_INTERVAL), LONGEST_SAVE_INTERVAL);

    if (!learns(facts->measured.policy.policy))
        return stored->learned && !learns(policy_for(facts->settings));
    return !stored->learned || (takeover->tracker && facts->now.mono >= stored->written + interval);
}

static enum summary_state compare(const struct summary *stored, const struct takeover *takeover)
{
    const struct past *old = &stored->past;
    const struct facts *facts = takeover->facts;
    struct view view = plain_view(facts);
    struct past current;

    take_past(&current, takeover);
    if (current.replicas == 0 && (old->replicas > 0 || !stored->learned))
        return SUMMARY_OUTDATED;
    if (!past_covers(old, &current))
        return SUMMARY_TOO_LOW;

    /* A load on the edge between two counts would cost a write at each decision, so a fall soon after a rise
     * must last for a few. It cannot wait longer: a successor adds its own window to that time. */
    bool settled = facts->now.mono >= takeover->raised_at + facts->settings->stable_window ||
                   current.lately < MIN(old->load, current.replicas);
    bool too_high = MIN(old->load, current.replicas) > current.load;
    bool has_stepped = old->replicas > current.replicas && memory_period(MEMORY_STEP, &view) > 0;

    if (needs_past(takeover) && (old->replicas < current.replicas || has_stepped || (too_high && settled)))
        return SUMMARY_OUTDATED;
    return learned_is_outdated(stored, takeover) ? SUMMARY_OUTDATED : SUMMARY_WILL_DO;
}

enum summary_state takeover_check(const struct takeover *takeover)
{
    const struct facts *facts = takeover->facts;

    if (facts->measured.load_unknown)
        return SUMMARY_WILL_DO;
    if (!*takeover->stored)
        return needs_past(takeover) || learns(facts->measured.policy.policy) ? SUMMARY_OUTDATED
                                                                             : SUMMARY_WILL_DO;

    struct summary stored;
    struct err err;
    enum summary_state state = summary_read(&stored, takeover->stored, takeover->uid, facts->now, &err)
                                   ? compare(&stored, takeover)
                                   : SUMMARY_OUTDATED;

    summary_free(&stored);
    return state;
}

char *takeover_summary(const struct takeover *takeover)
{
    struct view view = plain_view(takeover->facts);
    struct past past;

    if (takeover->facts->measured.load_unknown)
        return xstrdup(takeover->stored);

    char *learned = slot_save(&takeover->facts->measured.policy);

    if (!learned && !has_past(takeover))
        return xstrdup("");
    take_past(&past, takeover);

    char *text = summary_write(&past, learned, takeover->uid, &view);

    free(learned);
    return text;
}

static bool is_reliable(const struct past *past, msec absence, const struct view *view, struct err *err)
{
    if (view->replicas > past->replicas)
        return err_set(err, "pods have been added since it was written");
    if (absence_is_too_long(absence, view->settings))
        return err_set(err, "the load may have gone unmeasured for too long");
    return true;
}

int32_t takeover_resume(const struct autoscaler *autoscaler, msec absence, struct tracker *tracker,
                        const struct view *view, struct mark *inherited, struct err *err)
{
    struct summary summary;
    const struct past *past = &summary.past;
    bool reliable = summary_read(&summary, autoscaler->summary, autoscaler->object.uid, view->now, err) &&
                    is_reliable(past, absence, view, err);

    if (reliable) {
        tracker_take_past(tracker, past, view->now.mono);
        *inherited = past->of[MEMORY_UNKNOWN_LOAD].count > 0 ? past->of[MEMORY_UNKNOWN_LOAD].marks[0]
                                                             : (struct mark){0, LONG_AGO};
    }
    summary_free(&summary);
    return reliable ? past->replicas : UNSTATED;
}

bool takeover_learned(struct policy_slot *slot, const struct autoscaler *autoscaler, bool own,
                      struct instant now)
{
    struct summary summary = {0};
    struct err err;
    bool loaded = learns(slot->policy) &&
                  summary_read(&summary, autoscaler->summary, autoscaler->object.uid, now, &err) &&
                  summary.learned && slot->policy->load(slot->state, summary.learned, now, own);

    summary_free(&summary);
    return loaded;
}
