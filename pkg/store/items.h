/* What the store keeps about each revision and each Service. Other packages read it, and hang their own state
 * on it behind pointers that only they can follow. */
#pragma once

#include <uthash.h>

#include "knative/objects.h"
#include "load/peak.h"
#include "plan/order.h"
#include "plan/shortage.h"
#include "settings/service_settings.h"

/* What is reconciled as one: a revision, or a Service with its Route. */
struct work_item {
    char *key; /* "namespace/name" */
    const char *name;
    UT_hash_handle hh;
    struct work_item *prev, *next; /* in the work queue; `prev` is NULL outside it */
    bool is_service;
    bool annotations_checked; /* cleared when they change */

    int8_t bucket;          /* controller/ownership.c; -1 until asked for */
    struct alarm *alarm;    /* controller/worker.c */
    struct write_job *jobs; /* apply/writer.c */
};

/* A Route names a revision, or a Configuration. Owned by the Route's service_state. */
struct route_link {
    struct service_state *from;
    struct revision_state *state; /* one of these two */
    struct configuration *configuration;
    struct route_link *prev, *next; /* among the links to that one */
};

/* The revisions of one Configuration. */
struct configuration {
    char *key;
    UT_hash_handle hh;
    struct revision_state *members;
    struct route_link *links;
    int64_t newest, newest_ready; /* ordinals, or -1 */
};

/* Pods that this replica did not order, and so may serve load that it has not measured. */
struct found_pods {
    msec since;            /* when it took the revision over; LONG_AGO if that had not started */
    struct mark inherited; /* replicas whose load was not measured, and until when it was not */
    int32_t explained;     /* the replicas that a stored summary accounted for, or UNSTATED */
    int64_t zero_after;    /* the count of its own scale writes, if it last saw the revision at zero; or -1 */
};

/* The kinds of which a revision has one each come first. */
#define SINGLE_KINDS KIND_POD

/* Everything about one revision. It exists while any object or Route names the revision. */
struct revision_state {
    struct work_item item;
    uint64_t serial; /* rises in the table's order */
    union {
        struct object *objects[SINGLE_KINDS]; /* owned; each may be NULL */
        struct {
            struct autoscaler *autoscaler;
            struct revision *revision;
            struct deployment *deployment;
            struct sks *sks;
            struct metric *metric;
        };
    };
    struct pod **pods; /* owned */
    uint32_t pod_count;
    uint32_t pod_changes;                     /* so far; it wraps */
    struct route_link *links, *standby_links; /* the latter from Routes whose service-standby names it */
    struct configuration *configuration;
    struct revision_state *sibling_prev, *sibling_next;

    struct {
        msec since, until;
        bool lacks_room; /* in a pool */
    } waiting;           /* apply/wake.c; a request that the owner may not have heard of */

    /* Only while this replica scales the revision. */
    bool managed;                    /* controller/reconcile.c */
    struct shortage shortage;        /* controller/reconcile.c */
    struct scale_writes writes;      /* apply/scale.c and deletion_cost.c */
    msec summary_raised_at;          /* apply/status.c; see struct takeover */
    struct found_pods found;         /* collect/ */
    struct tracker *tracker;         /* collect/collector.c; NULL while there are neither pods nor load */
    struct policy_slot policy;       /* collect/collector.c; it outlasts sleep */
    struct measuring *measuring;     /* collect/collector.c */
    struct cost_update *cost_update; /* apply/deletion_cost.c */
    struct appetite *appetite;       /* store/pools.c; NULL outside a pool */
    struct notes *notes;             /* observe/notes.c */

    /* For as long as the revision exists. Each may be NULL. */
    struct history *history; /* observe/history.c */
    struct waste *waste;     /* observe/waste.c */
};

/* A Route and the Knative Service of the same name. */
struct service_state {
    struct work_item item;
    union {
        struct object *objects[2]; /* owned; each may be NULL */
        struct {
            struct route *route;
            struct service *service;
        };
    };
    const struct revision_state *source; /* whose annotations count for the Service; may be NULL */
    struct service_settings *settings;   /* owned; may be NULL */
    struct service_bounds bounds;        /* as of `bounds_at`, on the wall clock */
    msec bounds_at;
    struct route_link *links;
    size_t link_count;
    struct route_link standby; /* its `state` is NULL without a service-standby */
};

/* The store has one. Its pools are those that are configured, or have a Lease; see store/pools.h. */
struct pool_shelf {
    struct pool *pools;
    /* Whether this replica may write for the revision. NULL until it contends for any. */
    bool (*owns)(void *arg, const char *key);
    void *arg;
};

/* A pod that was asked for its load. */
struct measured_pod {
    const struct pod *pod;
    double concurrency;
};

/* Each kind's struct starts with its `object`, so a slot can be read either way. */
#define ASSERT_SLOT(owner, member, type, slot)                                                \
    _Static_assert(offsetof(struct owner, member) == offsetof(struct owner, objects[slot]) && \
                       offsetof(struct type, object) == 0,                                    \
                   #member " is not in its slot")
ASSERT_SLOT(revision_state, autoscaler, autoscaler, KIND_AUTOSCALER);
ASSERT_SLOT(revision_state, revision, revision, KIND_REVISION);
ASSERT_SLOT(revision_state, deployment, deployment, KIND_DEPLOYMENT);
ASSERT_SLOT(revision_state, sks, sks, KIND_SKS);
ASSERT_SLOT(revision_state, metric, metric, KIND_METRIC);
ASSERT_SLOT(service_state, route, route, 0);
ASSERT_SLOT(service_state, service, service, KIND_SERVICE - KIND_ROUTE);

static inline struct revision_state *as_revision_state(struct work_item *item)
{
    return item ? CONTAINER_OF(item, struct revision_state, item) : NULL;
}

static inline struct service_state *as_service_state(struct work_item *item)
{
    return item ? CONTAINER_OF(item, struct service_state, item) : NULL;
}
