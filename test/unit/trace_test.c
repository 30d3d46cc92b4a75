/* Traces, from their text to their requests or their load in each second. */
#include "trace/trace_file.h"

#include <math.h>

#include "notes.h"
#include "seeded.h"

struct row {
    const char *text;
    const char *want;     /* as put_trace writes it, or a part of the error */
    const char *warnings; /* a part of each */
    struct trace_options options;
};

/* Requests as arrival+duration. Samples as concurrency x seconds, or concurrency/rps/pods x seconds. */
static void put_trace(struct buf *out, const struct trace *trace, bool all_signals)
{
    for (size_t i = 0; i < trace->request_count; i++)
        buf_printf(out, "%s%g+%g", i ? " " : "", round(trace->requests[i].arrival * 1e4) / 1e4,
                   trace->requests[i].duration);
    for (size_t from = 0, to = 0; !trace->requests && from < trace->count; from = to) {
        const struct trace_second *second = &trace->seconds[from];

        while (to < trace->count && trace->seconds[to].concurrency == second->concurrency)
            to++;
        buf_printf(out, "%s%g", from ? " " : "", second->concurrency);
        if (all_signals)
            buf_printf(out, "/%g/%d", second->rps, second->ready_pods);
        buf_printf(out, "x%zu", to - from);
    }
}

static bool parse(struct trace *trace, const struct row *row, struct err *err)
{
    struct trace_options options = row->options;

    options.request_time = options.request_time ? options.request_time : SECOND;
    return trace_parse(trace, row->text, &options, err);
}

static void expect_read(const struct row *rows, size_t count)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        struct trace trace;
        struct buf got = {0};
        struct err err;

        if (!parse(&trace, row, &err))
            fail_msg("%s\nwas refused: %s", row->text, err.text);
        put_trace(&got, &trace, strchr(row->want, '/'));
        if (!streq(buf_text(&got), row->want))
            fail_msg("%s\ngave %s, not %s", row->text, buf_text(&got), row->want);
        expect_notes(&trace.warnings, row->warnings ? row->warnings : "");
        buf_free(&got);
        trace_free(&trace);
    }
}

#define ROW(text_, ...)                    \
    {                                      \
        .text = text_, .want = __VA_ARGS__ \
    }
#define EXPECT_READ(...) \
    expect_read((const struct row[]){__VA_ARGS__}, COUNT_OF(((const struct row[]){__VA_ARGS__})))

#define K6 "metric_name,timestamp,metric_value,check,method,url,extra_tags,metadata\n"
#define LOCUST                                                                                             \
    "Timestamp,User Count,Type,Name,Requests/s,Failures/s,50%,Total Request Count,Total Average Response " \
    "Time\n"
#define JMETER "timeStamp,elapsed,label,responseCode,responseMessage,threadName,success,Latency\n"
#define MATRIX(results) \
    "{\"status\":\"success\",\"data\":{\"resultType\":\"matrix\",\"result\":[" results "]}}"
#define SERIES(labels, values) "{\"metric\":{" labels "},\"values\":[" values "]}"
#define UNNAMED "--kind concurrency, --kind rps or --kind requests"

TEST(k6_stamps_the_end_of_each_request_among_its_other_metrics)
{
    EXPECT_READ(ROW(K6 "vus,1767225600,5.000000,,,,,\nhttp_reqs,1767225602,1.000000,,GET,/a,,\n"
                       "http_req_duration,1767225602,1500.000000,,GET,/"
                       "a,,\nhttp_req_waiting,1767225602,1400.000000,,GET,/a,,\n"
                       "grpc_req_duration,1767225604,250.000000,,,/"
                       "b,,\niteration_duration,1767225604,4000.000000,,,,,\n",
                    "0.5+1.5 3.75+0.25"),
                ROW(K6 "http_req_duration,1767225602,1000\nhttp_req_duration,1767225602,1000\n", "0+1 0.5+1"),
                ROW(K6 "http_req_duration,1767225602,1000\nhttp_req_duration,1767225602,1000\n", "0+1 0+1",
                    .options.arrivals = ARRIVALS_EXACT),
                ROW(K6 "http_req_duration,1767225602250,1000\n", "0.25+1"),
                ROW(K6 "http_req_duration,1767225602250000,1000\n", "0.25+1"),
                ROW(K6 "http_req_duration,1767225602250000000,1000\n", "0.25+1"),
                ROW(K6 "http_req_duration,2026-01-01T01:00:02.250000000+01:00,1000\n", "0.25+1"));
}

