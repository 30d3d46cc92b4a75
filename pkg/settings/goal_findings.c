#include "settings/goal_findings.h"

#include "settings/findings.h"

/* Signals are still averaged, and can still panic. */
static const struct {
    enum setting setting;
    bool serves_signals;
    const char *remainder;
} IDLE[] = {
    {SET_TARGET_UTILIZATION, false, ""},
    {SET_STABLE_WINDOW, true, "; it only sets how long pods are kept after a restart or a rollout"},
    {SET_PANIC_WINDOW, true, "; it only decides how soon the activator enters the path"},
    {SET_PANIC_THRESHOLD, true, ""},
    {SET_ALGORITHM, true, ""},
    {SET_SCALE_DOWN_TOLERANCE, true, ""},
};

void goal_check(const struct settings *settings, struct pairs annotations, const struct findings *findings)
{
    if (!has_wait_goal(settings) || settings->other_class)
        return;
    for (size_t i = 0; i < COUNT_OF(IDLE); i++) {
        const char *key = setting_given((int)IDLE[i].setting, ON_REVISION, annotations).key;

        if (key && !(IDLE[i].serves_signals && settings->signals))
            findings_report(findings, FINDING_WARNING, key, "%s does not count pods under wait-goal \"%s\"%s",
                            key, wait_goal_format(settings->wait_goal).text, IDLE[i].remainder);
    }
}
