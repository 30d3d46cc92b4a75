#include "advise/reel.h"

#include <math.h>

/* More stretches cover the levels of load better, and make more seams, at which the load jumps. */
#define FEWEST_STRETCHES 12
/* This part of a stretch is played before it, so that the jump is over when the counting starts. */
#define LEAD_IN_DIVISOR 8
/* This part of a sample is the beginning, which stands for itself alone: a goal learns only once. */
#define OPENING_DIVISOR 7

struct stretch {
    size_t first, count; /* among the frames of the whole */
    double arrivals, weight;
};

static int by_time(const void *a, const void *b)
{
    const struct stretch *x = a, *y = b;

    return (x->first > y->first) - (x->first < y->first);
}

static int by_load(const void *a, const void *b)
{
    const struct stretch *x = a, *y = b;

    return x->arrivals == y->arrivals ? by_time(a, b) : x->arrivals > y->arrivals ? 1 : -1;
}

/* Systematic sampling, from the quietest stretch to the busiest. Half of the picks go by time and half by
 * requests, so that neither the nights nor a week's one busy hour are missed. A stretch that can expect a
 * quarter of a pick, and gets one, stands for four. */
static void weigh(struct stretch *stretches, size_t count, size_t steps, double picks)
{
    double arrivals = 0, expected = 0, covered = 0;

    for (size_t i = 0; i < count; i++)
        arrivals += stretches[i].arrivals;
    qsort(stretches, count, sizeof *stretches, by_load);
    for (struct stretch *stretch = stretches; stretch < stretches + count; stretch++) {
        double of_time = (double)stretch->count / (double)steps;
        double share = picks * (of_time + (arrivals > 0 ? stretch->arrivals / arrivals : of_time)) / 2;

        stretch->weight = (round(expected + share) - round(expected)) / share;
        expected += share;
        covered += stretch->weight * (double)stretch->count;
    }
    for (size_t i = 0; i < count; i++)
        stretches[i].weight *= (double)steps / covered;
    qsort(stretches, count, sizeof *stretches, by_time);
}

/* Between rare requests there is no jump, and a lead-in would only break their period. */
static bool needs_lead_in(const struct stretch *stretch)
{
    return stretch->weight > 0 && stretch->arrivals > (double)stretch->count;
}

static void thin_out(struct reel *reel, const float *arrivals, size_t affordable, size_t length)
{
    size_t count = (reel->count + length - 1) / length, lead_in = length / LEAD_IN_DIVISOR, kept = 0;
    size_t picks = (affordable + length + lead_in - 1) / (length + lead_in),
           opening = picks / OPENING_DIVISOR;
    struct stretch *stretches = xcalloc(count + 1, sizeof *stretches);

    for (size_t i = 0; i < reel->count; i++) {
        struct stretch *stretch = &stretches[i / length];

        stretch->first = i - i % length;
        stretch->count++;
        stretch->arrivals += arrivals[reel->frames[i].step];
        stretch->weight = 1;
    }
    weigh(stretches + opening, count - opening, reel->count - opening * length, (double)(picks - opening));
    for (size_t i = 0; i < reel->count; i++) {
        double weight = stretches[i / length].weight;

        if (weight > 0 || needs_lead_in(&stretches[(i + lead_in) / length]))
            reel->frames[kept++] = (struct frame){reel->frames[i].step, weight};
    }
    reel->count = kept;
    reel->sampled = true;
    free(stretches);
}

struct reel reel_choose(const float *arrivals, size_t steps, size_t affordable, size_t stretch)
{
    struct reel reel = {.frames = xcalloc(steps, sizeof *reel.frames)};

    for (size_t step = 0; step < steps; step++)
        if (!isnan(arrivals[step]))
            reel.frames[reel.count++] = (struct frame){step, 1};
    /* By halves, so that the periods of timers still divide it. */
    while (stretch > 1 && stretch * FEWEST_STRETCHES > affordable)
        stretch /= 2;
    if (reel.count > affordable)
        thin_out(&reel, arrivals, MAX(1, affordable), MAX(1, stretch));
    return reel;
}
