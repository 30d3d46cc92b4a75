#include "goal/pauses.h"

#include <string.h>

/* Seconds of silence that each second of unbroken arrivals excuses, up to a pod's start time. */
#define PATIENCE_EARNED 0.25

static void begin_opening(struct pauses *pauses, double start)
{
    memmove(pauses->opening_slots + 1, pauses->opening_slots, (OPENINGS - 1) * sizeof *pauses->opening_slots);
    pauses->opening_slots[0] = 0;
    pauses->openings += pauses->openings < OPENINGS;
    pauses->opening_requests *= 1 - 1.0 / pauses->openings;
    pauses->opening_left = start;
}

static void end_pause(struct pauses *pauses, double start)
{
    bool broke_run = pauses->has_had_request && pauses->idle >= SHORTEST_GAP + pauses->patience;

    pauses->patience = broke_run ? 0 : fmin(pauses->patience + PATIENCE_EARNED, fmax(start, SHORTEST_GAP));
    if (pauses->has_had_request && pauses->idle >= SHORTEST_GAP)
        gaps_observe(&pauses->gaps, pauses->idle);
    if (pauses->idle > start)
        begin_opening(pauses, start);
    pauses->has_had_request = true;
    pauses->idle = 0;
}

void pauses_observe(struct pauses *pauses, const struct second *now, double needed, double start)
{
    pauses->idle = pauses->has_had_request || now->ready > 0 ? pauses->idle + 1 : 0;
    if (now->arrivals > 0)
        end_pause(pauses, start);
    if (pauses->opening_left <= 0)
        return;
    pauses->opening_left--;
    pauses->opening_requests += now->arrivals / pauses->openings;
    pauses->opening_slots[0] = (float)fmax(needed, pauses->opening_slots[0]);
}

double pauses_overflow(const struct pauses *pauses, double slots)
{
    double overflow = 0;

    for (int i = 0; i < pauses->openings; i++)
        overflow += fmax(0, pauses->opening_slots[i] - slots) / pauses->openings;
    return overflow;
}
