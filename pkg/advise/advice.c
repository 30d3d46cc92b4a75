#include "advise/advice.h"

#include "advise/present.h"
#include "knative/pod.h"

/* A smaller change in pod-hours, as a share of them, is within the error of the method. */
#define LEAST_CHANGE 0.05
/* A goal steers towards its share from both sides, so it is kept within this many times that share. */
#define LEEWAY 1.25
/* Rare requests: this share of the steps has none, and a goal is awake for less than that one. */
#define RARE_IDLE_SHARE 0.9
#define RARE_AWAKE_SHARE 0.7

/* What one play changes beside the goal. */
struct recipe {
    int utilization;   /* a percentage, or 0 to leave it */
    const char *delay; /* scale-down-delay */
    int min_scale;
};

static const struct recipe GOAL_RECIPE = {0, "0s", 0};
/* From cheap to safe. `kpad tune` searches far more finely, and takes seconds for one Service. */
static const struct recipe STOCK_RECIPES[] = {
    {90, "0s", 0}, {70, "0s", 0},  {70, "5m", 0}, {70, "0s", 1},
    {50, "2m", 1}, {70, "30m", 0}, {50, "1h", 1}, {25, "15m", 1},
};
/* Playing them all takes about this many times as long as playing a goal. */
#define STOCK_WORK 4

struct adviser {
    struct advice *advice;
    const struct timeline *timeline;
    const struct advice_options *options;
    struct present present;
    struct scenario scenario; /* of the present settings */
    struct traffic traffic;
    struct rehearsal rehearsal;
    double stuck_pod_hours;
    float *pods; /* of the best play so far, for each step */
};

static double allowed_late(const struct adviser *adviser)
{
    return 1 - adviser->options->goal.share;
}

static void change(struct assignments *changes, const struct adviser *adviser, enum setting setting,
                   bool differs, const char *value)
{
    if (differs && !adviser->options->kept[setting])
        assignments_addf(changes, "%s=%s", setting_table[setting].keys[ON_REVISION].name, value);
}

/* The advice replaces whatever keeps pods by hand. Maximums and the Service's own bounds are the owner's. */
static struct assignments changes_for(const struct adviser *adviser, const struct recipe *recipe)
{
    const struct advice_options *options = adviser->options;
    const struct settings *now = &adviser->scenario.settings;
    struct setting_value delay = {0};
    struct assignments changes = {0};
    char minimum[16], utilization[16];

    setting_parse(SET_SCALE_DOWN_DELAY, ON_REVISION, recipe->delay, &delay);
    snprintf(minimum, sizeof minimum, "%d", recipe->min_scale);
    snprintf(utilization, sizeof utilization, "%d", recipe->utilization);

    bool same_goal =
        now->wait_goal.share == options->goal.share && now->wait_goal.within == options->goal.within;
    /* Without a containerConcurrency, no wait shows what another utilization does to the pods. */
    bool resizes =
        recipe->utilization > 0 && adviser->scenario.container_concurrency > 0 &&
        !(adviser->present.declared && fabs(100 * now->target / now->capacity - recipe->utilization) < 0.5);

    /* The play has one queue. Without the activator each pod is one, and the goal takes far more of them. */
    bool splits_queue = adviser->scenario.container_concurrency > 0 && now->burst_capacity >= 0 &&
                        is_annotated(now, SET_BURST_CAPACITY);

    change(&changes, adviser, SET_WAIT_GOAL, !options->stock && !same_goal,
           wait_goal_format(options->goal).text);
    change(&changes, adviser, SET_BURST_CAPACITY, !options->stock && splits_queue, "-1");
    change(&changes, adviser, SET_TARGET_UTILIZATION, resizes, utilization);
    change(&changes, adviser, SET_MIN_SCALE, now->min_scale != recipe->min_scale, minimum);
    change(&changes, adviser, SET_SCALE_DOWN_DELAY, now->scale_down_delay != (msec)delay.number,
           recipe->delay);
    change(&changes, adviser, SET_RETENTION, now->retention > 0, "0s");
    change(&changes, adviser, SET_KEEP_WARM, now->keep_warm > 0, "0s");
    change(&changes, adviser, SET_SPARE_SCALE, now->spare_scale > 0, "0");
    return changes;
}

