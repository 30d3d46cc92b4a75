/* How many requests would be late with a given margin of pods above the forecast.
 *
 * It plays the real load through shadow queues, one for each margin, whose pods follow the forecast of one
 * start time ago. So it learns bursts, forecasts that were wrong and the queues that both leave behind, with
 * no theory of how requests arrive.
 *
 * Margins are added to square roots, on which chance has the same size at every load: a margin of 1 takes a
 * forecast of 9 requests to 16, and one of 100 to 121. */
#pragma once

#include "goal/second.h"

#define MARGINS 32
#define LEVELS 16

struct lateness {
    float late[MARGINS]; /* requests */
    float exposure;
};

/* Zeroed, it has seen nothing. */
struct risk {
    struct lateness all;              /* its exposure is in requests */
    struct lateness at_level[LEVELS]; /* by the forecast; their exposure is in seconds */
    float backlog[MARGINS];           /* of each shadow, in seconds of one slot */
    double calm_root;                 /* of the forecast before the present leap */
    double unfaded_seconds;
};

/* One second. `busy` is the slots that would be taken if nobody had to wait, and `forecast` what that was
 * expected to be. */
struct risk_sample {
    double forecast, busy, arrivals;
    double met;   /* the busy slots that the arrivals met, with their own */
    double start; /* of a pod */
};

void risk_observe(struct risk *risk, const struct terms *terms, struct risk_sample sample);
void risk_rest(struct risk *risk, double seconds);

/* What has been learned for one forecast. */
struct odds {
    const struct terms *terms;
    const struct lateness *all, *level;
    double root;
    double own, borrowed; /* the weights of `level` and of `all` */
    double unknown;       /* the requests a second that neither speaks for */
};

/* `rate` is the arrivals a second. The result borrows from `risk` and `terms`. */
struct odds risk_assess(const struct risk *risk, const struct terms *terms, double forecast, double rate);
/* The requests a second that would be late on these pods. */
double odds_late(const struct odds *odds, double pods);
