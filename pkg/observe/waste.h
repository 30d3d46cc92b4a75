/* The time that a revision's pods have run beyond what its load asked for, by the rule that kept them. */
#pragma once

#include "observe/metric_sink.h"
#include "store/snapshot.h"

/* Counts what this plan keeps, from now until the next call. */
void waste_note(const struct snapshot *snapshot);
/* Counts nothing more, and keeps the sums. */
void waste_pause(struct revision_state *state, msec now);
void waste_release(struct revision_state *state);

/* Adds "waste" to a revision's explanation. */
void waste_explain(cJSON *json, const struct revision_state *state, msec now);
/* Puts a series for each rule, with the labels of `revision`. */
void waste_put_counters(struct metric_sink *sink, const struct metric_point *revision,
                        const struct revision_state *state, msec now);