static bool play(struct result *result, float *pods, const struct adviser *adviser,
                 const struct assignments *changes, struct err *err)
{
    const struct rehearsal *rehearsal = &adviser->rehearsal;
    struct scenario scenario;
    bool ok = scenario_build(&scenario, &adviser->present.source, changes, err);

    if (ok) {
        /* It begins with the pods that the Service had. */
        scenario.settings.initial_scale =
            (int32_t)timeline_at(adviser->timeline, COLUMN_READY, rehearsal->reel.frames[0].step);
        if (scenario.settings.metric == METRIC_RPS) {
            scenario.settings.capacity /= rehearsal->bundle;
            scenario.settings.target /= rehearsal->bundle;
        }
        *result = rehearse(rehearsal, &scenario, pods);
    }
    scenario_free(&scenario);
    return ok;
}

/* The cheapest that meets the goal; if none does, the least late. */
static bool is_better(struct result a, struct result b, double allowed)
{
    double late_a = fmax(a.late, allowed), late_b = fmax(b.late, allowed);

    return late_a == late_b ? a.pod_hours < b.pod_hours : late_a < late_b;
}

static bool try_recipes(struct adviser *adviser, const struct recipe *recipes, size_t count, struct err *err)
{
    struct advice *advice = adviser->advice;

    for (size_t i = 0; i < count; i++) {
        struct assignments changes = changes_for(adviser, &recipes[i]);
        float *pods = timeline_blank_column(adviser->timeline);
        struct result result;

        if (play(&result, pods, adviser, &changes, err) &&
            (!adviser->pods || is_better(result, advice->after, allowed_late(adviser)))) {
            assignments_free(&advice->changes);
            free(adviser->pods);
            advice->after = result;
            advice->changes = changes;
            adviser->pods = pods;
        } else {
            assignments_free(&changes);
            free(pods);
        }
    }
    return adviser->pods;
}

/* The play is of one revision. Each further one that ran, for a split, a tag or a deploy, still needs a pod.
 */
static double pod_hours_of_siblings(const struct adviser *adviser)
{
    double pods = 0;

    for (size_t i = 0; i < adviser->timeline->count; i++)
        if (!isnan(adviser->traffic.arrivals[i]))
            pods += or_zero(timeline_at(adviser->timeline, COLUMN_SIBLINGS, i));
    return timeline_hours(adviser->timeline, pods);
}

/* Where the load is unknown, the pods stay as they were. */
static double pod_hours_unplayed(const struct adviser *adviser)
{
    double pods = 0;

    for (size_t i = 0; i < adviser->timeline->count; i++)
        if (isnan(adviser->traffic.arrivals[i]))
            pods += or_zero(timeline_pods(adviser->timeline, i));
    return timeline_hours(adviser->timeline, pods);
}

/* The share of requests that met pods beyond their target. Without a hard limit, no wait shows that. */
static double overloaded_share(const struct adviser *adviser)
{
    const struct settings *settings = &adviser->scenario.settings;
    enum column load = settings->metric == METRIC_RPS ? COLUMN_RPS_STABLE : COLUMN_CONCURRENCY_STABLE;
    double requests = 0;

    for (size_t i = 0; i < adviser->timeline->count; i++) {
        double ready = timeline_at(adviser->timeline, COLUMN_READY, i);

        if (ready > 0 && timeline_at(adviser->timeline, load, i) > ready * settings->capacity)
            requests += or_zero(adviser->traffic.arrivals[i]);
    }
    return requests > 0 ? requests / adviser->traffic.requests : 0;
}

static enum verdict judge(const struct adviser *adviser)
{
    struct result before = adviser->advice->before, after = adviser->advice->after;
    double tolerated = LEEWAY * allowed_late(adviser);
    bool cheaper = after.pod_hours < (1 - LEAST_CHANGE) * before.pod_hours;
    bool dearer = after.pod_hours > (1 + LEAST_CHANGE) * before.pod_hours;
    bool quicker = before.late > tolerated && after.late < before.late / LEEWAY;

