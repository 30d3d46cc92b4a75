#include "goal/pace.h"

/* The seconds with requests that each sum remembers, beyond the length of one request. */
#define USUAL_MEMORY 2000.0
static const double RECENT_MEMORY[RECENT_SPANS] = {60, 5};

#define SHORTEST_LENGTH 0.001
/* Requests that take this many times as long as usual are an incident, such as a stalled database. That
 * teaches nothing unless it lasts. */
#define UNUSUAL 1.5
#define LONGEST_INCIDENT 600.0
/* The weight, in requests, of a length that has replaced the usual one. */
#define FRESH_REQUESTS 30.0
/* The activator needs a moment to find a new pod. */
#define SHORTEST_STALL 4.0

static void add(struct work *work, struct pace_sample sample, double memory)
{
    work->seconds += sample.working - work->seconds / memory;
    work->finished += sample.finished - work->finished / memory;
}

/* Until a request finishes, the seconds that all have spent count as one's: they may be streams. */
double pace_usual(const struct pace *pace)
{
    return fmax(SHORTEST_LENGTH, pace->usual.seconds / fmax(1, pace->usual.finished));
}

/* The usual length, moved as far as the recent sums prove that it is out of date. Callers who give up make
 * requests look short, so a time with a queue can only prove that they are long. */
static double present_length(const struct pace *pace, double working)
{
    double length = pace_usual(pace);

    for (int i = 0; i < RECENT_SPANS; i++) {
        const struct work *span = &pace->recent[i];
        double finished = fmax(0, span->finished), doubt = doubt_about(finished);

        length = fmax(length, span->seconds / (finished + doubt + working));
        if (finished > doubt + 1 && pace->since_queue > RECENT_MEMORY[i])
            length = fmin(length, span->seconds / (finished - doubt));
    }
    return fmax(length, SHORTEST_LENGTH);
}

void pace_accept(struct pace *pace, double length)
{
    double finished = fmin(pace->usual.finished, FRESH_REQUESTS);

    pace->usual = (struct work){length * fmax(1, finished), finished};
    pace->length = length;
    pace->unusual_for = 0;
}

bool pace_is_known(const struct pace *pace)
{
    bool stalled = pace->stalled_for >= SHORTEST_STALL && pace->stall.seconds > 2 * A_FEW * pace_usual(pace);

    return pace->usual.finished >= A_FEW && !stalled;
}

/* The noise in what has finished grows with the root of the arrivals. */
static void observe_stall(struct pace *pace, struct pace_sample sample)
{
    add(&pace->stall, sample, INFINITY);
    pace->stalled_for++;
    if (pace->stall.finished >= 0.5 + sqrt(sample.arrivals) || sample.working < 1) {
        pace->stall = (struct work){0};
        pace->stalled_for = 0;
    }
}

void pace_observe(struct pace *pace, struct pace_sample sample)
{
    bool has_better = pace->usual.finished >= 10 * FRESH_REQUESTS;

    observe_stall(pace, sample);
    pace->since_queue = sample.queued ? 0 : pace->since_queue + 1;
    for (int i = 0; i < RECENT_SPANS; i++)
        add(&pace->recent[i], sample, RECENT_MEMORY[i] + pace_usual(pace));
    if (pace->unusual_for == 0 && !(sample.queued && has_better))
        add(&pace->usual, sample, USUAL_MEMORY + pace->length);
    pace->length = present_length(pace, sample.working);

    double ratio = pace->length / pace_usual(pace);

    pace->unusual_for = ratio > UNUSUAL && sample.working > 0 ? pace->unusual_for + 1 : 0;
    if (ratio < 1 / UNUSUAL || pace->unusual_for > LONGEST_INCIDENT)
        pace_accept(pace, pace->length);
}
