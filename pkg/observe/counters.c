#include "observe/counters.h"

void counters_init(struct counters *counters)
{
    static const double SCRAPE_BOUNDS[HISTOGRAM_BOUNDS] = {.005, .01, .025, .05, .075, .1,  .25,
                                                           .5,   .75, 1,    2.5, 5,    7.5, 10};
    static const double WAKE_BOUNDS[HISTOGRAM_BOUNDS] = {.001, .0025, .005, .01, .025, .05, .1,
                                                         .25,  .5,    1,    2.5, 5,    10,  30};

    *counters = (struct counters){.scrape_seconds.bounds = SCRAPE_BOUNDS, .wake_seconds.bounds = WAKE_BOUNDS};
}

void histogram_observe(struct histogram *histogram, double seconds)
{
    size_t bucket = 0;

    while (bucket < HISTOGRAM_BOUNDS && seconds > histogram->bounds[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->sum += seconds;
}

void counters_add_difference(struct counters *counters, const char *rule)
{
    size_t i = 0;

    while (counters->differences[i].rule && !streq(counters->differences[i].rule, rule))
        i++;
    counters->differences[i].rule = rule;
    counters->differences[i].count++;
}
