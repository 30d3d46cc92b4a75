#include "collect/collector.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "collect/last_checks.h"
#include "collect/signal_reader.h"
#include "collect/unready.h"
#include "net/watcher.h"
#include "summary/takeover.h"

/* Trackers are spread over the decision period in steps, so that one turn of the loop serves many. */
#define PHASE_STEP 100
/* Reports wait in their sockets for a process that is paused, but their senders give up in the end. */
#define LONGEST_PAUSE (30 * SECOND)

struct collector {
    struct collector_options options;
    msec last_phase;
    struct shared_usage usage;
};

struct collector *collector_new(const struct collector_options *options)
{
    struct collector *collector = xcalloc(1, sizeof *collector);

    collector->options = *options;
    return collector;
}

void collector_free(struct collector *collector)
{
    free(collector);
}

static void scraped(void *arg, const struct scrape_result *result)
{
    struct measuring *measuring = arg;
    struct revision_state *state = measuring->state;

    if (!result->error) {
        histogram_observe(&measuring->options->counters->scrape_seconds, result->seconds);
        measuring_take_reading(measuring, result);
        return;
    }
    LOG(LOG_DEBUG, FIELDS(LOG_KEY(state->item.key)), "cannot scrape: %s", result->error);
    if (!tracker_scrape_failed(state->tracker, clock_mono(), result->error))
        return;
    notify_warning(measuring->options->notifier, state, "ScrapeFailed",
                   "no pod can be scraped, so the activator stays in the path and its reports decide: %s",
                   result->error);
    store_enqueue(measuring->options->store, &state->item);
}

static void await_tick(struct measuring *measuring)
{
    timer_at(measuring->options->scraping->loop, &measuring->tick,
             tracker_next_tick(measuring->state->tracker));
}

/* After a freeze of this process, a lack of reports does not mean a lack of load. */
static void note_pause(const struct measuring *measuring, msec now)
{
    struct revision_state *state = measuring->state;

    if (now > tracker_next_tick(state->tracker) + LONGEST_PAUSE + measuring->stable_window)
        state->found.inherited = (struct mark){revision_replicas(state), now};
}

static void tick(UNUSED struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    struct measuring *measuring = CONTAINER_OF(timer, struct measuring, tick);

    note_pause(measuring, clock_mono());
    signal_reader_sample(measuring->signals);

    msec now = clock_mono();
    struct tick tick = tracker_tick(measuring->state->tracker, now);

    if (tick.scrape && measuring->scraper)
        scraper_round(measuring->scraper, measuring->stable_window);
    unready_measure(measuring, now);
    if (tick.decided)
        store_enqueue(measuring->options->store, &measuring->state->item);
    await_tick(measuring);
}

static bool inherit_from(struct policy_slot *slot, const struct revision_state *other)
{
    const struct policy *policy = slot->policy;
    char *learned = other->policy.policy == policy ? slot_save(&other->policy) : NULL;
    bool loaded = learned
                      ? policy->load(slot->state, learned, clock_now(), false)
                      : other->autoscaler && takeover_learned(slot, other->autoscaler, false, clock_now());

    free(learned);
    return loaded;
}

/* From the newest of the older revisions that has learned anything. */
static void inherit(struct revision_state *state)
{
    const struct policy *policy = state->policy.policy;
    int64_t newest = INT64_MIN;

    if (!state->configuration || !state->revision || !policy || !policy->load)
        return;
    for (const struct revision_state *other = state->configuration->members; other;
         other = other->sibling_next) {
        int64_t ordinal = other->revision->ordinal;

        if (ordinal < state->revision->ordinal && ordinal > newest && inherit_from(&state->policy, other))
            newest = ordinal;
    }
}

/* Returns true if the policy is new, and has nothing stored to start from. */
static bool choose_policy(struct revision_state *state, const struct view *view)
{
    if (!slot_follow(&state->policy, view->settings) ||
        takeover_learned(&state->policy, state->autoscaler, true, view->now))
        return false;
    inherit(state);
    return true;
}

