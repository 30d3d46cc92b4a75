/* Makes a trace of recorded samples. */
#pragma once

#include "trace/recording.h"

/* Appends what it assumed to `notes`, as clauses that each start with "; ". */
bool samples_to_trace(struct trace *trace, struct recording *recording, struct buf *notes, struct err *err);
