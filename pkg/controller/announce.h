/* Tells people what happened: a log line, and an Event unless this is a dry run. */
#pragma once

#include "controller/view.h"
#include "controller/writer.h"

void announce_scaled(struct entry *entry, const struct write *write);
/* `cause` is the reason of the ActivationHealthy condition that has been stored. */
void announce_failure(struct entry *entry, const char *cause, const char *detail);
void announce_warning(struct entry *entry, const char *reason, const char *format, ...) PRINTF_LIKE(3, 4);

/* An Event alone: the log of failed writes is throttled, and may not name this subject. */
void announce_refusal(struct subject *subject, const char *kind, const char *error);

/* Each of these says its piece once, and returns when to call again, or NEVER. */
msec announce_holds(const struct view *view);
msec announce_difference(const struct view *view); /* of a dry run */

/* Each reports the bad annotations, once after they change. */
void announce_revision_annotations(struct entry *entry);
void announce_route_annotations(struct service_entry *service);
