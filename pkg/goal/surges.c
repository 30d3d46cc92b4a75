#include "goal/surges.h"

#include <math.h>

/* Bins widen with the excess, from 0.2 at the lowest. */
#define LOWEST_EXCESS (-1.0)
#define BIN_SCALE 1.5
#define BINS_PER_E 8.0
#define LEVELS_PER_DOUBLING 1.5
/* A request is half in the crowd that it joins. It counts for a little more, because slots are whole. */
#define OWN_WEIGHT 0.2
#define MOST_PARTS 8

#define MEMORY 3600.0
#define FADING_STEP 64.0
/* A level with less than this many seconds of its own leans on all levels, and those with less than this many
 * requests lean on independent arrivals, whose tail falls off at that scale. */
#define BORROWED_SECONDS 600.0
#define ASSUMED_REQUESTS 20.0
#define ASSUMED_SCALE 0.25

static double bin_of(double excess)
{
    return excess > LOWEST_EXCESS ? BINS_PER_E * log(1 + (excess - LOWEST_EXCESS) / BIN_SCALE) : 0;
}

static int level_of(double root)
{
    return (int)fmin(SURGE_LEVELS - 1, LEVELS_PER_DOUBLING * log2(1 + 2 * root));
}

static void fade(struct surge_histogram *histogram, double seconds)
{
    float kept = (float)exp(-seconds / MEMORY);

    for (int bin = 0; bin < SURGE_BINS; bin++)
        histogram->requests[bin] *= kept;
    histogram->exposure *= kept;
}

void surges_observe(struct surges *surges, double forecast, struct surge surge, double seconds)
{
    double root = sqrt(forecast);
    struct surge_histogram *level = &surges->at_level[level_of(root)];
    int parts = (int)fmin(MOST_PARTS, ceil(surge.arrivals));
    /* A leap from next to nothing says little about the bursts at other levels. */
    double typical = fmin(1, (root + 1) * (root + 1) / (surge.before + 1));

    for (int part = 0; part < parts; part++) {
        double crowd = surge.before + (surge.after - surge.before) * (part + 0.5) / parts + OWN_WEIGHT;
        int bin = (int)fmin(SURGE_BINS - 1, bin_of(sqrt(crowd) - root));

        level->requests[bin] += (float)(surge.arrivals / parts);
        surges->all.requests[bin] += (float)(surge.arrivals / parts * typical * typical);
    }
    surges->all.exposure += (float)(surge.arrivals * typical * typical);
    level->exposure += (float)seconds;

    /* A level forgets only while the load is at it, so that the night does not erase the day. */
    if (level->exposure > MEMORY + FADING_STEP)
        fade(level, MEMORY * log(level->exposure / MEMORY));
    surges->unfaded_seconds += seconds;
    if (surges->unfaded_seconds >= FADING_STEP) {
        fade(&surges->all, surges->unfaded_seconds);
        surges->unfaded_seconds = 0;
    }
}

void surges_assess(const struct surges *surges, double forecast, double rate, struct surge_risk *risk)
{
    risk->root = sqrt(forecast);

    const struct surge_histogram *level = &surges->at_level[level_of(risk->root)];
    double own = 1 / (level->exposure + BORROWED_SECONDS);
    double borrowed = own * BORROWED_SECONDS * rate / (surges->all.exposure + ASSUMED_REQUESTS);

    risk->assumed = borrowed * ASSUMED_REQUESTS;
    risk->beyond[SURGE_BINS] = 0;
    for (int bin = SURGE_BINS - 1; bin >= 0; bin--)
        risk->beyond[bin] =
            risk->beyond[bin + 1] + own * level->requests[bin] + borrowed * surges->all.requests[bin];
}

double surge_risk_late(const struct surge_risk *risk, double room)
{
    double excess = sqrt(room) - risk->root, place = bin_of(excess);
    double late = risk->assumed / 2 * exp(-fmax(0, excess) / ASSUMED_SCALE);

    if (place >= SURGE_BINS)
        return late;

    int bin = (int)place;

    return late + risk->beyond[bin] + (risk->beyond[bin + 1] - risk->beyond[bin]) * (place - bin);
}
