#include "tracker/tracker.h"

#include "load/meter.h"
#include "load/series.h"
#include "tracker/decisions.h"

#define ROUNDS_UNTIL_BLIND 3
#define NO_SECOND (-1)
/* Unready pods state a level that lapses, just as an activator does. */
#define UNREADY_PODS_SENDER UINT64_MAX
#define UNREADY_READING_LIFE (3 * SECOND)
/* Waiting makes requests seem longer, so their length may double only in this time. A shorter one would
 * follow a real change sooner, and take more of an outage's queue for work. */
#define LENGTH_DOUBLING (5 * MINUTE)

struct tracker {
    struct tracker_options options;
    msec next_sample, next_decision;

    /* The revision, as last followed. */
    struct settings settings; /* its `signals` may have been freed since: the set has a copy */
    struct view view;
    msec last_routed;  /* or when the tracker began */
    msec last_podless; /* no pod was ready; likewise */

    struct meter meter;
    struct pod_loads pods;
    msec pods_seen;
    struct series series[SIGNAL_COUNT];
    struct load level;    /* of the latest sample */
    int64_t level_second; /* NO_SECOND while the series are not being filled */
    msec heard;
    bool arrived;               /* a request was reported since the policy last observed */
    struct signal_set *signals; /* NULL unless the revision lists any */

    bool pods_quiet; /* their last scrape showed nothing that the activators do not report */
    int failed_rounds;
    msec blind_since;
    char *scrape_error;
    msec unready_busy_since, unready_busy_seen;
    msec probe_passed, pods_idle, pods_silent;

    const struct policy_slot *slot;
    msec period; /* of the policy, as last followed */
    struct decisions decisions;
    struct demand demand; /* of the last one */
};

/* The first time from `from` on that lies `phase` after a whole period. */
static msec on_beat(msec from, msec phase, msec period)
{
    return from + ((phase - from) % period + period) % period;
}

static void schedule_sample(struct tracker *tracker, msec from)
{
    tracker->next_sample = on_beat(from, tracker->options.phase - SCRAPE_LEAD, SECOND);
}

static void schedule_decision(struct tracker *tracker, msec from)
{
    tracker->next_decision = on_beat(from, tracker->options.phase, tracker->period);
}

struct tracker *tracker_new(const struct policy_slot *slot, const struct view *view,
                            struct tracker_options options)
{
    struct tracker *tracker = xcalloc(1, sizeof *tracker);
    msec now = view->now.mono;

    *tracker = (struct tracker){
        .options = options,
        .slot = slot,
        .level_second = NO_SECOND,
        .last_routed = now,
        .last_podless = now,
        .unready_busy_seen = LONG_AGO,
        .heard = LONG_AGO,
        .pods_seen = LONG_AGO,
        .pods_quiet = !options.found_pods,
        .blind_since = options.was_blind ? now : NEVER,
        .probe_passed = LONG_AGO,
        .pods_idle = LONG_AGO,
        .pods_silent = LONG_AGO,
        .demand = NO_DEMAND,
    };
    schedule_sample(tracker, now);
    tracker_follow(tracker, view);
    return tracker;
}

void tracker_free(struct tracker *tracker)
{
    if (!tracker)
        return;
    for (enum signal signal = 0; signal < SIGNAL_COUNT; signal++)
        series_free(&tracker->series[signal]);
    signal_set_free(tracker->signals);
    meter_free(&tracker->meter);
    decisions_free(&tracker->decisions);
    free(tracker->scrape_error);
    free(tracker);
}

static bool activator_sees_all(const struct tracker *tracker)
{
    return tracker->settings.burst_capacity < 0 && tracker->options.hears_activators;
}

static bool wants_scrapes(const struct tracker *tracker)
{
    return tracker->view.networked && tracker->view.ready > 0 &&
           (tracker->slot->policy->observe || !activator_sees_all(tracker) || !tracker->pods_quiet ||
            tracker->meter.sender_lapsed);
}

static void see_again(struct tracker *tracker)
{
    tracker->blind_since = NEVER;
    free(tracker->scrape_error);
    tracker->scrape_error = NULL;
}

