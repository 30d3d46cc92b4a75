#include "advise/rehearsal.h"

#include "sim/replay.h"
#include "sim/request_queue.h"

/* Of one play. Together they keep it within 50 MiB. */
#define MOST_REQUESTS 1e6
#define MOST_SECONDS (8 * 86400.0)
/* However busy the Service, and however many others there are. */
#define FEWEST_SECONDS 3600.0
/* Of a sample: long enough for the goal to see bursts and timers repeat, and short beside a day. */
#define STRETCH_SECONDS 7200
/* Above this many requests a second, short ones are bundled. A bundle stays so far below the allowed wait
 * that waiting for one does not make a request late. */
#define PLAIN_RATE 20.0
#define BUNDLES_IN_A_WAIT 4

/* Two exponential halves: most are near the mean, and one in sixty takes over three times as long. */
static double draw_length(unsigned short chance[3], double mean)
{
    double first = 1 - erand48(chance), second = 1 - erand48(chance);

    return -mean / 2 * log(first * second);
}

/* At random within the frame. A single one goes in the middle, so that a timer's calls keep their period. */
static void draw_frame(struct trace *trace, size_t begin, int32_t seconds, size_t requests, double length,
                       unsigned short chance[3])
{
    double left = 1; /* of the frame, after the last arrival */

    for (size_t to_come = requests; to_come > 0; to_come--) {
        left *= requests == 1 ? 0.5 : pow(1 - erand48(chance), 1 / (double)to_come);
        trace->requests[trace->request_count++] =
            (struct trace_request){(double)begin + (1 - left) * seconds, draw_length(chance, length)};
    }

    double rps = (double)requests / seconds;

    for (int32_t i = 0; i < seconds; i++)
        trace->seconds[begin + (size_t)i] = (struct trace_second){rps * length, rps, TRACE_NO_PODS};
}

static void draw(struct rehearsal *rehearsal, const struct traffic *traffic, double expected)
{
    const struct reel *reel = &rehearsal->reel;
    int32_t step = rehearsal->timeline->step;
    struct trace *trace = &rehearsal->trace;
    unsigned short chance[3] = {4, 5, 6};
    double owed = 0.5;

    trace->start = rehearsal->timeline->start;
    trace->count = reel->count * (size_t)step;
    trace->seconds = xcalloc(trace->count + 1, sizeof *trace->seconds);
    trace->requests = xcalloc((size_t)expected + 2, sizeof *trace->requests);
    for (size_t i = 0; i < reel->count; i++) {
        owed += traffic->arrivals[reel->frames[i].step] / rehearsal->bundle;
        draw_frame(trace, i * (size_t)step, step, (size_t)owed, traffic->length * rehearsal->bundle, chance);
        owed -= floor(owed);
    }
}

void rehearsal_init(struct rehearsal *rehearsal, const struct timeline *timeline,
                    const struct traffic *traffic, msec within, double work)
{
    double rate = traffic->requests / ((double)timeline->count * timeline->step), requests = 0;
    double bundle =
        fmax(1, fmin(rate / PLAIN_RATE, in_seconds(within) / BUNDLES_IN_A_WAIT / traffic->length));
    double seconds = work / (WORK_OF_A_SECOND + rate / bundle);

    /* Only half, since a sample leans towards the busy hours. */
    if (traffic->requests / bundle > MOST_REQUESTS)
        seconds = fmin(seconds, MOST_REQUESTS / 2 / (rate / bundle));
    seconds = fmax(FEWEST_SECONDS, fmin(seconds, MOST_SECONDS));
    *rehearsal = (struct rehearsal){
        .timeline = timeline,
        .reel = reel_choose(traffic->arrivals, timeline->count, (size_t)(seconds / timeline->step),
                            (size_t)(STRETCH_SECONDS / timeline->step)),
        .within = within,
    };
    for (size_t i = 0; i < rehearsal->reel.count; i++)
        requests += traffic->arrivals[rehearsal->reel.frames[i].step];
    rehearsal->bundle = fmax(bundle, requests / MOST_REQUESTS);
    draw(rehearsal, traffic, requests / rehearsal->bundle);
}

void rehearsal_free(struct rehearsal *rehearsal)
{
    free(rehearsal->reel.frames);
    trace_free(&rehearsal->trace);
}

static const struct frame *frame_at(const struct rehearsal *rehearsal, double second)
{
    return &rehearsal->reel
                .frames[MIN((size_t)(second / rehearsal->timeline->step), rehearsal->reel.count - 1)];
}

