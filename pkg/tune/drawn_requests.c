#include "tune/drawn_requests.h"

#include <math.h>

#define MOST_REQUESTS 20e6

/* The gaps between random arrivals, counted in expected requests, are exponential. */
static double next_gap(unsigned short chance[3])
{
    return -log1p(-erand48(chance));
}

static void add_request(struct trace *trace, size_t *capacity, struct trace_request request)
{
    if (trace->request_count == *capacity) {
        *capacity = 2 * *capacity + 1;
        trace->requests = xrealloc(trace->requests, *capacity, sizeof *trace->requests);
    }
    trace->requests[trace->request_count++] = request;
}

bool draw_requests(struct trace *trace, struct err *err)
{
    double expected = 0, request_seconds = 0;

    for (size_t second = 0; second < trace->count; second++) {
        expected += trace->seconds[second].rps;
        request_seconds += trace->seconds[second].concurrency;
    }
    if (expected > MOST_REQUESTS)
        return err_set(err,
                       "the samples stand for %.0f requests, and the limit is %.0f; export a shorter span",
                       expected, MOST_REQUESTS);

    unsigned short chance[3] = {4, 5, 6};
    double next = next_gap(chance);
    size_t capacity = 0;

    for (size_t second = 0; second < trace->count; second++) {
        double rate = trace->seconds[second].rps;

        while (next < rate) {
            add_request(trace, &capacity,
                        (struct trace_request){(double)second + next / rate, request_seconds / expected});
            next += next_gap(chance);
        }
        next -= rate;
    }
    return true;
}
