/* What the title of a column, or the name of a series, tells. Letter case and punctuation do not count. */
#pragma once

#include "base/buf.h"

enum trace_signal {
    SIGNAL_UNNAMED,
    SIGNAL_OF_CONCURRENCY,
    SIGNAL_OF_RPS,
    SIGNAL_OF_READY_PODS,
    TRACE_SIGNAL_COUNT
};

extern const char *const TRACE_SIGNAL_NAMES[TRACE_SIGNAL_COUNT];

/* `names` is a list such as "time|date_time", each in lower case with _ between its words. */
bool title_is(const char *title, const char *names);
bool title_has(const char *title, const char *names);
bool title_ends_in(const char *title, const char *names);
/* For a name that the user gave: the title itself, or a shell pattern. */
bool title_matches(const char *title, const char *pattern);

/* How surely this is the column of the time; 0 if it is not. */
int title_time_score(const char *title);
/* 2 for the signal's own name, 1 for a title that has it in it, such as a PromQL query, or else 0. */
int title_signal_score(const char *title, enum trace_signal signal);
/* The signal that the title names or hints at, as "in flight" and "rate(...)" do. */
enum trace_signal title_signal(const char *title);
/* How many of the unit that the title ends in make a second, or 0 if it has none. */
double title_unit(const char *title);
/* Whether it is one of `names`, with or without a unit after it. */
bool title_is_with_unit(const char *title, const char *names);
/* Appends what tells this measure from others of the same signal: the name of a metric, or words such as
 * "panic" and "total". Series of different pods get the same text. */
void title_put_measure(struct buf *out, const char *title);
