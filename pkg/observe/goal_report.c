#include "observe/goal_report.h"

#include "base/log.h"
#include "observe/notes.h"
#include "scaling/goal_policy.h"
#include "scaling/goal_words.h"

static void add_learned(cJSON *json, const struct goal_model *model)
{
    if (model->start.samples > 0)
        cJSON_AddNumberToObject(json, "startSeconds", model->start.mean);
    if (model->pace.spans[0].finished >= 1)
        cJSON_AddNumberToObject(json, "requestSeconds", pace_request_seconds(&model->pace));
    if (model->age > 0)
        cJSON_AddNumberToObject(json, "slotsPerPod", model->slots);
    cJSON_AddNumberToObject(json, "burstiness", rate_burstiness(&model->rate));
}

void goal_explain(cJSON *revision, const struct facts *facts)
{
    static const struct goal_state NOTHING_YET;

    if (!has_wait_goal(facts->settings))
        return;

    const struct goal_state *goal = facts->goal ? facts->goal : &NOTHING_YET;
    const struct allowance *allowance = &goal->model.allowance;
    cJSON *json = cJSON_AddObjectToObject(revision, "waitGoal");

    cJSON_AddStringToObject(json, "goal", wait_goal_format(facts->settings->wait_goal).text);
    cJSON_AddNumberToObject(json, "requestsPerSecond", goal->choice.pods > 0 ? goal->model.arrival_rate : 0);
    cJSON_AddNumberToObject(json, "waitingRequests", goal->choice.waiting);
    cJSON_AddNumberToObject(json, "lateShareRecent", late_share(allowance->recent));
    cJSON_AddNumberToObject(json, "lateShareLasting", late_share(allowance->lasting));
    if (goal_alarm(goal) != NEVER)
        cJSON_AddStringToObject(json, "wakeAt",
                                format_timestamp(wall_at(facts->now, goal->choice.wake_at)).text);
    add_learned(cJSON_AddObjectToObject(json, "learned"), &goal->model);
}

void goal_notify(struct notifier *notifier, const struct snapshot *snapshot)
{
    const struct facts *facts = &snapshot->facts;
    const struct condition *missed = goal_condition(facts);
    struct notes *notes = notes_of(snapshot->state);

    if (missed == notes->goal_missed)
        return;
    if (missed)
        notify_warning(notifier, snapshot->state, "WaitGoalMissed",
                       "%s: %s About %.1f%% of recent requests were late.", missed->reason, missed->message,
                       100 * late_share(facts->goal->model.allowance.recent));
    else
        LOG(LOG_INFO, FIELDS(LOG_KEY(snapshot->state->item.key)),
            "nothing keeps the wait goal from being met any more");
    notes->goal_missed = missed;
}
