/* The one decision about a revision. Writes, log lines, Events, `explain`, `replay` and the dry run are all
 * renderings of it. */
#pragma once

#include "scaling/facts.h"

/* In order of precedence: a rule acts on the count that the rules before it left. */
enum rule {
    /* What the load asks for. */
    RULE_LOAD,
    RULE_ACTIVATION_SCALE,
    RULE_SPARE,
    /* Holds keep pods that are there, and never add any. */
    RULE_UP_RATE,
    RULE_DOWN_RATE,
    RULE_DELAY,
    RULE_TOLERANCE,
    RULE_STEP,
    RULE_ACTIVATION_HOLD,
    RULE_NO_SAMPLES,
    RULE_RESTART,
    RULE_BLIND,
    RULE_STARTING,
    /* Floors. */
    RULE_INITIAL_SCALE,
    RULE_MIN_SCALE,
    RULE_SERVICE_MIN,
    RULE_NO_ZERO,
    /* Guards keep the last pods once nothing else wants them. Only the first that is unmet applies. */
    RULE_ACTIVATING,
    RULE_STABLE_WINDOW,
    RULE_ACTIVATOR,
    RULE_RETENTION,
    RULE_KEEP_WARM,
    RULE_GRACE,
    RULE_PROBE,
    RULE_CENSUS,
    /* Ceilings. */
    RULE_MAX_SCALE,
    RULE_SERVICE_MAX,
    /* Each of these sets the count outright. */
    RULE_PIN,
    RULE_NETWORK,
    RULE_TIMED_OUT,
    RULE_REPLACED,
    RULE_COUNT
};

enum rule_kind {
    RULE_IS_DEMAND,
    RULE_IS_HOLD,
    RULE_IS_FLOOR,
    RULE_IS_GUARD,
    RULE_IS_CEILING,
    RULE_IS_OVERRIDE
};

enum rule_kind rule_kind(enum rule rule);

/* What one rule says. */
struct bound {
    bool applies;
    int32_t pods;
    msec until; /* when it ends by itself, or NEVER */
};

struct plan {
    int32_t replicas;
    enum rule rule; /* the last that changed the count */
    struct bound bounds[RULE_COUNT];
    int32_t unclamped; /* the replicas, were there no ceiling or pin on the Service */

    /* For the PodAutoscaler. */
    enum activity activity;
    bool restamp; /* a stored Active=False is older than the last load, and must count from now */
    bool started;
    int32_t needed; /* ready pods, to count as active */

    /* For the ServerlessService. */
    bool proxy;
    int32_t activators;
    double excess_burst;

    msec next; /* the first time at which the same facts could give another plan, or NEVER */
};

void plan_make(struct plan *plan, const struct facts *facts);
