#include "metrics/metrics.h"

#include <stdio.h>

#include "base/clock.h"
#include "observe/notes.h"
#include "observe/pool_report.h"
#include "observe/signal_report.h"
#include "observe/waste.h"
#include "tracker/tracker.h"

#define REVISIONS_PER_PART 200

static const struct metric_family SCRAPE_DURATION = {"kn_autoscaler_scrape_duration_seconds",
                                                     METRIC_HISTOGRAM,
                                                     "The time that a round of scrapes takes.",
                                                     {.name = "kn.autoscaler.scrape.duration", .unit = "s"}};

static void begin(struct metric_sink *sink, enum metric_type type, const char *name, const char *help)
{
    sink->begin(sink, &(struct metric_family){.name = name, .type = type, .help = help});
}

static void put_gauge(struct metric_sink *sink, const char *name, const char *help, double value)
{
    begin(sink, METRIC_GAUGE, name, help);
    sink->put(sink, &(struct metric_point){.value = value});
}

static void put_count(struct metric_sink *sink, const char *label, const char *text, uint64_t count)
{
    metric_put_labelled(sink, NULL, label, text, (double)count);
}

static void put_counters(struct metric_sink *sink, const struct metric_sources *sources)
{
    static const char *const DROPS[DROP_COUNT] = {[DROP_MALFORMED] = "malformed",
                                                  [DROP_INVALID_LOAD] = "invalid_load",
                                                  [DROP_UNKNOWN_REVISION] = "unknown_revision",
                                                  [DROP_QUEUE_FULL] = "queue_full",
                                                  [DROP_EXPIRED] = "expired"};
    const struct counters *counters = sources->counters;

    begin(sink, METRIC_COUNTER, "kpad_api_errors_total",
          "Failed API requests, by HTTP status; 0 is no answer.");
    for (int status = 0; status < KUBE_STATUS_LIMIT; status++) {
        uint64_t count = kube_error_count(sources->kube, status);
        char code[sizeof "-2147483648"];

        if (status == 0 || count > 0) {
            snprintf(code, sizeof code, "%d", status);
            put_count(sink, "code", code, count);
        }
    }
    begin(sink, METRIC_COUNTER, "kpad_reports_dropped_total", "Activator reports that were not used.");
    for (size_t i = 0; i < DROP_COUNT; i++)
        put_count(sink, "reason", DROPS[i], counters->drops.by_reason[i]);
    begin(sink, METRIC_COUNTER, "kpad_scrapes_total", "Requests to queue-proxies.");
    put_count(sink, "result", "succeeded", sources->scraping->succeeded);
    put_count(sink, "result", "failed", sources->scraping->failed);
    put_count(sink, "result", "malformed", sources->scraping->malformed);
    begin(sink, METRIC_COUNTER, "kpad_failed_activations_total",
          "Times that ActivationHealthy turned False.");
    for (enum cause cause = 0; cause < CAUSE_NONE; cause++)
        put_count(sink, "reason", cause_name(cause), counters->failed_activations[cause]);
    begin(sink, METRIC_COUNTER, "kpad_dry_run_differences_total", "Times that a dry run would have scaled.");
    for (size_t i = 0; counters->differences[i].rule; i++)
        put_count(sink, "rule", counters->differences[i].rule, counters->differences[i].count);
}

static void put_process(struct metric_sink *sink, const struct metric_sources *sources)
{
    const struct counters *counters = sources->counters;
    struct vitals vitals = sources->vitals(sources->arg);
    int revisions = 0;

    for (const struct revision_state *state = store_first_revision(sources->store); state;
         state = revision_next(state))
        revisions += state->managed;
    begin(sink, METRIC_GAUGE, "kpad_build_info", "The version of kpad.");
    put_count(sink, "version", sources->version, 1);
    put_gauge(sink, "kpad_leases_held", "Buckets that this replica holds.", vitals.leases);
    put_gauge(sink, "kpad_revisions", "Revisions that this replica scales.", revisions);
    put_gauge(sink, "kpad_queue_depth", "Plans and writes that wait for their turn.",
              (double)(store_queue_depth(sources->store) + vitals.writes_waiting));
    put_gauge(sink, "kpad_writes_in_flight", "Writes that wait for an answer.",
              (double)vitals.writes_in_flight);
    put_gauge(sink, "kpad_loop_stall_seconds_max", "The longest turn of the event loop so far.",
              vitals.longest_stall);
    begin(sink, METRIC_HISTOGRAM, "kpad_wake_duration_seconds",
          "From the first report of a request for a revision at zero until its scale-up is stored.");
    sink->put(sink, &(struct metric_point){.histogram = &counters->wake_seconds});
    sink->begin(sink, &SCRAPE_DURATION);
    sink->put(sink, &(struct metric_point){.histogram = &counters->scrape_seconds});
    put_counters(sink, sources);
    pool_put_metrics(sink, sources->store);
}

