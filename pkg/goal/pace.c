#include "goal/pace.h"

#include <math.h>

/* Seconds with requests that each span remembers, beyond the length of one request. */
static const double MEMORY[PACE_SPANS] = {2000, 60, 5};

#define GUESSED_SECONDS 1.0
#define SHORTEST_SECONDS 0.001
#define DEVIATIONS 3.0
#define STALL_SECONDS 3.0
/* What full pods showed gives way to what they show next, and fades slowly while none is full. */
#define FULL_MEMORY 30.0
#define FADING 1800.0
/* A smaller shortfall of slots is noise. */
#define CLEARLY_FEWER 0.7

static void fade(struct pace_tally *tally, double memory)
{
    tally->seconds *= 1 - 1 / memory;
    tally->finished *= 1 - 1 / memory;
}

static void add(struct pace_tally *tally, double seconds, double finished)
{
    tally->seconds += seconds;
    tally->finished += finished;
}

/* While few requests have finished, the seconds are shared among those that are still in pods. */
static double usual_seconds(const struct pace *pace)
{
    const struct pace_tally *all = &pace->spans[0];

    return (all->seconds + GUESSED_SECONDS * fmax(0, 1 - fmax(0, all->finished))) /
           fmax(fmax(1, pace->in_pods), all->finished);
}

/* The long mean, moved as far as the shorter spans prove that it is out of date. */
double pace_request_seconds(const struct pace *pace)
{
    double seconds = usual_seconds(pace);

    for (int i = 1; i < PACE_SPANS; i++) {
        const struct pace_tally *span = &pace->spans[i];
        double finished = fmax(0, span->finished), doubt = DEVIATIONS * sqrt(finished + 1);

        seconds = fmax(seconds, span->seconds / fmax(finished + doubt, pace->in_pods));
        if (finished > doubt + 1)
            seconds = fmin(seconds, span->seconds / (finished - doubt));
    }
    return fmax(seconds, SHORTEST_SECONDS);
}

/* Requests a second, on the generous side. As the evidence fades, this grows until the pods are tried again.
 */
static double pod_throughput(const struct pace *pace)
{
    double finished = fmax(0, pace->full.finished);

    return fmax(pace->proven,
                pace->full.seconds > 0 ? (finished + sqrt(finished) + 1) / pace->full.seconds : INFINITY);
}

double pace_slots(const struct pace *pace, double admitted)
{
    double working = fmax(1, pod_throughput(pace) * pace_request_seconds(pace));

    return working < CLEARLY_FEWER * admitted ? working : admitted;
}

bool pace_is_stalled(const struct pace *pace, double slots)
{
    return pace->stall.seconds >= STALL_SECONDS &&
           (pace->spans[0].finished < 1 || pace->stall.seconds * slots > DEVIATIONS * usual_seconds(pace));
}

static void observe_full_pods(struct pace *pace, struct pace_sample sample, double finished)
{
    bool full = sample.pods > 0 && sample.concurrency > sample.pods * sample.admitted;
    bool stays_full = full && pace->was_full;

    fade(&pace->full, stays_full ? FULL_MEMORY : FADING);
    if (stays_full)
        add(&pace->full, sample.pods, finished);
    add(&pace->stall, 1, pace->was_full ? finished : 0);
    /* The activator needs a moment to find a new pod. */
    if (!full || pace->stall.finished >= 0.5 || sample.pods * sample.admitted > ceil(pace->in_pods))
        pace->stall = (struct pace_tally){0};
    pace->was_full = full;
}

/* Full pods that finish less than they once did were held up by something else, such as a database. */
static void observe_throughput(struct pace *pace, struct pace_sample sample, double finished)
{
    fade(&pace->any, FULL_MEMORY);
    add(&pace->any, sample.pods, finished);

    double surely = pace->any.finished - DEVIATIONS * sqrt(fabs(pace->any.finished));

    pace->proven = fmax(pace->proven * (1 - 1 / (2 * FADING)), surely / fmax(1, pace->any.seconds));
}

void pace_observe(struct pace *pace, struct pace_sample sample)
{
    if (sample.concurrency == 0 && sample.arrivals == 0 && pace->concurrency == 0)
        return;

    double in_pods = sample.pods > 0 ? fmin(sample.concurrency, sample.pods * sample.admitted) : 0;
    /* Noisy in any one second, even negative, but the errors cancel in a sum. */
    double finished = sample.arrivals - (sample.concurrency - pace->concurrency);
    double request_seconds = pace_request_seconds(pace);

    observe_full_pods(pace, sample, finished);
    observe_throughput(pace, sample, finished);
    for (int i = 0; i < PACE_SPANS; i++) {
        fade(&pace->spans[i], MEMORY[i] + request_seconds);
        add(&pace->spans[i], in_pods, finished);
    }
    pace->concurrency = sample.concurrency;
    pace->in_pods = in_pods;
}
