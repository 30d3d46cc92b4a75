#include "controller/last_checks.h"

#include "base/clock.h"
#include "controller/announce.h"
#include "controller/load.h"
#include "controller/pricing.h"
#include "controller/queue.h"
#include "stats/probe.h"

#define CHECK_INTERVAL SECOND
/* A probe fails for a moment whenever the endpoints change hands. */
#define PROBE_PATIENCE (5 * SECOND)
/* For how long deletion costs are fresh enough to scale down on. */
#define PRICE_LIFE SECOND

void last_checks_reset(struct awake *awake)
{
    probe_cancel(awake->probe);
    pricing_free(awake->pricing);
    awake->probe = NULL;
    awake->pricing = NULL;
    awake->probe_ended = awake->probe_passed = awake->priced = LONG_AGO;
    awake->census_ended = awake->census_passed = awake->census_failed = LONG_AGO;
    awake->probe_failing_since = NEVER;
}

static void probed(void *arg, const char *error)
{
    struct awake *awake = arg;
    msec now = clock_mono();

    awake->probe = NULL;
    awake->probe_ended = now;
    queue_add(&awake->entry->subject);
    if (!error) {
        awake->probe_passed = now;
        awake->probe_failing_since = NEVER;
    } else if (awake->probe_failing_since == NEVER) {
        awake->probe_failing_since = now;
    } else if (awake->probe_failing_since != LONG_AGO && now >= awake->probe_failing_since + PROBE_PATIENCE) {
        awake->probe_failing_since = LONG_AGO; /* told of */
        announce_warning(awake->entry, "ActivatorProbeFailed",
                         "the last pod stays, because no probe reaches the activator: %s", error);
    }
}

static void start_probe(struct awake *awake)
{
    const struct entry *entry = awake->entry;
    const struct controller *controller = entry->subject.controller;
    struct probe_target target = {entry->sks->service_name, entry->sks->object.namespace,
                                  controller->options.cluster_domain,
                                  streq(entry->autoscaler->protocol, "h2c")};

    awake->probe = probe_start(controller->transfers, &target, probed, awake);
}

static void counted(void *arg, const struct scrape_result *result, const struct pod_load *pods, size_t count)
{
    struct awake *awake = arg;
    bool busy = result->concurrency > 0 || result->requests > 0;
    /* Behind a mesh the answers cannot be told apart, and are as complete as they get. */
    bool complete = !result->error && (count == 0 || count >= (size_t)awake->ready);

    awake->census_running = false;
    awake->census_ended = clock_mono();
    if (busy)
        load_take_reading(awake->entry, result);
    if (awake->pricing) {
        pricing_apply(awake->pricing, pods, count);
        return;
    }
    awake->census_passed = !busy && complete ? awake->census_ended : LONG_AGO;
    awake->census_failed = !busy && !complete ? awake->census_ended : LONG_AGO;
    queue_add(&awake->entry->subject);
}

static void start_census(struct awake *awake)
{
    awake->census_running = true;
    scraper_census(awake->scraper, counted, awake);
}

msec last_checks_run(const struct view *view)
{
    struct awake *awake = view->entry->awake;
    const struct bound *bounds = view->plan.bounds;
    msec now = view->facts.now.mono;

    if (!awake || !view->facts.networked)
        return NEVER;
    if (!is_inactive(view->plan.activity))
        awake->probe_failing_since = NEVER;
    if (bounds[RULE_PROBE].applies && !awake->probe) {
        if (now < awake->probe_ended + CHECK_INTERVAL)
            return awake->probe_ended + CHECK_INTERVAL;
        start_probe(awake);
    }
    if (bounds[RULE_CENSUS].applies && awake->scraper && !awake->census_running) {
        if (now < awake->census_ended + CHECK_INTERVAL)
            return awake->census_ended + CHECK_INTERVAL;
        start_census(awake);
    }
    return NEVER;
}

static void priced(void *arg)
{
    struct awake *awake = arg;

    pricing_free(awake->pricing);
    awake->pricing = NULL;
    awake->priced = clock_mono();
    queue_add(&awake->entry->subject);
}

bool last_checks_delay_scale_down(const struct view *view, bool its_turn)
{
    struct awake *awake = view->entry->awake;
    /* Kubernetes takes unready pods first, whatever the costs. */
    bool chooses_among_ready = view->plan.replicas > 0 && view->plan.replicas < view->facts.ready;

    if (!view->settings.deletion_cost || !chooses_among_ready || !awake || !awake->scraper ||
        awake->blind_since != NEVER || view->facts.now.mono < awake->priced + PRICE_LIFE)
        return false;
    if (its_turn && awake->priced != LONG_AGO)
        return false;
    if (!awake->pricing) {
        awake->pricing = pricing_new(view->entry, priced, awake);
        start_census(awake);
    }
    return true;
}
