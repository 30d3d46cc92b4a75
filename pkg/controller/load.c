#include "controller/load.h"

#include <utlist.h>

#include "base/clock.h"
#include "base/hash.h"
#include "controller/announce.h"
#include "controller/awake.h"
#include "controller/last_checks.h"
#include "controller/metrics.h"
#include "controller/queue.h"
#include "controller/reconcile.h"

/* The awake revisions are spread over the slots of a decision period. Each is scraped in two of them, a
 * second apart, and decided in the slot after one of those, when the answers are fresh. */
#define SLOTS 20
#define ROUNDS_UNTIL_BLIND 3

struct ticker {
    struct controller *controller;
    struct awake *slots[SLOTS];
    size_t count;
    int current, last_filled;
    ev_timer timer;
};

static bool activator_sees_all(const struct awake *awake)
{
    return awake->settings.burst_capacity < 0 && !awake->entry->subject.controller->options.dry_run;
}

static bool wants_scrapes(const struct awake *awake)
{
    return awake->scraper && awake->ready > 0 &&
           (!activator_sees_all(awake) || !awake->pods_quiet || awake->meter.sender_lapsed);
}

/* Silence counts as zero while the window still has load in it. After that it is not recorded, so that the
 * next burst starts a fresh window. */
static void record(struct awake *awake, msec now)
{
    int64_t second = now / SECOND, window = awake->settings.stable_window / SECOND;

    /* Seconds that this process slept through were not idle. */
    if (awake->level_second >= 0)
        for (int64_t missed = MAX(awake->level_second + 1, second - window); missed < second; missed++)
            scaler_record(&awake->scaler, &awake->settings, missed * SECOND, awake->level);
    if (meter_read(&awake->meter, second, &awake->level) ||
        now < awake->scaler.demand.last_load + awake->settings.stable_window + SECOND) {
        scaler_record(&awake->scaler, &awake->settings, now, awake->level);
        awake->level_second = second;
    } else {
        awake->level_second = -1;
    }
}

static void decide(struct awake *awake, msec now)
{
    const struct deployment *deployment = awake->entry->deployment;

    scaler_decide(
        &awake->scaler, &awake->settings,
        (struct scaler_input){now, awake->ready, deployment ? deployment->replicas : 0, awake->unreachable});
}

static void see_again(struct awake *awake)
{
    awake->failed_rounds = 0;
    awake->blind_since = NEVER;
    free(awake->scrape_error);
    awake->scrape_error = NULL;
}

void load_take_reading(struct entry *entry, const struct scrape_result *result)
{
    struct awake *awake = entry->awake;
    struct load proxied = {result->proxied_concurrency, result->proxied_requests};
    msec now = clock_mono();

    if (result->error || awake->ready == 0)
        return;
    /* In a dry run the activators report to another autoscaler. */
    if (entry->subject.controller->options.dry_run)
        proxied = (struct load){0};
    meter_scrape(&awake->meter, now / SECOND, (struct load){result->concurrency, result->requests}, proxied);
    awake->pods_quiet = load_is_zero(awake->meter.direct) && awake->meter.unreported_rounds == 0;
    awake->heard = now;
    record(awake, now);
    if (awake->blind_since != NEVER) {
        LOG(LOG_INFO, FIELDS(LOG_KEY(entry->subject.key)), "the pods can be scraped again");
        queue_add(&entry->subject);
    }
    see_again(awake);
}

static void scrape_failed(struct awake *awake, const char *error)
{
    LOG(LOG_DEBUG, FIELDS(LOG_KEY(awake->entry->subject.key)), "cannot scrape: %s", error);
    if (awake->scrape_error || ++awake->failed_rounds < ROUNDS_UNTIL_BLIND)
        return;
    meter_forget_pods(&awake->meter);
    awake->pods_quiet = true;
    if (activator_sees_all(awake))
        return;
    awake->scrape_error = xstrdup(error);
    if (awake->blind_since == NEVER)
        awake->blind_since = clock_mono();
    announce_warning(awake->entry, "ScrapeFailed",
                     "no pod can be scraped, so the activator stays in the path and its reports decide: %s",
                     error);
    queue_add(&awake->entry->subject);
}

static void scraped(void *arg, const struct scrape_result *result)
{
    struct awake *awake = arg;

    if (result->error) {
        scrape_failed(awake, result->error);
        return;
    }
    histogram_observe(&awake->entry->subject.controller->counters.scrape_seconds, result->seconds);
    load_take_reading(awake->entry, result);
}

static void sample_slot(const struct ticker *ticker, int slot, msec now)
{
    for (struct awake *awake = ticker->slots[slot % SLOTS]; awake; awake = awake->next) {
        if (!wants_scrapes(awake))
            meter_forget_pods(&awake->meter);
        record(awake, now);
        if (wants_scrapes(awake))
            scraper_round(awake->scraper, awake->settings.stable_window);
    }
}

static void tick(UNUSED struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    struct ticker *ticker = CONTAINER_OF(timer, struct ticker, timer);
    msec now = clock_mono();

    for (struct awake *awake = ticker->slots[ticker->current]; awake; awake = awake->next) {
        record(awake, now);
        decide(awake, now);
        queue_add(&awake->entry->subject);
    }
    ticker->current = (ticker->current + 1) % SLOTS;
    sample_slot(ticker, ticker->current, now);
    sample_slot(ticker, ticker->current + SLOTS / 2, now);
}

struct ticker *ticker_new(struct controller *controller)
{
    struct ticker *ticker = xcalloc(1, sizeof *ticker);

