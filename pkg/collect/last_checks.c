#include "collect/last_checks.h"

#include "base/clock.h"
#include "stats/probe.h"
#include "tracker/tracker.h"

#define CHECK_INTERVAL SECOND
/* A probe fails for a moment whenever the endpoints change hands. */
#define PROBE_PATIENCE (5 * SECOND)
#define TOLD_OF LONG_AGO

void last_checks_reset(struct measuring *measuring)
{
    probe_cancel(measuring->probe);
    measuring->probe = NULL;
    measuring->probe_ended = measuring->look_ended = LONG_AGO;
    measuring->probe_failing_since = NEVER;
}

static void probed(void *arg, const char *error)
{
    struct measuring *measuring = arg;
    msec now = clock_mono(), *failing_since = &measuring->probe_failing_since;

    measuring->probe = NULL;
    measuring->probe_ended = now;
    store_enqueue(measuring->options->store, &measuring->state->item);
    if (!error) {
        tracker_probe_passed(measuring->state->tracker, now);
        *failing_since = NEVER;
    } else if (*failing_since == NEVER) {
        *failing_since = now;
    } else if (*failing_since != TOLD_OF && now >= *failing_since + PROBE_PATIENCE) {
        *failing_since = TOLD_OF;
        notify_warning(measuring->options->notifier, measuring->state, "ActivatorProbeFailed",
                       "the last pod stays, because no probe reaches the activator: %s", error);
    }
}

static void start_probe(struct measuring *measuring)
{
    const struct revision_state *state = measuring->state;
    struct probe_target target = {state->sks->service_name, state->sks->object.namespace,
                                  measuring->options->cluster_domain,
                                  streq(state->autoscaler->protocol, "h2c")};

    measuring->probe = probe_start(measuring->options->scraping->transfers, &target, probed, measuring);
}

static void pass_on_loads(const struct measuring *measuring, const struct pod_load *loads, size_t count)
{
    struct measured_pod *pods = xcalloc(count, sizeof *pods);
    size_t known = 0;

    for (size_t i = 0; i < count; i++) {
        const struct pod *pod = revision_find_pod(measuring->state, loads[i].name);

        if (pod)
            pods[known++] = (struct measured_pod){pod, loads[i].concurrency};
    }
    measuring->options->pods_measured(measuring->options->arg, measuring->state, pods, known);
    free(pods);
}

static void looked(void *arg, const struct scrape_result *result, const struct pod_load *pods, size_t count)
{
    struct measuring *measuring = arg;
    bool busy = result->concurrency > 0 || result->requests > 0;
    /* Behind a mesh the answers cannot be told apart, and are as complete as they get. */
    bool complete = !result->error && (count == 0 || count >= (size_t)measuring->ready);

    measuring->looking = false;
    measuring->look_ended = clock_mono();
    if (busy)
        measuring_take_reading(measuring, result);
    if (measuring->for_costs)
        pass_on_loads(measuring, pods, count);
    else
        tracker_looked(measuring->state->tracker, measuring->look_ended,
                       busy       ? PODS_BUSY
                       : complete ? PODS_IDLE
                                  : PODS_SILENT);
    store_enqueue(measuring->options->store, &measuring->state->item);
}

static void start_look(struct measuring *measuring, bool for_costs)
{
    measuring->looking = true;
    measuring->for_costs = for_costs;
    scraper_scrape_all(measuring->scraper, looked, measuring);
}

msec last_checks_run(struct measuring *measuring, const struct snapshot *snapshot)
{
    const struct bound *bounds = snapshot->plan.bounds;
    msec now = snapshot->facts.now.mono;

    if (!is_inactive(snapshot->plan.activity))
        measuring->probe_failing_since = NEVER;
    if (bounds[RULE_PROBE].applies && !measuring->probe) {
        if (now < measuring->probe_ended + CHECK_INTERVAL)
            return measuring->probe_ended + CHECK_INTERVAL;
        start_probe(measuring);
    }
    if (bounds[RULE_LAST_LOOK].applies && measuring->scraper && !measuring->looking) {
        if (now < measuring->look_ended + CHECK_INTERVAL)
            return measuring->look_ended + CHECK_INTERVAL;
        start_look(measuring, false);
    }
    return NEVER;
}

void last_checks_measure_pods(struct measuring *measuring)
{
    start_look(measuring, true);
}
