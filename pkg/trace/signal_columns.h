/* The columns of a trace that hold the signals which a revision lists. */
#pragma once

#include "trace/header.h"

/* Gives ROLE_SIGNAL to each free column whose title is one of the options' signals. */
void signal_columns_assign(struct header *header, const struct trace_options *options);
/* `label` tells the row's pod, or is "". The value of an empty cell is NAN. */
void signal_columns_add(struct recording *recording, const struct signal_spec *signal, const char *label,
                        struct trace_point point);
/* Lays them out over the trace's seconds, and warns of each signal that has no column. */
void signal_columns_to_trace(struct trace *trace, struct recording *recording, struct buf *notes);