    ticker->controller = controller;
    ev_timer_init(&ticker->timer, tick, 0, in_seconds(DECISION_PERIOD / SLOTS));
    return ticker;
}

void ticker_free(struct ticker *ticker)
{
    free(ticker);
}

static void start_measuring(struct entry *entry)
{
    struct ticker *ticker = entry->subject.controller->ticker;
    struct awake *awake = entry->awake = xcalloc(1, sizeof *awake);
    bool was_blind = conditions_find(entry->autoscaler->object.conditions, CONDITION_PODS_SCRAPABLE);

    *awake = (struct awake){
        .entry = entry,
        .slot = ticker->last_filled = (ticker->last_filled + 1) % SLOTS,
        .level_second = -1,
        .heard = LONG_AGO,
        .pods_quiet = entry->inherited.pods == 0,
        .blind_since = was_blind ? clock_mono() : NEVER,
    };
    entry_settings(entry, &awake->settings);
    scaler_init(&awake->scaler);
    last_checks_reset(awake);
    DL_APPEND(ticker->slots[awake->slot], awake);
    if (ticker->count++ == 0)
        ev_timer_again(ticker->controller->loop, &ticker->timer);
}

static void stop_measuring(struct entry *entry)
{
    struct ticker *ticker = entry->subject.controller->ticker;
    struct awake *awake = entry->awake;

    if (!awake)
        return;
    DL_DELETE(ticker->slots[awake->slot], awake);
    if (--ticker->count == 0)
        ev_timer_stop(ticker->controller->loop, &ticker->timer);
    last_checks_reset(awake);
    scraper_free(awake->scraper);
    meter_free(&awake->meter);
    scaler_free(&awake->scaler);
    free(awake->scrape_error);
    free(awake);
    entry->awake = NULL;
}

void load_report(struct entry *entry, const struct report *report)
{
    struct load load = {report->concurrency, report->requests};
    double arrived = clock_mono_seconds();
    msec now = clock_mono();

    if (!entry->awake && load_is_zero(load))
        return;
    if (!entry->awake)
        start_measuring(entry);

    struct awake *awake = entry->awake;

    meter_report(&awake->meter, now / SECOND, fnv1a(FNV_BASIS, report->sender), load);
    awake->heard = now;
    record(awake, now);
    if (load_is_zero(load) || awake->scaler.demand.allowed > 0)
        return;
    if (entry->deployment && entry->deployment->replicas == 0)
        awake->woken = arrived;
    decide(awake, now);
    reconcile_entry(entry);
}

void load_pods_changed(struct entry *entry)
{
    if (entry->awake)
        entry->awake->pods_changed = true;
}

static void aim_scraper(struct awake *awake)
{
    const struct entry *entry = awake->entry;
    struct scrape_pod *pods = xcalloc(entry->pod_count, sizeof *pods);
    size_t count = 0;

    for (size_t i = 0; i < entry->pod_count; i++) {
        const struct pod *pod = entry->pods[i];

        if (pod->state == POD_READY && entry_has_pod(entry, pod))
            pods[count++] = (struct scrape_pod){pod->object.name, pod->ip, pod->started};
    }
    scraper_set_pods(awake->scraper, pods, count);
    awake->pods_changed = false;
    free(pods);
}

/* With no pods, nothing that the scaler remembers can matter once the load has left its window. */
static bool is_asleep(const struct view *view)
{
    const struct facts *facts = &view->facts;

    return facts->replicas == 0 && facts->ready == 0 && facts->demand.allowed == 0 &&
           facts->now.mono >= facts->demand.last_load + view->settings.stable_window;
}

void load_follow(struct view *view)
{
    struct entry *entry = view->entry;

    if (is_asleep(view)) {
        stop_measuring(entry);
        entry->inherited.pods = 0;
    } else if (!entry->awake) {
        start_measuring(entry);
    }

    struct awake *awake = entry->awake;

    if (awake) {
        awake->settings = view->settings;
        awake->unreachable = is_unreachable(&view->facts);
        awake->ready = view->facts.ready;
        awake->meter.activator_leaving = !view->facts.proxy;
        if (!awake->scraper && view->facts.networked && awake->ready > 0) {
            awake->scraper = scraper_new(&entry->subject.controller->scraping, entry->sks->object.namespace,
                                         entry->sks->private_service_name, scraped, awake);
            awake->pods_changed = true;
        }
        if (awake->scraper && awake->pods_changed)
            aim_scraper(awake);
        if (awake->ready == 0 || activator_sees_all(awake))
            see_again(awake);
    }
    load_add_facts(entry, &view->facts);
}

void load_add_facts(const struct entry *entry, struct facts *facts)
{
    const struct awake *awake = entry->awake;

    facts->demand = awake ? awake->scaler.demand : NO_DEMAND;
    facts->blind_since = awake ? awake->blind_since : NEVER;
    facts->probe_passed = awake ? awake->probe_passed : LONG_AGO;
    facts->census_passed = awake ? awake->census_passed : LONG_AGO;
    facts->census_failed = awake ? awake->census_failed : LONG_AGO;
    facts->load_unknown = facts->ready > 0 && !facts->demand.sampled && facts->blind_since == NEVER &&
                          !(awake && activator_sees_all(awake) && awake->pods_quiet);
}

void load_release(struct entry *entry)
{
    stop_measuring(entry);
    entry->managed = entry->has_scaled = entry->told_of_delay = entry->told_of_unclaimed = false;
}