static double late_share(const struct rehearsal *rehearsal, const msec *waits)
{
    double late = 0, all = 0;

    for (size_t i = 0; i < rehearsal->trace.request_count; i++) {
        double weight = frame_at(rehearsal, rehearsal->trace.requests[i].arrival)->weight;

        all += weight;
        late += waits[i] > rehearsal->within ? weight : 0;
    }
    return all > 0 ? late / all : 0;
}

/* The samples do not say when in a step the pods changed. The first pod comes a start time after the first
 * request, further ones in the middle, and pods leave at the end. */
static double late_with_recorded_pods(const struct rehearsal *rehearsal, const struct scenario *present)
{
    const struct timeline *timeline = rehearsal->timeline;
    const struct trace *trace = &rehearsal->trace;
    msec *waits = xcalloc(trace->request_count + 1, sizeof *waits);
    struct request_queue *queue = request_queue_new(trace, present->container_concurrency, waits);
    size_t next = 0;

    for (size_t i = 0; i < rehearsal->reel.count; i++) {
        size_t step = rehearsal->reel.frames[i].step;
        double after = timeline_at(timeline, COLUMN_READY, step),
               before = timeline_at(timeline, COLUMN_READY, step - 1);
        double begin = (double)i * timeline->step, end = begin + timeline->step, change = (begin + end) / 2;

        while (next < trace->request_count && trace->requests[next].arrival < begin)
            next++;
        if (before == 0 && next < trace->request_count && isinf(request_queue_waiting_since(queue)))
            change = fmin(end, trace->requests[next].arrival + in_seconds(present->start_time));
        request_queue_set_pods(queue, (int32_t)(isnan(before) ? after : before));
        request_queue_advance(queue, change);
        request_queue_set_pods(queue, (int32_t)fmax(before, after));
        request_queue_advance(queue, end);
    }
    request_queue_give_up(queue);
    request_queue_free(queue);

    double late = late_share(rehearsal, waits);

    free(waits);
    return late;
}

struct result rehearse_recorded(const struct rehearsal *rehearsal, const struct scenario *present)
{
    const struct timeline *timeline = rehearsal->timeline;
    struct result result = {.late = late_with_recorded_pods(rehearsal, present)};

    for (size_t i = 0; i < timeline->count; i++) {
        result.pod_hours += timeline_hours(timeline, or_zero(timeline_pods(timeline, i)));
        result.cold_starts +=
            timeline_at(timeline, COLUMN_READY, i - 1) == 0 && timeline_at(timeline, COLUMN_READY, i) > 0;
    }
    return result;
}

/* A sum over the frames: as they were played, and as they stand for the whole. */
struct tally {
    double played, weighted;
};

static void tally_add(struct tally *tally, double amount, double weight)
{
    tally->played += amount;
    tally->weighted += amount * weight;
}

/* The replay has only totals, so each is weighted as a like amount that can be told frame by frame. */
static double scaled_like(struct tally tally, int64_t total)
{
    return tally.played > 0 ? (double)total * tally.weighted / tally.played : (double)total;
}

struct result rehearse(const struct rehearsal *rehearsal, const struct scenario *scenario, float *pods)
{
    size_t step = (size_t)rehearsal->timeline->step;
    struct replay replay = replay_run(&rehearsal->trace, scenario, (struct replay_options){0});
    struct tally replicas = {0}, wake_ups = {0};

    for (size_t i = 0; i < rehearsal->reel.count; i++) {
        struct frame frame = rehearsal->reel.frames[i];
        double sum = 0;

        for (size_t second = i * step; second < (i + 1) * step; second++) {
            sum += replay.replicas[second];
            if (second > 0 && replay.replicas[second - 1] == 0 && replay.replicas[second] > 0)
                tally_add(&wake_ups, 1, frame.weight);
        }
        tally_add(&replicas, sum, frame.weight);
        if (frame.weight > 0)
            pods[frame.step] = (float)(sum / (double)step);
    }

    struct result result = {
        .pod_hours = scaled_like(replicas, replay.pod_seconds) / in_seconds(HOUR),
        .cold_starts = round(scaled_like(wake_ups, replay.cold_starts)),
        .late = late_share(rehearsal, replay.waits),
        .ceiling = replay.ceiling,
    };

    replay_free(&replay);
    return result;
}
