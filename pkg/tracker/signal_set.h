/* The signals that a revision lists beside its usual metric: their samples, and the pods that each asks for.
 * Whatever the revision's policy, each signal goes through Knative's arithmetic, and the largest demand wins.
 *
 * Only what pods have shown can add pods. What a pod without a value might carry can only keep them. */
#pragma once

#include "load/series.h"
#include "policy/stock.h"
#include "settings/signals.h"
#include "tracker/saturation.h"

/* One signal in one second. */
struct signal_sample {
    double total;    /* over the pods that have a value; not negative */
    int32_t pods;    /* how many ready pods have one */
    double departed; /* what pods that have left were carrying, and the others' values do not show yet */
    const char *reason, *detail; /* why another has none, if that is known. `reason` is static */
};

/* Others only read it. */
struct signal_state {
    const struct signal_spec *spec;
    double total; /* of the latest sample */
    int32_t pods;
    const char *reason; /* why no pod has had a value for a few seconds, or NULL */
    char *detail;

    /* As of the last decision. */
    bool missing;         /* no pod has a value, although one should */
    struct demand demand; /* its averages are in pods: the total over the target */
    double ceiling;       /* the stable average, had the pods without a value carried their share */

    struct saturation saturation; /* of a signal on the page */

    struct series shown, possible; /* in pods */
    msec faulty_since;
    struct panic panic;
};

struct signal_set {
    struct signal_list *list;
    int32_t ready, replicas;
    bool never_sleeps; /* a minimum keeps a pod, with requests or without */

    /* As of the last decision. */
    bool has_traffic;
    const struct signal_state *leader; /* it asks for more than the requests and the others; or NULL */

    struct signal_state signals[]; /* in the list's order */
};

/* Makes, keeps, replaces or frees the set to suit the settings. NULL for a revision without signals.
 */
struct signal_set *signal_set_follow(struct signal_set *set, const struct view *view);
void signal_set_free(struct signal_set *set); /* accepts NULL */

/* For a signal that is read from the pods. Returns true if it now has a `reason` that it did not have. */
bool signal_set_record(struct signal_set *set, size_t index, const struct settings *settings, msec now,
                       struct signal_sample sample);

/* Raises the policy's `demand` to that of the signals, and returns the latter. `requests` are the tracker's
 * own series. Accepts NULL. */
int32_t signal_set_decide(struct signal_set *set, const struct view *view,
                          struct series requests[SIGNAL_COUNT], struct demand *demand);

/* Only requests decide between 0 and 1. */
static inline bool signals_count(const struct signal_set *set)
{
    return set && (set->has_traffic || set->never_sleeps);
}

static inline bool is_led_by_signal(const struct signal_set *set)
{
    return set && set->leader;
}

/* The requests that wait inside the pods, by the signals that count them; or NAN. Accepts NULL. */
double signal_set_queue(const struct signal_set *set);
/* The most requests a second that a pod may get, by the signals that have behaved like a queue; or 0. Accepts
 * NULL. */
double signal_set_pod_rps(const struct signal_set *set);
/* The largest stable average among the signals that count, in pods. Accepts NULL. */
double signal_set_load(const struct signal_set *set);
/* Appends such as "queue_depth totals 18.2 over a target of 4". */
void signal_put_load(struct buf *out, const struct signal_state *signal);