TEST(locust_counts_once_with_or_without_its_full_history)
{
    EXPECT_READ(ROW(LOCUST "1767225600,0,,Aggregated,0.000000,0.0,N/"
                           "A,0,0.0\n1767225601,9,,Aggregated,40.000000,0.0,200,40,250\n",
                    "10/40/-1x2"),
                ROW(LOCUST "1767225600,9,GET,/a,30,0,200,30,100\n1767225600,9,POST,/b,10,0,200,10,700\n"
                           "1767225600,9,,Aggregated,40,0,200,40,250\n",
                    "10/40/-1x1"),
                ROW(LOCUST "1767225600,9,,Aggregated,40,0,200,40,250\n", "80/40/-1x1",
                    .options = {.duration_column = "none", .request_time = 2 * SECOND}));
}

#define COUNTED(second, count) "176722560" #second ",9,,Aggregated,5,0,200," #count ",1000\n"

TEST(locusts_rate_comes_from_its_running_count)
{
    EXPECT_READ(
        ROW(LOCUST COUNTED(0, 0) COUNTED(1, 10) COUNTED(2, 410) COUNTED(4, 430), "10x1 400x1 10x4"),
        ROW(LOCUST COUNTED(0, 0) COUNTED(1, 0) COUNTED(2, 0) COUNTED(3, 90) COUNTED(4, 90) COUNTED(5, 90)
                COUNTED(6, 150),
            "30x3 20x4"),
        ROW(LOCUST COUNTED(0, 7) COUNTED(1, 7) COUNTED(2, 7) COUNTED(3, 7) COUNTED(4, 97) COUNTED(5, 97),
            "0x3 90x1 0x2"),
        ROW(LOCUST COUNTED(0, 90) COUNTED(1, 100) COUNTED(2, 0) COUNTED(2, 1) COUNTED(3, 20), "10x2 20x2"),
        ROW(LOCUST "0,1,,Aggregated,5,0,200,0,1000\n1,2,,Aggregated,5,0,200,7,1000\n", "5x2",
            .options.series_column = "User Count"));
}

#define K6_POINT(metric, second, value)                                                            \
    "{\"metric\":\"" metric "\",\"type\":\"Point\",\"data\":{\"time\":\"2026-01-01T10:00:0" second \
    "+01:00\",\"value\":" #value ",\"tags\":{\"name\":\"a,\\\"b\\\"\\n\"}}}\n"

TEST(json_lines_and_gatlings_log_are_tables_too)
{
    EXPECT_READ(ROW("{\"type\":\"Metric\",\"data\":{\"name\":\"http_req_duration\",\"contains\":\"time\"},"
                    "\"metric\":\"http_req_duration\"}\n" K6_POINT("http_reqs", "1.75", 1)
                        K6_POINT("http_req_duration", "1.75", 500) K6_POINT("http_req_duration", "3.5", 250),
                    "0.25+0.5 2.25+0.25"),
                ROW("{\"id\":\"#1\",\"time\":0.5}\n{\"duration_ms\":250,\"time\":2,\"id\":\"#2\"}\n",
                    "0.5+1 2+0.25", "1 of the requests have no duration"),
                ROW("[\n {\"time\": 0,\n  \"concurrency\": 1.25},\n {\"time\": 2, \"concurrency\": 3}\n]\n",
                    "1.25x2 3x2"),
                ROW("{\"at\":{\"ns\":1767225600500000000}}\n{\"at\":{\"ns\":1767225601000000000}}",
                    "0.5+1 1+1", .options.time_column = "at.ns"),
                ROW("RUN\tShop\tshop\t1767225600000\t \t3.9.5\nUSER\tBrowse\tSTART\t1767225600995\n"
                    "REQUEST\t\thome\t1767225601000\t1767225601500\tOK\t "
                    "\nREQUEST\t7\tgroup\tcart\t1767225602250\t1767225602500\tKO\t503",
                    "0+0.5 1.25+0.25"));
}

