/* The settings of a whole Service, which Knative copies to its Route. Its revision template may hold them
 * too. */
#pragma once

#include "settings/service_bounds.h"
#include "settings/settings.h"

struct service_settings;

/* Returns NULL when no valid one is set. A bad value is reported as an error, quoted, and ignored; `findings`
 * may be NULL. A schedule's time zones are read from disk here, once each. */
struct service_settings *service_settings_parse(struct pairs annotations, const struct findings *findings);
/* The same, without findings, and with the annotations of the revision that speaks for the Service. Those
 * count for each key that the Service does not set itself, or no longer. Copies the revision's name. */
struct service_settings *service_settings_resolve(struct pairs own, struct pairs template,
                                                  const char *revision);
/* Reports what is wrong with the values of these settings among a revision's annotations. */
void service_settings_check_template(struct pairs annotations, const struct findings *findings);
void service_settings_free(struct service_settings *settings); /* accepts NULL */

/* Pure. Accepts NULL. */
struct service_bounds service_bounds_at(const struct service_settings *settings, msec wall);
/* NULL if there is none; it may have ended. Borrowed. Accepts NULL. */
const struct standby_request *service_standby(const struct service_settings *settings);
