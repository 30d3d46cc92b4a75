/* Follows one revision's load. It takes reports, scrape results and the time, keeps a sample a second of each
 * signal, has a policy decide on them, and says when to scrape, decide and sleep. The daemon and `replay`
 * both drive it. Times are on the monotonic clock, are not negative, and never go back. */
#pragma once

#include "tracker/measured.h"
#include "tracker/past.h"
#include "tracker/signal_set.h"

/* Pods are scraped this long before a decision, so that their answers are fresh. */
#define SCRAPE_LEAD 100

struct tracker;

struct tracker_options {
    msec phase;            /* decisions come this long after each whole period of the clock */
    bool hears_activators; /* false where they report to another autoscaler */
    bool found_pods;       /* there are pods from before, which may have requests that nobody reports */
    bool was_blind;        /* an earlier tracker could not scrape them */
};

/* The slot must hold a policy, and outlive the tracker. */
struct tracker *tracker_new(const struct policy_slot *slot, const struct view *view,
                            struct tracker_options options);
void tracker_free(struct tracker *tracker); /* accepts NULL */

/* Copies the view and its settings. Call it whenever they or the slot's policy change. */
void tracker_follow(struct tracker *tracker, const struct view *view);
/* `tracker` is NULL for a revision that sleeps. The result borrows from it and from the slot. */
struct measured tracker_measure(const struct tracker *tracker, const struct policy_slot *slot,
                                const struct view *view);
/* Whether a revision needs no tracker until its next request. */
bool tracker_may_sleep(const struct view *view, const struct demand *demand);

/* Adds the marks of past decisions to a history whose `load` is set. */
void tracker_add_past(const struct tracker *tracker, const struct view *view, struct past *past);
/* Goes on from an earlier owner's history, and decides. Only for a tracker that has not decided yet. */
void tracker_take_past(struct tracker *tracker, const struct past *past, msec now);

struct tick {
    bool scrape;  /* the pods shall be scraped now */
    bool decided; /* the demand is new */
};

msec tracker_next_tick(const struct tracker *tracker);
/* Does whatever is due. It may be called early, and late by any amount. */
struct tick tracker_tick(struct tracker *tracker, msec now);
/* Decides out of turn. */
void tracker_decide(struct tracker *tracker, msec now);

/* `sender` is any number that tells the activators apart. Returns true if the report must not wait for the
 * next decision, because the last one wanted no pod. */
bool tracker_report(struct tracker *tracker, msec now, uint64_t sender, struct load load);
/* `total` is that of all pods, and includes `proxied`. Returns true if this ends a blindness. */
bool tracker_scraped(struct tracker *tracker, msec now, struct load total, struct load proxied);
/* The requests that each of the pods of that scrape held. */
void tracker_sampled_pods(struct tracker *tracker, msec now, const double *held, size_t count);
/* Under load, it counts as busy until it has been asked. */
void tracker_pod_turned_unready(struct tracker *tracker, msec now);
/* The requests in flight on pods that are not ready, and the part of them that passed an activator. */
void tracker_scraped_unready(struct tracker *tracker, msec now, double in_flight, double proxied);
/* No pod answered. Returns true if the tracker has now gone blind, or learnt why it is. `error` is copied. */
bool tracker_scrape_failed(struct tracker *tracker, msec now, const char *error);

/* A sample of the listed signal with that index, as last followed. Returns true if the signal has now gone
 * missing, or has a new reason to be. */
bool tracker_signal(struct tracker *tracker, msec now, size_t index, struct signal_sample sample);
const struct signal_set *
tracker_signals(const struct tracker *tracker); /* borrowed; accepts and may be NULL */

/* The last checks before zero. */
enum last_look { PODS_BUSY, PODS_IDLE, PODS_SILENT };

void tracker_probe_passed(struct tracker *tracker, msec now);
void tracker_looked(struct tracker *tracker, msec now, enum last_look look);
