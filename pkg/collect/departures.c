#include "collect/departures.h"

struct departure {
    double cores;
    msec at;
};

static void forget_until(struct departures *departures, msec time)
{
    size_t kept = 0;

    for (size_t i = 0; i < departures->count; i++)
        if (departures->items[i].at > time)
            departures->items[kept++] = departures->items[i];
    departures->count = kept;
}

void departures_note(struct departures *departures, const struct pod *pod, double cores, msec now)
{
    if (pod && pod->state != POD_TERMINATING && pod->state != POD_ENDED)
        return;
    forget_until(departures, now - USAGE_PATIENCE);
    departures->items = xrealloc(departures->items, departures->count + 1, sizeof *departures->items);
    departures->items[departures->count++] = (struct departure){cores, now};
}

double departures_unseen_cores(struct departures *departures, msec measured_since, struct instant now)
{
    double cores = 0;

    forget_until(departures, now.mono - MIN(now.wall - measured_since, USAGE_PATIENCE));
    for (size_t i = 0; i < departures->count; i++)
        cores += departures->items[i].cores;
    return cores;
}

void departures_free(struct departures *departures)
{
    free(departures->items);
    *departures = (struct departures){0};
}
