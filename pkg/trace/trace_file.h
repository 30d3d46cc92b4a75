/* Reads a trace, in whichever format its file has. */
#pragma once

#include "trace/trace.h"

#define TRACE_LIMIT_MIB 1024

/* "-" is standard input. Errors name the file. Call trace_free after a failure too. */
bool trace_read(struct trace *trace, const char *path, const struct trace_options *options, struct err *err);
/* The same for text as text_read_file returns it. */
bool trace_parse(struct trace *trace, const char *text, const struct trace_options *options, struct err *err);
