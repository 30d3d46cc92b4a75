/* What a reader found in a file, before it is laid out second by second. */
#pragma once

#include <uthash.h>

#include "trace/titles.h"
#include "trace/trace.h"

#define DATED_FROM 1e9 /* 2001, in Unix seconds */

struct trace_point {
    double time, value;
};

struct trace_points {
    struct trace_point *items;
    size_t count, capacity;
};

/* The samples of one column, or of one pod in it. */
struct trace_series {
    char *key, *name;
    char *measure; /* only series with the same one add up */
    enum trace_signal signal;
    struct trace_points points;
    UT_hash_handle hh;
};

struct recording {
    struct trace_options options; /* the user's, and what the file's format adds to them */
    struct buf source;            /* the format and the columns, in words */
    struct buf *warnings;         /* borrowed */
    bool warned_of_repeats;
    size_t rows;
    double first, last, before_last; /* of the rows' distinct times */
    bool has_fractions;              /* some time is not a whole second */

    bool of_requests;
    struct trace_points requests;           /* the value is the duration, or NAN where the file has none */
    bool has_durations, has_bare_durations; /* the latter have no unit in their cell */
    struct trace_series *series;            /* a hash table */
    struct trace_series *listed; /* another, for signal_columns.c; the measure is the signal's name */
};

/* Whether a sample that comes `interval` after the last is one of a series that is taken every `step`. */
static inline bool is_on_time(double interval, double step)
{
    return interval <= 1.5 * step + 1;
}

void points_add(struct trace_points *points, double time, double value);
void points_sort(struct trace_points *points); /* by time */
/* Sorts them, and leaves one for each second. Returns how many had the very time of the one before. */
size_t points_merge_seconds(struct trace_points *points, bool sum_repeats);
/* The lower one, of the values. It reorders the points, of which there must be some. */
double points_median(struct trace_points *points);

/* Counts a row, whether or not it has any value. */
void recording_add_row(struct recording *recording, double time);
struct trace_series *recording_find_series(const struct recording *recording, const char *key);
/* Copies the texts. */
struct trace_series *recording_add_series(struct recording *recording, const char *key, const char *name,
                                          const char *measure, enum trace_signal signal);
void recording_warn(struct recording *recording, const char *format, ...) PRINTF_LIKE(2, 3);
/* Once at most, and only if there are some and no flag has settled them. */
void recording_warn_of_repeats(struct recording *recording, size_t repeats);
bool recording_is_dated(const struct recording *recording);
/* One of its times, as a message shows it. */
struct time_text recording_time_text(const struct recording *recording, double time);
/* Gives the trace its empty seconds, from the one that has `start` in it. Fails if they are too many. */
bool recording_open_trace(const struct recording *recording, struct trace *trace, double start, double end,
                          struct err *err);
void recording_free(struct recording *recording);
