/* Reads the rows of a trace, as people and dashboards export them. Private to this package. */
#pragma once

#include "base/err.h"

enum trace_column { COLUMN_TIME, COLUMN_CONCURRENCY, COLUMN_RPS, COLUMN_READY_PODS, COLUMN_COUNT };

struct trace_row {
    double values[COLUMN_COUNT]; /* the time in seconds; NAN for a gap */
};

struct trace_rows {
    struct trace_row *items; /* the caller frees it, also after a failure; in order of time */
    size_t count;
    bool has[COLUMN_COUNT];
    bool has_other_columns;
};

/* Overwrites `text`. Errors name the line. There is at least one row on success. */
bool trace_rows_parse(struct trace_rows *rows, char *text, struct err *err);
