/* The settings of one replay: those in the manifests, with some replaced from the command line. */
#pragma once

#include "check/manifests.h"
#include "sim/simulation.h"

/* Owns what `options` points to, but for what it borrows from the manifests. */
struct scenario {
    struct arena arena;
    struct cluster_settings *cluster;
    struct service_settings *service;
    struct simulation_options options;
};

/* Each of `assignments` is KEY=VALUE, and a later one beats an earlier. A key is an annotation, with or
 * without its prefix, a ConfigMap's key, or containerConcurrency. Free the scenario after a failure too. */
bool scenario_build(struct scenario *scenario, const struct manifests *manifests,
                    const char *const *assignments, size_t count, struct err *err);
void scenario_free(struct scenario *scenario);