TEST(durations_with_their_unit_need_no_warning)
{
    EXPECT_READ(ROW("time,duration\n0,300s\n1,5m\n2,0.1h\n", "0+300 1+300 2+360"),
                ROW("time,duration\n0,300s\n1,300\n", "0+300 1+300", "--duration-unit ms"));
}

TEST(hey_and_jmeter_stamp_the_start)
{
    EXPECT_READ(
        ROW("response-time,DNS+dialup,DNS,Request-write,Response-delay,Response-read,status-code,offset\n"
            "0.1000,0,0,0,0.1,0,200,0.7000\n2.0000,0,0,0,2,0,200,0.0010",
            "0.001+2 0.7+0.1"),
        ROW(JMETER "1767225600500,120,home,200,OK,Users 1-1,true,100\n"
                   "1767225600500,900,visit,200,\"Number of samples in transaction : 2, number of failing "
                   "samples : 0\",Users 1-1,true,0\n"
                   "1767225600620,780,cart,500,\"Broken\n\"\"badly\"\"\",Users 1-1,false,700\n",
            "0.5+0.12 0.62+0.78"),
        ROW(JMETER "2026/01/01 00:00:00.500,120,home,200,OK,Users 1-1,true,100\n", "0.5+0.12"),
        ROW(JMETER "1767225600500,120,home,200,OK,Users 1-1,true,100\n", "0.38+0.12",
            .options = {.time_column = "timestamp", .time_is_end = true}));
}

TEST(grafanas_exports_are_samples_whatever_their_titles)
{
    EXPECT_READ(
        ROW("\"Time\",\"Value\"\n2026-01-01 00:00:00,3\n2026-01-01 00:00:15,4\n", "3x15 4x15", UNNAMED),
        ROW("sep=,\n\"Time\",\"shop\"\n1767225600000,3\n1767225615000,4\n", "3x15 4x15", UNNAMED),
        ROW("time,shop\n0,3\n14,3\n30,3\n45,3\n61,3\n", "3x77", UNNAMED),
        ROW("\"Time\",\"Value\"\n0,3\n", "6/3/-1x1",
            .options = {.kind = KIND_RPS, .request_time = 2 * SECOND}),
        ROW("Time,\"sum(rate(http_requests_total{code=\"\"200\"\"}[1m]))\"\n0,3\n", "6/3/-1x1",
            .options.request_time = 2 * SECOND),
        ROW("\"Time\",\"shop\"\n0,900 req/s\n10,1.25K req/s\n", "1800x10 2500x10",
            .options.request_time = 2 * SECOND),
        ROW("Time,concurrency\n0,1.5 K\n", "1500x1"), ROW("Time,sum(x_concurrency{a=\"b\"})\n0,2\n", "2x1"));
}

TEST(pods_add_up_as_columns_rows_or_tables)
{
    EXPECT_READ(
        ROW("time,pod,concurrency\n0,a,1\n0,b,2\n10,a,3\n10,b,4\n", "3x10 7x10"),
        ROW("time,k8s_pod_name,concurrency\n0,a,1\n10,a,3\n0,b,2\n10,b,4\n", "3x10 7x10"),
        ROW("time,pod,concurrency\n0,0,1\n0,1,2\n", "3x1"),
        ROW("time,pod,concurrency,ready_pods\n0,a,1,2\n0,b,2,2\n", "3/3/2x1"),
        ROW("time,concurrency a,concurrency b\n0,1,2\n10,3,4\n", "3x10 7x10"),
        ROW("time,concurrency,concurrency\n0,1,2\n", "3x1"),
        ROW("Time,\"concurrency{pod=\"\"a\"\"}\",\"concurrency{pod=\"\"max\"\"}\"\n0,1,2\n", "3x1"),
        ROW("\"Time\",\"shop-a\",\"shop-b\"\n0,1,2\n10,3,4\n", "3x10 7x10", UNNAMED),
        ROW("\"Time\",\"shop-a\"\n0,1\n10,3\n\n\"Time\",\"shop-b\"\n0,2\n10,4\n", "3x10 7x10", UNNAMED),
        ROW("Series;Time;Value\na;0;1\na;10;3\nb;0;2\nb;10;4\n", "3x10 7x10", UNNAMED),
        ROW("Time,Metric,Value\n0,concurrency,1\n0,rps,5\n0,cpu,9\n", "1/5/-1x1", "1 of the series"),
        ROW("time,worker,concurrency\n0,a,1\n0,b,2\n", "3x1", "told apart by \"worker\""),
        ROW("time,shard,concurrency\n0,1,1\n0,2,2\n", "3x1", .options.series_column = "shard"),
        ROW("time,note,concurrency\n0,calm,1\n1,busy,2\n30,calm,1\n", "1x1 2x29 1x29", "gap"));
}

