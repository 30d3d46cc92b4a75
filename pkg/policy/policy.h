/* A policy turns a revision's samples into demand. It is a table of functions and a state that only they
 * read. It does no I/O and reads no clock. */
#pragma once

#include "base/buf.h"
#include "base/json.h"
#include "policy/demand.h"
#include "policy/view.h"

/* What a tracker saw in one period. */
struct observation {
    struct load load;
    const struct pod_loads *pods; /* from the latest scrape; NULL if there is no fresh one */
    double own_queue;             /* what the application says waits inside its pods; or NAN */
    int activators;               /* that report on the revision */
    bool partial;                 /* they report to another autoscaler, so their queue is not seen */
};

struct policy {
    const char *rule;    /* its name in logs and metrics; NULL for that of the metric */
    enum setting source; /* the setting behind it */
    msec period;         /* between decisions */
    size_t size;         /* of its state, which owns no memory and knows nothing when zeroed */

    /* Fills in the policy's part of `demand`, whose part from the samples is up to date. Returns the pods
     * that scale-down-delay shall remember. */
    int32_t (*decide)(void *state, const struct view *view, struct demand *demand);
    /* Appends why it asks for the pods of `demand`. */
    void (*put_reason)(const void *state, const struct view *view, const struct demand *demand,
                       struct buf *out);

    /* The rest is for a policy that learns, and is NULL in one that does not. */

    /* Takes the period that has just ended, before its decision. Pods are then always scraped. */
    void (*observe)(void *state, const struct view *view, const struct observation *seen);
    /* Also asked while the revision sleeps. */
    struct outlook (*outlook)(const void *state, const struct view *view);
    /* Adds its members to the revision's explanation. */
    void (*explain)(const void *state, const struct view *view, cJSON *revision);
    /* Appends what it has learned as JSON, for the next process or the next revision. */
    void (*save)(const void *state, struct buf *out);
    /* Replaces the state, or returns false if the text is not valid. `own` is false for what another
     * revision saved. */
    bool (*load)(void *state, const char *text, struct instant now, bool own);
};

/* Derives `allowed` and `down_limit` from `wanted`. Returns `wanted` within both, and activation-scale. */
int32_t limit_by_rates(const struct view *view, struct demand *demand);