void tracker_follow(struct tracker *tracker, const struct view *view)
{
    bool was_networked = tracker->view.networked;

    tracker->settings = *view->settings;
    tracker->view = *view;
    tracker->view.settings = &tracker->settings;
    tracker->view.networked |= was_networked; /* the pods outlast a deleted ServerlessService */
    tracker->signals = signal_set_follow(tracker->signals, view);
    tracker->meter.activator_leaving = !view->proxy;
    if (!view->unreachable)
        tracker->last_routed = view->now.mono;
    if (tracker->view.ready == 0)
        tracker->failed_rounds = 0;
    if (tracker->view.ready == 0 || activator_sees_all(tracker))
        see_again(tracker);
    if (tracker->period != tracker->slot->policy->period) {
        tracker->period = tracker->slot->policy->period;
        schedule_decision(tracker, view->now.mono);
    }
}

static bool has_busy_unready_pods(const struct tracker *tracker, msec now)
{
    return now < tracker->unready_busy_seen + UNREADY_READING_LIFE;
}

static bool is_abandoned(const struct tracker *tracker, const struct view *view)
{
    msec quiet_since = MAX(tracker->last_routed, tracker->demand.last_load);

    return view->unreachable && view->started &&
           view->now.mono >= quiet_since + view->request_timeout + tracker->settings.stable_window;
}

static struct measured measure_awake(const struct tracker *tracker, const struct view *view)
{
    bool unready_are_busy = has_busy_unready_pods(tracker, view->now.mono);

    return (struct measured){
        .demand = tracker->demand,
        .level = tracker->level,
        .signals = tracker->signals,
        .load_unknown = view->ready > 0 && !tracker->demand.sampled && tracker->blind_since == NEVER &&
                        !(activator_sees_all(tracker) && tracker->pods_quiet),
        .heard = tracker->heard,
        .blind_since = tracker->blind_since,
        .scrape_error = tracker->scrape_error,
        .unready_busy_until =
            unready_are_busy ? tracker->unready_busy_since + view->request_timeout : LONG_AGO,
        .abandoned = is_abandoned(tracker, view),
        .probe_passed = tracker->probe_passed,
        .pods_idle = tracker->pods_idle,
        .pods_silent = tracker->pods_silent,
    };
}

struct measured tracker_measure(const struct tracker *tracker, const struct policy_slot *slot,
                                const struct view *view)
{
    struct measured measured = tracker ? measure_awake(tracker, view) : NOTHING_MEASURED;

    if (!tracker)
        measured.load_unknown = view->ready > 0;
    if (slot->policy == policy_for(view->settings))
        measured.policy = *slot;
    if (measured.policy.policy && slot->policy->outlook)
        measured.demand.outlook = slot->policy->outlook(slot->state, view);
    return measured;
}

/* With no pods, nothing that a tracker remembers can matter once the load has left its window. */
bool tracker_may_sleep(const struct view *view, const struct demand *demand)
{
    return view->replicas == 0 && view->ready == 0 && demand->allowed == 0 &&
           view->now.mono >= demand->last_load + view->settings->stable_window &&
           view->now.mono < demand->outlook.wake_at;
}

static void record_level(struct tracker *tracker, msec at)
{
    for (enum signal signal = 0; signal < SIGNAL_COUNT; signal++)
        series_record(&tracker->series[signal], &tracker->settings, at, tracker->level.of[signal]);
    if (!load_is_zero(tracker->level))
        tracker->demand.last_load = at;
    tracker->level_second = at / SECOND;
}

/* Silence counts as zero while the window still has load in it. After that it is not recorded, so that the
 * next burst starts a fresh window. */
static void sample(struct tracker *tracker, msec now)
{
    msec window = tracker->settings.stable_window;
    int64_t second = now / SECOND;

    /* Seconds that the process slept through were not idle. */
    if (tracker->level_second != NO_SECOND)
        for (int64_t missed = MAX(tracker->level_second + 1, second - window / SECOND); missed < second;
             missed++)
            record_level(tracker, missed * SECOND);
    if (meter_read(&tracker->meter, second, &tracker->level) ||
        now < tracker->demand.last_load + window + SECOND)
        record_level(tracker, now);
    else
        tracker->level_second = NO_SECOND;
}

