#include "plan/standby_condition.h"

const struct condition *standby_condition(const struct facts *facts, const struct plan *plan,
                                          struct notice *fresh)
{
    const struct standby *standby = &facts->rollout.status.standby;
    const struct standby_outcome *outcome = &facts->rollout.standby;
    int32_t ready = MIN(facts->ready, plan->replicas);
    bool is_ready = outcome->measured && has_started(facts) && ready >= standby->pods;
    bool limited = plan->replicas < standby->pods;
    const char *reason = is_ready             ? "PodsReady"
                         : !outcome->measured ? "Measuring"
                         : limited            ? "Limited"
                                              : "PodsStarting";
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
    notice_write(fresh, is_ready ? TRUTH_TRUE : TRUTH_FALSE, "Info", reason, "%s.", buf_text(&text));
    buf_free(&text);
    return &fresh->condition;
}
