/* A trace of several Services: a table with a column "service". */
#pragma once

#include "trace/trace.h"

/* Start from a zeroed one. */
struct service_traces {
    struct service_trace {
        char *name;
        struct buf rows;
        struct trace trace; /* all begin and end together, and none has recorded pods */
    } * items;
    size_t count; /* 0 if the text has no such column */
};

/* For text as text_read_file returns it. Free the traces after a failure too. */
bool service_traces_parse(struct service_traces *traces, const char *text,
                          const struct trace_options *options, struct err *err);
void service_traces_free(struct service_traces *traces);
