#include "controller/reconcile.h"

#include "base/clock.h"
#include "controller/announce.h"
#include "controller/children.h"
#include "controller/copies.h"
#include "controller/last_checks.h"
#include "controller/load.h"
#include "controller/queue.h"
#include "controller/routes.h"
#include "controller/scale.h"
#include "controller/status.h"
#include "controller/subject.h"
#include "scaling/reason.h"

/* A timer runs on the monotonic clock, so it would miss a jump of the calendar that a schedule follows. */
#define LONGEST_CALENDAR_WAIT MINUTE

static void note_gauges(const struct view *view)
{
    const struct demand *demand = &view->facts.demand;

    view->entry->gauges = (struct gauges){
        .pods = view->pods,
        .desired = demand->pods,
        .requested = view->plan.replicas,
        .stable = demand->stable,
        .panic = demand->panic,
        .target = view->settings.target,
        .excess_burst = view->plan.excess_burst,
        .rps = view->settings.metric == METRIC_RPS,
        .panicking = demand->panicking,
    };
}

static void log_plan(const struct view *view)
{
    struct buf reason = {0};

    if (!log_enabled(LOG_DEBUG))
        return;
    plan_put_reason(&reason, &view->facts, &view->plan);
    LOG(LOG_DEBUG,
        FIELDS(LOG_KEY(view->entry->subject.key), LOG_TEXT("rule", rule_name(view->plan.rule, &view->facts))),
        "planned %d, with %d of %d ready: %s", view->plan.replicas, view->facts.ready, view->facts.replicas,
        buf_text(&reason));
    buf_free(&reason);
}

/* Pods that were running before this replica took over may be there for load that it never saw. Its watch may
 * bring the last owner's last writes only now. */
static void inherit(struct entry *entry)
{
    if (!entry->managed) {
        bool started = conditions_true(entry->autoscaler->object.conditions, CONDITION_INITIALIZED);

        entry->managed = true;
        entry->inherited = (struct mark){0, started ? clock_mono() : LONG_AGO};
    }
    if (entry->deployment && !entry->has_scaled && entry->inherited.at != LONG_AGO)
        entry->inherited.pods = entry->deployment->replicas;
}

static msec sooner(msec next, msec when, msec now)
{
    return when > now ? MIN(next, when) : next;
}

void reconcile_entry(struct entry *entry)
{
    struct view view;

    inherit(entry);
    view_gather(&view, entry);
    load_follow(&view);
    plan_make(&view.plan, &view.facts);

    msec now = view.facts.now.mono, next = view.plan.next;

    if (entry->subject.controller->options.dry_run) {
        next = sooner(next, announce_difference(&view), now);
    } else {
        scale_sync(&view);
        children_sync(&view);
        status_sync(&view);
        copies_sync_revision(entry);
        next = sooner(next, announce_holds(&view), now);
        next = sooner(next, diagnosis_deadline(&view.facts), now);
    }
    next = sooner(next, last_checks_run(&view), now);
    if (view.facts.standing.next_change != NEVER)
        next = MIN(next, now + LONGEST_CALENDAR_WAIT);
    announce_revision_annotations(entry);
    note_gauges(&view);
    log_plan(&view);
    queue_add_at(&entry->subject, next);
}

static void reconcile_service(struct service_entry *service)
{
    struct instant now = clock_now();
    msec change = routes_bounds(service, now.wall)->next_change;

    announce_route_annotations(service);
    if (!service->subject.controller->options.dry_run)
        copies_sync_service(service);
    queue_add_at(&service->subject,
                 change == NEVER ? NEVER : now.mono + MIN(change - now.wall, LONGEST_CALENDAR_WAIT));
}

static bool is_unused(struct subject *subject)
{
    if (subject->is_service)
        return !as_service(subject)->route && !as_service(subject)->service;

    const struct entry *entry = as_entry(subject);

    for (enum kind kind = 0; kind < SINGLE_KINDS; kind++)
        if (entry->objects[kind])
            return false;
    return entry->pod_count == 0 && !entry->links;
}

void reconcile(struct subject *subject)
{
    bool owned = subject_is_owned(subject);

    if (is_unused(subject)) {
        subject_free(subject);
    } else if (subject->is_service) {
        if (owned)
            reconcile_service(as_service(subject));
    } else if (owned && entry_is_scalable(as_entry(subject))) {
        reconcile_entry(as_entry(subject));
    } else {
        load_release(as_entry(subject));
        writer_forget(subject);
    }
}
