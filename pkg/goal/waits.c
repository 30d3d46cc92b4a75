#include "goal/waits.h"

#include <string.h>

/* The formulas below are exact for exponential lengths. Most requests vary less, so queues move this much
 * faster; it is 2 for requests of one length. */
#define REGULARITY 1.3

static double mark_step(const struct waits *waits)
{
    return ceil((waits->within + 0.5) / (WAIT_MARKS - 2));
}

/* The requests that had arrived `ago` seconds before the end of this second. */
static double arrived_before(const struct waits *waits, double ago)
{
    if (ago < waits->since_mark)
        return waits->arrived + (waits->marks[0] - waits->arrived) * ago / waits->since_mark;

    double steps = (ago - waits->since_mark) / mark_step(waits);
    int mark = (int)steps;

    return waits->marks[mark] + (waits->marks[mark + 1] - waits->marks[mark]) * (steps - mark);
}

double waits_observe(struct waits *waits, const struct second *now, double waiting, double within)
{
    if (within != waits->within)
        *waits = (struct waits){.within = within};
    waits->arrived += now->arrivals;
    if (++waits->since_mark >= mark_step(waits)) {
        memmove(waits->marks + 1, waits->marks, (WAIT_MARKS - 1) * sizeof *waits->marks);
        waits->marks[0] = waits->arrived;
        waits->since_mark = 0;
    }

    /* `waiting` is a mean, so it describes the middle of the second. */
    double begun = arrived_before(waits, now->ready > 0 ? fmin(0.5, within) : 0) - waiting;
    double due = arrived_before(waits, within);
    double late = waiting > 0 ? due - fmax(begun, waits->judged) : 0;

    waits->judged = due;
    return fmax(0, late);
}

/* Sakasegawa's approximation of Erlang's C formula. With 6 of 8 slots busy, 39% queue; if requests take 2 s,
 * 27% of those still wait after 1 s. */
double waits_by_chance(const struct terms *terms, double busy, double slots)
{
    double free_slots = fmax(0, slots - busy);
    double queued = pow(1 - free_slots / slots, sqrt(2 * (slots + 1)) - 1);

    return queued * exp(-REGULARITY * free_slots * terms->within / terms->length);
}

/* A request that finds 6 in a pod of 4 slots must wait for 3 to finish. */
double waits_in_pods(const struct terms *terms, const struct pod_loads *pods)
{
    double in_time = REGULARITY * terms->slots * terms->within / terms->length, share = 0;

    for (int i = 0; i < pods->count; i++) {
        double ahead = pods->held[i] + 1 - terms->slots;

        if (ahead > 0)
            share += fmin(1, ahead) * exp(-pow(in_time / fmax(1, ahead), sqrt(fmax(1, ahead))));
    }
    return share / pods->count;
}
