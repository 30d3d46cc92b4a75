/* What the Routes mean for one revision: whether traffic can reach it, and its part of each Service's bounds.
 * It is derived afresh from the Routes each time, and never stored. */
#pragma once

#include "knative/objects.h"
#include "settings/service_settings.h"

enum reachability { REACHABILITY_UNKNOWN, REACHABLE, UNREACHABLE };

const char *reachability_name(enum reachability reachability);

/* A revision's part of a bound on a whole Service. */
struct share {
    const char *route; /* NULL when there is no such bound; borrowed from the Route */
    int32_t pods, total, percent;
    bool scheduled;
    msec ends;            /* wall time, or NEVER */
    const char *revision; /* whose annotation sets the bound, or NULL for the Route's; borrowed */
};

/* A revision's place in its Configuration. */
struct lineage {
    bool newest, newest_ready;
    bool superseded; /* a newer one has been Ready */
};

struct route_state {
    enum reachability reachability;
    const char *route;       /* one that names the revision, or NULL; borrowed from the Route */
    bool unclaimed;          /* still pending, and no Route names it */
    bool fed_unpinned;       /* a Route without a pin sends it traffic */
    bool max_spans_replicas; /* it shares a maximum with a revision that another replica scales */
    struct lineage lineage;
    struct share min, max, pin;
    msec next_change; /* wall time at which a schedule or an end time changes the shares, or NEVER */
};

/* Another revision of the same Route. */
struct sibling_demand {
    int32_t demand;   /* as its owner published it, or UNSTATED */
    int32_t replicas; /* with those that are being ordered */
    bool elsewhere;   /* another replica scales it */
};

struct routing {
    const char *name;                /* of the revision */
    const struct revision *revision; /* NULL while it has not been seen */
    struct lineage lineage;
    int32_t replicas;
    struct sibling_demand (*sibling)(const void *arg, const char *name);
    const void *arg;
};

/* The state of a revision that no Route names. */
struct route_state route_state_begin(const struct routing *routing);
/* Takes one Route of the namespace into account, in any order. `bounds` are those in force on it. */
void route_state_add(struct route_state *routes, const struct routing *routing, const struct route *route,
                     const struct service_bounds *bounds);

/* The percent of the Route's traffic that the revision is getting, or UNSTATED if it is no target. */
int32_t route_percent(const struct route *route, const char *revision);
