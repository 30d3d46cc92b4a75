#include "scaling/stock_policy.h"

struct panic {
    msec renewed;          /* LONG_AGO outside a panic */
    int32_t pods, allowed; /* the most of each since it began */
};

static const struct panic CALM = {.renewed = LONG_AGO};

static void *create(void)
{
    struct panic *panic = xcalloc(1, sizeof *panic);

    *panic = CALM;
    return panic;
}

static void update_panic(struct panic *panic, const struct policy_input *input, double pressure)
{
    if (pressure >= input->settings->panic_threshold)
        panic->renewed = input->now;
    else if (input->now > panic->renewed + input->settings->stable_window)
        *panic = CALM;
}

static int32_t decide(void *state, const struct policy_input *input, struct demand *demand)
{
    const struct settings *settings = input->settings;
    struct panic *panic = state;
    double ready = MAX(1, input->ready);
    int32_t stable_pods = pods_for(demand->stable, settings->target);
    int32_t panic_pods = pods_for(demand->panic, settings->target);

    update_panic(panic, input, panic_pods / ready);
    demand->panicking = panic->renewed != LONG_AGO;
    demand->panic_ends = panic->renewed + settings->stable_window;
    demand->wanted = demand->panicking ? MAX(stable_pods, panic_pods) : stable_pods;

    int32_t result = limit_by_rates(input, demand);

    if (demand->panicking) {
        result = panic->pods = MAX(panic->pods, result);
        demand->allowed = panic->allowed = MAX(panic->allowed, demand->allowed);
    }
    return result;
}

const struct policy STOCK_POLICY = {
    .period = DECISION_PERIOD,
    .create = create,
    .destroy = free,
    .decide = decide,
};
