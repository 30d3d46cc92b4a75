#include "base/times.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static struct time_text format_utc(msec wall, const char *suffix)
{
    struct time_text out = {""};
    struct tm tm;
    time_t seconds = wall / SECOND;
    size_t length = gmtime_r(&seconds, &tm) ? strftime(out.text, sizeof out.text, "%FT%T", &tm) : 0;
    snprintf(out.text + length, sizeof out.text - length, "%s", suffix);
    return out;
}

struct time_text format_timestamp(msec wall)
{
    return format_utc(wall, "Z");
}

struct time_text format_micro_time(msec wall)
{
    char fraction[16];
    snprintf(fraction, sizeof fraction, ".%03d000Z", (int)(wall % SECOND));
    return format_utc(wall, fraction);
}

struct time_text format_duration(msec duration)
{
    static const struct {
        msec size;
        const char *name;
    } units[] = {{HOUR, "h"}, {MINUTE, "m"}, {SECOND, "s"}, {1, "ms"}};
    struct time_text out = {"0s"};
    size_t length = 0;
    if (duration < 0) {
        out.text[length++] = '-';
        duration = -duration;
    }
    for (size_t i = 0; duration; duration %= units[i++].size)
        if (duration >= units[i].size)
            length += (size_t)snprintf(out.text + length, sizeof out.text - length, "%" PRId64 "%s",
                                       duration / units[i].size, units[i].name);
    return out;
}

bool parse_timestamp(const char *text, msec *wall)
{
    char *upper = g_ascii_strup(text, -1); /* RFC 3339 allows t and z */
    GDateTime *time = g_date_time_new_from_iso8601(upper, NULL);
    g_free(upper);
    if (!time)
        return false;
    *wall = g_date_time_to_unix(time) * SECOND + g_date_time_get_microsecond(time) / 1000;
    g_date_time_unref(time);
    return true;
}