    if (after.ceiling && after.late > tolerated)
        return VERDICT_NEEDS_PODS;
    if (adviser->advice->changes.count == 0 && adviser->present.declared)
        return VERDICT_NO_GAIN;
    if (cheaper && after.late <= fmax(tolerated, before.late))
        return VERDICT_SAVES;
    if (quicker)
        return after.pod_hours < before.pod_hours ? VERDICT_SAVES : VERDICT_NEEDS_PODS;
    return dearer && overloaded_share(adviser) > tolerated ? VERDICT_NEEDS_PODS : VERDICT_NO_GAIN;
}

static void put_remark(struct buf *out, const struct adviser *adviser)
{
    const struct advice *advice = adviser->advice;
    struct result after = advice->after;
    bool misses = after.late > LEEWAY * allowed_late(adviser);

    if (misses && after.ceiling)
        buf_printf(out, "Requests wait because %s denies them pods; raise it.", after.ceiling);
    else if (misses)
        buf_printf(
            out, "The goal would be missed, by requests that come before their pods, which take %s to start.",
            format_duration(advice->basis.start_time).text);
    else if (adviser->traffic.requests == 0 && advice->before.pod_hours > 0)
        buf_puts(out, "It had no request. Without a pod, its next one waits for a cold start.");
    else if (advice->verdict == VERDICT_NO_GAIN && advice->changes.count == 0)
        buf_puts(out, "It has these settings already.");
    if (adviser->stuck_pod_hours > LEAST_CHANGE * advice->before.pod_hours)
        buf_printf(out, "%sAnother %.1f pod-hours are left out, of pods that did not get ready.",
                   out->length > 0 ? " " : "", adviser->stuck_pod_hours);
}

static void draw_plot(struct plot *plot, const struct adviser *adviser)
{
    const struct timeline *timeline = adviser->timeline;

    plot->start = timeline->start;
    plot->end = timeline->start + (int64_t)timeline->count * timeline->step;
    plot->count = MIN(timeline->count, PLOT_POINTS);
    for (size_t point = 0; point < plot->count; point++) {
        float *means[] = {&plot->rps[point], &plot->pods[point], &plot->advised_pods[point]};
        double sums[COUNT_OF(means)] = {0}, counts[COUNT_OF(means)] = {0};

        for (size_t i = point * timeline->count / plot->count;
             i < (point + 1) * timeline->count / plot->count; i++) {
            double values[] = {adviser->traffic.arrivals[i] / timeline->step, timeline_pods(timeline, i),
                               adviser->pods ? adviser->pods[i] : NAN};

            for (size_t line = 0; line < COUNT_OF(means); line++) {
                sums[line] += or_zero(values[line]);
                counts[line] += !isnan(values[line]);
            }
        }
        for (size_t line = 0; line < COUNT_OF(means); line++)
            *means[line] = counts[line] > 0 ? (float)(sums[line] / counts[line]) : NAN;
    }
}

static struct basis basis_of(const struct adviser *adviser, bool start_time_measured)
{
    const struct timeline *timeline = adviser->timeline;
    double step_hours = timeline_hours(timeline, 1);
    struct basis basis = {
        .declared = adviser->present.declared,
        .capacity = adviser->scenario.settings.capacity,
        .capacity_is_rps = adviser->scenario.settings.metric == METRIC_RPS,
        .requests = adviser->traffic.requests,
        .counted_requests = adviser->traffic.counted,
        .request_time = adviser->traffic.length,
        .request_time_measured = adviser->traffic.length_measured,
        .start_time = adviser->scenario.start_time,
        .start_time_measured = start_time_measured,
        .played_hours = (double)adviser->rehearsal.reel.count * step_hours,
        .sampled = adviser->rehearsal.reel.sampled,
    };

    for (size_t i = 0; i < timeline->count; i++)
        basis.recorded_hours += isnan(timeline_pods(timeline, i)) ? 0 : step_hours;
    return basis;
}

