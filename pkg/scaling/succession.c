#include "scaling/succession.h"

#include "scaling/goal_summary.h"
#include "scaling/summary.h"

/* A young revision learns fast, so its wait goal is stored more often. */
#define FIRST_GOAL_INTERVAL (10 * SECOND)
#define LONGEST_GOAL_INTERVAL (30 * MINUTE)

static int32_t replicas_of(const struct succession *succession)
{
    return MAX(succession->facts->replicas, succession->plan->replicas);
}

/* Without a history, a successor keeps all pods for a stable window. Unless the settings remember more, that
 * is as good as a history while the pods are those that the load or a floor asks for. */
static bool has_past(const struct succession *succession)
{
    enum rule_kind kind = rule_kind(succession->plan->rule);

    return replicas_of(succession) > 0 &&
           (has_long_memory(succession->facts) || kind == RULE_IS_HOLD || kind == RULE_IS_GUARD);
}

/* Otherwise it is only worth a write of its own where one restart after another would keep pods for ever. */
static bool needs_past(const struct succession *succession)
{
    enum rule rule = succession->plan->rule;

    return has_past(succession) &&
           (has_long_memory(succession->facts) || rule == RULE_RESTART || rule == RULE_RESTART_GUARD);
}

static void take_past(struct past *past, const struct succession *succession)
{
    const struct facts *facts = succession->facts;
    struct mark inherited = facts->inherited;
    int32_t allowed = facts->demand.allowed;

    *past = (struct past){.replicas = replicas_of(succession), .load = replicas_of(succession)};
    if (!has_past(succession))
        return;
    past->load = allowed > 0 ? MAX(allowed, facts->settings->activation_scale) : 0;
    past_keep(past, MEMORY_UNKNOWN_LOAD, (struct peak){.marks = &inherited, .count = 1}, 0, 0, facts);
    if (succession->tracker)
        tracker_add_past(succession->tracker, facts, past);
}

static bool goal_is_outdated(const struct summary *stored, const struct succession *succession)
{
    const struct facts *facts = succession->facts;
    msec interval =
        MIN(MAX((stored->written - facts->created) / 2, FIRST_GOAL_INTERVAL), LONGEST_GOAL_INTERVAL);

    if (!facts->goal)
        return stored->goal && !has_wait_goal(facts->settings);
    return !stored->goal || (succession->tracker && facts->now.mono >= stored->written + interval);
}

static enum summary_state compare(const struct summary *stored, const struct succession *succession)
{
    const struct past *old = &stored->past;
    const struct facts *facts = succession->facts;
    struct past current;

    take_past(&current, succession);
    if (current.replicas == 0 && (old->replicas > 0 || !stored->goal))
        return SUMMARY_OUTDATED;
    if (!past_covers(old, &current))
        return SUMMARY_TOO_LOW;

    /* A load on the edge between two counts would otherwise cost a write at each decision. */
    bool settled = facts->now.mono >= succession->raised_at + facts->settings->stable_window;
    bool too_high = MIN(old->load, current.replicas) > current.load;
    bool has_stepped = old->replicas > current.replicas && memory_period(MEMORY_STEP, facts) > 0;

    if (needs_past(succession) && (old->replicas < current.replicas || has_stepped || (too_high && settled)))
        return SUMMARY_OUTDATED;
    return goal_is_outdated(stored, succession) ? SUMMARY_OUTDATED : SUMMARY_WILL_DO;
}

enum summary_state succession_check(const struct succession *succession)
{
    const struct facts *facts = succession->facts;

    if (facts->load_unknown)
        return SUMMARY_WILL_DO;
    if (!*succession->stored)
        return needs_past(succession) || facts->goal ? SUMMARY_OUTDATED : SUMMARY_WILL_DO;

    struct summary stored;
    struct err err;
    enum summary_state state = summary_read(&stored, succession->stored, succession->uid, facts->now, &err)
                                   ? compare(&stored, succession)
                                   : SUMMARY_OUTDATED;

    summary_free(&stored);
    return state;
}

/* A revision that has slept since this owner took over has its goal in the stored summary alone. */
static void put_goal(struct buf *out, const struct succession *succession)
{
    const struct facts *facts = succession->facts;
    struct summary stored;
    struct err err;

    if (facts->goal) {
        goal_summary_write(out, facts->goal);
    } else if (has_wait_goal(facts->settings)) {
        if (summary_read(&stored, succession->stored, succession->uid, facts->now, &err) && stored.goal)
            buf_puts(out, stored.goal);
        summary_free(&stored);
    }
}

char *succession_summary(const struct succession *succession)
{
    struct past past;
    struct buf goal = {0};

    if (succession->facts->load_unknown)
        return xstrdup(succession->stored);
    put_goal(&goal, succession);
    if (!goal.data && !has_past(succession))
        return xstrdup("");
    take_past(&past, succession);

    char *text = summary_write(&past, goal.data, succession->uid, succession->facts);

    buf_free(&goal);
    return text;
}

static bool is_reliable(const struct past *past, msec absence, const struct facts *facts, struct err *err)
{
    if (facts->replicas > past->replicas)
        return err_set(err, "pods have been added since it was written");
    if (absence_is_too_long(absence, facts->settings))
        return err_set(err, "the load may have gone unmeasured for too long");
    return true;
}

int32_t succession_resume(const char *stored, const char *uid, msec absence, struct tracker *tracker,
                          struct facts *facts, struct err *err)
{
    struct summary summary;
    const struct past *past = &summary.past;
    bool reliable =
        summary_read(&summary, stored, uid, facts->now, err) && is_reliable(past, absence, facts, err);

    if (reliable) {
        tracker_take_past(tracker, past, facts->now.mono);
        tracker_add_facts(tracker, facts);
        facts->inherited = past->of[MEMORY_UNKNOWN_LOAD].count > 0 ? past->of[MEMORY_UNKNOWN_LOAD].marks[0]
                                                                   : (struct mark){0, LONG_AGO};
    }
    summary_free(&summary);
    return reliable ? past->replicas : UNSTATED;
}

struct goal_state *succession_goal(const char *stored, const char *uid, struct instant now)
{
    struct goal_state *goal = xcalloc(1, sizeof *goal);
    struct summary summary;
    struct err err;
    bool known = summary_read(&summary, stored, uid, now, &err) && summary.goal &&
                 goal_summary_read(goal, summary.goal);

    /* A pod may be waiting for the next request. The last one is not stored, and may have come just now. */
    goal->model.has_had_request = summary.past.load > 0;
    summary_free(&summary);
    if (known)
        return goal;
    free(goal);
    return NULL;
}
