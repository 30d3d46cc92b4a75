/* A policy turns a revision's samples into demand. It owns its state, does no I/O and reads no clock. */
#pragma once

#include "scaling/demand.h"

/* The revision at the moment of a decision. */
struct policy_input {
    msec now;
    const struct settings *settings;
    int32_t ready, replicas;
    bool unreachable;
};

struct policy {
    msec period; /* between decisions */
    void *(*create)(void);
    void (*destroy)(void *state);
    /* Fills in the policy's part of `demand`, whose part from the samples is up to date. Returns the pods
     * that scale-down-delay shall remember. */
    int32_t (*decide)(void *state, const struct policy_input *input, struct demand *demand);
};
