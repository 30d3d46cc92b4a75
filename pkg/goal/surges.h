/* How far demand has outrun its forecast in the time that a pod takes to start.
 *
 * Demand is a crowd: the requests that arrived within about one request's length plus its allowed wait. A
 * request is late if the crowd that it joins is larger than the pods can start on in time. Crowds are
 * compared by their square roots, on which chance has the same size at every load. */
#pragma once

#define SURGE_BINS 32
#define SURGE_LEVELS 16

/* Requests, by how far the crowd that they joined was above the forecast. */
struct surge_histogram {
    float requests[SURGE_BINS];
    float exposure;
};

/* Zeroed, it assumes independent arrivals. */
struct surges {
    struct surge_histogram all;                    /* its exposure is in requests */
    struct surge_histogram at_level[SURGE_LEVELS]; /* by the forecast; their exposure is in seconds */
    double unfaded_seconds;
};

/* Requests that arrived together, and the crowd before and after them. */
struct surge {
    double arrivals, before, after;
};

/* Records `seconds` for which the crowd `forecast` had been expected. */
void surges_observe(struct surges *surges, double forecast, struct surge surge, double seconds);

/* The requests a second that will probably be late, for each size of crowd that the pods might take. */
struct surge_risk {
    double root;                   /* of the forecast */
    double assumed;                /* requests a second that are taken to be independent */
    double beyond[SURGE_BINS + 1]; /* from each bin up */
};

void surges_assess(const struct surges *surges, double forecast, double rate, struct surge_risk *risk);
double surge_risk_late(const struct surge_risk *risk, double room);
