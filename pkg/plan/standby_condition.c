#include "plan/standby_condition.h"

#include <stdio.h>

const struct condition *standby_condition(const struct facts *facts, const struct plan *plan,
                                          struct shortage_notice *fresh)
{
    const struct standby *standby = &facts->rollout.status.standby;
    const struct standby_outcome *outcome = &facts->rollout.standby;
    int32_t ready = MIN(facts->ready, plan->replicas);
    bool is_ready = outcome->measured && has_started(facts) && ready >= standby->pods;
    bool limited = plan->replicas < standby->pods;
    struct buf text = {0};

    if (standby->percent == 0)
        return NULL;
    if (outcome->measured)
        buf_printf(&text, "%d pods are ready, and %d percent of the Service's load needs %d", ready,
                   standby->percent, standby->pods);
    else
        buf_puts(&text, "The Service's load is not known yet");
    if (limited && outcome->gives_way_to) {
        buf_printf(&text, "; the standby gives way to %s", outcome->gives_way_to);
    } else if (limited) {
        buf_puts(&text, "; ");
        rule_put_reason(&text, plan->rule, facts, plan->replicas);
    }
    snprintf(fresh->message, sizeof fresh->message, "%s.", buf_text(&text));
    buf_free(&text);
    fresh->condition = (struct condition){.status = is_ready ? TRUTH_TRUE : TRUTH_FALSE,
                                          .severity = "Info",
                                          .reason = is_ready             ? "PodsReady"
                                                    : !outcome->measured ? "Measuring"
                                                    : limited            ? "Limited"
                                                                         : "PodsStarting",
                                          .message = fresh->message};
    return &fresh->condition;
}