TEST(a_pod_counts_only_while_it_is_there)
{
    EXPECT_READ(
        ROW("time,pod,concurrency\n0,a,1\n0,b,2\n10,a,1\n20,a,1\n20,c,4\n30,c,4\n", "3x10 1x10 5x10 4x10"),
        ROW("time,rps a,rps b\n0,1,2\n10,1,\n20,1,null\n30,1,2\n", "3x10 1x20 3x10",
            "\"rps b\" has no samples for 20s from second 10"),
        ROW("time,rps a,rps b\n0,1,2\n10,1,\n20,1,2\n30,1,\n", "3x30 1x10", .options.gaps = GAPS_KEEP),
        /* Each is scraped at a moment of its own. */
        ROW("time,pod,concurrency\n0,a,1\n4,b,2\n10,a,1\n15,b,2\n20,a,1\n24,b,2\n", "1x4 3x30"));
}

TEST(prometheus_answers_with_series)
{
    EXPECT_READ(ROW(MATRIX(SERIES("\"pod\":\"a\"", "[10,\"1\"],[20,\"3\"]") "," SERIES("\"pod\":\"b\"",
                                                                                       "[20,\"4\"]")),
                    "1x10 7x10", UNNAMED),
                ROW(MATRIX(SERIES("\"__name__\":\"x_rps\"", "[10.5,\"1e1\"],[20.5,\"NaN\"]")), "20/10/-1x20",
                    .options.request_time = 2 * SECOND),
                ROW(MATRIX(SERIES("\"__name__\":\"concurrency_stable\"",
                                  "[1,\"1\"]") "," SERIES("\"__name__\":\"concurrency_panic\"", "[1,\"2\"]")),
                    "2x1", .options.series = "*panic*"),
                ROW("{\"warnings\":[\"partial\"],\"data\":{\"resultType\":\"matrix\",\"result\":[" SERIES(
                        "", "[1,\"1\"]") "]}}",
                    "1x1", "Prometheus warned: partial", .options.kind = KIND_CONCURRENCY));
}

TEST(gaps_and_repeats_are_warned_of_until_a_flag_settles_them)
{
    static const char GAP[] = "time,concurrency\n0,4\n10,4\n20,4\n500,2\n510,2\n";
    static const char UNEVEN[] = "time,concurrency\n0,1\n10,1\n30,1\n40,1\n45,1\n55,1\n";
    static const char REPEATS[] = "time,concurrency\n0,1\n0,3\n";

    EXPECT_READ(ROW(GAP, "4x500 2x20", "a gap of 8m after second 20"),
                ROW(GAP, "4x500 2x20", .options.gaps = GAPS_KEEP),
                ROW(GAP, "4x30 0x470 2x20", .options.gaps = GAPS_ZERO),
                ROW("time,rps\n0,4\n10,4\n20,\n30,\n40,\n", "4x50", "a gap of 30s after second 10"),
                ROW("time,pod,rps\n0,a,4\n10,a,4\n500,b,2\n510,b,2\n", "4x500 2x20", "--gaps zero"),
                ROW(UNEVEN, "1x65", "the polling is uneven"), ROW(UNEVEN, "1x65", .options.gaps = GAPS_KEEP),
                ROW(REPEATS, "2x1", "--repeats sum"), ROW(REPEATS, "2x1", .options.repeats = REPEATS_MEAN),
                ROW(REPEATS, "4x1", .options.repeats = REPEATS_SUM),
                ROW("time,concurrency\n0,1\n0.5,3\n1,5\n", "2x1 5x1"));
}

