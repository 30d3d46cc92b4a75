#include "policy/policy.h"

int32_t limit_by_rates(const struct view *view, struct demand *demand)
{
    const struct settings *settings = view->settings;
    double ready = MAX(1, view->ready);
    int32_t up_limit = to_pods(ceil(ready * settings->max_up_rate));

    demand->allowed = MIN(demand->wanted, up_limit);
    /* Counting the spare pods would let them hold themselves up. */
    demand->down_limit =
        view->unreachable ? 0 : to_pods(floor((ready - settings->spare_scale) / settings->max_down_rate));

    int32_t result = MIN(MAX(demand->wanted, demand->down_limit), up_limit);

    return demand->wanted > 0 ? MAX(result, settings->activation_scale) : result;
}
