/* A recorded load, second by second. */
#pragma once

#include "sim/simulation.h"

struct trace {
    struct simulation_input *seconds; /* owned */
    size_t count;
    int64_t start; /* the first second, as the file counts */
    bool dated;    /* that is Unix time */
    size_t rows;
    bool of_requests; /* each row was one request */
};

/* `request_time` is how long a request takes, for a trace that gives only one of concurrency and rps.
 * Overwrites `text`. */
bool trace_parse(struct trace *trace, char *text, msec request_time, struct err *err);
void trace_free(struct trace *trace);
