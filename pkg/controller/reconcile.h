/* Plans a work item and sets in motion whatever the plan asks for. */
#pragma once

#include "apply/writer.h"
#include "collect/collector.h"
#include "controller/pooling.h"
#include "controller/worker.h"

/* The parts that a plan comes from and goes to, all borrowed. */
struct reconciler {
    struct store *store;
    struct ownership *ownership;
    struct pooling *pooling;
    struct worker *worker;
    struct collector *collector;
    struct writer *writer;
    struct notifier *notifier;
    plan_notice_fn *notice;
};

/* Drops the item if nothing refers to it any more. */
void reconcile(const struct reconciler *reconciler, struct work_item *item);
/* Forgets all that this replica learnt while it scaled the revision. */
void reconcile_forget(struct revision_state *state);
/* Takes a report to its revision, or to that revision's owner. One that wakes it is acted on before this
 * returns. */
void reconcile_report(const struct reconciler *reconciler, const struct report *report);
