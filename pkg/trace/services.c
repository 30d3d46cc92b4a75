#include "trace/services.h"

#include <strings.h>

#include "trace/csv_reader.h"
#include "trace/trace_file.h"

enum { LINES_BEFORE_HEADER = 20, SERVICES_LIMIT = 1000 };

/* Of all the Services together, which is about 1 GiB. */
#define SECONDS_LIMIT 40e6

/* Leaves the reader after the header. */
static bool find_column(struct csv_reader *reader, size_t *column)
{
    while (reader->next_line <= LINES_BEFORE_HEADER) {
        csv_reader_guess_delimiter(reader);
        if (!csv_reader_next(reader))
            break;
        for (*column = 0; reader->count > 1 && *column < reader->count; ++*column)
            if (strcasecmp(csv_reader_cell(reader, *column), "service") == 0)
                return true;
    }
    return false;
}

static bool is_blank(const struct csv_reader *reader)
{
    for (size_t i = 0; i < reader->count; i++)
        if (*csv_reader_cell(reader, i))
            return false;
    return true;
}

static struct service_trace *ensure_service(struct service_traces *traces, const char *name)
{
    for (size_t i = 0; i < traces->count; i++)
        if (streq(traces->items[i].name, name))
            return &traces->items[i];
    if (traces->count == SERVICES_LIMIT)
        return NULL;
    traces->items = xrealloc(traces->items, ++traces->count, sizeof *traces->items);
    traces->items[traces->count - 1] = (struct service_trace){.name = xstrdup(name)};
    return &traces->items[traces->count - 1];
}

/* Gives each Service the header, and its own rows. */
static bool deal_rows(struct service_traces *traces, const char *text, struct csv_reader *reader,
                      size_t column, struct err *err)
{
    size_t head = (size_t)(reader->rest - text);

    while (csv_reader_next(reader)) {
        const char *name = csv_reader_cell(reader, column);

        if (is_blank(reader) || strcasecmp(name, "service") == 0)
            continue;
        if (!*name)
            return err_set(err, "line %d names no service", reader->line);

        struct service_trace *service = ensure_service(traces, name);

        if (!service)
            return err_set(err, "line %d: there are more than %d services", reader->line, SERVICES_LIMIT);
        if (service->rows.length == 0)
            buf_append(&service->rows, text, head);
        buf_append(&service->rows, reader->row, (size_t)(reader->rest - reader->row));
    }
    return traces->count > 0 || err_set(err, "there are no rows under the header");
}

/* Returns a longer array with the old items at `offset`, and zeros around them. */
static void *widened(void *items, size_t count, size_t size, size_t offset, size_t new_count)
{
    char *wider = xcalloc(new_count, size);

    memcpy(wider + offset * size, items, count * size);
    free(items);
    return wider;
}

static void widen(struct trace *trace, int64_t start, size_t count)
{
    size_t offset = (size_t)(trace->start - start);

    trace->seconds = widened(trace->seconds, trace->count, sizeof *trace->seconds, offset, count);
    for (size_t i = 0; i < trace->listed_count; i++)
        trace->listed[i].totals =
            widened(trace->listed[i].totals, trace->count, sizeof(struct trace_total), offset, count);
    for (size_t i = 0; i < count; i++)
        trace->seconds[i].ready_pods = TRACE_NO_PODS;
    for (size_t i = 0; i < trace->request_count; i++)
        trace->requests[i].arrival += (double)offset;
    trace->start = start;
    trace->count = count;
}

static bool align(struct service_traces *traces, struct err *err)
{
    int64_t start = INT64_MAX, end = 0;

    for (size_t i = 0; i < traces->count; i++) {
        const struct trace *trace = &traces->items[i].trace;

        if (!trace->request_count != !traces->items[0].trace.request_count)
            return err_set(err, "some services' rows read as requests, and others as samples; say --kind");
        start = MIN(start, trace->start);
        end = MAX(end, trace->start + (int64_t)trace->count);
    }
    if ((double)(end - start) * (double)traces->count > SECONDS_LIMIT)
        return err_set(err, "%zu services over %s are too much to play; are all times on one clock?",
                       traces->count, format_duration((end - start) * SECOND).text);
    for (size_t i = 0; i < traces->count; i++)
        widen(&traces->items[i].trace, start, (size_t)(end - start));
    return true;
}

bool service_traces_parse(struct service_traces *traces, const char *text,
                          const struct trace_options *options, struct err *err)
{
    struct csv_reader reader;
    size_t column;

    csv_reader_init(&reader, text, ',');

    bool ok = !find_column(&reader, &column) || deal_rows(traces, text, &reader, column, err);

    csv_reader_free(&reader);
    for (struct service_trace *each = traces->items; ok && each < traces->items + traces->count; each++) {
        ok = trace_parse(&each->trace, buf_text(&each->rows), options, err) ||
             err_prefix(err, "counting only the rows of the service %.100s", each->name);
        buf_free(&each->rows);
    }
    return ok && (traces->count == 0 || align(traces, err));
}

void service_traces_free(struct service_traces *traces)
{
    for (size_t i = 0; i < traces->count; i++) {
        free(traces->items[i].name);
        buf_free(&traces->items[i].rows);
        trace_free(&traces->items[i].trace);
    }
    free(traces->items);
}
