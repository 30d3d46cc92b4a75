/* Says when a write may leave: how many of each urgency may be in flight, and what KUBE_API_QPS allows. It
 * does no I/O and owns no memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/times.h"

enum urgency {
    URGENCY_WAKE,
    URGENCY_SCALE_UP,
    URGENCY_PATH,
    URGENCY_SCALE_DOWN,
    URGENCY_COST,
    URGENCY_ROUTINE,
    URGENCY_COUNT
};

struct pacer {
    double qps, burst, tokens;
    msec tokens_at;
    size_t in_flight, sent[URGENCY_COUNT];
    bool rushing;
    msec rush_began, rush_ends;
};

/* A `qps` of 0 sets no rate limit. */
struct pacer pacer_make(double qps, double burst, msec now);
bool pacer_has_slot(const struct pacer *pacer, enum urgency urgency);
/* How long the rate limit makes the next write wait. */
msec pacer_wait(struct pacer *pacer, enum urgency urgency, msec now);
/* How long routine writes should still stand back, or NEVER while there are `urgent` ones. A rush lasts half
 * as long again as its writes: the API server's watches lag behind them, and no pod starts until they catch
 * up. */
msec pacer_rush_left(struct pacer *pacer, bool urgent, msec now);
void pacer_take_slot(struct pacer *pacer, enum urgency urgency);
void pacer_return_slot(struct pacer *pacer, enum urgency urgency);
