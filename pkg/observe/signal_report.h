/* A revision's signals as `explain` and the metrics show them. */
#pragma once

#include "observe/metric_sink.h"
#include "tracker/signal_set.h"

/* Adds "signals" to a revision's explanation, if it lists any. */
void explain_signals(cJSON *json, const struct facts *facts);

enum signal_gauge { GAUGE_VALUE, GAUGE_TARGET, GAUGE_DEMAND, GAUGE_MISSING };

/* Puts a series for each signal that has a value for the gauge, with the labels of `revision`. */
void put_signal_gauges(struct metric_sink *sink, const struct metric_point *revision, enum signal_gauge gauge,
                       const struct signal_set *set);
