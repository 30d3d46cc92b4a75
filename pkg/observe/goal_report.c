#include "observe/goal_report.h"

#include "base/log.h"
#include "observe/notes.h"

void goal_notify(struct notifier *notifier, const struct snapshot *snapshot)
{
    const struct outlook *outlook = &snapshot->facts.measured.demand.outlook;
    const struct condition *missed = outlook->missed;
    struct notes *notes = notes_of(snapshot->state);

    if (missed == notes->goal_missed)
        return;
    if (missed)
        notify_warning(notifier, snapshot->state, "WaitGoalMissed",
                       "%s: %s About %.1f%% of recent requests were late.", missed->reason, missed->message,
                       100 * outlook->late_share);
    else
        LOG(LOG_INFO, FIELDS(LOG_KEY(snapshot->state->item.key)),
            "nothing keeps the wait goal from being met any more");
    notes->goal_missed = missed;
}
