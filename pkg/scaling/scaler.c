#include "scaling/scaler.h"

#include <math.h>

void scaler_init(struct scaler *scaler)
{
    *scaler = (struct scaler){.panic_renewed = LONG_AGO, .demand = NO_DEMAND};
}

void scaler_free(struct scaler *scaler)
{
    window_free(&scaler->stable);
    window_free(&scaler->panic);
    peak_free(&scaler->results);
    peak_free(&scaler->replicas);
}

static void fit_windows(struct scaler *scaler, const struct settings *settings)
{
    window_resize(&scaler->stable, settings->stable_window / SECOND);
    window_resize(&scaler->panic, settings->panic_window / SECOND);
}

void scaler_record(struct scaler *scaler, const struct settings *settings, msec now, struct load load)
{
    fit_windows(scaler, settings);
    window_set(&scaler->stable, now / SECOND, load);
    window_set(&scaler->panic, now / SECOND, load);
    if (!load_is_zero(load))
        scaler->demand.last_load = now;
}

static double average_of(const struct window *window, const struct settings *settings, msec now)
{
    struct load load = window_average(window, now / SECOND, settings->averaging);

    return settings->metric == METRIC_RPS ? load.rps : load.concurrency;
}

/* Any load needs a pod, even at an infinite target. */
static int32_t pods_for(double average, const struct settings *settings)
{
    return average > 0 ? MAX(1, to_pods(ceil(average / settings->target))) : 0;
}

static int32_t within_limits(int32_t wanted, int32_t down_limit, int32_t up_limit,
                             const struct settings *settings)
{
    int32_t pods = MIN(MAX(wanted, down_limit), up_limit);

    return wanted > 0 ? MAX(pods, settings->activation_scale) : pods;
}

static void update_panic(struct scaler *scaler, const struct settings *settings, msec now, double pressure)
{
    if (pressure >= settings->panic_threshold) {
        scaler->panic_renewed = now;
    } else if (now > scaler->panic_renewed + settings->stable_window) {
        scaler->panic_renewed = LONG_AGO;
        scaler->panic_pods = scaler->panic_allowed = 0;
    }
    scaler->demand.panicking = scaler->panic_renewed != LONG_AGO;
    scaler->demand.panic_ends = scaler->panic_renewed + settings->stable_window;
}

/* The delay counts whole decision periods of the clock, this one included. The results that it has let go of
 * are forgotten, so raising it cannot bring pods back. */
static void apply_delay(struct scaler *scaler, msec delay, msec now, int32_t result)
{
    msec period = now - now % DECISION_PERIOD;
    msec span = (delay + DECISION_PERIOD - 1) / DECISION_PERIOD * DECISION_PERIOD;

    peak_note(&scaler->results, (struct mark){result, period});

    struct mark largest = peak_after(&scaler->results, period - span);

    scaler->demand.pods = largest.pods;
    scaler->demand.delay_ends = largest.at + span;
}

void scaler_decide(struct scaler *scaler, const struct settings *settings, struct scaler_input input)
{
    struct demand *demand = &scaler->demand;
    msec now = input.now;

    fit_windows(scaler, settings);
    demand->sampled = !window_is_empty(&scaler->stable, now / SECOND);
    demand->stable = average_of(&scaler->stable, settings, now);
    demand->panic = average_of(&scaler->panic, settings, now);

    double ready = MAX(1, input.ready);
    int32_t stable_pods = pods_for(demand->stable, settings), panic_pods = pods_for(demand->panic, settings);
    int32_t up_limit = to_pods(ceil(ready * settings->max_up_rate));

    /* Counting the spare pods would let them hold themselves up. */
    demand->down_limit =
        input.unreachable ? 0 : to_pods(floor((ready - settings->spare_scale) / settings->max_down_rate));
    update_panic(scaler, settings, now, panic_pods / ready);
    demand->wanted = demand->panicking ? MAX(stable_pods, panic_pods) : stable_pods;
    demand->allowed = MIN(demand->wanted, up_limit);

    int32_t result = within_limits(demand->wanted, demand->down_limit, up_limit, settings);

    if (demand->panicking) {
        result = scaler->panic_pods = MAX(scaler->panic_pods, result);
        demand->allowed = scaler->panic_allowed = MAX(scaler->panic_allowed, demand->allowed);
    }
    /* A long request is no rps, nor is a waiting one whose first report was lost, and yet each needs a pod.
     */
    if (now - demand->last_load <= DECISION_PERIOD)
        demand->allowed = MAX(1, demand->allowed);
    if (demand->allowed > 0)
        demand->last_wanted = now;
    apply_delay(scaler, input.unreachable ? 0 : settings->scale_down_delay, now, result);

    peak_note(&scaler->replicas, (struct mark){input.replicas, now});
    demand->largest = peak_after(&scaler->replicas, now - settings->scale_down_step.period);
}

double excess_burst_capacity(const struct settings *settings, const struct demand *demand, int32_t ready)
{
    if (settings->burst_capacity <= 0)
        return settings->burst_capacity;
    return floor((ready > 0 ? ready * settings->capacity : 0) - settings->burst_capacity - demand->panic);
}
