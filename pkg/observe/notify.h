/* Tells people what happened: in the log, by an Event and in the counters. */
#pragma once

#include "kube/events.h"
#include "observe/counters.h"
#include "observe/history.h"
#include "observe/verdict.h"

/* It borrows what it points to. */
struct notifier {
    struct kube_events *events; /* NULL records none */
    struct counters *counters;
    struct verdict *verdict; /* NULL unless this is a dry run */
    struct histories histories;
};

/* A change of replicas, with the rule's name and its reason. */
struct change {
    int32_t from, to;
    const char *rule, *reason;
};

/* An Event alone. `object` may be NULL. */
void notify_event(struct notifier *notifier, const struct object *object, bool warning, const char *reason,
                  const char *message);
/* One line of the log and of the history, such as "scaled from 1 to 3: ...". */
void notify_change(struct notifier *notifier, struct revision_state *state, const char *verb,
                   struct change change);

/* A report found the revision at zero. */
void notify_woken(struct revision_state *state);
void notify_scaled(struct notifier *notifier, struct revision_state *state, struct change change);
/* `cause` is the reason of the ActivationHealthy condition that has been stored. */
void notify_failure(struct notifier *notifier, struct revision_state *state, const char *cause,
                    const char *detail);
void notify_warning(struct notifier *notifier, struct revision_state *state, const char *reason,
                    const char *format, ...) PRINTF_LIKE(4, 5);
/* An Event alone: the log of failed writes is throttled, and may not name this item. */
void notify_refusal(struct notifier *notifier, struct work_item *item, const char *kind, const char *error);

/* Says its piece about a plan once, and returns when to call again, or NEVER. */
typedef msec plan_notice_fn(struct notifier *notifier, const struct snapshot *snapshot);

/* Each plan, at the debug level. */
void log_plan(const struct snapshot *snapshot);
