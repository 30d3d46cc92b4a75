/* Time zones, by GLib. The C library has only one zone for the whole process.
 * Times here are seconds since 1970; a local time is counted as though its clock showed UTC. */
#pragma once

#include <stdint.h>

#include "base/err.h"

#define SECONDS_PER_DAY 86400

struct zone;

/* Reads a zone such as Europe/Berlin from $TZDIR or /usr/share/zoneinfo. UTC needs no file. */
struct zone *zone_load(const char *name, struct err *err);
void zone_free(struct zone *zone); /* accepts NULL */

int64_t zone_local_time(const struct zone *zone, int64_t time);
/* The first moment at which the zone's clocks show `local` or later. For a time that they skip, that is the
 * moment of the jump; for one that they repeat, the first of the two. */
int64_t zone_first_moment(const struct zone *zone, int64_t local);

/* The day since 1970 that holds a time, and a day's place in the week, from 0 for Sunday. */
static inline int64_t day_of(int64_t time)
{
    return time / SECONDS_PER_DAY - (time % SECONDS_PER_DAY < 0);
}

static inline int weekday_of(int64_t day)
{
    return (int)((day % 7 + 11) % 7);
}
