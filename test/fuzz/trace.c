/* CSV traces. */
#include "trace/trace.h"

#include <math.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    struct trace trace;
    struct err err = {0};

    if (trace_parse(&trace, text, &(struct trace_options){.request_time = SECOND}, &err))
        assert(trace.start >= 0 && trace.count > 0 && isfinite(trace.seconds[trace.count - 1].concurrency));
    else
        assert(*err.text);
    trace_free(&trace);
    free(text);
    return 0;
}
