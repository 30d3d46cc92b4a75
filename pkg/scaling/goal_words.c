#include "scaling/goal_words.h"

#include "scaling/goal_policy.h"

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

static void put_idle(struct buf *out, const struct facts *facts)
{
    msec wake_at = facts->goal->choice.wake_at;

    if (facts->demand.allowed > 0)
        buf_puts(out, "a request is in flight");
    else if (goal_alarm(facts->goal) == NEVER)
        buf_puts(out, "no load, and no request is likely soon");
    else
        buf_printf(out, "no load; a pod starts at %s, ahead of the next likely request",
                   format_timestamp(wall_at(facts->now, wake_at)).text);
}

static void put_motive(struct buf *out, const struct facts *facts)
{
    const struct goal_model *model = &facts->goal->model;
    const struct goal_choice *choice = &facts->goal->choice;

    switch (choice->motive) {
    case MOTIVE_IDLE:
        put_idle(out, facts);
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

void goal_put_reason(struct buf *out, const struct facts *facts)
{
    const struct goal_model *model = &facts->goal->model;

    buf_printf(out, "wait-goal %s: ", wait_goal_format(facts->settings->wait_goal).text);
    put_motive(out, facts);
    if (!model->has_had_request)
        return;
    buf_puts(out, " (");
    if (model->start.samples > 0)
        buf_printf(out, "pods start in %.10g s; ", rounded(model->start.mean));
    buf_printf(out, "about %.1f%% of recent requests were late)", 100 * late_share(model->allowance.recent));
}

const struct condition *goal_condition(const struct facts *facts)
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
    enum goal_obstacle obstacle = facts->goal ? facts->goal->choice.obstacle : OBSTACLE_NONE;

    return obstacle == OBSTACLE_NONE ? NULL : &CONDITIONS[obstacle];
}
