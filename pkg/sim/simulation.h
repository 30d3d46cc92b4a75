/* The autoscaler's side of a replay: the daemon's own tracker and plan, for one routed revision, on a
 * simulated clock and with an API server that stores each write at once. */
#pragma once

#include "settings/service_settings.h"
#include "trace/trace.h"

struct facts;
struct simulation;

/* What these point to must outlive the simulation. */
struct simulation_options {
    const struct settings *settings;
    const struct service_settings *service; /* may be NULL; the revision gets all of the traffic */
    const struct signal_list *signals;      /* those of the settings; may be NULL */
    int64_t first_second;                   /* Unix time, where schedules or pins matter; not negative */
    msec stop_time;                         /* for which a removed pod is still there */
    int32_t pods;                           /* that are ready at the start */
    /* The pods are a recording's, and do not follow the decisions. As in the recording, every second is then
     * a sample, idle ones too. */
    bool recorded;
    /* May be NULL. Sets the facts' pool, each second between the measuring and the plan. */
    void (*consult_pools)(void *arg, struct facts *facts);
    void *arg;
};

struct simulation_output {
    bool decided;         /* on the policy's beat, and at a wake-up */
    double stable, panic; /* the averages of the last decision */
    bool panicking;
    int32_t demand, replicas;
    int32_t terminating; /* once the decision is carried out */
    double late;         /* the requests that a wait goal takes to have become late */
    double excess_burst;
    const char *rule; /* what decided the replicas; static */
    bool capped;      /* that is a maximum or a pin */
};

/* It starts with no history. */
struct simulation *simulation_new(struct simulation_options options);
void simulation_free(struct simulation *simulation); /* accepts NULL */
/* Sets the total of the listed signal with that name, from the next second on. Until then it is 0. */
void simulation_set_signal(struct simulation *simulation, const char *name, struct trace_total total);
/* Says how many pods are terminating in the next second, in place of the stop time. */
void simulation_set_terminating(struct simulation *simulation, int32_t pods);
/* Takes the next second's load and ready pods. */
struct simulation_output simulation_advance(struct simulation *simulation, struct trace_second second);

struct skipped {
    size_t seconds;
    int32_t terminating; /* throughout them */
};

/* Of the coming seconds without load and without a pod that gets ready, leaps over those in which nothing
 * would change. The outcome is the same as that of playing them. */
struct skipped simulation_skip(struct simulation *simulation, size_t idle_seconds);
/* Appends the reason for the replicas of the last second, as the daemon would log it. */
void simulation_put_reason(struct buf *out, const struct simulation *simulation);
