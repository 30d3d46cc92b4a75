#include "sim/replay_report.h"

#include "base/json.h"
#include "sim/playback.h"
#include "sim/waits.h"

#define NO_WAITS \
    "A trace of samples cannot show waits. For those, replay a trace with a row for each request."

enum { TITLE_WIDTH = 22, LEAST_COLUMN_WIDTH = 10, COLUMN_GAP = 2, TABLE_WIDTH_LIMIT = 120 };

enum row { POD_SECONDS, COLD_STARTS, SECONDS_SHORT, CHANGES, STARTS, MOST_PODS, TOTAL_COUNT };
enum wait_row { LATE = TOTAL_COUNT, MEDIAN, P99, LONGEST, ROWS };

static const struct {
    const char *title, *key;
} ROW_NAMES[ROWS] = {
    [POD_SECONDS] = {"pod-seconds", "podSeconds"},
    [COLD_STARTS] = {"cold starts", "coldStarts"},
    [SECONDS_SHORT] = {"seconds under capacity", "secondsUnderCapacity"},
    [CHANGES] = {"changes of scale", "changes"},
    [STARTS] = {"pods started", "podsStarted"},
    [MOST_PODS] = {"most pods", "mostPods"},
    [LATE] = {"waits over 1s", NULL},
    [MEDIAN] = {"median wait", NULL},
    [P99] = {"99th percentile wait", NULL},
    [LONGEST] = {"longest wait", NULL},
};

struct column {
    char heading[TABLE_WIDTH_LIMIT];
    struct time_text cells[ROWS];
};

static int64_t total(const struct replay *replay, enum row row)
{
    const int64_t totals[TOTAL_COUNT] = {
        [POD_SECONDS] = replay->pod_seconds,
        [COLD_STARTS] = replay->cold_starts,
        [SECONDS_SHORT] = replay->seconds_short,
        [CHANGES] = replay->changes,
        [STARTS] = replay->starts,
        [MOST_PODS] = replay->most_pods,
    };

    return totals[row];
}

static void fill_cells(struct time_text cells[ROWS], const struct trace *trace, const struct replay *replay)
{
    struct waits waits = waits_summarize(replay->waits, trace->request_count);

    for (enum row row = 0; row < TOTAL_COUNT; row++)
        snprintf(cells[row].text, sizeof cells[row].text, "%jd", (intmax_t)total(replay, row));
    cells[LATE] = format_share(waits.over_one_second);
    cells[MEDIAN] = format_wait(waits.p50);
    cells[P99] = format_wait(waits.p99);
    cells[LONGEST] = format_wait(waits.longest);
}

static int width_for(const char *heading)
{
    return COLUMN_GAP + (int)MAX(LEAST_COLUMN_WIDTH, strlen(heading));
}

static bool labels_fit(const struct replay *replays, size_t count)
{
    int width = TITLE_WIDTH;

    for (size_t i = 0; i < count; i++)
        width += width_for(replays[i].label);
    return width <= TABLE_WIDTH_LIMIT;
}

static void print_columns(FILE *out, const struct column *columns, size_t count, size_t rows)
{
    fprintf(out, "\n%*s", TITLE_WIDTH, "");
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%*s", width_for(columns[i].heading), columns[i].heading);
    for (size_t row = 0; row < rows; row++) {
        fprintf(out, "\n%-*s", TITLE_WIDTH, ROW_NAMES[row].title);
        for (size_t i = 0; i < count; i++)
            fprintf(out, " %*s", width_for(columns[i].heading) - 1, columns[i].cells[row].text);
    }
    fputc('\n', out);
}

void replay_print_table(FILE *out, const struct trace *trace, const struct replay *replays, size_t count)
{
    struct column *columns = xcalloc(count, sizeof *columns);
    bool numbered = !labels_fit(replays, count);

    fprintf(out, "%s\n", buf_text(&trace->description));
    for (size_t i = 0; i < count; i++) {
        fill_cells(columns[i].cells, trace, &replays[i]);
        if (numbered && i > 0) {
            snprintf(columns[i].heading, sizeof columns[i].heading, "variant %zu", i);
            fprintf(out, "%s%s: %s\n", i == 1 ? "\n" : "", columns[i].heading, replays[i].label);
        } else {
            snprintf(columns[i].heading, sizeof columns[i].heading, "%s", replays[i].label);
        }
    }
    print_columns(out, columns, count, trace->request_count > 0 ? ROWS : TOTAL_COUNT);
    if (trace->request_count == 0)
        fputs("\n" NO_WAITS "\n", out);
    for (size_t i = 0; i < count; i++)
        if (replays[i].unserved > 0)
            fprintf(
                out,
                "\n%s: %zu requests still waited %s after the trace ended; their waits count until then.\n",
                columns[i].heading, replays[i].unserved, format_duration(OVERTIME_LIMIT).text);
    free(columns);
}

void replay_add_totals(cJSON *run, const struct trace *trace, const struct replay *replay)
{
    for (enum row row = 0; row < TOTAL_COUNT; row++)
        json_add_integer(run, ROW_NAMES[row].key, total(replay, row));
    if (trace->request_count > 0) {
        struct waits waits = waits_summarize(replay->waits, trace->request_count);

        waits_add_json(run, &waits);
        json_add_integer(run, "unserved", (int64_t)replay->unserved);
    } else {
        cJSON_AddNullToObject(run, "waits");
    }
}

void replay_print_json(FILE *out, const struct trace *trace, const struct replay *replays, size_t count)
{
    cJSON *json = cJSON_CreateObject();

    cJSON_AddStringToObject(json, "trace", buf_text(&trace->description));
    json_add_integer(json, "seconds", (int64_t)trace->count);
    if (trace->request_count > 0)
        json_add_integer(json, "requests", (int64_t)trace->request_count);
    else
        cJSON_AddStringToObject(json, "note", NO_WAITS);

    cJSON *runs = cJSON_AddArrayToObject(json, "runs");

    for (size_t i = 0; i < count; i++) {
        cJSON *run = cJSON_CreateObject();

        cJSON_AddStringToObject(run, "label", replays[i].label);
        replay_add_totals(run, trace, &replays[i]);
        cJSON_AddItemToArray(runs, run);
    }

    json_finish_line(out, json);
}
