#include "controller/reconcile.h"

#include "apply/condition_mirror.h"
#include "apply/deletion_cost.h"
#include "apply/metric.h"
#include "apply/scale.h"
#include "apply/sks.h"
#include "apply/status.h"
#include "apply/wake.h"
#include "base/clock.h"
#include "base/crash.h"
#include "collect/found_pods.h"
#include "observe/annotation_report.h"
#include "observe/goal_report.h"
#include "observe/notes.h"
#include "observe/pool_report.h"
#include "observe/shortage_report.h"
#include "observe/waste.h"
#include "store/pools.h"
#include "store/routes.h"

/* A timer runs on the monotonic clock, so it would miss a jump of the calendar that a schedule follows. */
#define LONGEST_CALENDAR_WAIT MINUTE

static void apply_plan(const struct reconciler *reconciler, const struct snapshot *snapshot)
{
    struct writer *writer = reconciler->writer;

    if (deletion_cost_begin(writer, snapshot))
        collector_measure_pods(snapshot->state);
    scale_sync(writer, snapshot);
    sks_sync(writer, snapshot);
    metric_sync(writer, snapshot);
    status_sync(writer, snapshot);
    mirror_sync_revision(writer, snapshot->state);
}

static msec sooner(msec next, msec when, msec now)
{
    return when > now ? MIN(next, when) : next;
}

static void reconcile_revision(const struct reconciler *reconciler, struct revision_state *state)
{
    msec absence = state->managed ? NEVER : ownership_absence(reconciler->ownership, &state->item);
    struct snapshot snapshot;

    state->summary_raised_at = state->managed ? state->summary_raised_at : LONG_AGO;
    state->managed = true;
    found_pods_follow(&snapshot, reconciler->store, reconciler->collector, state, absence);
    pooling_notice(reconciler->pooling, revision_claim(reconciler->store, state, &snapshot.facts));
    plan_make(&snapshot.plan, &snapshot.facts);
    shortage_follow(&state->shortage, &snapshot.facts, &snapshot.plan, snapshot.starts);
    apply_plan(reconciler, &snapshot);
    notify_revision_annotations(reconciler->notifier, reconciler->store, state);
    goal_notify(reconciler->notifier, &snapshot);
    shortage_notify(reconciler->notifier, &snapshot);
    pool_notify(reconciler->notifier, &snapshot);
    notes_take(&snapshot);
    waste_note(&snapshot);
    log_plan(&snapshot);

    msec now = snapshot.facts.now.mono, next = snapshot.plan.next;

    next = sooner(next, reconciler->notice(reconciler->notifier, &snapshot), now);
    next = sooner(next, collector_check(&snapshot), now);
    next = sooner(next, snapshot_order(&snapshot).due, now);
    next = sooner(next, shortage_deadline(&state->shortage, &snapshot.facts, snapshot.hindrance), now);
    next = sooner(next, diagnosis_deadline(&snapshot.facts), now);
    if (snapshot.facts.routes.next_change != NEVER)
        next = MIN(next, now + LONGEST_CALENDAR_WAIT);
    worker_enqueue_at(reconciler->worker, &state->item, next);
}

static void reconcile_service(const struct reconciler *reconciler, struct service_state *service)
{
    struct instant now = clock_now();
    msec change = routes_bounds(service, now.wall)->next_change;

    notify_route_annotations(reconciler->notifier, service);
    mirror_sync_service(reconciler->writer, reconciler->store, service);
    worker_enqueue_at(reconciler->worker, &service->item,
                      change == NEVER ? NEVER : now.mono + MIN(change - now.wall, LONGEST_CALENDAR_WAIT));
}

void reconcile_forget(struct revision_state *state)
{
    collector_release(state);
    deletion_cost_release(state);
    notes_release(state);
    revision_forget_claim(state);
    waste_pause(state, clock_mono());
    state->managed = false;
    state->shortage = (struct shortage){0};
    state->writes = (struct scale_writes){0};
    state->found = (struct found_pods){0};
}

static void let_go(const struct reconciler *reconciler, struct work_item *item)
{
    if (!item->is_service)
        reconcile_forget(as_revision_state(item));
    writer_forget(item);
    worker_enqueue_at(reconciler->worker, item, NEVER);
}

static void drop(const struct reconciler *reconciler, struct work_item *item)
{
    let_go(reconciler, item);
    if (!item->is_service) {
        history_release(&reconciler->notifier->histories, as_revision_state(item));
        waste_release(as_revision_state(item));
    }
    store_drop(reconciler->store, item);
}

/* While a Lease has lapsed and nobody else has taken it, the history stays this replica's to keep. */
static bool still_measures(const struct reconciler *reconciler, struct revision_state *state)
{
    return state->managed && ownership_is_named(reconciler->ownership, &state->item);
}

/* For a revision that this replica may not scale. */
static void leave_to_owner(const struct reconciler *reconciler, struct revision_state *state)
{
    bool owner_in_reach = ownership_reaches_holder(reconciler->ownership, &state->item);
    struct snapshot snapshot;

    writer_forget_leased(&state->item);
    if (still_measures(reconciler, state)) {
        owner_in_reach = true; /* the next renewal may make it this replica, or name the new one */
        deletion_cost_release(state);
        state->writes = (struct scale_writes){.count = state->writes.count};
        found_pods_follow(&snapshot, reconciler->store, reconciler->collector, state, NEVER);
    } else {
        if (state->managed)
            wake_forget_request(state); /* the new owner is alive, and is told of it now */
        reconcile_forget(state);
    }
    worker_enqueue_at(reconciler->worker, &state->item,
                      wake_sync(reconciler->writer, reconciler->store, state, owner_in_reach));
    pooling_notice(reconciler->pooling, revision_needs_stand_in(state, clock_mono()));
}

static void pass_report_on(const struct reconciler *reconciler, struct revision_state *state,
                           const struct report *report)
{
    struct report copy = *report;

    /* It may yet turn out that another replica has taken the Lease. */
    copy.counted = still_measures(reconciler, state);
    if (copy.counted)
        collector_report(reconciler->collector, state, report);
    ownership_forward(reconciler->ownership, &state->item, &copy);
    if ((report->concurrency > 0 || report->requests > 0) && wake_note_request(state, clock_mono()))
        store_enqueue(reconciler->store, &state->item);
}

void reconcile(const struct reconciler *reconciler, struct work_item *item)
{
    bool owned = ownership_holds(reconciler->ownership, item);

    if (item_is_unused(item)) {
        drop(reconciler, item);
    } else if (owned && item->is_service) {
        reconcile_service(reconciler, as_service_state(item));
    } else if (item->is_service || !revision_is_scalable(as_revision_state(item))) {
        let_go(reconciler, item);
    } else if (owned) {
        reconcile_revision(reconciler, as_revision_state(item));
    } else {
        leave_to_owner(reconciler, as_revision_state(item));
    }
}

void reconcile_report(const struct reconciler *reconciler, const struct report *report)
{
    struct revision_state *state = store_find_revision(reconciler->store, report->key);

    if (!state || !state->autoscaler) {
        reconciler->notifier->counters->drops.by_reason[DROP_UNKNOWN_REVISION]++;
    } else if (!revision_is_scalable(state) || (report->counted && state->managed)) {
        return;
    } else if (!ownership_holds(reconciler->ownership, &state->item)) {
        pass_report_on(reconciler, state, report);
    } else {
        crash_note_key(state->item.key);
        if (!state->managed)
            reconcile_revision(reconciler, state);
        if (collector_report(reconciler->collector, state, report))
            reconcile_revision(reconciler, state);
        crash_note_key(NULL);
    }
}
