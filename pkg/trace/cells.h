/* The values in a trace's cells, as tools and spreadsheets spell them. */
#pragma once

#include "trace/trace.h"

#define MILLISECONDS 1e3
/* As seconds this is the year 5138, and as milliseconds 1973. */
#define TIME_LIMIT 1e11

/* The minute of the last date read, which the next row is likely to share. Zero-initialise it. */
struct last_minute {
    char text[sizeof "2006-01-02 15:04:"];
    double start;
};

/* How a file spells its values. */
struct notation {
    const struct trace_options *options;
    char delimiter; /* beside semicolons, a comma is likely the decimal mark */
};

/* Empty, or a word such as null. */
bool cell_is_missing(const char *cell);
/* A date, or a number. Without a unit that is seconds, unless its size shows it to be Unix time in less.
 * With a `time_format`, `last` may be NULL. */
bool cell_time(const char *cell, struct notation notation, struct last_minute *last, double *seconds);
/* A number in the options' unit, or with a unit of its own, such as 250ms. */
bool cell_duration(const char *cell, struct notation notation, double *seconds);
/* A number, also as Grafana formats it: "1.5 K", "300 req/s". */
bool cell_load(const char *cell, struct notation notation, double *load);
/* A listed signal's total: a load, a quantity or a percentage. NAN for a cell that has no value. */
bool cell_signal(const char *cell, struct notation notation, const struct signal_spec *signal, double *value,
                 struct err *err);
/* Whether the cell has a unit of requests a second. */
bool cell_is_rate(const char *cell);
/* Whether it was read as a decimal although it may be thousands: 1.250 in a file with semicolons. */
bool cell_may_be_thousands(const char *cell, struct notation notation);
