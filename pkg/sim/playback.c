#include "sim/playback.h"

void playback_init(struct playback *playback, const struct trace *trace, struct playback_options options,
                   msec *waits)
{
    *playback = (struct playback){
        .trace = trace,
        .start_time = options.start_time,
        .pods = {.replicas = options.ready_pods, .ready = options.ready_pods},
    };
    if (trace->request_count > 0) {
        playback->queue = request_queue_new(trace, options.container_concurrency, waits);
        request_queue_set_pods(playback->queue, options.ready_pods);
    }
}

void playback_free(struct playback *playback)
{
    request_queue_free(playback->queue);
    replica_set_free(&playback->pods);
}

bool playback_is_over(const struct playback *playback)
{
    size_t end = playback->trace->count;

    if (playback->queue && !request_queue_is_done(playback->queue))
        end += OVERTIME_LIMIT / SECOND;
    return playback->played >= end;
}

static struct trace_second play_sample(struct playback *playback, size_t second)
{
    struct trace_second sample = playback->trace->seconds[second];

    replica_set_advance(&playback->pods, (msec)second * SECOND);
    if (sample.ready_pods == TRACE_NO_PODS)
        sample.ready_pods = playback->pods.ready;
    return sample;
}

static struct trace_second play_requests(struct playback *playback, size_t second)
{
    msec begin = (msec)second * SECOND, end = begin + SECOND;

    for (msec ready_at; (ready_at = replica_set_next_ready(&playback->pods)) < end;) {
        request_queue_advance(playback->queue, in_seconds(MAX(begin, ready_at)));
        replica_set_advance(&playback->pods, ready_at);
        request_queue_set_pods(playback->queue, playback->pods.ready);
    }
    request_queue_advance(playback->queue, in_seconds(end));

    struct queue_report report = request_queue_take_report(playback->queue);

    return (struct trace_second){report.request_seconds, (double)report.arrivals, playback->pods.ready};
}

struct trace_second playback_advance(struct playback *playback)
{
    size_t second = playback->played++;

    return playback->queue ? play_requests(playback, second) : play_sample(playback, second);
}

static size_t next_second_with_load(struct playback *playback)
{
    const struct trace *trace = playback->trace;
    size_t *next = &playback->next_load;

    if (playback->queue) {
        while (*next < trace->request_count && trace->requests[*next].arrival < (double)playback->played)
            ++*next;
        return *next < trace->request_count ? (size_t)trace->requests[*next].arrival : trace->count;
    }
    *next = MAX(*next, playback->played);
    while (*next < trace->count && trace->seconds[*next].concurrency == 0 && trace->seconds[*next].rps == 0)
        ++*next;
    return *next;
}

size_t playback_idle_seconds(struct playback *playback)
{
    size_t until = MIN(next_second_with_load(playback), playback->trace->count);

    until = MIN(until, (size_t)(replica_set_next_ready(&playback->pods) / SECOND));
    return until - MIN(until, playback->played);
}

/* The activator reports a second's load when that second is over. Only a request that finds no pod is
 * reported at once, so the first pod has a head start. */
static void scale_behind_queue(struct playback *playback, int32_t replicas)
{
    msec end = (msec)playback->played * SECOND;
    double waiting_since = request_queue_waiting_since(playback->queue) * SECOND;

    if (playback->pods.replicas == 0 && waiting_since < (double)end)
        replica_set_scale(&playback->pods, 1, MAX(end - SECOND, (msec)waiting_since) + playback->start_time);
    replica_set_scale(&playback->pods, replicas, end + playback->start_time);
    request_queue_set_pods(playback->queue, playback->pods.ready);
}

void playback_scale(struct playback *playback, int32_t replicas)
{
    if (replicas == playback->pods.replicas)
        return;
    if (playback->queue)
        scale_behind_queue(playback, replicas);
    else
        replica_set_scale(&playback->pods, replicas,
                          (msec)(playback->played - 1) * SECOND + playback->start_time);
}
