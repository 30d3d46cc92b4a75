#include "sim/replay.h"

#include <math.h>

#include "base/text_file.h"
#include "sim/cast.h"
#include "sim/playback.h"

struct replay_run {
    const struct trace *trace;
    const struct settings *settings;
    msec stop_time;
    struct replay_options options;
    struct simulation *simulation;
    struct playback playback;
    bool cold; /* load has found no ready pod, and there still is none */
    struct replay replay;
};

static void print_time(FILE *out, const struct trace *trace, size_t second)
{
    int64_t time = trace->start + (int64_t)second;

    if (trace->dated)
        fputs(format_timestamp(time * SECOND).text, out);
    else
        fprintf(out, "%jd", (intmax_t)time);
}

static void print_decision(const struct replay_run *run, size_t second,
                           const struct simulation_output *output, int32_t ready)
{
    print_time(run->options.out, run->trace, second);
    fprintf(run->options.out, ",%.6f,%.6f,%d,%d,%d,%.0f,%d,%s", output->stable, output->panic, output->demand,
            output->replicas, ready, output->excess_burst, output->panicking, output->rule);
    if (run->options.member)
        fprintf(run->options.out, ",%s", run->options.member->key);
    fputc('\n', run->options.out);
}

static void print_change(const struct replay_run *run, size_t second, int32_t from, int32_t to)
{
    struct buf reason = {0};

    simulation_put_reason(&reason, run->simulation);
    print_time(run->options.out, run->trace, second);
    print_line(run->options.out, "%s%s scaled from %d to %d: %s", run->options.member ? " " : "",
               run->options.member ? run->options.member->key : "", from, to, buf_text(&reason));
    buf_free(&reason);
}

static bool has_recorded_pods(const struct trace *trace)
{
    return trace->request_count == 0 && trace->seconds[0].ready_pods != TRACE_NO_PODS;
}

void replay_play_second(struct replay_run *run)
{
    struct replay *replay = &run->replay;
    struct playback *playback = &run->playback;
    size_t second = playback->played;

    for (size_t i = 0; i < run->trace->listed_count && second < run->trace->count; i++)
        simulation_set_signal(run->simulation, run->trace->listed[i].name,
                              run->trace->listed[i].totals[second]);

    struct trace_second sample = playback_advance(playback);
    int32_t before = playback->pods.replicas;
    double past_stop_time = (double)playback->played - in_seconds(run->stop_time);
    int32_t draining = playback->queue ? request_queue_draining_pods(playback->queue, past_stop_time) : 0;

    if (run->options.member)
        run->options.member->overstaying = draining;

    struct simulation_output output = simulation_advance(run->simulation, sample);

    playback_scale(playback, output.replicas);

    int32_t ready = has_recorded_pods(run->trace) ? sample.ready_pods : playback->pods.ready;
    double load = replay->rps ? sample.rps : sample.concurrency;

    if (run->options.detail == DETAIL_DECISIONS && output.decided)
        print_decision(run, second, &output, ready);
    if (run->options.detail == DETAIL_CHANGES && output.replicas != before)
        print_change(run, second, before, output.replicas);
    if (second < run->trace->count)
        replay->replicas[second] = output.replicas;
    if (second >= run->options.count_from) {
        replay->pod_seconds += (int64_t)output.replicas + output.terminating + draining;
        replay->starts += MAX(0, output.replicas - before);
        replay->cold_starts += load > 0 && ready == 0 && !run->cold;
        replay->seconds_short += load > (ready > 0 ? ready * run->settings->capacity : 0);
        replay->changes += output.replicas != before;
        replay->most_pods = MAX(replay->most_pods, output.replicas);
    }
    if (output.capped && playback->queue && isfinite(request_queue_waiting_since(playback->queue)))
        replay->ceiling = output.rule;
    run->cold = ready == 0 && (run->cold || load > 0);
}

static void skip_idle_seconds(struct replay_run *run)
{
    struct playback *playback = &run->playback;
    struct skipped skipped = simulation_skip(run->simulation, playback_idle_seconds(playback));
    size_t from = playback->played, to = from + skipped.seconds;
    int32_t replicas = playback->pods.replicas;

    for (size_t second = from; replicas > 0 && second < to; second++)
        run->replay.replicas[second] = replicas;
    run->replay.pod_seconds += ((int64_t)replicas + skipped.terminating) *
                               (int64_t)(to - MIN(to, MAX(from, run->options.count_from)));
    playback->played = to;
}

int32_t replay_initial_pods(const struct settings *settings)
{
    int32_t pods = MAX(settings->initial_scale, settings->min_scale);

    return settings->max_scale > 0 ? MIN(pods, settings->max_scale) : pods;
}

struct replay_run *replay_begin(const struct trace *trace, const struct scenario *scenario, int32_t pods,
                                struct replay_options options)
{
    struct replay_run *run = xcalloc(1, sizeof *run);
    struct simulation_options simulated = scenario_options(scenario);

    simulated.first_second = trace->start;
    simulated.pods = pods;
    simulated.recorded = has_recorded_pods(trace);
    if (options.member)
        cast_join(options.member, &simulated);
    *run = (struct replay_run){.trace = trace,
                               .settings = &scenario->settings,
                               .stop_time = scenario->stop_time,
                               .options = options};
    run->replay = (struct replay){
        .rps = run->settings->metric == METRIC_RPS,
        .replicas = xcalloc(trace->count, sizeof *run->replay.replicas),
        .waits = xcalloc(trace->request_count + 1, sizeof *run->replay.waits),
    };
    run->simulation = simulation_new(simulated);
    playback_init(&run->playback, trace,
                  (struct playback_options){pods, scenario->container_concurrency, scenario->start_time},
                  run->replay.waits);
    return run;
}

bool replay_is_over(const struct replay_run *run)
{
    return playback_is_over(&run->playback);
}

struct replay replay_end(struct replay_run *run)
{
    struct replay replay = run->replay;

    if (run->playback.queue)
        replay.unserved = request_queue_give_up(run->playback.queue);
    playback_free(&run->playback);
    simulation_free(run->simulation);
    free(run);
    return replay;
}

struct replay replay_run(const struct trace *trace, const struct scenario *scenario,
                         struct replay_options options)
{
    struct replay_run *run = replay_begin(trace, scenario, replay_initial_pods(&scenario->settings), options);

    if (options.detail == DETAIL_DECISIONS)
        fputs(REPLAY_COLUMNS "\n", options.out);
    while (!replay_is_over(run)) {
        replay_play_second(run);
        if (options.detail != DETAIL_DECISIONS)
            skip_idle_seconds(run);
    }
    return replay_end(run);
}

void replay_free(struct replay *replay)
{
    free(replay->replicas);
    free(replay->waits);
}
