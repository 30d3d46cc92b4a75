#include "trace_flags.h"

#include <math.h>
#include <stdio.h>

#include "base/parse.h"
#include "trace/trace_file.h"

const char TRACE_HELP[] =
    "The trace is a file of k6, Locust, hey, JMeter, Gatling or Grafana, an answer of Prometheus's "
    "query_range,\n"
    "or any CSV or JSON lines with a column time.\n"
    "With a column concurrency or rps, each row is a sample that stands until\n"
    "the next, and a column ready_pods replaces the simulated pods. Otherwise each row is one request,\n"
    "which may have a column duration. - is standard input. For other files:\n"
    "  --kind KIND              what the rows are: requests, or samples of concurrency or rps\n"
    "  --time-column NAME       the column of the time: of a sample, or of a request's arrival\n"
    "  --end-column NAME        in its place, the column of the time at which a request ended\n"
    "  --time-unit UNIT         s, ms, us or ns, for times that are numbers\n"
    "  --time-format FORMAT     for dates, as strptime takes it: '%m/%d/%Y %H:%M:%S'\n"
    "  --decimal-mark MARK      point or comma, for numbers such as 1,250\n"
    "  --duration-column NAME   the column of the time that each request takes, or none\n"
    "  --duration-unit UNIT     s (default), ms, us or ns\n"
    "  --request-time DURATION  how long a request takes, where the trace does not tell (default: 1s)\n"
    "  --arrivals HOW           requests logged in one whole second came at once (exact), or not (spread)\n"
    "  --value-column NAME      the column of the samples; repeat it, or use *, to add columns up\n"
    "  --series-column NAME     the column that tells the rows of different pods apart, or none\n"
    "  --series NAME            keep only the series of this name, in which * stands for any text\n"
    "  --gaps HOW               where samples are missing, keep the last value, or take the load as zero\n"
    "  --repeats HOW            samples of one series with the same time give their mean, or their sum\n";

/* The words of a flag, in the order of its enum from 1 on. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Returns the place of `value` among the words, from 1, or else 0 with an error. */
static int choose(const char *flag, const char *value, const char *const *words, struct err *err)
{
    struct buf list = {0};

    for (int i = 0; words[i]; i++)
        if (strcasecmp(value, words[i]) == 0)
            return i + 1;
    for (int i = 0; words[i]; i++)
        buf_printf(&list, "%s%s", i == 0 ? "" : words[i + 1] ? ", " : " or ", words[i]);
    err_set(err, "%s: \"%s\" is not %s", flag, value, buf_text(&list));
    buf_free(&list);
    return 0;
}

static bool read_unit(double *unit, const char *flag, const char *value, struct err *err)
{
    int place = choose(flag, value, WORDS("s", "ms", "us", "ns"), err);

    *unit = pow(1000, place - 1);
    return place > 0;
}

static bool read_request_time(msec *time, const char *value, struct err *err)
{
    int64_t nanoseconds;

    if (!parse_duration(value, &nanoseconds) || (*time = nanoseconds / NANOSECONDS_PER_MSEC) < 1 ||
        *time > HOUR)
        return err_set(err, "--request-time: \"%s\" is not a duration from 1ms to 1h, such as 5s", value);
    return true;
}

bool trace_flag_read(struct trace_options *options, int flag, const char *value, struct err *err)
{
    switch (flag) {
    case FLAG_KIND:
        return (options->kind = choose("--kind", value, WORDS("requests", "concurrency", "rps"), err));
    case FLAG_ARRIVALS:
        return (options->arrivals = choose("--arrivals", value, WORDS("exact", "spread"), err));
    case FLAG_GAPS:
        return (options->gaps = choose("--gaps", value, WORDS("keep", "zero"), err));
    case FLAG_REPEATS:
        return (options->repeats = choose("--repeats", value, WORDS("mean", "sum"), err));
    case FLAG_DECIMAL_MARK:
        return (options->decimal = choose("--decimal-mark", value, WORDS("point", "comma"), err));
    case FLAG_TIME_FORMAT:
        options->time_format = value;
        return true;
    case FLAG_TIME_UNIT:
        return read_unit(&options->time_unit, "--time-unit", value, err);
    case FLAG_DURATION_UNIT:
        return read_unit(&options->duration_unit, "--duration-unit", value, err);
    case FLAG_TIME_COLUMN:
    case FLAG_END_COLUMN:
        if (options->time_column)
            return err_set(err, "give --time-column or --end-column, and only once");
        options->time_column = value;
        options->time_is_end = flag == FLAG_END_COLUMN;
        return true;
    case FLAG_VALUE_COLUMN:
        if (options->value_column_count == TRACE_VALUE_COLUMNS_LIMIT)
            return err_set(err, "--value-column: the limit is %d names; * stands for any text",
                           TRACE_VALUE_COLUMNS_LIMIT);
        options->value_columns[options->value_column_count++] = value;
        return true;
    case FLAG_DURATION_COLUMN:
        options->duration_column = value;
        return true;
    case FLAG_SERIES_COLUMN:
        options->series_column = value;
        return true;
    case FLAG_SERIES:
        options->series = value;
        return true;
    default:
        options->request_time_said = true;
        return read_request_time(&options->request_time, value, err);
    }
}

bool trace_load(struct trace *trace, const char *path, const struct trace_options *options, struct err *err)
{
    if (!trace_read(trace, path, options, err))
        return false;
    fputs(buf_text(&trace->warnings), stderr);
    return true;
}
