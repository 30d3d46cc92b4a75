#include "tracker/past.h"

/* A plain restart takes up to this long, counted from the last renewal of the Lease. */
#define SHORTEST_ABSENCE (10 * SECOND)

msec memory_period(enum memory memory, const struct view *view)
{
    const struct settings *settings = view->settings;
    msec delay = view->unreachable ? 0 : settings->scale_down_delay;
    msec step = view->unreachable ? 0 : settings->scale_down_step.period;

    switch (memory) {
    case MEMORY_STEP:
        return step;
    case MEMORY_EARLIER_LOAD:
        return settings->stable_window + delay;
    case MEMORY_UNKNOWN_LOAD:
        return settings->stable_window + MAX(delay, step);
    default:
        return delay;
    }
}

bool has_long_memory(const struct view *view)
{
    return memory_period(MEMORY_DELAY, view) > 0 || memory_period(MEMORY_STEP, view) > 0;
}

void past_keep(struct past *past, enum memory memory, struct peak peak, int32_t above, msec later,
               const struct view *view)
{
    struct mark *kept = past->of[memory].marks;
    msec period = memory_period(memory, view), group_ends = LONG_AGO;
    /* An expired mark still holds its pods until the next decision, up to a period later. */
    msec oldest = view->now.mono - period - DECISION_PERIOD;
    msec grain = peak.count > PAST_MARKS ? (period + 2 * DECISION_PERIOD) / (PAST_MARKS - 1) : 0;
    size_t count = 0;

    for (size_t i = 0; period > 0 && i < peak.count && peak.marks[i].pods > above; i++) {
        struct mark mark = {peak.marks[i].pods, peak.marks[i].at + later};

        if (mark.at <= oldest)
            continue;
        if (count > 0)
            mark.at = MAX(mark.at, kept[count - 1].at);
        if (mark.at < group_ends || count == PAST_MARKS) {
            kept[count - 1].at = mark.at;
        } else {
            kept[count++] = mark;
            group_ends = mark.at + grain;
        }
    }
    past->of[memory].count = count;
}

void past_restore(const struct past *past, enum memory memory, struct peak *peak, msec earlier, msec now)
{
    for (size_t i = 0; i < past->of[memory].count; i++) {
        struct mark mark = past->of[memory].marks[i];

        peak_note(peak, (struct mark){mark.pods, MIN(mark.at, now) - earlier});
    }
}

static bool covers_mark(const struct past *stored, enum memory memory, struct mark mark)
{
    /* A successor counts the stored load from its own start, which is later than any mark. */
    if (memory != MEMORY_STEP && stored->load >= mark.pods)
        return true;
    for (size_t i = 0; i < stored->of[memory].count; i++)
        if (stored->of[memory].marks[i].pods >= mark.pods &&
            stored->of[memory].marks[i].at >= mark.at - CLOCK_JITTER)
            return true;
    return false;
}

/* Pods beyond the stored replicas need no cover: a successor that finds them distrusts the whole history. */
bool past_covers(const struct past *stored, const struct past *current)
{
    for (enum memory memory = 0; memory < MEMORY_COUNT; memory++) {
        for (size_t i = 0; i < current->of[memory].count; i++) {
            struct mark mark = current->of[memory].marks[i];

            if (memory != MEMORY_STEP)
                mark.pods = MIN(mark.pods, stored->replicas);
            if (!covers_mark(stored, memory, mark))
                return false;
        }
    }
    return stored->load >= MIN(current->load, stored->replicas);
}

bool absence_is_too_long(msec absence, const struct settings *settings)
{
    return absence > MAX(settings->stable_window, SHORTEST_ABSENCE);
}
