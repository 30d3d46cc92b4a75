#include "trace/tools.h"

#include "trace/cells.h"

/* k6 writes a row for each metric of each request. */
static bool is_k6_request(const char *metric)
{
    return strcasecmp(metric, "http_req_duration") == 0 || strcasecmp(metric, "grpc_req_duration") == 0;
}

/* With --csv-full-history, each endpoint has a row too. */
static bool is_locust_total(const char *name)
{
    return strcasecmp(name, "Aggregated") == 0;
}

/* A transaction controller adds a row that sums up the requests under it. */
static bool is_jmeter_request(const char *message)
{
    return !has_prefix(message, "Number of samples in transaction");
}

static const struct trace_tool TOOLS[] = {
    {
        .name = "k6",
        .time = "timestamp",
        .marks = {"metric_name", "metric_value"},
        .duration = "metric_value",
        .duration_unit = MILLISECONDS,
        .time_is_end = true,
        .rounds_time = true,
        .filter = "metric_name",
        .keeps = is_k6_request,
        .kept = "rows of http_req_duration or grpc_req_duration",
    },
    {
        .name = "k6", /* as JSON lines */
        .time = "data_time",
        .marks = {"metric", "data_value"},
        .duration = "data_value",
        .duration_unit = MILLISECONDS,
        .time_is_end = true,
        .filter = "metric",
        .keeps = is_k6_request,
        .kept = "points of http_req_duration or grpc_req_duration",
    },
    {
        .name = "Gatling", /* as to_csv.c writes it */
        .time = "start",
        .marks = {"elapsed", "gatling"},
        .duration = "elapsed",
        .duration_unit = MILLISECONDS,
    },
    {
        .name = "Locust",
        .time = "timestamp",
        .marks = {"user_count", "requests_s"},
        .rps = "requests_s",
        .count = "total_request_count",
        .duration = "total_average_response_time",
        .duration_unit = MILLISECONDS,
        .filter = "name",
        .keeps = is_locust_total,
        .kept = "rows named Aggregated",
    },
    {
        .name = "hey",
        .time = "offset",
        .marks = {"response_time", "status_code|dns_dialup"},
        .duration = "response_time",
        .duration_unit = 1,
    },
    {
        .name = "JMeter",
        .time = "timestamp",
        .marks = {"elapsed", "label|responsecode|threadname"},
        .duration = "elapsed",
        .duration_unit = MILLISECONDS,
        .filter = "responsemessage",
        .keeps = is_jmeter_request,
        .kept = "rows of requests",
        .sampler = "label",
        .thread = "threadname",
    },
};

const struct trace_tool *tool_of(const struct header *header)
{
    for (const struct trace_tool *tool = TOOLS; tool < TOOLS + COUNT_OF(TOOLS); tool++)
        if (header_find(header, tool->time) != NO_COLUMN &&
            header_find(header, tool->marks[0]) != NO_COLUMN &&
            header_find(header, tool->marks[1]) != NO_COLUMN)
            return tool;
    return NULL;
}
