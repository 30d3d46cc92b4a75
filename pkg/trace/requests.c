#include "trace/requests.h"

#include <math.h>

/* Mean durations, in seconds, from which milliseconds are the likelier unit. */
#define SUSPECT_WHOLE_DURATION 20
#define SUSPECT_DURATION 100

static void settle_durations(struct recording *recording, struct buf *notes)
{
    struct trace_points *requests = &recording->requests;
    struct time_text usual = format_duration(recording->options.request_time);
    size_t missing = 0;
    double sum = 0;
    bool whole = true;

    for (struct trace_point *request = requests->items; request < requests->items + requests->count;
         request++) {
        if (isnan(request->value)) {
            request->value = in_seconds(recording->options.request_time);
            missing++;
        }
        sum += request->value;
        whole &= request->value == floor(request->value);
    }
    if (!recording->has_durations) {
        buf_printf(notes, "; each takes %s (--request-time)", usual.text);
        return;
    }

    double mean = sum / (double)requests->count;

    buf_printf(notes, "; they take %s on average", format_duration(llround(mean * SECOND)).text);
    if (missing > 0)
        recording_warn(recording,
                       "%zu of the requests have no duration, and take %s; --request-time changes that",
                       missing, usual.text);
    if (recording->has_bare_durations && recording->options.duration_unit == 0 &&
        mean >= (whole ? SUSPECT_WHOLE_DURATION : SUSPECT_DURATION))
        recording_warn(recording,
                       "the durations were read as seconds, %.0f on average; say --duration-unit ms if they "
                       "are milliseconds, or --duration-unit s",
                       mean);
}

/* A log in whole seconds makes each second's requests look simultaneous, and so they would queue. */
static void settle_arrivals(struct recording *recording, struct buf *notes)
{
    struct trace_point *items = recording->requests.items;
    bool spread = recording->options.arrivals == ARRIVALS_SPREAD;
    size_t count = recording->requests.count, most = 0;

    if (recording->has_fractions)
        return;
    points_sort(&recording->requests);
    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && items[to].time == items[from].time)
            to++;
        for (size_t i = from; spread && i < to; i++)
            items[i].time += (double)(i - from) / (double)(to - from);
        most = MAX(most, to - from);
    }
    if (most > 1 && spread)
        buf_puts(notes, "; spread evenly within each second (--arrivals)");
    if (most > 1 && recording->options.arrivals == ARRIVALS_UNSAID && recording_is_dated(recording))
        recording_warn(recording,
                       "the times are whole seconds, so up to %zu requests arrive at once; say --arrivals "
                       "spread if they came in the course of their second, or --arrivals exact",
                       most);
}

/* Takes time in proportion to the requests and the seconds, however long the requests last. */
static void add_up_load(struct trace *trace)
{
    int32_t *change =
        xcalloc(trace->count + 1, sizeof *change); /* in the requests that fill a whole second */
    int32_t filling = 0;

    for (size_t i = 0; i < trace->request_count; i++) {
        double begin = trace->requests[i].arrival, end = begin + trace->requests[i].duration;
        size_t first = MIN((size_t)begin, trace->count - 1), last = MIN((size_t)end, trace->count - 1);

        trace->seconds[first].rps++;
        trace->seconds[first].concurrency += fmin(end, (double)first + 1) - begin;
        if (last > first) {
            trace->seconds[last].concurrency += end - (double)last;
            change[first + 1]++;
            change[last]--;
        }
    }
    for (size_t second = 0; second < trace->count; second++) {
        filling += change[second];
        trace->seconds[second].concurrency += filling;
        trace->seconds[second].ready_pods = TRACE_NO_PODS;
    }
    free(change);
}

bool requests_to_trace(struct trace *trace, struct recording *recording, struct buf *notes, struct err *err)
{
    struct trace_points *requests = &recording->requests;
    double end = 0;

    settle_durations(recording, notes);
    settle_arrivals(recording, notes);
    for (struct trace_point *request = requests->items; request < requests->items + requests->count;
         request++) {
        if (recording->options.time_is_end)
            request->time -= request->value;
        end = fmax(end, fmax(request->time + request->value, floor(request->time) + 1));
    }
    points_sort(requests);

    double start = floor(requests->items[0].time);

    if (!recording_open_trace(recording, trace, start, end, err))
        return false;
    trace->request_count = requests->count;
    trace->requests = xcalloc(requests->count, sizeof *trace->requests);
    for (size_t i = 0; i < requests->count; i++)
        trace->requests[i] =
            (struct trace_request){requests->items[i].time - start, requests->items[i].value};
    add_up_load(trace);
    return true;
}
