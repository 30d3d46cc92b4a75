#include "goal/words.h"

/* Two digits, and never an exponent. */
static double rounded(double value)
{
    double unit = value >= 10 ? 1 : pow(10, floor(log(fmax(value, 0.001)) / M_LN10) - 1);

    return round(value / unit) * unit;
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static void put_arrivals(struct buf *out, const struct goal_model *model)
{
    double rate = rounded(model->arrival_rate);

    buf_printf(out, "%.10g request%s a second of %.10g s each", rate, plural(rate),
               rounded(model->request_seconds));
}

static void put_idle(struct buf *out, const struct goal_state *goal, const struct view *view,
                     const struct demand *demand)
{
    msec wake_at = goal->choice.wake_at;

    if (demand->allowed > 0)
        buf_puts(out, "a request is in flight");
    else if (!goal_wakes(goal))
        buf_puts(out, "no load, and no request is likely soon");
    else
        buf_printf(out, "no load; a pod starts at %s, ahead of the next likely request",
                   format_timestamp(wall_at(view->now, wake_at)).text);
}

static void put_motive(struct buf *out, const struct goal_state *goal, const struct view *view,
                       const struct demand *demand)
{
    const struct goal_model *model = &goal->model;
    const struct goal_choice *choice = &goal->choice;

    switch (choice->motive) {
    case MOTIVE_IDLE:
        put_idle(out, goal, view, demand);
        break;
    case MOTIVE_ARRIVALS:
        buf_printf(out, "%d pod%s for ", choice->pods, plural(choice->pods));
        put_arrivals(out, model);
        buf_puts(out, ", with room for bursts");
        break;
    case MOTIVE_IN_FLIGHT:
        buf_printf(out, "%d pod%s for a concurrency of %.10g", choice->pods, plural(choice->pods),
                   rounded(model->latest.concurrency));
        break;
    case MOTIVE_BACKLOG:
        buf_printf(out, "%d pod%s for ", choice->pods, plural(choice->pods));
        put_arrivals(out, model);
        buf_printf(out, ", and to drain a queue of %.0f", ceil(choice->waiting));
        break;
    case MOTIVE_LONG_REQUESTS:
        buf_printf(out, "%d pod%s, because long requests occupy every pod, with a queue of %.0f",
                   choice->pods, plural(choice->pods), ceil(choice->waiting));
        break;
    case MOTIVE_NEXT_REQUEST:
        buf_printf(out, "%d pod%s, because a request is likely before another could start", choice->pods,
                   plural(choice->pods));
        break;
    }
}

void goal_put_reason(const void *state, const struct view *view, const struct demand *demand, struct buf *out)
{
    const struct goal_state *goal = state;
    const struct goal_model *model = &goal->model;

    buf_printf(out, "wait-goal %s: ", wait_goal_format(view->settings->wait_goal).text);
    put_motive(out, goal, view, demand);
    if (!model->has_had_request)
        return;
    buf_puts(out, " (");
    if (model->start.samples > 0)
        buf_printf(out, "pods start in %.10g s; ", rounded(model->start.mean));
    buf_printf(out, "about %.1f%% of recent requests were late)", 100 * late_share(model->allowance.recent));
}

const struct condition *goal_condition(const struct goal_state *goal)
{
#define MISSED(why, words)                                                                \
    {                                                                                     \
        .status = TRUTH_FALSE, .severity = "Warning", .reason = (why), .message = (words) \
    }
    static const struct condition CONDITIONS[] = {
        [OBSTACLE_MAXIMUM] =
            MISSED("MaximumTooLow", "More requests wait than wait-goal allows, because max-scale, "
                                    "service-max-scale or a pin permits fewer pods than they need."),
        [OBSTACLE_MISSING_PODS] =
            MISSED("PodsMissing", "More requests wait than wait-goal allows, because pods "
                                  "that were asked for are not getting ready."),
        [OBSTACLE_SLOW_START] = MISSED(
            "BurstsOutrunPods", "More requests wait than wait-goal allows, because bursts come faster than "
                                "pods start. Raise min-scale, start pods faster, or relax the goal."),
    };
#undef MISSED
    enum goal_obstacle obstacle = goal->choice.obstacle;

    return obstacle == OBSTACLE_NONE ? NULL : &CONDITIONS[obstacle];
}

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

void goal_explain(const void *state, const struct view *view, cJSON *revision)
{
    const struct goal_state *goal = state;
    const struct allowance *allowance = &goal->model.allowance;
    cJSON *json = cJSON_AddObjectToObject(revision, "waitGoal");

    cJSON_AddStringToObject(json, "goal", wait_goal_format(view->settings->wait_goal).text);
    cJSON_AddNumberToObject(json, "requestsPerSecond", goal->choice.pods > 0 ? goal->model.arrival_rate : 0);
    cJSON_AddNumberToObject(json, "waitingRequests", goal->choice.waiting);
    cJSON_AddNumberToObject(json, "lateShareRecent", late_share(allowance->recent));
    cJSON_AddNumberToObject(json, "lateShareLasting", late_share(allowance->lasting));
    if (goal_wakes(goal))
        cJSON_AddStringToObject(json, "wakeAt",
                                format_timestamp(wall_at(view->now, goal->choice.wake_at)).text);
    add_learned(cJSON_AddObjectToObject(json, "learned"), &goal->model);
}
