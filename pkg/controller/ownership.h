/* Which work items are this replica's, and where the reports of the others go. */
#pragma once

#include "buckets/buckets.h"
#include "net/transfer.h"
#include "stats/report.h"
#include "store/store.h"

struct ownership;

/* All that it points to must outlive the ownership. */
struct ownership_options {
    struct ev_loop *loop;
    struct store *store; /* all of its items are queued when a bucket changes hands */
    struct transfers *transfers;
    struct report_drops *drops;
    report_fn *deliver; /* takes the reports that waited for a bucket which this replica has gained */
    void *arg;
};

/* It owns nothing until it has begun. */
struct ownership *ownership_new(const struct ownership_options *options);
void ownership_free(struct ownership *ownership);
/* Starts contending for the buckets. The callback in `options` is not used. */
void ownership_begin(struct ownership *ownership, struct kube *kube, struct buckets_options options);
/* Owns nothing from now on. */
void ownership_end(struct ownership *ownership);
/* After that, hands over its Leases and calls `done`, perhaps before it returns. */
void ownership_hand_over(struct ownership *ownership, void (*done)(void *arg), void *arg);

/* Until when, on the monotonic clock, this replica may write for the item. */
msec ownership_held_until(const struct ownership *ownership, struct work_item *item);
bool ownership_holds(const struct ownership *ownership, struct work_item *item);
/* Whether the item's Lease names this replica, though it may have lapsed. */
bool ownership_is_named(const struct ownership *ownership, struct work_item *item);
/* Whether there is a connection on which the item's reports go to its owner. */
bool ownership_reaches_holder(const struct ownership *ownership, struct work_item *item);

/* These need an ownership that has begun. */
const struct buckets *ownership_buckets(const struct ownership *ownership);
bool ownership_holds_bucket(const struct ownership *ownership, const char *bucket_name);
int ownership_buckets_held(const struct ownership *ownership);
int ownership_lease_count(const struct ownership *ownership);
/* The pod of the item's owner, or "". Borrowed until the next turn of the loop. */
const char *ownership_holder(const struct ownership *ownership, struct work_item *item);
/* For an item that this replica has just gained: for how long its load may have gone unnoticed. */
msec ownership_absence(const struct ownership *ownership, struct work_item *item);
void ownership_forward(struct ownership *ownership, struct work_item *item, const struct report *report);
