/* The flags that say how to read a trace, for each subcommand that reads one. */
#pragma once

#include <getopt.h>

#include "trace/trace.h"

/* Above the values that subcommands give their own flags. */
enum { FLAG_REQUEST_TIME = 0x1000 };

/* Rows for a table of getopt_long. */
#define TRACE_FLAGS                                                \
    {                                                              \
        "request-time", required_argument, NULL, FLAG_REQUEST_TIME \
    }

#define TRACE_DEFAULTS ((struct trace_options){.request_time = SECOND})

/* A section of --help, with its heading. */
extern const char TRACE_HELP[];

bool is_trace_flag(int flag);
/* `options` borrows `value`. */
bool trace_flag_read(struct trace_options *options, int flag, const char *value, struct err *err);
/* trace_read, with the warnings printed to standard error. */
bool trace_load(struct trace *trace, const char *path, const struct trace_options *options, struct err *err);