TEST(requests_have_their_own_durations)
{
    EXPECT_READ(
        ROW("time,duration\n0.5,2\n0.25,0\n", "0.25+0 0.5+2"),
        ROW("time_ms,Duration (ms)\n500,20\n", "0.5+0.02"),
        ROW("time,duration\n0,250ms\n1,1.5 s\n2,1m\n", "0+0.25 1+1.5 2+60"),
        ROW("time,duration\n0,\n1,2\n", "0+1 1+2", "1 of the requests have no duration"),
        ROW("time,duration\n0,250\n", "0+250", "--duration-unit ms"),
        ROW("time,duration\n0,250\n", "0+0.25", .options.duration_unit = 1e3),
        ROW("time,duration\n0,250\n", "0+1", .options = {.duration_column = "none", .kind = KIND_REQUESTS}),
        ROW("time,latency\n0,3\n", "0+1", "--duration-column"),
        ROW("time,latency\n0,3\n", "0+3", .options.duration_column = "Latency"),
        ROW("end,duration\n10,0.5\n11,3\n", "0+3 1.5+0.5",
            .options = {.time_column = "end", .time_is_end = true}),
        ROW("end,duration\n1,2.5\n", "0.5+2.5", .options = {.time_column = "end", .time_is_end = true}),
        ROW("end,duration\n10,0.5\n", "0+0.5", "--end-column", .options.time_column = "end"));
}

TEST(a_file_that_could_be_read_two_ways_gets_a_warning)
{
    static const char OFFSETS[] = "time,bytes\n0,9\n1000,9\n2500,9\n3000,9\n4000,9\n";
    static const char LOG[] = "time,path\n2026-01-01 00:00:00,/\n2026-01-01 00:00:00,/\n";

    EXPECT_READ(
        ROW("time,path,status\n0,/,200\n1,/,200\n2,/,200\n3,/,200\n4,/,200\n", "0+1 1+1 2+1 3+1 4+1"),
        ROW("time,status\n0,200\n1,200\n2,200\n3,200\n4,200\n", "0+1 1+1 2+1 3+1 4+1"),
        ROW("time,n\n0,7\n1,7\n2,7\n3,7\n4,7\n", "0+1 1+1 2+1 3+1 4+1", .options.kind = KIND_REQUESTS),
        ROW("time,n\n0,7\n9,8\n", "0+1 9+1", "--value-column"),
        ROW("time,n\n0,7\n9,8\n", "7x9 8x9", .options = {.kind = KIND_CONCURRENCY}),
        ROW("at,a1,a2,b\n0,1,2,4\n", "3x1",
            .options = {.kind = KIND_CONCURRENCY,
                        .time_column = "at",
                        .value_columns = {"a*"},
                        .value_column_count = 1}),
        ROW(OFFSETS, "0+1 1000+1 2500+1 3000+1 4000+1", "--time-unit ms if they span 4s"),
        ROW(OFFSETS, "0+1 1+1 2.5+1 3+1 4+1", .options.time_unit = 1e3),
        ROW(LOG, "0+1 0+1", "--arrivals spread"), ROW(LOG, "0+1 0.5+1", .options.arrivals = ARRIVALS_SPREAD));
}

TEST(pods_under_an_unknown_title_are_warned_of_whenever_they_are_polled)
{
    static const char TURNS[] = "time,name,rps\n0,a,1\n5,b,2\n10,a,1\n15,b,2\n";

    EXPECT_READ(ROW(TURNS, "1x5 2x5 1x5 2x5", "\"name\" may tell pods apart"),
                ROW(TURNS, "1x5 3x20", .options.series_column = "name"),
                ROW(TURNS, "1x5 2x5 1x5 2x5", .options.series_column = "none"),
                ROW("time,name,rps\n0.1,a,1\n0.2,b,2\n10.1,a,1\n10.2,b,2\n", "1.5x11", "--series-column"),
                ROW("time,name,rps\n0,a,1\n10,a,1\n5,b,2\n15,b,2\n", "1x5 2x5 1x5 2x5", "--series-column"),
                ROW("time,revision,name,rps\n0,r,a,1\n0,r,b,2\n", "3x1", "told apart by \"name\""),
                ROW("time,name,rps\n0,a,1\n5,a,1\n10,a,1\n15,a,1\n", "1x20"),
                ROW("time,name,rps\n0,a,1\n5,b,1\n10,c,1\n15,d,1\n", "1x20"),
                ROW("time,spare,rps\n0,-1,1\n5,-2,1\n10,-1,1\n15,-2,1\n", "1x20"),
                ROW("time,name,rps\n0,a,1\n0,a,3\n", "2x1", "--repeats sum"));
}