enum revision_family {
    DESIRED,
    REQUESTED,
    READY,
    NOT_READY,
    PENDING,
    TERMINATING,
    EXCESS,
    PANIC_MODE,
    GOAL_LATE,
    GOAL_ALLOWED,
    GOAL_MISSED,
    LIMITED,
    ENDLESS_PIN,
    BLOCKED,
    CONCURRENCY_STABLE,
    CONCURRENCY_PANIC,
    CONCURRENCY_TARGET,
    RPS_STABLE,
    RPS_PANIC,
    RPS_TARGET,
    DECIDING_RULE, /* from here on, a series has one more label, and a revision may have several */
    MISSING,
    WASTE,
    PER_SIGNAL, /* the first of the enum signal_gauge */
    FAMILY_COUNT = PER_SIGNAL + GAUGE_MISSING + 1
};

#define STOCK_INTEGER(name, otel_name, unit, help) \
    {                                              \
        name, METRIC_GAUGE, help,                  \
        {                                          \
            otel_name, unit, true                  \
        }                                          \
    }
#define STOCK_REAL(name, otel_name, unit, help) \
    {                                           \
        name, METRIC_GAUGE, help,               \
        {                                       \
            otel_name, unit, false              \
        }                                       \
    }

static const struct metric_family FAMILIES[FAMILY_COUNT] = {
    [DESIRED] = STOCK_INTEGER("kn_revision_pods_desired", "kn.revision.pods.desired", "{item}",
                              "Pods that the load asks for, before bounds."),
    [REQUESTED] = STOCK_INTEGER("kn_revision_pods_requested", "kn.revision.pods.requested", "{pod}",
                                "Pods that kpad has decided on."),
    [READY] =
        STOCK_INTEGER("kn_revision_pods_count", "kn.revision.pods.count", "{pod}", "Pods that are ready."),
    [NOT_READY] = STOCK_INTEGER("kn_revision_pods_not_ready_count", "kn.revision.pods.not_ready.count",
                                "{pod}", "Pods that are not ready."),
    [PENDING] = STOCK_INTEGER("kn_revision_pods_pending_count", "kn.revision.pods.pending.count", "{pod}",
                              "Pods that are pending."),
    [TERMINATING] = STOCK_INTEGER("kn_revision_pods_terminating_count", "kn.revision.pods.terminating.count",
                                  "{pod}", "Pods that are terminating."),
    [EXCESS] = STOCK_REAL("kn_revision_capacity_excess", "kn.revision.capacity.excess", "{concurrency}",
                          "Capacity beyond the load and the target burst capacity."),
    [PANIC_MODE] =
        STOCK_INTEGER("kn_revision_panic_mode", "kn.revision.panic.mode", NULL, "1 during a panic."),
    [GOAL_LATE] = OWN_METRIC(GAUGE, "kpad_wait_goal_late_ratio",
                             "The estimated share of recent requests that waited too long."),
    [GOAL_ALLOWED] = OWN_METRIC(GAUGE, "kpad_wait_goal_allowed_ratio",
                                "The share of requests that the wait goal lets wait longer."),
    [GOAL_MISSED] = OWN_METRIC(GAUGE, "kpad_wait_goal_missed", "1 while WaitGoalMet is False."),
    [LIMITED] =
        OWN_METRIC(GAUGE, "kpad_scaling_limited", "1 while a maximum allows fewer pods than the load needs."),
    [ENDLESS_PIN] = OWN_METRIC(GAUGE, "kpad_pin_without_end",
                               "1 under a pin without an end, and 0 under one with an end."),
    [BLOCKED] = OWN_METRIC(GAUGE, "kpad_rollout_blocked", "1 while a rollout with a budget is blocked."),
    [CONCURRENCY_STABLE] = STOCK_REAL("kn_revision_concurrency_stable", "kn.revision.concurrency.stable",
                                      "{concurrency}", "Requests in flight, over the stable window."),
    [CONCURRENCY_PANIC] = STOCK_REAL("kn_revision_concurrency_panic", "kn.revision.concurrency.panic",
                                     "{concurrency}", "Requests in flight, over the panic window."),
    [CONCURRENCY_TARGET] = STOCK_REAL("kn_revision_concurrency_target", "kn.revision.concurrency.target",
                                      "{concurrency}", "Requests in flight that one pod shall have."),
    [RPS_STABLE] = STOCK_REAL("kn_revision_rps_stable_per_second", "kn.revision.rps.stable", "{request}/s",
                              "Requests a second, over the stable window."),
    [RPS_PANIC] = STOCK_REAL("kn_revision_rps_panic_per_second", "kn.revision.rps.panic", "{request}/s",
                             "Requests a second, over the panic window."),
    [RPS_TARGET] = STOCK_REAL("kn_revision_rps_target_per_second", "kn.revision.rps.target", "{request}/s",
                              "Requests a second that one pod shall have."),
    [DECIDING_RULE] =
        OWN_METRIC(GAUGE, "kpad_deciding_rule", "1 for the rule that decides the number of pods."),
    [MISSING] =
        OWN_METRIC(GAUGE, "kpad_pods_missing", "Pods that are not ready while PodsAvailable is False."),
    [WASTE] = OWN_METRIC(COUNTER, "kpad_waste_pod_seconds_total",
                         "The time that unneeded pods ran, by the rule that kept them."),
    [PER_SIGNAL + GAUGE_VALUE] =
        OWN_METRIC(GAUGE, "kpad_signal_value", "A signal's latest value on the average pod."),
    [PER_SIGNAL + GAUGE_TARGET] =
        OWN_METRIC(GAUGE, "kpad_signal_target", "What one pod shall carry of a signal."),
    [PER_SIGNAL + GAUGE_DEMAND] =
        OWN_METRIC(GAUGE, "kpad_signal_demand_pods", "Pods that a signal asks for, before bounds."),
    [PER_SIGNAL + GAUGE_MISSING] =
        OWN_METRIC(GAUGE, "kpad_signal_missing", "1 while no pod has a value for a signal."),
};

