/* Turns a revision's load into a number of pods, by the arithmetic of Knative's autoscaler. */
#pragma once

#include "scaling/peak.h"
#include "scaling/window.h"

#define DECISION_PERIOD (2 * SECOND)

/* What one decision found. */
struct demand {
    bool sampled;         /* the stable window has samples */
    double stable, panic; /* the averages, of the metric that the revision scales on */
    bool panicking;
    msec panic_ends;
    int32_t wanted;      /* for the load, with no limit or floor */
    int32_t allowed;     /* the same within max-scale-up-rate, and the most of it since a panic began */
    int32_t down_limit;  /* the fewest that max-scale-down-rate allows */
    int32_t pods;        /* all of the above, activation-scale and the delay: stock's demand */
    msec delay_ends;     /* for `pods` */
    msec last_wanted;    /* when a decision last found any load */
    msec last_load;      /* when a sample last had any */
    struct mark largest; /* replicas within the period of scale-down-step */
};

/* That of a revision with no scaler. */
#define NO_DEMAND ((struct demand){.last_wanted = LONG_AGO, .last_load = LONG_AGO})

struct scaler {
    struct window stable, panic;
    struct peak results, replicas;
    msec panic_renewed; /* LONG_AGO outside a panic */
    int32_t panic_pods, panic_allowed;
    struct demand demand; /* of the last decision */
};

void scaler_init(struct scaler *scaler);
void scaler_free(struct scaler *scaler);
/* Sets the sample of the second that `now` falls in. */
void scaler_record(struct scaler *scaler, const struct settings *settings, msec now, struct load load);

struct scaler_input {
    msec now;
    int32_t ready, replicas;
    bool unreachable;
};

void scaler_decide(struct scaler *scaler, const struct settings *settings, struct scaler_input input);

/* Spare capacity beyond target-burst-capacity; below 0, the activator belongs in the path. */
double excess_burst_capacity(const struct settings *settings, const struct demand *demand, int32_t ready);

/* Converts a count that may be huge, infinite or not a number. */
static inline int32_t to_pods(double count)
{
    return count >= INT32_MAX ? INT32_MAX : count > 0 ? (int32_t)count : 0;
}