TEST(the_rps_is_checked_like_the_concurrency)
{
    EXPECT_READ(ROW("time,concurrency,rps\n0,1,4\n10,1,4\n20,1,\n30,1,\n40,1,\n", "1/4/-1x50",
                    "samples of rps come every 10s"),
                ROW("time,concurrency,rps\n0,1,\n10,1,\n20,1,\n30,1,4\n40,1,4\n", "1x50",
                    "the rps has no samples before second 30"),
                ROW("time,concurrency,rps\n0,1,4\n10,1,4\n20,1,4\n90,1,4\n", "1x160", "a gap of 1m10s"),
                ROW("time,concurrency\n0,3\n", "3/3/-1x1", "--request-time", .options.scales_on_rps = true));
}

TEST(samples_with_durations_may_be_requests)
{
    EXPECT_READ(
        ROW("time,duration,concurrency\n0,5,2\n0.5,5,2\n", "2x1", "--kind requests"),
        ROW("time,duration,concurrency\n0,5,2\n0.5,5,2\n", "0+5 0.5+5", .options.kind = KIND_REQUESTS),
        ROW("time,duration,concurrency\n0,5,2\n0.5,5,2\n", "2x1", .options.kind = KIND_CONCURRENCY),
        ROW("time,latency,rps\n0,5,2\n1,5,2\n2,5,2\n3,5,2\n4,5,2\n", "2x5"));
}

TEST(jmeters_sub_results_count_in_place_of_their_parent)
{
    EXPECT_READ(ROW(JMETER
                    "1767225600000,1000,Home,200,OK,T 1-1\n1767225600050,200,Cart,200,OK,T 1-2\n"
                    "1767225600000,100,Home-0,302,Found,T 1-1\n1767225600100,900,Home-1,200,OK,T 1-1\n"
                    "1767225600100,400,Home-1-0,200,OK,T 1-1\n1767225600500,500,Home-1-1,200,OK,T 1-1\n",
                    "0+0.1 0.05+0.2 0.1+0.4 0.5+0.5"),
                ROW(JMETER "1767225600000,100,Step,200,OK,T 1-1\n1767225600100,100,Step-1,200,OK,T 1-1\n",
                    "0+0.1 0.1+0.1"));
}

TEST(a_joined_file_without_locusts_totals_is_warned_of)
{
    EXPECT_READ(ROW(LOCUST "1767225600,9,,Aggregated,40,0,200,40,250\n" LOCUST
                           "1767225601,9,GET,/a,30,0,200,30,100\n",
                    "10x1", "has no rows named Aggregated"));
}

TEST(files_read_as_people_save_them)
{
    EXPECT_READ(ROW("\"Shop\" under load\n\nTIME;Concurrency;\n# calm\n0;1,5;\n;;\nTIME;Concurrency;\n2;3",
                    "1.5x2 3x2"),
                ROW("time\tnote\tconcurrency\n0\t\t\xc2\xa0"
                    "2\xc2\xa0 \n",
                    "2x1"),
                ROW("time|concurrency\n \"0\" | \" 2 \" \n", "2x1"),
                ROW("time,\"sum(\n  concurrency\n)\"\n0,2\n", "2x1"),
                ROW("time\n2026-01-01 00:00\n2026/01/01 00:00:01 UTC\n2026-01-01 01:00:02 +0100\n2026-01-01 "
                    "01:00:03+01\n"
                    "\"2026-01-01 00:00:04,5\"\n01.01.2026 00:00:05\n1 Jan 2026 "
                    "00:00:06\n31/Dec/2025:23:00:07 -0100\n",
                    "0+1 1+1 2+1 3+1 4.5+1 5+1 6+1 7+1"),
                ROW("time\n1/2/2026 11:59:59 PM\n1/3/2026 12:00:01 AM\n", "0+1 2+1",
                    .options.time_format = "%m/%d/%Y %I:%M:%S %p"),
                ROW("time\n12/01/2026 23:59:59.5\n\n13/01/2026 00:00:01.5\n", "0.5+1 2.5+1"),
                ROW("time\n1/12/2026 11:59:59 PM\n1/13/2026 12:00:01 AM\n", "0+1 2+1"),
                ROW("time\n\"1/31/2026, 11:59:59 PM\"\n\"2/1/2026, 12:00:01 AM\"\n", "0+1 2+1"),
                ROW("time\n31-01-2026 23:59\n01-02-2026 00:00\n", "0+1 60+1"),
                ROW("time\n5/5/2026 10:00:00\n5/5/2026 10:00:03\n", "0+1 3+1"),
                ROW("time,rps\n0,\"1,250.5\"\n1,\"1.250,25\"\n2,1 250\n3,\"0,125\"\n4,1.250\n",
                    "1250.5x1 1250.25x1 1250x1 0.125x1 1.25x1"),
                ROW("time,rps\n0,\"1,250\"\n", "1250x1", .options.decimal = DECIMAL_POINT),
                ROW("time;rps\n0;1,250\n", "1.25x1"),
                ROW("time;rps\n0;1.250\n", "1.25x1", "--decimal-mark comma"),
                ROW("time;rps\n0;1.250\n", "1250x1", .options.decimal = DECIMAL_COMMA),
                ROW("\"Time\",a,note\n0,2,calm\n", "2x1", UNNAMED));
}

