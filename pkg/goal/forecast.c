#include "goal/forecast.h"

#include <string.h>

/* How long pods may be kept for a burst that has been seen. Longer keeps more goals and costs more; tuned. */
#define PEAK_MEMORY 1800.0

/* The queue says how much work there is, but callers who give up make it too short. The arrivals say so too,
 * but callers who retry make them too many. So while requests wait, it goes half way. */
static void observe_busy(struct forecast *forecast, const struct second *now, double length,
                         struct forecast_sample sample)
{
    double staying = kept_after(1, length);

    forecast->by_arrivals = fmin(now->concurrency + now->arrivals / 2,
                                 forecast->by_arrivals * staying + now->arrivals * length * (1 - staying));
    forecast->busy = fmax(0, now->concurrency - forecast->delayed);
    forecast->delayed =
        fmin(now->concurrency, sample.waiting + (forecast->delayed - sample.waiting) * staying);
    if (!sample.any_finished)
        forecast->busy = now->concurrency;
    else if (sample.waiting > 0)
        forecast->busy += fmax(0, forecast->by_arrivals - forecast->busy) / 2;
}

/* If requests take 60 s and pods start in 20 s, 72% of those in flight will still be there, and the other 28%
 * of the forecast are the arrivals' mean. */
void forecast_observe(struct forecast *forecast, const struct second *now, const struct terms *terms,
                      struct forecast_sample sample)
{
    double staying = kept_after(sample.start, terms->length);

    observe_busy(forecast, now, terms->length, sample);
    forecast->needed += (forecast->busy - forecast->needed) / fmax(1, terms->within);
    forecast->peak = fmax(forecast->needed, forecast->peak * (1 - 1 / PEAK_MEMORY));
    rate_observe(&forecast->rate, now->arrivals);
    forecast->arrivals =
        rate_estimate(&forecast->rate, fmin(fmax(1, terms->length + terms->within), sample.start));
    forecast->slots = staying * forecast->busy + (1 - staying) * forecast->arrivals * terms->length;
    if (++forecast->since_past < sample.start / (PAST_FORECASTS - 0.5))
        return;
    memmove(forecast->past + 1, forecast->past, (PAST_FORECASTS - 1) * sizeof *forecast->past);
    forecast->past[0] = forecast->slots;
    forecast->since_past = 0;
}

void forecast_rest(struct forecast *forecast, double seconds)
{
    rate_rest(&forecast->rate, seconds);
    *forecast =
        (struct forecast){.rate = forecast->rate, .peak = forecast->peak * kept_after(seconds, PEAK_MEMORY)};
}
