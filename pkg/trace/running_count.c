#include "trace/running_count.h"

/* In a distributed test, workers report every 3 s, so the count stands still for up to two rows. */
#define ROWS_BETWEEN_REPORTS 2

/* A sample stands until the next, so the growth belongs to the row before. The counts 0, 10 and 50, a second
 * apart, give the rates 10 and 40, and the last row repeats the 40. */
void running_count_note(struct running_count *running, struct trace_points *rates, double count)
{
    struct trace_point *last = &rates->items[rates->count - 1];

    if (running->rates != rates || count < running->count || last->time < last[-1].time) {
        *running = (struct running_count){.rates = rates, .count = count};
        return;
    }
    if (last->time < last[-1].time + 0.5) { /* its requests count for the next second */
        rates->count--;
        return;
    }

    bool reported_late = count > running->count && running->unchanged <= ROWS_BETWEEN_REPORTS;
    struct trace_point *first = last - 1 - (reported_late ? running->unchanged : 0);
    double rate = (count - running->count) / (last->time - first->time);

    for (struct trace_point *point = first; point <= last; point++)
        point->value = rate;
    *running = (struct running_count){rates, count, count > running->count ? 0 : running->unchanged + 1};
}
