/* The settings and facts that tests of the scaling core start from. */
#pragma once

#include "scaling/plan.h"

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
    return (struct facts){
        .now = {NOW, NOW},
        .settings = settings,
        .standing = {.reachability = REACHABLE, .lineage = {.newest = true}, .next_change = NEVER},
        .demand = {.sampled = true, .last_wanted = LONG_AGO, .last_load = LONG_AGO, .last_burst = LONG_AGO},
        .request_timeout = 5 * MINUTE,
        .replicas = 1,
        .ready = 1,
        .failing_since = NEVER,
        .last_progress = LONG_AGO,
        .unready_busy_until = LONG_AGO,
        .blind_since = NEVER,
        .started_at = -24 * HOUR,
        .activity = ACTIVITY_ACTIVE,
        .networked = true,
        .proxy = true,
        .inherited = {0, LONG_AGO},
        .probe_passed = LONG_AGO,
        .heard = LONG_AGO,
        .pods_idle = LONG_AGO,
        .pods_silent = LONG_AGO,
    };
}
