/* The controller's data, shared by the files of this package and by nothing else. */
#pragma once

#include <uthash.h>

#include "base/log.h"
#include "buckets/buckets.h"
#include "controller/controller.h"
#include "scaling/plan.h"
#include "stats/report.h"
#include "stats/scraper.h"

/* The kinds of which a revision has one each come first. */
#define SINGLE_KINDS KIND_POD

/* What is reconciled as one: a revision, or a Service with its Route. The first member of both. */
struct subject {
    struct controller *controller;
    char *key; /* "namespace/name" */
    const char *name;
    UT_hash_handle hh;
    struct subject *prev, *next; /* in the queue; `prev` is NULL outside it */
    ev_timer timer;
    struct lane *lanes; /* its writes under way */
    int8_t bucket;      /* -1 until asked for */
    bool is_service;
    bool annotations_checked;
};

/* A Route names a revision, or a Configuration. Owned by the Route's service_entry. */
struct link {
    struct service_entry *from;
    struct entry *entry; /* one of these two */
    struct family *family;
    struct link *prev, *next; /* among the links to that one */
};

/* The revisions of one Configuration. */
struct family {
    char *key;
    UT_hash_handle hh;
    struct entry *members;
    struct link *links;
    int64_t newest, newest_ready; /* ordinals, or -1 */
};

struct pod_counts {
    int32_t ready, not_ready, pending, terminating;
};

/* What the last plan showed, for the metrics. */
struct gauges {
    struct pod_counts pods;
    int32_t desired, requested;
    double stable, panic, target, excess_burst;
    bool rps, panicking;
};

/* Everything about one revision. It exists while any object or Route names the revision. */
struct entry {
    struct subject subject;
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
    size_t pod_count;
    struct link *links;
    struct family *family;
    struct entry *family_prev, *family_next;

    /* Only while this replica scales the revision. */
    bool managed, has_scaled;
    bool told_of_delay, told_of_unclaimed;
    struct mark inherited;
    struct gauges gauges;
    struct awake *awake; /* NULL while it has neither pods nor load */
    struct {
        int32_t from, to;
        msec since; /* NEVER once it is logged */
    } difference;   /* in a dry run */
};

/* A Route and the Knative Service of the same name. */
struct service_entry {
    struct subject subject;
    union {
        struct object *objects[2]; /* owned; each may be NULL */
        struct {
            struct route *route;
            struct service *service;
        };
    };
    struct service_settings *settings; /* owned; may be NULL */
    struct service_bounds bounds;      /* as of `bounds_at`, on the wall clock */
    msec bounds_at;
    struct link *links;
    size_t link_count;
};

#define HISTOGRAM_BOUNDS 14

struct histogram {
    const double *bounds;
    uint64_t counts[HISTOGRAM_BOUNDS + 1];
    double sum;
};

struct counters {
    struct histogram scrape_seconds, wake_seconds;
    struct report_drops drops;
    uint64_t failed_activations[CAUSE_NONE];
    struct {
        const char *rule; /* static; NULL in the unused rest */
        uint64_t count;
    } differences[2 * RULE_COUNT]; /* some rules have several names */
    double longest_stall;
};

struct controller {
    struct controller_options options;
    struct ev_loop *loop;
    struct kube *kube;
    struct transfers *transfers;
    struct kube_events *events;
    struct cluster_settings *settings;
    struct scrape_context scraping;
    struct counters counters;

    struct subject *entries, *services; /* hash tables */
    struct family *families;
    uint64_t last_serial;

    struct config *config;
    struct informers *informers;
    struct queue *queue;
    struct writer *writer;
    struct ticker *ticker;
    struct page_server *explain_server, *metrics_server;
    /* These are NULL until the first lists are complete. */
    struct buckets *buckets;
    struct report_server *report_server;
    struct relay *relays[BUCKETS_MAX];
    bool scale_forbidden; /* the role lacks deployments/scale */
    bool stopping;
};

static inline struct entry *as_entry(struct subject *subject)
{
    return (struct entry *)subject;
}

static inline struct service_entry *as_service(struct subject *subject)
{
    return (struct service_entry *)subject;
}
