#include "goal/rate.h"

#include <math.h>

#define SPAN_RATIO 4
static const double MEMORY[RATE_SPANS] = {3, 12, 48, 192, 768, 3072};

#define BURSTINESS_MEMORY 600.0
/* For independent arrivals, the squared difference of the two shortest means is the rate over this. */
#define DIFFERENCE_SCALE 13.8
/* A rise is believed sooner than a fall. Both are in standard deviations; lower values follow a change
 * sooner, and chase more noise; tuned. */
#define RISE 1.5
#define FALL 2.5
#define TRICKLE 0.01

static double mean_of(const struct rate *rate, int span)
{
    return rate->spans[span].seconds > 0 ? rate->spans[span].arrivals / rate->spans[span].seconds : 0;
}

void rate_observe(struct rate *rate, double arrivals)
{
    for (int i = 0; i < RATE_SPANS; i++) {
        rate->spans[i].arrivals += arrivals - rate->spans[i].arrivals / MEMORY[i];
        rate->spans[i].seconds += 1 - rate->spans[i].seconds / MEMORY[i];
    }

    double difference = mean_of(rate, 0) - mean_of(rate, 1);

    rate->variance += (DIFFERENCE_SCALE * difference * difference - rate->variance) / BURSTINESS_MEMORY;
    rate->average += (mean_of(rate, 1) - rate->average) / BURSTINESS_MEMORY;
}

void rate_rest(struct rate *rate, double seconds)
{
    for (int i = 0; i < RATE_SPANS; i++) {
        double kept = pow(1 - 1 / MEMORY[i], seconds);

        rate->spans[i].arrivals *= kept;
        rate->spans[i].seconds = rate->spans[i].seconds * kept + MEMORY[i] * (1 - kept);
    }
    rate->variance *= exp(-seconds / BURSTINESS_MEMORY);
    rate->average *= exp(-seconds / BURSTINESS_MEMORY);
}

double rate_burstiness(const struct rate *rate)
{
    return fmax(1, (rate->variance + TRICKLE) / (rate->average + TRICKLE));
}

void rate_assume_burstiness(struct rate *rate, double burstiness)
{
    rate->average = TRICKLE;
    rate->variance = (2 * burstiness - 1) * TRICKLE;
}

/* A first handful of requests is no rate that lasts for the whole horizon. */
static double root_over(const struct rate *rate, int span, double horizon)
{
    return sqrt(rate->spans[span].arrivals / fmax(rate->spans[span].seconds, fmin(horizon, MEMORY[span])));
}

/* Each shorter mean pulls the estimate into its own range of doubt. On square roots, that range is equally
 * wide at every rate. */
double rate_estimate(const struct rate *rate, double horizon)
{
    double root = root_over(rate, RATE_SPANS - 1, horizon), burstiness = rate_burstiness(rate);

    for (int i = RATE_SPANS - 2; i >= 0 && MEMORY[i] * SPAN_RATIO >= horizon; i--) {
        double seen = root_over(rate, i, horizon), deviation = sqrt(burstiness / (8 * MEMORY[i]));

        root = fmax(seen - RISE * deviation, fmin(seen + FALL * deviation, root));
    }
    return root * root;
}
