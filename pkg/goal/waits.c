#include "goal/waits.h"

#include <math.h>
#include <string.h>

/* Takes arrivals to be independent, and uses Sakasegawa's approximation of Erlang's C formula. */
double waits_unseen_share(double busy, double slots, double request_seconds, double within)
{
    if (within >= 1 || slots <= 0 || isinf(slots))
        return 0;

    double free_slots = fmax(0, slots - busy);
    double queued = pow(1 - free_slots / slots, sqrt(2 * (slots + 1)) - 1);

    return queued * exp(-free_slots * within / request_seconds) * (1 - within) * exp(-request_seconds);
}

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

double waits_observe(struct waits *waits, struct queue queue, double within)
{
    if (within != waits->within)
        *waits = (struct waits){.within = within};
    waits->arrived += queue.arrivals;
    if (++waits->since_mark >= mark_step(waits)) {
        memmove(waits->marks + 1, waits->marks, (WAIT_MARKS - 1) * sizeof *waits->marks);
        waits->marks[0] = waits->arrived;
        waits->since_mark = 0;
    }

    /* The concurrency is a mean, so it describes the middle of the second. */
    double waiting = fmax(0, queue.concurrency - queue.slots);
    double begun = arrived_before(waits, queue.slots > 0 ? 0.5 : 0) - waiting;
    double due = arrived_before(waits, within);
    double late = waiting > 0 ? due - fmax(begun, waits->judged) : 0;

    waits->judged = due;
    return fmax(late, queue.arrivals *
                          waits_unseen_share(queue.concurrency, queue.slots, queue.request_seconds, within));
}
