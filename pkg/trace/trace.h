/* A recorded load, read from the file that a load test, a dashboard or a log left behind. */
#pragma once

#include "base/buf.h"
#include "base/err.h"
#include "base/times.h"
#include "settings/signals.h"

#define TRACE_NO_PODS (-1)

struct trace_request {
    double arrival;  /* in seconds since the trace's start */
    double duration; /* in seconds, without any wait for a pod; may be 0 */
};

struct trace_second {
    double concurrency, rps;
    int32_t ready_pods; /* or TRACE_NO_PODS, where the file does not record them */
};

/* Those of several variants. */
#define TRACE_LISTED_LIMIT (4 * SIGNALS_MAX)

struct trace_total {
    double shown;  /* over the pods that have a value; NAN if none has */
    double silent; /* how many pods have a row, but no value in it */
};

/* A signal that a revision lists. */
struct trace_listed {
    char *name;
    struct trace_total *totals; /* one for each second */
};

struct trace {
    int64_t start; /* the first second, as the file counts; not negative */
    bool dated;    /* that is Unix time */
    /* At least one. For requests, the load as it would be if none of them waited, until the last has ended.
     */
    struct trace_second *seconds;
    size_t count;
    /* In order of arrival. A trace of samples has none. */
    struct trace_request *requests;
    size_t request_count;
    struct trace_listed listed[TRACE_LISTED_LIMIT]; /* the options' signals that have a column */
    size_t listed_count;
    struct buf description; /* what was read: one printable line, without its end */
    struct buf warnings;    /* printable lines, each with its end */
};

enum trace_kind { KIND_UNSAID, KIND_REQUESTS, KIND_CONCURRENCY, KIND_RPS };
enum trace_gaps { GAPS_UNSAID, GAPS_KEEP, GAPS_ZERO };
enum trace_repeats { REPEATS_UNSAID, REPEATS_MEAN, REPEATS_SUM };
enum trace_decimal { DECIMAL_UNSAID, DECIMAL_POINT, DECIMAL_COMMA };
enum trace_arrivals { ARRIVALS_UNSAID, ARRIVALS_EXACT, ARRIVALS_SPREAD };

#define TRACE_VALUE_COLUMNS_LIMIT 32

/* What the user says about the file. Zero leaves a matter to the reader, but for `request_time`.
 * Texts are borrowed. Names of columns and series are shell patterns, in any letter case. */
struct trace_options {
    msec request_time;      /* how long a request takes, where the file does not tell */
    bool request_time_said; /* it is not the default */
    enum trace_kind kind;
    const char *time_column;
    bool time_is_end;                            /* of a request, not its arrival */
    const char *duration_column, *series_column; /* or "none" */
    const char *value_columns[TRACE_VALUE_COLUMNS_LIMIT];
    size_t value_column_count;
    const char *series;              /* to keep */
    double time_unit, duration_unit; /* how many make a second */
    const char *time_format;         /* of dates, for strptime */
    enum trace_decimal decimal;
    enum trace_gaps gaps;
    enum trace_repeats repeats;
    enum trace_arrivals arrivals;
    const struct signal_spec *signals[TRACE_LISTED_LIMIT]; /* to look for; see trace_options_add_signals */
    size_t signal_count;
    bool scales_on_rps; /* as its metric, or as a signal */
};

/* Has the reader look for the columns of these too. Accepts NULL. */
bool trace_options_add_signals(struct trace_options *options, const struct signal_list *list,
                               struct err *err);
void trace_free(struct trace *trace);
