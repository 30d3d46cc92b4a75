/* Weekly windows that set a Service's bounds: "Mon-Fri 08:00-18:00 Europe/Berlin min=5; Sun ..." */
#pragma once

#include "base/err.h"
#include "settings/service_bounds.h"

struct schedule;

struct schedule *schedule_parse(const char *text, struct err *err);
void schedule_free(struct schedule *schedule); /* accepts NULL */
/* Replaces each bound that an open window names, and brings `next_change` forward to the next opening or
 * closing. */
void schedule_apply(const struct schedule *schedule, msec wall, struct service_bounds *bounds);
