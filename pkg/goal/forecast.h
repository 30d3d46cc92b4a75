/* The slots that a revision's load takes now, and will take when a pod that is asked for now is ready. */
#pragma once

#include "goal/rate.h"
#include "goal/second.h"

#define PAST_FORECASTS 4

/* Zeroed, there has been no load. */
struct forecast {
    struct rate rate;
    double delayed;     /* the requests that are only in flight because they had to wait */
    double by_arrivals; /* those that would be, by the arrivals alone */
    double past[PAST_FORECASTS], since_past;

    /* As of the latest second. */
    double busy;     /* the slots that would be taken if nobody had to wait */
    double needed;   /* the same, spread over the wait that is allowed */
    double peak;     /* the most of that lately */
    double arrivals; /* a second */
    double slots;    /* the forecast */
};

struct forecast_sample {
    double waiting, start;
    bool any_finished;
};

/* Call it once a second, or forecast_rest for seconds with no load. */
void forecast_observe(struct forecast *forecast, const struct second *now, const struct terms *terms,
                      struct forecast_sample sample);
void forecast_rest(struct forecast *forecast, double seconds);

/* What was forecast for now, one start time ago. */
static inline double forecast_for_now(const struct forecast *forecast)
{
    return forecast->past[PAST_FORECASTS - 1];
}
