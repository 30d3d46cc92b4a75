/* A revision's load at one moment: a value for each signal. */
#pragma once

#include <math.h>

#include "settings/settings.h"

enum signal { SIGNAL_CONCURRENCY, SIGNAL_RPS, SIGNAL_COUNT };

struct load {
    double of[SIGNAL_COUNT];
};

#define SAMPLED_PODS 16

/* The requests that each of a sample of the ready pods holds. */
struct pod_loads {
    float held[SAMPLED_PODS];
    int count;
};

/* As in the metric annotation. Static. */
static inline const char *signal_name(enum signal signal)
{
    static const char *const NAMES[] = {[SIGNAL_CONCURRENCY] = "concurrency", [SIGNAL_RPS] = "rps"};

    _Static_assert(COUNT_OF(NAMES) == SIGNAL_COUNT, "each signal has a name");
    return NAMES[signal];
}

/* The one that the revision's target is counted in. */
static inline enum signal target_signal(const struct settings *settings)
{
    return settings->metric == METRIC_RPS ? SIGNAL_RPS : SIGNAL_CONCURRENCY;
}

/* What activators and queue-proxies measure. */
static inline struct load request_load(double concurrency, double rps)
{
    return (struct load){{[SIGNAL_CONCURRENCY] = concurrency, [SIGNAL_RPS] = rps}};
}

static inline struct load load_sum(struct load a, struct load b)
{
    for (enum signal signal = 0; signal < SIGNAL_COUNT; signal++)
        a.of[signal] += b.of[signal];
    return a;
}

static inline struct load load_max(struct load a, struct load b)
{
    for (enum signal signal = 0; signal < SIGNAL_COUNT; signal++)
        a.of[signal] = fmax(a.of[signal], b.of[signal]);
    return a;
}

/* Never below zero. */
static inline struct load load_without(struct load whole, struct load part)
{
    for (enum signal signal = 0; signal < SIGNAL_COUNT; signal++)
        whole.of[signal] = fmax(0, whole.of[signal] - part.of[signal]);
    return whole;
}

static inline bool load_is_zero(struct load load)
{
    for (enum signal signal = 0; signal < SIGNAL_COUNT; signal++)
        if (load.of[signal] > 0)
            return false;
    return true;
}
