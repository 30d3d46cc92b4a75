#include "trace_flags.h"

#include <stdio.h>

#include "base/parse.h"

#define NANOSECONDS_PER_MSEC 1000000

const char TRACE_HELP[] =
    "Flags for the trace:\n"
    "  --request-time DURATION  how long a request takes, where the trace does not tell (default: 1s)\n";

bool is_trace_flag(int flag)
{
    return flag >= FLAG_REQUEST_TIME;
}

bool trace_flag_read(struct trace_options *options, UNUSED int flag, const char *value, struct err *err)
{
    int64_t nanoseconds;

    if (!parse_duration(value, &nanoseconds) ||
        (options->request_time = nanoseconds / NANOSECONDS_PER_MSEC) < 1 || options->request_time > HOUR)
        return err_set(err, "--request-time: \"%s\" is not a duration from 1ms to 1h, such as 5s", value);
    return true;
}

bool trace_load(struct trace *trace, const char *path, const struct trace_options *options, struct err *err)
{
    if (!trace_read(trace, path, options, err))
        return false;
    fputs(buf_text(&trace->warnings), stderr);
    return true;
}