static void start_measuring(struct collector *collector, struct revision_state *state,
                            const struct view *view)
{
    struct measuring *measuring = state->measuring = xcalloc(1, sizeof *measuring);
    bool is_heir = choose_policy(state, view);
    struct tracker_options options = {
        .phase = collector->last_phase = (collector->last_phase + PHASE_STEP) % DECISION_PERIOD,
        .hears_activators = collector->options.hears_activators,
        .found_pods = state->found.inherited.pods > 0,
        .was_blind = conditions_find(state->autoscaler->object.conditions, CONDITION_PODS_SCRAPABLE),
    };

    state->tracker = tracker_new(&state->policy, view, options);
    *measuring = (struct measuring){
        .options = &collector->options, .state = state, .inherits_late = is_heir && !state->revision};
    last_checks_reset(measuring);
    ev_init(&measuring->tick, tick);
    await_tick(measuring);
}

static void stop_measuring(struct revision_state *state)
{
    struct measuring *measuring = state->measuring;

    if (!measuring)
        return;
    ev_timer_stop(measuring->options->scraping->loop, &measuring->tick);
    last_checks_reset(measuring);
    scraper_free(measuring->scraper);
    signal_reader_free(measuring->signals);
    scraper_free(measuring->unready_scraper);
    free(measuring);
    tracker_free(state->tracker);
    state->measuring = NULL;
    state->tracker = NULL;
}

void collector_release(struct revision_state *state)
{
    stop_measuring(state);
    slot_clear(&state->policy);
}

bool collector_report(struct collector *collector, struct revision_state *state, const struct report *report)
{
    struct load load = request_load(report->concurrency, report->requests);

    if (!state->tracker && load_is_zero(load))
        return false;
    if (!state->tracker) {
        struct settings settings;

        revision_settings(collector->options.store, state, &settings);
        start_measuring(collector, state, &(struct view){clock_now(), &settings, .most_pods = INT32_MAX});
    }

    msec now = clock_mono();

    if (!tracker_report(state->tracker, now, fnv1a(FNV_BASIS, report->sender), load))
        return false;
    if (state->deployment && state->deployment->replicas == 0)
        notify_woken(state);
    tracker_decide(state->tracker, now);
    return true;
}

static bool is_ready(const struct pod *pod)
{
    return pod->state == POD_READY;
}

static void aim_scrapers(struct measuring *measuring)
{
    size_t count;
    struct scrape_pod *pods = measuring_select_pods(measuring, is_ready, &count);

    if (measuring->scraper)
        scraper_set_pods(measuring->scraper, pods, count);
    free(pods);
    unready_follow(measuring);
    measuring->pod_changes = measuring->state->pod_changes;
}

static void follow_pods(struct measuring *measuring, const struct facts *facts)
{
    const struct revision_state *state = measuring->state;

    measuring->ready = facts->ready;
    measuring->stable_window = facts->settings->stable_window;
    if (!measuring->scraper && facts->networked && facts->ready > 0) {
        measuring->scraper = scraper_new(measuring->options->scraping, state->sks->object.namespace,
                                         state->sks->private_service_name, scraped, measuring);
        aim_scrapers(measuring);
    } else if ((measuring->scraper || facts->networked) && measuring->pod_changes != state->pod_changes) {
        aim_scrapers(measuring);
    }
}

/* Only the Revision names the predecessor, and its watch may be behind the PodAutoscaler's. */
static void inherit_late(struct revision_state *state)
{
    if (!state->measuring->inherits_late || !state->revision)
        return;
    inherit(state);
    state->measuring->inherits_late = false;
}

void collector_follow(struct collector *collector, struct snapshot *snapshot)
{
    struct revision_state *state = snapshot->state;
    struct view view = plan_view(&snapshot->facts);

    /* The stored summary may expect load soon, and so wake a sleeping revision. */
    if (state->policy.policy || *state->autoscaler->summary) {
        choose_policy(state, &view);
        snapshot_measure(snapshot);
    }
    if (tracker_may_sleep(&view, &snapshot->facts.measured.demand)) {
        stop_measuring(state);
        state->found.inherited.pods = 0;
    } else {
        if (!state->tracker)
            start_measuring(collector, state, &view);
        inherit_late(state);
        tracker_follow(state->tracker, &view);
        follow_pods(state->measuring, &snapshot->facts);
        state->measuring->signals =
            signal_reader_follow(state->measuring->signals, &collector->options, &collector->usage, snapshot);
    }
    snapshot_measure(snapshot);
}

msec collector_check(const struct snapshot *snapshot)
{
    struct measuring *measuring = snapshot->state->measuring;

    return measuring && snapshot->facts.networked ? last_checks_run(measuring, snapshot) : NEVER;
}

void collector_measure_pods(struct revision_state *state)
{
    if (state->measuring && state->measuring->scraper)
        last_checks_measure_pods(state->measuring);
}
