/* A revision's signals as `explain` and the metrics show them. */
#pragma once

#include "scaling/signal_set.h"

/* Adds "signals" to a revision's explanation, if it lists any. */
void explain_signals(cJSON *json, const struct facts *facts);

enum signal_gauge { GAUGE_VALUE, GAUGE_TARGET, GAUGE_DEMAND, GAUGE_MISSING };

/* Appends a line for each signal that has a value for the gauge. `start` is all that precedes its label. */
void put_signal_gauges(struct buf *out, const char *start, enum signal_gauge gauge,
                       const struct signal_set *set);
