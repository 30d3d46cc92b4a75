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
    double rate = rounded(model->forecast.arrivals);

    /* Until some have finished, their length is anybody's guess. */
    if (pace_is_known(&model->serving.pace))
        buf_printf(out, " for %.10g request%s a second of %.10g s each", rate, plural(rate),
                   rounded(model->serving.terms.length));
    else
        buf_printf(out, " for %.10g in flight and %.10g more a second", rounded(model->latest.concurrency),
                   rate);
}

static void put_idle(struct buf *out, const struct goal_choice *choice, const struct view *view,
                     const struct demand *demand)
{
    if (demand->allowed > 0)
        buf_puts(out, "a request is in flight");
    else if (!choice->wakes)
        buf_puts(out, "no load, and no request is likely soon");
    else
        buf_printf(out, "no load; a pod starts at %s, ahead of the next likely request",
                   format_timestamp(wall_at(view->now, choice->wake_at)).text);
}

static void put_motive(struct buf *out, const struct goal_state *goal)
{
    static const char *const WORDS[] = {
        [MOTIVE_FIRST_REQUEST] = ", because the revision's first request has not come yet",
        [MOTIVE_NEXT_REQUEST] = ", because a request is likely before another could start",
        [MOTIVE_ARRIVALS] = ", with room for bursts",
        [MOTIVE_TURNOVER] = "; fewer would do, but not yet for long enough to pay for a stop and a start",
        [MOTIVE_TRIAL] = ", to find out whether requests are slow because they wait inside the pods",
        [MOTIVE_PERIOD] = " for a burst that comes by the clock",
        [MOTIVE_BACKLOG] = ", and to drain a queue of ",
        [MOTIVE_LONG_REQUESTS] = ", because no request has finished lately, with room for a queue of ",
        [MOTIVE_IN_FLIGHT] = ", because none is let go while requests need it or pods are starting",
    };
    enum goal_motive motive = goal->choice.motive;

    buf_printf(out, "%d pod%s", goal->choice.pods, plural(goal->choice.pods));
    if (motive == MOTIVE_ARRIVALS || motive == MOTIVE_TURNOVER || motive == MOTIVE_BACKLOG)
        put_arrivals(out, &goal->model);
    buf_puts(out, WORDS[motive]);
    if (motive == MOTIVE_BACKLOG || motive == MOTIVE_LONG_REQUESTS)
        buf_printf(out, "%.0f", ceil(goal->model.serving.waiting));
}

void goal_put_reason(const void *state, const struct view *view, const struct demand *demand, struct buf *out)
{
    const struct goal_state *goal = state;
    const struct goal_model *model = &goal->model;

    buf_printf(out, "wait-goal %s: ", wait_goal_format(view->settings->wait_goal).text);
    if (goal->choice.pods == 0)
        put_idle(out, &goal->choice, view, demand);
    else
        put_motive(out, goal);
    if (model->allowance.recent.requests == 0 || model->partial)
        return;
    buf_puts(out, " (");
    if (model->timing.starts > 0)
        buf_printf(out, "pods start in %.10g s; ", rounded(model->timing.start));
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
            MISSED("MaximumTooLow",
                   "More requests wait than wait-goal allows, because max-scale, service-max-scale, a pin, "
                   "a rollout's budget, a quota or a pool permits fewer pods than they need."),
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
    if (model->timing.starts > 0)
        cJSON_AddNumberToObject(json, "startSeconds", model->timing.start);
    if (model->timing.stops > 0)
        cJSON_AddNumberToObject(json, "stopSeconds", model->timing.stop);
    if (model->serving.pace.usual.finished >= 1)
        cJSON_AddNumberToObject(json, "requestSeconds", model->serving.pace.length);
    if (model->serving.terms.slots > 0)
        cJSON_AddNumberToObject(json, "slotsPerPod", model->serving.terms.slots);
    cJSON_AddNumberToObject(json, "burstiness", rate_burstiness(&model->forecast.rate));
}

static void add_sizing(cJSON *json, const struct goal_model *model, int32_t pods)
{
    json_add_integer(json, "pods", pods);
    cJSON_AddNumberToObject(json, "latePerMinute", 60 * goal_expected_late(model, pods));
    cJSON_AddNumberToObject(json, "latePerMinuteOnOneFewer", 60 * goal_expected_late(model, pods - 1));
    cJSON_AddNumberToObject(json, "podSecondsPerLate", model->price);
}

static void add_patterns(cJSON *array, const struct goal_model *model, double wall)
{
    for (const struct burst *burst = model->periods.bursts; burst < model->periods.bursts + BURSTS; burst++) {
        if (!burst_is_trusted(burst))
            continue;

        cJSON *json = cJSON_CreateObject();
        double next = burst->at + burst->period * fmax(1, ceil((wall - burst->at) / burst->period));

        cJSON_AddStringToObject(json, "period", format_duration((msec)round(burst->period) * SECOND).text);
        cJSON_AddStringToObject(json, "next", format_timestamp((msec)next * SECOND).text);
        if (model->serving.terms.slots > 0)
            cJSON_AddNumberToObject(json, "pods", pods_for_slots(model, burst_slots(burst)));
        cJSON_AddItemToArray(array, json);
    }
}

void goal_explain(const void *state, const struct view *view, cJSON *revision)
{
    const struct goal_state *goal = state;
    const struct goal_model *model = &goal->model;
    cJSON *json = cJSON_AddObjectToObject(revision, "waitGoal");

    cJSON_AddStringToObject(json, "goal", wait_goal_format(view->settings->wait_goal).text);
    cJSON_AddNumberToObject(json, "requestsPerSecond", goal->choice.pods > 0 ? model->forecast.arrivals : 0);
    if (model->partial || model->allowance.lasting.requests == 0) {
        cJSON_AddStringToObject(json, "waitsUnknown",
                                model->partial ? "the activators report to another autoscaler"
                                               : "no request has been seen yet");
    } else {
        cJSON_AddNumberToObject(json, "waitingRequests", model->serving.waiting);
        cJSON_AddNumberToObject(json, "lateShareRecent", late_share(model->allowance.recent));
        cJSON_AddNumberToObject(json, "lateShareLasting", late_share(model->allowance.lasting));
    }
    if (goal->choice.wakes)
        cJSON_AddStringToObject(json, "wakeAt",
                                format_timestamp(wall_at(view->now, goal->choice.wake_at)).text);
    if (goal->choice.motive == MOTIVE_ARRIVALS || goal->choice.motive == MOTIVE_TURNOVER)
        add_sizing(cJSON_AddObjectToObject(json, "sizing"), model, goal->choice.pods);
    add_patterns(cJSON_AddArrayToObject(json, "periodicBursts"), model, in_seconds(view->now.wall));
    add_learned(cJSON_AddObjectToObject(json, "learned"), model);
}
