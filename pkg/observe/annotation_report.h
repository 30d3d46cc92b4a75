/* Annotations that kpad cannot use, as the log and Events show them. */
#pragma once

#include "observe/notify.h"

/* Each reports the bad annotations, once after they change. */
void notify_revision_annotations(struct notifier *notifier, const struct store *store,
                                 struct revision_state *state);
void notify_route_annotations(struct notifier *notifier, struct service_state *service);