static bool find_changes(struct adviser *adviser, struct err *err)
{
    const char *unplayable = present_unplayable(&adviser->present);

    if (unplayable)
        return err_set(err, "it has the setting %s, which only kpad replay plays", unplayable);
    if (adviser->stuck_pod_hours > adviser->advice->before.pod_hours)
        return err_set(err, "most of its pods did not get ready; they may crash, or lack a node or an image");
    if (adviser->rehearsal.reel.count == 0 ||
        pod_hours_unplayed(adviser) > adviser->advice->before.pod_hours / 2)
        return err_set(err, "Prometheus has its pods, but mostly not its load");
    return adviser->options->stock ? try_recipes(adviser, STOCK_RECIPES, COUNT_OF(STOCK_RECIPES), err)
                                   : try_recipes(adviser, &GOAL_RECIPE, 1, err);
}

/* Forgets any earlier plays. */
static void prepare_rehearsal(struct adviser *adviser, double work)
{
    free(adviser->pods);
    adviser->pods = NULL;
    rehearsal_free(&adviser->rehearsal);
    rehearsal_init(&adviser->rehearsal, adviser->timeline, &adviser->traffic, adviser->options->goal.within,
                   work);
    adviser->advice->before = rehearse_recorded(&adviser->rehearsal, &adviser->scenario);
    /* No setting mends them, and one without a node costs nothing, so they are no saving. */
    adviser->advice->before.pod_hours -= adviser->stuck_pod_hours;
}

/* A goal sleeps through the long gaps that it has learned, and a sample cuts those up. Such a Service is
 * played again in full, which is affordable since sleep is cheap. */
static bool sample_misleads(const struct adviser *adviser)
{
    const struct timeline *timeline = adviser->timeline;
    double steps = (double)timeline->count, idle = 0;

    for (size_t i = 0; i < timeline->count; i++)
        idle += !(adviser->traffic.arrivals[i] > 0);
    return adviser->rehearsal.reel.sampled && !adviser->options->stock && idle > RARE_IDLE_SHARE * steps &&
           adviser->advice->after.pod_hours < timeline_hours(timeline, RARE_AWAKE_SHARE * steps);
}

void advise(struct advice *advice, const struct timeline *timeline, const struct advice_options *options)
{
    struct adviser adviser = {.advice = advice, .timeline = timeline, .options = options};
    struct scenario_source *source = &adviser.present.source;
    msec seen_start_time = options->start_time > 0 ? 0 : timeline_start_time(timeline);
    double plays = options->stock ? STOCK_WORK : 1;
    struct err err;

    present_init(&adviser.present, options->manifests, advice->namespace, advice->name, timeline);
    adviser.stuck_pod_hours = timeline_stuck_pod_hours(timeline);
    advice->gpus = footprint_gpus(adviser.present.workload.footprint);
    source->stock = options->stock;
    source->stop_time = DRAIN_TIME;
    source->start_time = options->start_time > 0 ? options->start_time
                         : seen_start_time > 0   ? seen_start_time
                         : advice->gpus > 0      ? USUAL_START_TIME_WITH_GPUS
                                                 : USUAL_START_TIME;

    bool played = scenario_build(&adviser.scenario, source, &(struct assignments){0}, &err);

    adviser.traffic =
        traffic_of(timeline, adviser.scenario.container_concurrency, in_seconds(options->request_time));
    prepare_rehearsal(&adviser, options->work / plays);
    played = played && find_changes(&adviser, &err);
    if (played && sample_misleads(&adviser)) {
        prepare_rehearsal(&adviser, INFINITY);
        played = find_changes(&adviser, &err);
    }
    advice->basis = basis_of(&adviser, seen_start_time > 0);
    if (played) {
        advice->after.pod_hours += pod_hours_unplayed(&adviser) + pod_hours_of_siblings(&adviser);
        advice->verdict = judge(&adviser);
        put_remark(&advice->remark, &adviser);
    } else {
        advice->after = advice->before;
        advice->verdict = VERDICT_NOT_PLAYED;
        buf_printf(&advice->remark, "Not played: %s.", err.text);
    }
    if (advice->verdict == VERDICT_NO_GAIN)
        assignments_free(&advice->changes);
    draw_plot(&advice->plot, &adviser);

    free(adviser.pods);
    rehearsal_free(&adviser.rehearsal);
    traffic_free(&adviser.traffic);
    scenario_free(&adviser.scenario);
    present_free(&adviser.present);
}

void advice_free(struct advice *advice)
{
    assignments_free(&advice->changes);
    buf_free(&advice->remark);
}