TEST(what_would_be_misread_is_refused_with_its_cause)
{
    static const struct row ROWS[] = {
        ROW("", "the file has no rows"),
        ROW("app,end,duration\na,1,2\n",
            "seem to be \"app\", \"end\", \"duration\". Name the time's with --time-column"),
        ROW("time,timestamp\n1,2\n", "--time-column"),
        ROW("time,rps\n", "no rows under the header"),
        ROW("time,a\n0,1\n", "the choice is \"a\"", .options.duration_column = "b"),
        ROW("time,a\n0,1\n", "the flags disagree", .options = {.kind = KIND_RPS, .duration_column = "a"}),
        ROW("time,ready_pods\n0,1\n", "--value-column"),
        ROW("time,path\n0,\"/a\n1,/b\n", "line 2: a quote is never closed"),
        ROW("time,path\n0,\"/a\"x\n1,/b\n2,\"/c\"\n", "line 2: a quote"),
        ROW("time,path\n0,\"two\nlines\"\nsoon,/\n", "line 4: the time \"soon\""),
        ROW("time,duration\n0,-1\n", "line 2: the duration \"-1\""),
        ROW("\"Time\",a\n0,\"1,250\"\n", "--decimal-mark"),
        ROW("time\n01/02/2026 10:00:00\n", "--time-format"),
        ROW("time\n01/01/2026 23:59:59\n01/02/2026 00:00:00\n", "--time-format"),
        ROW("time\n13/01/2026 10:00:00\n01/14/2026 10:00:00\n", "line 3: the time"),
        ROW("time\n2026-02-30 10:00:00\n", "line 2: the time"),
        ROW("time\n26-01-02 10:00:00\n", "line 2: the time"),
        ROW("time\n2026-01-01 10:00:00\n2026-01-01 10:00:75\n", "line 3: the time"),
        ROW("time\n1\n#DIV/0!\n", "line 3: the time"),
        ROW("time,rps\n0,30%\n", "line 2: the rps \"30%\""),
        ROW("time\n0\n9000000\n", "--time-unit"),
        ROW("time,concurrency_stable,concurrency_panic\n0,1,2\n", "--series"),
        ROW("\"Time\",a,b,Total\n0,1,2,3\n", "--series"),
        ROW("time,pod,rps\n0,a,1\n0,total,1\n", "--series"),
        ROW("time,pod,rps\n0,a,1\n", "the first series is \"rps a\"", .options.series = "b"),
        ROW(LOCUST "1767225600,9,GET,/a,30,0,200,30,100\n", "no rows named Aggregated"),
        ROW(K6 "vus,1767225600,5\n", "no rows of http_req_duration"),
        ROW(K6 "http_req_duration,1767225600,5\n", "are requests", .options.kind = KIND_RPS),
        ROW("<?xml version=\"1.0\"?>\n<testResults/>", "output_format=csv"),
        ROW("{\"status\":\"error\",\"error\":\"parse error\"}", "parse error"),
        ROW("{\"data\":{\"resultType\":\"vector\"}}", "query_range"),
        ROW("{\"type\":\"Point\"}\n{\"type\":\"Point\"}\n", "no header has a column called time"),
        ROW("{\"time\":1}\n\n{\"time\":2}\n{\"ti", "line 4: this is not a whole JSON object"),
        ROW("{\"time\":1}\n\n{\"time\":\"noon\"}\n", "line 3: the time \"noon\""),
        ROW(MATRIX("") "\n" MATRIX(""), "one answer of Prometheus"),
        ROW("RUN\ta\nREQUEST\t\thome\t1767225601000\t17672", "line 2: this request in Gatling's log"),
        ROW("a,1767225600000\nb,1767225601000\n", "put a header", .options.time_column = "1767225600000"),
        ROW(MATRIX(""), "no samples"),
        ROW(MATRIX(SERIES("", "[1,\"+Inf\"]")), "\"+Inf\""),
        ROW(MATRIX(SERIES("", "[1]")), "not a pair"),
        ROW(MATRIX(SERIES("\"__name__\":\"http_requests_total\"", "[1,\"7\"]")), "counter"),
    };

    for (const struct row *row = ROWS; row < ROWS + COUNT_OF(ROWS); row++) {
        struct trace trace;
        struct err err = {"no error"};

        if (parse(&trace, row, &err) || !strstr(err.text, row->want))
            fail_msg("%s\ngave: %s", row->text, err.text);
        trace_free(&trace);
    }
}

