/* The load testers whose CSV files are known by their headers. */
#pragma once

#include "trace/header.h"

/* Columns are named as title_is takes them. */
struct trace_tool {
    const char *name;
    const char *time, *marks[2]; /* a header with these columns is the tool's */
    const char *duration;        /* of each request; beside `rps`, the mean so far */
    const char *rps;             /* NULL if each row is a request */
    const char *count;           /* of all requests so far, which tells the rate better than `rps` */
    double duration_unit;
    bool time_is_end;
    bool rounds_time; /* down to the second */
    const char *filter;
    bool (*keeps)(const char *cell); /* says from the filter's cell whether a row counts */
    const char *kept;                /* those rows, in words */
    const char *sampler, *thread;    /* tell its sub-results, if it writes any */
};

/* NULL if the header is no known tool's. */
const struct trace_tool *tool_of(const struct header *header);
