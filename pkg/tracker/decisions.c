#include "tracker/decisions.h"

void decisions_free(struct decisions *decisions)
{
    peak_free(&decisions->results);
    peak_free(&decisions->replica_counts);
    peak_free(&decisions->earlier_loads);
}

/* The delay counts whole decision periods of the clock, this one included. The results that it has let go of
 * are forgotten, so raising it cannot bring pods back. */
static void apply_delay(struct peak *results, const struct view *view, msec period, int32_t result,
                        struct demand *demand)
{
    msec began = view->now.mono - view->now.mono % period,
         span = (memory_period(MEMORY_DELAY, view) + period - 1) / period * period;

    peak_note(results, (struct mark){result, began});

    struct mark largest = peak_after(results, began - span);

    demand->pods = largest.pods;
    demand->delay_ends = largest.at + span;
}

static struct mark earlier_load(struct peak *loads, const struct view *view)
{
    msec forgotten = view->now.mono - view->settings->stable_window - memory_period(MEMORY_DELAY, view);

    if (loads->count > 0 && peak_after(loads, forgotten).at <= forgotten)
        peak_free(loads);
    return loads->count > 0 ? loads->marks[0] : (struct mark){0};
}

void decisions_note(struct decisions *decisions, const struct view *view, msec period, int32_t result,
                    struct demand *demand)
{
    msec step_began = view->now.mono - view->settings->scale_down_step.period;

    apply_delay(&decisions->results, view, period, result, demand);
    peak_note(&decisions->replica_counts, (struct mark){view->replicas, view->now.mono});
    demand->largest = peak_after(&decisions->replica_counts, step_began);
    demand->earlier = earlier_load(&decisions->earlier_loads, view);
    decisions->ready = view->ready;
    for (size_t i = COUNT_OF(decisions->last_few) - 1; i > 0; i--)
        decisions->last_few[i] = decisions->last_few[i - 1];
    decisions->last_few[0] = result;
}

/* Stores only the marks above the present replicas and the latest result. The next owner works those two out
 * by itself, unless pods have been lost since. */
void decisions_add_past(const struct decisions *decisions, msec lag, const struct view *view,
                        struct past *past)
{
    const struct peak *results = &decisions->results;
    bool still_holds = results->count > 0 && view->ready >= decisions->ready;
    int32_t latest = still_holds ? results->marks[results->count - 1].pods : past->load;

    for (size_t i = 0; i < COUNT_OF(decisions->last_few); i++)
        past->lately = MAX(past->lately, decisions->last_few[i]);
    past_keep(past, MEMORY_DELAY, *results, latest, lag, view);
    past_keep(past, MEMORY_STEP, decisions->replica_counts, view->replicas, 0, view);
    past_keep(past, MEMORY_EARLIER_LOAD, decisions->earlier_loads, past->load, 0, view);
}

void decisions_take_past(struct decisions *decisions, msec lag, const struct past *past, msec now)
{
    past_restore(past, MEMORY_DELAY, &decisions->results, lag, now);
    past_restore(past, MEMORY_STEP, &decisions->replica_counts, 0, now);
    past_restore(past, MEMORY_EARLIER_LOAD, &decisions->earlier_loads, 0, now);
    /* The stored load has no end time, so it is taken to have lasted until now. */
    if (past->load > 0)
        peak_note(&decisions->earlier_loads, (struct mark){past->load, now});
    peak_note(&decisions->replica_counts, (struct mark){past->replicas, now});
}