TEST(each_second_has_the_share_of_each_request_that_falls_in_it)
{
    struct dice dice = {14};
    struct buf text = {0};
    struct trace trace;
    struct err err;

    buf_puts(&text, "time,duration\n");
    for (int i = 0; i < 300; i++) {
        double arrival = roll(&dice, 400) / 4.0;

        buf_printf(&text, "%g,%g\n", arrival, roll(&dice, 40) / 8.0);
    }
    assert_true(parse(&trace, &(struct row){.text = buf_text(&text)}, &err));
    for (size_t second = 0; second < trace.count + 1; second++) {
        double from = (double)second, concurrency = 0, rps = 0;

        for (const struct trace_request *r = trace.requests; r < trace.requests + trace.request_count; r++) {
            concurrency += fmax(0, fmin(r->arrival + r->duration, from + 1) - fmax(r->arrival, from));
            rps += floor(r->arrival) == from;
        }

        struct trace_second got = second < trace.count ? trace.seconds[second] : (struct trace_second){0};

        assert_true(got.concurrency == concurrency && got.rps == rps);
    }
    trace_free(&trace);
    buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(k6_stamps_the_end_of_each_request_among_its_other_metrics),
        cmocka_unit_test(locust_counts_once_with_or_without_its_full_history),
        cmocka_unit_test(locusts_rate_comes_from_its_running_count),
        cmocka_unit_test(json_lines_and_gatlings_log_are_tables_too),
        cmocka_unit_test(durations_with_their_unit_need_no_warning),
        cmocka_unit_test(hey_and_jmeter_stamp_the_start),
        cmocka_unit_test(grafanas_exports_are_samples_whatever_their_titles),
        cmocka_unit_test(pods_add_up_as_columns_rows_or_tables),
        cmocka_unit_test(a_pod_counts_only_while_it_is_there),
        cmocka_unit_test(prometheus_answers_with_series),
        cmocka_unit_test(gaps_and_repeats_are_warned_of_until_a_flag_settles_them),
        cmocka_unit_test(requests_have_their_own_durations),
        cmocka_unit_test(a_file_that_could_be_read_two_ways_gets_a_warning),
        cmocka_unit_test(pods_under_an_unknown_title_are_warned_of_whenever_they_are_polled),
        cmocka_unit_test(the_rps_is_checked_like_the_concurrency),
        cmocka_unit_test(samples_with_durations_may_be_requests),
        cmocka_unit_test(jmeters_sub_results_count_in_place_of_their_parent),
        cmocka_unit_test(a_joined_file_without_locusts_totals_is_warned_of),
        cmocka_unit_test(files_read_as_people_save_them),
        cmocka_unit_test(what_would_be_misread_is_refused_with_its_cause),
        cmocka_unit_test(each_second_has_the_share_of_each_request_that_falls_in_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
