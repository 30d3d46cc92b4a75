#include "sim/replay.h"

#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/json.h"

static const struct {
    const char *title, *key;
    size_t offset;
} TOTALS[] = {
    {"pod-seconds", "podSeconds", offsetof(struct replay, pod_seconds)},
    {"cold starts", "coldStarts", offsetof(struct replay, cold_starts)},
    {"seconds under capacity", "secondsUnderCapacity", offsetof(struct replay, seconds_short)},
    {"changes of scale", "changes", offsetof(struct replay, changes)},
    {"most pods", "mostPods", offsetof(struct replay, most_pods)},
};

static int64_t total(const struct replay *replay, size_t row)
{
    return *(const int64_t *)((const char *)replay + TOTALS[row].offset);
}

static void print_time(FILE *out, const struct trace *trace, size_t second)
{
    int64_t time = trace->start + (int64_t)second;

    if (trace->dated)
        fputs(format_timestamp(time * SECOND).text, out);
    else
        fprintf(out, "%jd", (intmax_t)time);
}

static void print_decision(FILE *out, const struct simulation_output *output)
{
    fprintf(out, ",%.6f,%.6f,%d,%d,%d,%.0f,%d,%s\n", output->stable, output->panic, output->demand,
            output->replicas, output->ready_pods, output->excess_burst, output->panicking, output->rule);
}

static void print_change(FILE *out, const struct simulation *simulation, int32_t from, int32_t to)
{
    struct buf reason = {0};

    simulation_put_reason(&reason, simulation);
    fprintf(out, " scaled from %d to %d: %s\n", from, to, buf_text(&reason));
    buf_free(&reason);
}

struct replay replay_run(const struct trace *trace, struct simulation_options options,
                         enum replay_detail detail, FILE *out)
{
    struct replay replay = {.replicas = xcalloc(trace->count, sizeof *replay.replicas)};
    bool was_cold = false;

    options.first_second = trace->start;

    struct simulation *simulation = simulation_new(&options);
    int32_t before = simulation_replicas(simulation);

    if (detail == DETAIL_DECISIONS)
        fputs("time,stable,panic,demand,replicas,ready_pods,excess_burst,panicking,rule\n", out);
    for (size_t second = 0; second < trace->count; second++) {
        const struct trace_second *recorded = &trace->seconds[second];
        struct simulation_input input = {
            .concurrency = recorded->concurrency,
            .rps = recorded->rps,
            .ready_pods = recorded->ready_pods == TRACE_NO_PODS ? SIMULATED_PODS : recorded->ready_pods};
        struct simulation_output output = simulation_advance(simulation, input);
        double load = output.rps ? trace->seconds[second].rps : trace->seconds[second].concurrency;
        bool changed = output.replicas != before;

        if (detail == DETAIL_DECISIONS ? output.decided : detail == DETAIL_CHANGES && changed) {
            print_time(out, trace, second);
            if (detail == DETAIL_DECISIONS)
                print_decision(out, &output);
            else
                print_change(out, simulation, before, output.replicas);
        }
        replay.rps = output.rps;
        replay.pod_seconds += output.replicas;
        replay.cold_starts += load > 0 && output.ready_pods == 0 && !was_cold;
        replay.seconds_short += load > (output.ready_pods > 0 ? output.ready_pods * output.capacity : 0);
        replay.changes += changed;
        replay.most_pods = MAX(replay.most_pods, output.replicas);
        replay.replicas[second] = before = output.replicas;
        was_cold = output.ready_pods == 0 && (was_cold || load > 0);
    }
    simulation_free(simulation);
    return replay;
}

void replay_free(struct replay *replay)
{
    free(replay->replicas);
}

static int column_width(const struct replay *replay)
{
    return MAX(10, (int)strlen(replay->label));
}

void replay_print_table(FILE *out, const struct trace *trace, const struct replay *replays, size_t count)
{
    fprintf(out, "%s\n\n%-22s", buf_text(&trace->description), "");
    for (size_t i = 0; i < count; i++)
        fprintf(out, "  %*s", column_width(&replays[i]), replays[i].label);
    for (size_t row = 0; row < COUNT_OF(TOTALS); row++) {
        fprintf(out, "\n%-22s", TOTALS[row].title);
        for (size_t i = 0; i < count; i++)
            fprintf(out, "  %*jd", column_width(&replays[i]), (intmax_t)total(&replays[i], row));
    }
    fputc('\n', out);
}

void replay_print_json(FILE *out, const struct trace *trace, const struct replay *replays, size_t count)
{
    cJSON *json = cJSON_CreateObject();

    json_add_integer(json, "seconds", (int64_t)trace->count);

    cJSON *runs = cJSON_AddArrayToObject(json, "runs");

    for (size_t i = 0; i < count; i++) {
        cJSON *run = cJSON_CreateObject();

        cJSON_AddStringToObject(run, "label", replays[i].label);
        for (size_t row = 0; row < COUNT_OF(TOTALS); row++)
            json_add_integer(run, TOTALS[row].key, total(&replays[i], row));
        cJSON_AddItemToArray(runs, run);
    }

    char *text = json_finish(json);

    fprintf(out, "%s\n", text);
    free(text);
}
