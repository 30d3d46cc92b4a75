/* Says when a write may leave: how many of each urgency may be in flight, and what KUBE_API_QPS allows. It
 * does no I/O and owns no memory. */
#pragma once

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
};

/* A `qps` of 0 sets no rate limit. */
struct pacer pacer_make(double qps, double burst, msec now);
bool pacer_has_slot(const struct pacer *pacer, enum urgency urgency);
/* How long the rate limit makes the next write wait. */
msec pacer_wait(struct pacer *pacer, enum urgency urgency, msec now);
void pacer_take_slot(struct pacer *pacer, enum urgency urgency);
void pacer_return_slot(struct pacer *pacer, enum urgency urgency);