static struct view view_at(const struct tracker *tracker, msec now)
{
    struct view view = tracker->view;

    view.now = (struct instant){now, wall_at(view.now, now)};
    return view;
}

/* A short request may be reported, and reported as gone, between two decisions. */
static void show_policy_the_load(struct tracker *tracker, msec now)
{
    struct view view = view_at(tracker, now);
    struct observation seen = {
        .load = tracker->level,
        .pods = now < tracker->pods_seen + DECISION_PERIOD ? &tracker->pods : NULL,
        .own_queue = signal_set_queue(tracker->signals),
        .activators = tracker->meter.sender_count,
        .partial = !tracker->options.hears_activators,
    };

    if (tracker->arrived && seen.load.of[SIGNAL_RPS] == 0)
        seen.load.of[SIGNAL_RPS] = 1;
    tracker->arrived = false;
    if (tracker->slot->policy->observe)
        tracker->slot->policy->observe(tracker->slot->state, &view, &seen);
}

static void average_all_signals(struct tracker *tracker, msec now)
{
    struct demand *demand = &tracker->demand;

    for (enum signal signal = 0; signal < SIGNAL_COUNT; signal++) {
        struct averages averages = series_averages(&tracker->series[signal], &tracker->settings, now);

        demand->stable_load.of[signal] = averages.stable;
        demand->panic_load.of[signal] = averages.panic;
        if (signal == target_signal(&tracker->settings)) {
            demand->sampled = averages.sampled;
            demand->stable = averages.stable;
            demand->panic = averages.panic;
        }
    }
}

static void time_requests(struct tracker *tracker, msec now)
{
    struct load load = tracker->demand.stable_load;
    double *length = &tracker->demand.request_length;
    double most = *length > 0 ? *length * pow(2, (double)tracker->period / LENGTH_DOUBLING) : INFINITY;

    if (tracker->view.ready == 0)
        tracker->last_podless = now;
    if (now >= tracker->last_podless + tracker->settings.stable_window && load.of[SIGNAL_RPS] > 0)
        *length = fmin(most, load.of[SIGNAL_CONCURRENCY] / load.of[SIGNAL_RPS]);
}

void tracker_decide(struct tracker *tracker, msec now)
{
    struct demand *demand = &tracker->demand;
    struct view view = view_at(tracker, now);
    msec period = tracker->period;

    average_all_signals(tracker, now);
    time_requests(tracker, now);

    int32_t for_requests = tracker->slot->policy->decide(tracker->slot->state, &view, demand);
    int32_t for_signals = signal_set_decide(tracker->signals, &view, tracker->series, demand);

    decisions_note(&tracker->decisions, &view, period, MAX(for_requests, for_signals), demand);
    /* A long request is no rps, nor is a waiting one whose first report was lost, yet each needs a pod. */
    if (demand->own_timing ? !load_is_zero(tracker->level) : now - demand->last_load <= period)
        demand->allowed = MAX(1, demand->allowed);
    if (demand->allowed > 0)
        demand->last_wanted = now;
    if (demand->panic > 0 && excess_burst_capacity(&tracker->settings, demand, tracker->view.ready) < 0)
        demand->last_burst = now;
}

static msec decision_lag(const struct tracker *tracker)
{
    return tracker->options.phase % tracker->period;
}

void tracker_add_past(const struct tracker *tracker, const struct view *view, struct past *past)
{
    struct mark wanted = {1, tracker->demand.last_wanted};

    decisions_add_past(&tracker->decisions, decision_lag(tracker), view, past);
    past_keep(past, MEMORY_LAST_POD, (struct peak){.marks = &wanted, .count = 1}, past->load, 0, view);
}

void tracker_take_past(struct tracker *tracker, const struct past *past, msec now)
{
    decisions_take_past(&tracker->decisions, decision_lag(tracker), past, now);
    if (past->of[MEMORY_LAST_POD].count > 0)
        tracker->demand.last_wanted = MIN(now, past->of[MEMORY_LAST_POD].marks[0].at);
    tracker_decide(tracker, now);
}

