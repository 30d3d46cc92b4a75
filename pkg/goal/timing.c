#include "goal/timing.h"

#define GUESSED_START 10.0
/* A mean of more pods would be steadier, and slower to follow a new image. */
#define MOST_SAMPLES 8.0
/* A pod that takes longer says more about the cluster than about the revision. Before one has been timed,
 * that is half of Knative's progress deadline, since it may be loading a model. */
#define START_PATIENCE 30.0
#define LONGEST_TIMING 300.0
/* A removed pod shows as Terminating within this time, unless it is gone already. */
#define TIME_TO_SHOW 3.0

double timing_start(const struct timing *timing)
{
    return timing->starts > 0 ? timing->start : fmax(GUESSED_START, timing->missing);
}

double timing_lead(const struct timing *timing, double within)
{
    return fmax(0, ceil(timing_start(timing) + 2 * timing->start_deviation + 1 - within));
}

static double longest_start(const struct timing *timing)
{
    return timing->starts > 0 ? 2 * timing->start + START_PATIENCE : LONGEST_TIMING;
}

bool timing_is_overdue(const struct timing *timing)
{
    return timing->missing > longest_start(timing);
}

static void add_sample(double *mean, double *samples, double seconds)
{
    *samples = fmin(*samples + 1, MOST_SAMPLES);
    *mean += (seconds - *mean) / *samples;
}

static void learn_start(struct timing *timing, double seconds)
{
    if (timing->starts > 0) {
        seconds = fmin(seconds, longest_start(timing));
        timing->start_deviation +=
            (fabs(seconds - timing->start) - timing->start_deviation) / (timing->starts + 1);
    }
    add_sample(&timing->start, &timing->starts, seconds);
}

static void time_start(struct timing *timing, const struct second *before, const struct second *now)
{
    timing->starting++;
    if (timing->awaited > 0 && now->ready >= timing->awaited)
        learn_start(timing, timing->starting);
    else if (before->wall > 0 && now->replicas > before->replicas &&
             now->ready > fmax(before->ready, before->replicas))
        learn_start(timing, 1); /* ordered and ready since the last look */
    if (now->ready >= timing->awaited || now->replicas < timing->awaited || now->ready < before->ready)
        timing->awaited = 0;
    /* Pods that were ordered earlier have a head start, so the first one after them is timed. */
    if (timing->awaited == 0 && now->replicas > before->replicas && now->ready <= before->replicas) {
        timing->awaited = before->replicas + 1;
        timing->starting = 1;
    }
    timing->missing = now->ready >= now->replicas || now->ready > before->ready ? 0 : timing->missing + 1;
}

static void time_stop(struct timing *timing, const struct second *before, const struct second *now)
{
    bool gone =
        now->terminating < before->terminating || (now->terminating == 0 && timing->stopping >= TIME_TO_SHOW);

    if (timing->stopping == 0) {
        timing->stopping = now->replicas < before->replicas && before->terminating == 0;
    } else if (gone || ++timing->stopping >= LONGEST_TIMING) {
        add_sample(&timing->stop, &timing->stops, before->terminating > 0 ? timing->stopping : 0);
        timing->stopping = 0;
    }
}

void timing_observe(struct timing *timing, const struct second *before, const struct second *now)
{
    time_start(timing, before, now);
    time_stop(timing, before, now);
}
