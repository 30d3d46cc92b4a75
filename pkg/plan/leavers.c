#include "plan/leavers.h"

#include "policy/demand.h"

#define COST_PER_REQUEST 100
#define COST_OF_LEAVER (-1)

/* Pods within a request of each other are alike: which of them leaves is not worth a write. */
static double level(const struct candidate *pod)
{
    return pod->concurrency > 0 ? 1 + round(pod->concurrency) : 0;
}

/* Among pods that are alike, those that are already marked to leave come first. */
static int least_busy_first(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;

    if (level(a) != level(b))
        return level(a) < level(b) ? -1 : 1;
    return a->cost != b->cost ? (a->cost < b->cost ? -1 : 1) : strcmp(a->name, b->name);
}

static int32_t cost_of_staying(const struct candidate *pod)
{
    return pod->cost > 0 ? pod->cost : to_pods(ceil(pod->concurrency * COST_PER_REQUEST));
}

static int32_t cost_of_leaving(const struct candidate *pod)
{
    return MIN(pod->cost, COST_OF_LEAVER);
}

/* Marks either the pods that differ from the last one to leave, or all that leave, whichever takes fewer
 * writes. To remove 2 of pods with 0, 0, 0, 0 and 9 requests, only the last gets a cost. */
void leavers_choose(struct candidate *pods, size_t count, size_t leaving)
{
    if (count == 0)
        return;
    qsort(pods, count, sizeof *pods, least_busy_first);
    leaving = MAX(1, MIN(leaving, count - 1));

    double threshold = level(&pods[leaving - 1]);
    bool tie = leaving < count && level(&pods[leaving]) == threshold;
    size_t standing_out = 0;

    for (size_t i = 0; i < count; i++)
        standing_out += level(&pods[i]) > threshold || (tie && level(&pods[i]) < threshold);
    for (size_t i = 0; i < count; i++) {
        struct candidate *pod = &pods[i];

        if (standing_out > leaving)
            pod->new_cost = i < leaving ? cost_of_leaving(pod) : MAX(0, pod->cost);
        else if (level(pod) > threshold)
            pod->new_cost = cost_of_staying(pod);
        else
            pod->new_cost = tie && level(pod) < threshold ? cost_of_leaving(pod) : 0;
    }
}
