#include "plan/order.h"

/* Two replicas that share a Service's maximum must not both take the last room. So each says in its
 * PodAutoscaler's status what it is about to order, and gives the other time to hear of it. */
#define TIME_TO_HEAR 500
#define LONGEST_WAIT_FOR_STATUS (3 * SECOND)

struct order plan_order(const struct plan *plan, const struct facts *facts, const struct scale_writes *writes,
                        int32_t announced)
{
    int32_t pods = plan->replicas;
    struct order order = {
        .announces = facts->routes.max_spans_replicas && pods > MAX(1, facts->replicas),
        /* Kubernetes takes unready pods first, whatever the costs. */
        .needs_costs = facts->settings->deletion_cost && pods > 0 &&
                       pods < MIN(facts->ready, facts->replicas) && facts->measured.blind_since == NEVER,
        .due = NEVER,
    };

    if (order.announces && writes->announcing_since != 0)
        order.due = writes->announcing_since + (announced >= pods ? TIME_TO_HEAR : LONGEST_WAIT_FOR_STATUS);
    if (order.needs_costs && writes->costs_end != 0)
        order.due = writes->costs_end;
    if ((order.announces || order.needs_costs) && facts->now.mono < order.due)
        order.waits_for =
            order.announces ? "the other replicas have heard of it" : "the pods have their deletion costs";
    /* The pods show why the revision failed, so that is stored before they go. */
    if (rule_stage(plan->rule) == STAGE_GIVING_UP && facts->replicas > 0 && facts->activity != plan->activity)
        order.waits_for = "the failure is in its status";
    /* A first pod never waits, whatever the maximum. */
    order.replicas = order.waits_for ? MAX(1, facts->replicas) : pods;
    return order;
}
