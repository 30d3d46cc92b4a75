/* Times as values, and their spellings. Nothing here reads a clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef int64_t msec;

#define SECOND ((msec)1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define NANOSECONDS_PER_MSEC 1000000
/* Far enough out to lose every comparison, near enough that adding any duration cannot overflow. */
#define NEVER (INT64_MAX / 4)
#define LONG_AGO (-NEVER)

/* One moment on both clocks. Every wait runs on `mono`; `wall` is for calendars and for showing. */
struct instant {
    msec mono, wall;
};

static inline msec wall_at(struct instant now, msec mono)
{
    return now.wall + (mono - now.mono);
}

static inline msec mono_at(struct instant now, msec wall)
{
    return wall == NEVER ? NEVER : now.mono + (wall - now.wall);
}

/* For libev's timers. */
static inline double in_seconds(msec duration)
{
    return (double)duration / SECOND;
}

/* Returned by value, so that it can stand in an argument list: printf("%s", format_duration(d).text). */
struct time_text {
    char text[48];
};

struct time_text format_timestamp(msec wall);    /* 2026-01-02T15:04:05Z */
struct time_text format_micro_time(msec wall);   /* 2026-01-02T15:04:05.123000Z, as Leases need */
struct time_text format_duration(msec duration); /* 1h30m, 45s, 500ms; parse_duration reads it back */

/* RFC 3339, with any fraction and offset. */
bool parse_timestamp(const char *text, msec *wall);
