/* The rate at which requests arrive: a long mean while the load is steady, and a short one once it has
 * clearly changed. How clear a change must be depends on how bursty the arrivals are. */
#pragma once

#define RATE_SPANS 6

/* Zeroed, it has seen nothing. */
struct rate {
    struct {
        double arrivals, seconds;
    } spans[RATE_SPANS];      /* shortest memory first */
    double variance, average; /* of the arrivals over a few seconds */
};

/* Call it once a second, or rate_rest for seconds with no arrival. */
void rate_observe(struct rate *rate, double arrivals);
void rate_rest(struct rate *rate, double seconds);
/* Requests a second. Changes that last much less than `horizon` seconds are ignored. */
double rate_estimate(const struct rate *rate, double horizon);
/* The variance of the arrivals over their mean: 1 for independent or regular ones, and more for bursts. */
double rate_burstiness(const struct rate *rate);
void rate_assume_burstiness(struct rate *rate, double burstiness);
