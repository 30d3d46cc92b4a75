/* Traces: CSV, and Prometheus's JSON. */
#include "trace/trace_file.h"

#include <math.h>

#include "fuzz.h"

static void check(const struct trace *trace)
{
    const struct trace_second *last = &trace->seconds[trace->count - 1];

    assert(trace->start >= 0 && trace->count > 0 && isfinite(last->concurrency) && last->concurrency >= 0);
    assert(trace->description.length > 0 && !strchr(buf_text(&trace->description), '\n'));
    for (size_t i = 0; i < trace->request_count; i++) {
        const struct trace_request *request = &trace->requests[i];

        assert(request->arrival >= (i ? request[-1].arrival : 0) && request->arrival <= (double)trace->count);
        assert(request->duration >= 0 && isfinite(request->duration));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct trace_options OPTIONS[] = {
        {.request_time = SECOND},
        {.request_time = 1, .kind = KIND_RPS, .series = "*a*", .gaps = GAPS_ZERO, .repeats = REPEATS_SUM},
        {.request_time = HOUR,
         .time_column = "t*",
         .time_is_end = true,
         .time_unit = 1e3,
         .arrivals = ARRIVALS_SPREAD},
    };
    char *text = as_text(data, size);

    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++) {
        struct trace trace;
        struct err err = {0};

        if (trace_parse(&trace, text, &OPTIONS[i], &err))
            check(&trace);
        else
            assert(*err.text);
        trace_free(&trace);
    }
    free(text);
    return 0;
}
