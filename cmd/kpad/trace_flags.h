/* The flags that say how to read a trace, for each subcommand that reads one. */
#pragma once

#include <getopt.h>

#include "trace/trace.h"

/* Above the values that subcommands give their own flags. */
enum {
    FLAG_REQUEST_TIME = 0x1000,
    FLAG_KIND,
    FLAG_TIME_COLUMN,
    FLAG_END_COLUMN,
    FLAG_TIME_UNIT,
    FLAG_TIME_FORMAT,
    FLAG_DECIMAL_MARK,
    FLAG_DURATION_COLUMN,
    FLAG_DURATION_UNIT,
    FLAG_ARRIVALS,
    FLAG_VALUE_COLUMN,
    FLAG_SERIES_COLUMN,
    FLAG_SERIES,
    FLAG_GAPS,
    FLAG_REPEATS,
};

/* Rows for a table of getopt_long. */
// clang-format off
#define TRACE_FLAGS \
    {"request-time", required_argument, NULL, FLAG_REQUEST_TIME}, \
    {"kind", required_argument, NULL, FLAG_KIND}, \
    {"time-column", required_argument, NULL, FLAG_TIME_COLUMN}, \
    {"end-column", required_argument, NULL, FLAG_END_COLUMN}, \
    {"time-unit", required_argument, NULL, FLAG_TIME_UNIT}, \
    {"time-format", required_argument, NULL, FLAG_TIME_FORMAT}, \
    {"decimal-mark", required_argument, NULL, FLAG_DECIMAL_MARK}, \
    {"duration-column", required_argument, NULL, FLAG_DURATION_COLUMN}, \
    {"duration-unit", required_argument, NULL, FLAG_DURATION_UNIT}, \
    {"arrivals", required_argument, NULL, FLAG_ARRIVALS}, \
    {"value-column", required_argument, NULL, FLAG_VALUE_COLUMN}, \
    {"series-column", required_argument, NULL, FLAG_SERIES_COLUMN}, \
    {"series", required_argument, NULL, FLAG_SERIES}, \
    {"gaps", required_argument, NULL, FLAG_GAPS}, \
    {"repeats", required_argument, NULL, FLAG_REPEATS}
// clang-format on

#define TRACE_DEFAULTS ((struct trace_options){.request_time = SECOND})

/* A section of --help, with its heading. */
extern const char TRACE_HELP[];

/* `options` borrows `value`. */
bool trace_flag_read(struct trace_options *options, int flag, const char *value, struct err *err);
/* trace_read, with the warnings printed to standard error. */
bool trace_load(struct trace *trace, const char *path, const struct trace_options *options, struct err *err);
