/* One routed revision in an ideal cluster, on a simulated clock, scaled by the daemon's own plan. */
#pragma once

#include "settings/service_settings.h"

struct simulation;

/* What these point to must outlive the simulation. */
struct simulation_options {
    const struct cluster_settings *cluster;
    struct pairs annotations; /* the revision's */
    int32_t container_concurrency;
    const struct service_settings *service; /* may be NULL; the revision gets all of the traffic */
    msec start_time;                        /* that a pod takes to get ready */
    int64_t first_second;                   /* Unix time, where schedules or pins matter; not negative */
};

#define SIMULATED_PODS (-1)

struct simulation_input {
    double concurrency, rps;
    /* With recorded pods every second is a sample, idle ones too, as in the recording. */
    int32_t ready_pods; /* or SIMULATED_PODS */
};

struct simulation_output {
    bool decided;         /* at even seconds, and at a wake-up */
    double stable, panic; /* the averages of the last decision */
    bool panicking;
    int32_t demand, replicas, ready_pods;
    double excess_burst;
    double capacity, target; /* of one pod */
    bool rps;                /* which of the two loads the revision scales on */
    const char *rule;        /* what decided the replicas; static */
};

/* It starts with its initial scale ready, and no history. */
struct simulation *simulation_new(const struct simulation_options *options);
void simulation_free(struct simulation *simulation); /* accepts NULL */
int32_t simulation_replicas(const struct simulation *simulation);
/* Plays the next second. */
struct simulation_output simulation_advance(struct simulation *simulation, struct simulation_input input);
/* Appends the reason for the replicas of the last second, as the daemon would log it. */
void simulation_put_reason(struct buf *out, const struct simulation *simulation);
