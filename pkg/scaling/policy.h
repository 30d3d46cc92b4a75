/* A policy turns a revision's samples into demand. It owns its state, does no I/O and reads no clock. */
#pragma once

#include "scaling/demand.h"

/* The revision at the moment of a decision. */
struct policy_input {
    msec now;
    const struct settings *settings;
    int32_t ready, replicas;
    bool unreachable;
    int32_t most_pods; /* that the maximums and a pin allow */
};

struct policy {
    msec period; /* between decisions */
    /* Both NULL for a policy whose state outlives the tracker. */
    void *(*create)(void);
    void (*destroy)(void *state);
    /* Takes the load of the period that has just ended, before its decision. May be NULL. */
    void (*observe)(void *state, const struct policy_input *input, struct load load);
    /* Fills in the policy's part of `demand`, whose part from the samples is up to date. Returns the pods
     * that scale-down-delay shall remember. */
    int32_t (*decide)(void *state, const struct policy_input *input, struct demand *demand);
};

/* Derives `allowed` and `down_limit` from `wanted`. Returns `wanted` within both, and activation-scale. */
int32_t limit_by_rates(const struct policy_input *input, struct demand *demand);
