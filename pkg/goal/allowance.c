#include "goal/allowance.h"

#include <math.h>

#define LASTING_MEMORY 21600.0
#define RECENT_MEMORY 300.0
/* Without debt, the whole allowance is priced at this part of the bill. If a request costs 0.5 pod-seconds
 * and 1% may be late, a late one costs 0.32 x 0.5 / 0.01 = 16. Higher keeps more goals in their first hours,
 * and costs more; tuned. */
#define WORTH 0.32
/* Sleep is not counted as free, or else each saving would lower the price and invite the next. */
#define SLEEPING_PODS 0.1
#define ASSUMED_POD_SECONDS 30.0
/* The debt grows by GAIN when the allowance of the remembered hours, or at least of one, is spent once more.
 * It aims at a part of the allowance, which leaves room for a burst that nobody could foresee; both are
 * tuned. */
#define AIM 0.85
#define GAIN 1.5
#define SHORTEST_MEMORY 3600.0
/* One late request, or one late burst, proves little: the allowance counts as so many of each larger. */
#define FEW_REQUESTS 2.0
#define FEW_BURSTS 5.0

static void tally(struct late_tally *tally, struct spending spending, double kept)
{
    tally->requests = tally->requests * kept + spending.arrivals;
    tally->late = tally->late * kept + spending.late;
}

void allowance_spend(struct allowance *allowance, struct spending spending, double allowed)
{
    double kept = exp(-spending.seconds / LASTING_MEMORY),
           recently_kept = exp(-spending.seconds / RECENT_MEMORY);
    double added = LASTING_MEMORY * (1 - kept);

    tally(&allowance->recent, spending, recently_kept);
    allowance->recent_blocked =
        allowance->recent_blocked * recently_kept + (spending.blocked ? spending.late : 0);
    tally(&allowance->lasting, spending, kept);
    if (spending.disturbed)
        return;
    allowance->requests = allowance->requests * kept + spending.arrivals;
    allowance->seconds = allowance->seconds * kept + added;
    allowance->pod_seconds = allowance->pod_seconds * kept + added * fmax(SLEEPING_PODS, spending.pods);
    if (spending.excused)
        return;

    double requests = allowance->requests * fmax(1, SHORTEST_MEMORY / allowance->seconds);
    double whole = allowed * requests + FEW_REQUESTS + FEW_BURSTS * (fmax(1, spending.burstiness) - 1);
    double debt = allowance->debt + GAIN * (spending.late - AIM * allowed * spending.arrivals) / whole;

    allowance->debt = fmax(LEAST_DEBT, fmin(MOST_DEBT, debt));
}

double allowance_price(const struct allowance *allowance, double allowed)
{
    double request_cost = (allowance->pod_seconds + ASSUMED_POD_SECONDS) / (allowance->requests + 1);

    return exp(allowance->debt) * WORTH * request_cost / allowed;
}
