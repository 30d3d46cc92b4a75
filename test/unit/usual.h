/* The settings and facts that tests of the scaling core start from. */
#pragma once

#include "plan/plan.h"
#include "tracker/tracker.h"

#define NOW (1000 * SECOND)

/* Knative's defaults, with a target of 10. */
static inline struct settings usual_settings(void)
{
    struct cluster_settings *cluster = cluster_settings_new();
    struct settings settings;

    settings_resolve(&settings, cluster, (struct pairs){0}, 0);
    cluster_settings_free(cluster);
    settings.target = settings.capacity = 10;
    return settings;
}

/* A routed revision that started long ago, and is active on one idle pod. */
static inline struct facts usual_facts(const struct settings *settings)
{
    struct facts facts = {
        .now = {NOW, NOW},
        .settings = settings,
        .routes = {.reachability = REACHABLE, .lineage = {.newest = true}, .next_change = NEVER},
        .measured = NOTHING_MEASURED,
        .request_timeout = 5 * MINUTE,
        .replicas = 1,
        .ready = 1,
        .failing_since = NEVER,
        .last_progress = LONG_AGO,
        .started_at = -24 * HOUR,
        .activity = ACTIVITY_ACTIVE,
        .networked = true,
        .proxy = true,
        .inherited = {0, LONG_AGO},
    };

    facts.measured.demand.sampled = true;
    return facts;
}

/* A tracker, driven by facts as the collector drives it. The slot of the last one stays for the next. */
static struct policy_slot usual_slot;

static inline struct tracker *track(const struct facts *facts, struct tracker_options options)
{
    struct view view = plan_view(facts);

    slot_clear(&usual_slot);
    slot_follow(&usual_slot, facts->settings);
    return tracker_new(&usual_slot, &view, options);
}

static inline void follow(struct tracker *tracker, const struct facts *facts)
{
    struct view view = plan_view(facts);

    tracker_follow(tracker, &view);
}

static inline void measure(const struct tracker *tracker, struct facts *facts)
{
    struct view view = plain_view(facts);

    facts->measured = tracker_measure(tracker, &usual_slot, &view);
}

static inline bool may_sleep(const struct facts *facts)
{
    struct view view = plain_view(facts);

    return tracker_may_sleep(&view, &facts->measured.demand);
}
