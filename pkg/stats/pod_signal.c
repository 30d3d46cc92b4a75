#include "stats/pod_signal.h"

#include <math.h>

/* Each page makes a value this many times higher plausible. A real jump to 60 times the target shows in full
 * on the fourth page, while two odd pages in a row count as five at the target. */
#define BELIEF_STEP 4
#define BELIEF_HALF_LIFE 60
/* A counter that stays below its mark for so many pages, and does not fall again, has restarted. Fewer would
 * shorten the time without a new rate, but one of two worker processes often answers five times in a row. */
#define PAGES_UNTIL_RESTART 10
#define FALLS_UNTIL_FAULT 3
#define FALL_MEMORY 60
/* Workers that share a counter may show it this many seconds late. */
#define LONGEST_LAG 5

/* A value counts up to the target at once, and beyond that as far as the pages before it went. So at a target
 * of 4, the pages 1, 900, 1 count as 1, 4, 1, and the pages 1, 12, 12 as 1, 4, 12. */
static double believe(struct pod_signal *signal, double value, double now)
{
    double plausible = fmax(signal->target, signal->believed);
    bool first = !signal->has_been_read;

    signal->believed = fmax(signal->believed * exp2((signal->believed_at - now) / BELIEF_HALF_LIFE),
                            fmin(value, BELIEF_STEP * plausible));
    signal->believed_at = now;
    signal->has_been_read = true;
    return first && value > plausible ? NAN : fmin(value, plausible);
}

/* A new pod has taken work from the others, whose last pages may be older than that. Counted beside those,
 * its first page would count the same work twice. */
double pod_signal_gauge(struct pod_signal *signal, const struct selection *found, double now)
{
    bool first = !signal->has_been_read;
    double value = believe(signal, fmax(0, selection_sum(found)), now);

    return first ? NAN : value;
}

static void note_falls(struct pod_signal *signal, double behind, double now)
{
    if (now > signal->fell_at + FALL_MEMORY) {
        signal->falls = 0;
        signal->several = false;
    }
    signal->pages_behind = behind > 0 && behind <= signal->behind ? signal->pages_behind + 1 : 0;
    if (behind > signal->behind) {
        signal->falls = MIN(signal->falls + 1, FALLS_UNTIL_FAULT);
        signal->fell_at = now;
    }
    if (behind > signal->behind && !(behind <= LONGEST_LAG * signal->rate)) {
        signal->several = true;
        signal->believed = 0; /* a rise before it may have been from one counter to another */
    }
    signal->behind = behind;
}

double pod_signal_rate(struct pod_signal *signal, struct selection *found, double now)
{
    struct growth growth = selection_advance(found, &signal->marks);

    note_falls(signal, growth.behind, now);
    if (signal->marks.count == 0) {
        signal->marked_at = now;
        signal->rate = signal->has_been_read ? signal->rate : NAN;
    } else if (growth.ahead > 0 || growth.behind == 0) { /* or else the last rate stands */
        signal->rate = believe(signal, growth.ahead / (now - signal->marked_at), now);
        signal->marked_at = now;
    }
    pod_signal_clear(signal);
    if (signal->pages_behind < PAGES_UNTIL_RESTART) {
        signal->marks = *found;
        *found = (struct selection){.selector = found->selector};
    }
    return signal->several && pod_signal_keeps_falling(signal) ? NAN : signal->rate;
}

void pod_signal_clear(struct pod_signal *signal)
{
    selection_clear(&signal->marks);
}

bool pod_signal_keeps_falling(const struct pod_signal *signal)
{
    return signal->falls == FALLS_UNTIL_FAULT;
}
