/* The settings of one replay: those in the manifests, with some replaced from the command line. */
#pragma once

#include "check/manifests.h"
#include "settings/service_settings.h"
#include "settings/signals.h"
#include "settings/table.h"
#include "sim/assignments.h"
#include "sim/simulation.h"

/* What all the scenarios of a command share. */
struct scenario_source {
    struct manifests manifests; /* reviewed */
    struct assignments assignments;
    msec start_time, stop_time;  /* that a pod takes to get ready, and to go */
    const struct workload *only; /* to play, or NULL if the files must have one alone */
    bool stock;                  /* leave out the settings that Knative's own autoscaler ignores */
};

/* Borrows from its source and its changes, and owns the rest. */
struct scenario {
    struct settings settings;
    struct service_settings *service; /* may be NULL */
    struct signal_list *signals;      /* may be NULL */
    int32_t container_concurrency;
    msec start_time, stop_time;
    struct arena arena;
    struct cluster_settings *cluster;
};

bool workload_is_played(const struct workload *workload);

/* `changes` come on top of the source's assignments. Fails for a revision that is not kpad's to scale. Free
 * the scenario after a failure too. */
bool scenario_build(struct scenario *scenario, const struct scenario_source *source,
                    const struct assignments *changes, struct err *err);
void scenario_free(struct scenario *scenario);
/* The part of the options that the scenario gives, from which they borrow. */
struct simulation_options scenario_options(const struct scenario *scenario);

/* The row of the settings table, or -1, for an annotation with or without its prefix, or a ConfigMap's key.
 * An annotation is preferred, since it beats whatever the files say. */
int scenario_find_key(const char *key, enum setting_place *place);
