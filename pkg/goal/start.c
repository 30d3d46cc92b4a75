#include "goal/start.h"

#include <math.h>

#define GUESS 10.0
#define MOST_SAMPLES 8.0
/* Seconds beyond twice the usual time, after which a pod says more about the cluster than about the revision.
 */
#define PATIENCE 30.0

double start_time_usual(const struct start_time *start)
{
    return start->samples > 0 ? start->mean : GUESS;
}

double start_time_lead(const struct start_time *start)
{
    return start_time_usual(start) + 2 * start->deviation + 1;
}

static double longest_normal(const struct start_time *start)
{
    return 2 * start_time_usual(start) + PATIENCE;
}

bool start_time_is_overdue(const struct start_time *start)
{
    return start->awaited > 0 && start->waited > longest_normal(start);
}

static void learn(struct start_time *start, double seconds)
{
    if (start->samples > 0) {
        seconds = fmin(seconds, longest_normal(start));
        start->deviation += (fabs(seconds - start->mean) - start->deviation) / (start->samples + 1);
    }
    start->samples = fmin(start->samples + 1, MOST_SAMPLES);
    start->mean += (seconds - start->mean) / start->samples;
}

void start_time_observe(struct start_time *start, int32_t ready, int32_t replicas)
{
    int32_t missing = replicas > ready ? replicas - ready : 0;

    start->waited++;
    if (start->awaited > 0 && ready >= start->awaited)
        learn(start, start->waited);
    if (ready >= start->awaited || replicas < start->awaited)
        start->awaited = 0;
    /* Pods that were missing before have a head start, so the first one after them is timed. */
    if (start->awaited == 0 && missing > start->missing) {
        start->awaited = ready + start->missing + 1;
        start->waited = 1;
    }
    start->missing = missing;
}
