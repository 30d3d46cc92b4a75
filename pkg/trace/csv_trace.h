/* Reads a trace that is delimited text. */
#pragma once

#include "trace/recording.h"

/* Errors name the line. There is at least one row on success. */
bool csv_trace_read(struct recording *recording, const char *text, int first_line, struct err *err);