msec tracker_next_tick(const struct tracker *tracker)
{
    return MIN(tracker->next_sample, tracker->next_decision);
}

struct tick tracker_tick(struct tracker *tracker, msec now)
{
    struct tick tick = {.decided = now >= tracker->next_decision};

    if (now < tracker_next_tick(tracker))
        return tick;
    if (now >= tracker->next_sample) {
        if (!wants_scrapes(tracker))
            meter_forget_pods(&tracker->meter);
        sample(tracker, now);
        tick.scrape = wants_scrapes(tracker);
        schedule_sample(tracker, now + 1);
    } else {
        sample(tracker, now);
    }
    if (tick.decided) {
        show_policy_the_load(tracker, now);
        tracker_decide(tracker, now);
        schedule_decision(tracker, now + 1);
    }
    return tick;
}

bool tracker_report(struct tracker *tracker, msec now, uint64_t sender, struct load load)
{
    meter_report(&tracker->meter, now / SECOND, sender, load);
    tracker->heard = now;
    tracker->arrived |= load.of[SIGNAL_RPS] > 0;
    sample(tracker, now);
    return !load_is_zero(load) && tracker->demand.allowed == 0;
}

bool tracker_scraped(struct tracker *tracker, msec now, struct load total, struct load proxied)
{
    bool was_blind = tracker->blind_since != NEVER;

    if (tracker->view.ready == 0)
        return false;
    meter_scrape(&tracker->meter, now / SECOND, total,
                 tracker->options.hears_activators ? proxied : (struct load){0});
    tracker->pods_quiet = load_is_zero(tracker->meter.direct) && tracker->meter.unreported_rounds == 0;
    tracker->heard = now;
    sample(tracker, now);
    tracker->failed_rounds = 0;
    see_again(tracker);
    return was_blind;
}

void tracker_sampled_pods(struct tracker *tracker, msec now, const double *held, size_t count)
{
    tracker->pods.count = (int)MIN(count, SAMPLED_PODS);
    tracker->pods_seen = count > 0 ? now : LONG_AGO;
    for (int i = 0; i < tracker->pods.count; i++)
        tracker->pods.held[i] = (float)fmin(held[i], INT32_MAX);
}

void tracker_pod_turned_unready(struct tracker *tracker, msec now)
{
    if (!load_is_zero(tracker->level))
        tracker->unready_busy_since = tracker->unready_busy_seen = now;
}

void tracker_scraped_unready(struct tracker *tracker, msec now, double in_flight, double proxied)
{
    bool was_busy = has_busy_unready_pods(tracker, now);

    if (in_flight <= 0 && !was_busy)
        return;
    if (!was_busy)
        tracker->unready_busy_since = now;
    tracker->unready_busy_seen = in_flight > 0 ? now : LONG_AGO;
    meter_report(&tracker->meter, now / SECOND, UNREADY_PODS_SENDER,
                 request_load(fmax(0, in_flight - (tracker->options.hears_activators ? proxied : 0)), 0));
    sample(tracker, now);
}

bool tracker_scrape_failed(struct tracker *tracker, msec now, const char *error)
{
    if (tracker->scrape_error || ++tracker->failed_rounds < ROUNDS_UNTIL_BLIND)
        return false;
    tracker->failed_rounds = 0;
    meter_forget_pods(&tracker->meter);
    tracker->pods_quiet = true;
    if (activator_sees_all(tracker))
        return false;
    tracker->scrape_error = xstrdup(error);
    tracker->blind_since = MIN(tracker->blind_since, now);
    return true;
}

bool tracker_signal(struct tracker *tracker, msec now, size_t index, struct signal_sample sample)
{
    return signal_set_record(tracker->signals, index, &tracker->settings, now, sample);
}

const struct signal_set *tracker_signals(const struct tracker *tracker)
{
    return tracker ? tracker->signals : NULL;
}

void tracker_probe_passed(struct tracker *tracker, msec now)
{
    tracker->probe_passed = now;
}

void tracker_looked(struct tracker *tracker, msec now, enum last_look look)
{
    tracker->pods_idle = look == PODS_IDLE ? now : LONG_AGO;
    tracker->pods_silent = look == PODS_SILENT ? now : LONG_AGO;
}
