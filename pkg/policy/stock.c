#include "policy/stock.h"

static void update_panic(struct panic *panic, const struct view *view, double pressure)
{
    if (pressure >= view->settings->panic_threshold) {
        panic->on = true;
        panic->renewed = view->now.mono;
    } else if (view->now.mono > panic->renewed + view->settings->stable_window) {
        *panic = (struct panic){0};
    }
}

static int32_t decide(void *state, const struct view *view, struct demand *demand)
{
    const struct settings *settings = view->settings;
    struct panic *panic = state;
    double ready = MAX(1, view->ready);
    int32_t stable_pods = pods_for(demand->stable, settings->target);
    int32_t panic_pods = pods_for(demand->panic, settings->target);

    update_panic(panic, view, panic_pods / ready);
    demand->panicking = panic->on;
    demand->panic_ends = panic->renewed + settings->stable_window;
    demand->wanted = demand->panicking ? MAX(stable_pods, panic_pods) : stable_pods;

    int32_t result = limit_by_rates(view, demand);

    if (demand->panicking) {
        result = panic->pods = MAX(panic->pods, result);
        demand->allowed = panic->allowed = MAX(panic->allowed, demand->allowed);
    }
    return result;
}

/* Three digits are enough to read, but a small load must not look like none. */
static double readable(double value)
{
    return value >= 100 ? round(value) : value >= 0.1 ? round(value * 100) / 100 : ceil(value * 1000) / 1000;
}

static void put_reason(UNUSED const void *state, const struct view *view, const struct demand *demand,
                       struct buf *out)
{
    double load = demand->panicking ? fmax(demand->stable, demand->panic) : demand->stable;

    if (load > 0)
        buf_printf(out, "%s %.10g over a target of %.10g", signal_name(target_signal(view->settings)),
                   readable(load), readable(view->settings->target));
    else
        buf_puts(out, demand->allowed > 0 && !demand->panicking ? "a request is in flight" : "no load");
}

const struct policy STOCK_POLICY = {
    .source = SET_TARGET,
    .period = DECISION_PERIOD,
    .size = sizeof(struct panic),
    .decide = decide,
    .put_reason = put_reason,
};
