/* The settings of a whole Service, which Knative copies to its Route. */
#pragma once

#include "settings/settings.h"

struct service_settings;

/* Returns NULL when no valid one is set. A bad value is reported as an error, quoted, and ignored; `findings`
 * may be NULL. A schedule's time zones are read from disk here, once each. */
struct service_settings *service_settings_parse(struct pairs annotations, const struct findings *findings);
void service_settings_free(struct service_settings *settings); /* accepts NULL */

#define NO_BOUND (-1)

struct service_bounds {
    int32_t min, max, pin;             /* each NO_BOUND when not in force; a maximum is at least 1 */
    bool min_scheduled, max_scheduled; /* set by a window of the schedule */
    msec pin_ends;                     /* wall time, or NEVER */
    msec next_change;                  /* wall time, after now, before which none of this changes; or NEVER */
};

/* Pure. Accepts NULL. */
struct service_bounds service_bounds_at(const struct service_settings *settings, msec wall);
