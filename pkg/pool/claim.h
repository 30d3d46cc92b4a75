/* What a revision asks of a pool.
 *
 * Its pods are of four kinds. Those up to `floor` are a minimum's or a pin's. Those up to `steady` have work
 * all the time, or would have. Those up to `need` have it often. The rest, up to `want`, are comforts:
 * headroom, delays, keep-warm. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/mem.h"

enum { WORTH_POINTS = 12, WORTH_SCALE = 10000, LOAD_SCALE = 100 };

/* The pods, counted from 1, whose worth a claim states. */
static const int32_t WORTH_PODS[WORTH_POINTS] = {1, 2, 3, 4, 5, 6, 8, 11, 16, 32, 128, 1024};

/* Replicas share it, so its times are Unix seconds. */
struct pool_claim {
    int32_t floor, steady, need, want; /* none is above `want` */
    int32_t priority;                  /* within its namespace */
    bool deploying;                    /* it has never been Ready */
    int32_t load;                      /* lately, in pods, with the requests that wait; times LOAD_SCALE */
    /* The requests a second that found all of the pods before that one full; times WORTH_SCALE. */
    int32_t worth[WORTH_POINTS];
    int64_t young_until; /* its newest pod has had time to be useful */
    int64_t turn_at;     /* with pods, its turn ends; without, its turn comes */
    int64_t idle_since;  /* 0 while it has any need */
};

/* The pods that are no comforts. */
static inline int32_t claim_needed(const struct pool_claim *claim)
{
    return MAX(claim->floor, claim->need);
}

/* In requests a second. With 0.4 for the sixth pod and 0.2 for the eighth, the seventh has 0.3. */
static inline double claim_worth(const struct pool_claim *claim, int32_t pod)
{
    int above = 1;

    while (above < WORTH_POINTS - 1 && WORTH_PODS[above] < pod)
        above++;

    double part = pod > WORTH_PODS[above]
                      ? 1
                      : (double)(pod - WORTH_PODS[above - 1]) / (WORTH_PODS[above] - WORTH_PODS[above - 1]);

    return (claim->worth[above - 1] * (1 - part) + claim->worth[above] * part) / WORTH_SCALE;
}
