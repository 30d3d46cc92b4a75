/* Samples cannot show waits, so tune plays requests that would have given such samples. */
#pragma once

#include "trace/trace.h"

/* Gives a trace of samples requests that arrive at random, at each second's rate. All take the time that
 * makes their concurrency match. The same trace always gets the same requests. */
bool draw_requests(struct trace *trace, struct err *err);