static bool has_family(const struct revision_state *state, enum revision_family family)
{
    if (!state->notes)
        return false;

    const struct gauges *gauges = &state->notes->gauges;

    if (family == GOAL_LATE || family == GOAL_ALLOWED || family == GOAL_MISSED)
        return gauges->allowed_share > 0 && (family != GOAL_LATE || !isnan(gauges->late_share));
    if (family >= CONCURRENCY_STABLE && family <= RPS_TARGET)
        return gauges->signal == (family >= RPS_STABLE ? SIGNAL_RPS : SIGNAL_CONCURRENCY);
    if (family == DECIDING_RULE)
        return gauges->rule;
    if (family == MISSING || family == LIMITED)
        return gauges->requested > 0;
    if (family == ENDLESS_PIN)
        return gauges->pinned;
    if (family == BLOCKED)
        return gauges->budgeted;
    if (family == WASTE)
        return state->waste;
    return family < PER_SIGNAL || tracker_signals(state->tracker);
}

static double value_of(const struct gauges *g, enum revision_family family)
{
    const double values[] = {
        [DESIRED] = g->desired,
        [REQUESTED] = g->requested,
        [READY] = g->pods.ready,
        [NOT_READY] = g->pods.not_ready,
        [PENDING] = g->pods.pending,
        [TERMINATING] = g->pods.terminating,
        [EXCESS] = g->excess_burst,
        [PANIC_MODE] = g->panicking,
        [GOAL_LATE] = g->late_share,
        [GOAL_ALLOWED] = g->allowed_share,
        [GOAL_MISSED] = g->goal_missed,
        [LIMITED] = g->limited,
        [ENDLESS_PIN] = g->pinned_for_ever,
        [BLOCKED] = g->blocked,
        [CONCURRENCY_STABLE] = g->stable,
        [CONCURRENCY_PANIC] = g->panic,
        [CONCURRENCY_TARGET] = g->target,
        [RPS_STABLE] = g->stable,
        [RPS_PANIC] = g->panic,
        [RPS_TARGET] = g->target,
    };
    _Static_assert(COUNT_OF(values) == DECIDING_RULE, "each family has a value");

    return values[family];
}

static void put_revision(struct metric_sink *sink, const struct revision_state *state,
                         enum revision_family family)
{
    const struct autoscaler *autoscaler = state->autoscaler;
    struct metric_point point = {.labels = {{"k8s.namespace.name", autoscaler->object.namespace},
                                            {"kn.configuration.name", autoscaler->configuration},
                                            {"kn.revision.name", autoscaler->object.name},
                                            {"kn.service.name", autoscaler->service}},
                                 .label_count = 4};

    if (family >= PER_SIGNAL) {
        put_signal_gauges(sink, &point, (enum signal_gauge)(family - PER_SIGNAL),
                          tracker_signals(state->tracker));
    } else if (family == WASTE) {
        waste_put_counters(sink, &point, state, clock_mono());
    } else if (family == MISSING) {
        const char *reason = state->notes->missing.reason;

        metric_put_labelled(sink, &point, "reason", reason ? reason : "", state->notes->missing.pods);
    } else if (family == DECIDING_RULE) {
        metric_put_labelled(sink, &point, "rule", state->notes->gauges.rule, 1);
    } else {
        point.value = value_of(&state->notes->gauges, family);
        sink->put(sink, &point);
    }
}

bool metrics_put_part(struct metric_sink *sink, const struct metric_sources *sources,
                      struct metric_cursor *cursor)
{
    enum revision_family family = (enum revision_family)cursor->family;

    if (!cursor->past_process) {
        put_process(sink, sources);
        cursor->past_process = true;
        return true;
    }
    if (cursor->bookmark.serial == 0)
        sink->begin(sink, &FAMILIES[family]);

    const struct revision_state *state = bookmark_resume(sources->store, &cursor->bookmark);

    for (int count = 0; state && count < REVISIONS_PER_PART; state = revision_next(state)) {
        if (has_family(state, family)) {
            put_revision(sink, state, family);
            count++;
        }
    }
    cursor->bookmark = state ? bookmark_at(state) : (struct bookmark){0};
    return state || ++cursor->family < FAMILY_COUNT;
}
