#include "base/times.h"

#include <ctype.h>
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

/* Reads `count` digits and then, unless `separators` is empty, one of those. */
static bool read_field(const char **at, int count, int *value, const char *separators)
{
    for (*value = 0; count--; (*at)++) {
        if (!isdigit((unsigned char)**at))
            return false;
        *value = *value * 10 + (**at - '0');
    }
    return !*separators || (**at && strchr(separators, *(*at)++));
}

static bool read_offset(const char *at, msec *offset)
{
    int hours, minutes;
    *offset = 0;
    if (*at == 'Z' || *at == 'z')
        return !at[1];
    if (*at != '+' && *at != '-')
        return false;
    int sign = *at++ == '-' ? -1 : 1;
    if (!read_field(&at, 2, &hours, ":") || !read_field(&at, 2, &minutes, ""))
        return false;
    *offset = sign * (hours * HOUR + minutes * MINUTE);
    return !*at && hours < 24 && minutes < 60;
}

bool parse_timestamp(const char *text, msec *wall)
{
    struct tm tm = {0};
    msec fraction = 0, offset;
    if (!read_field(&text, 4, &tm.tm_year, "-") || !read_field(&text, 2, &tm.tm_mon, "-") ||
        !read_field(&text, 2, &tm.tm_mday, "Tt") || !read_field(&text, 2, &tm.tm_hour, ":") ||
        !read_field(&text, 2, &tm.tm_min, ":") || !read_field(&text, 2, &tm.tm_sec, ""))
        return false;
    if (*text == '.' && isdigit((unsigned char)text[1]))
        for (msec weight = 100; isdigit((unsigned char)*++text); weight /= 10)
            fraction += (*text - '0') * weight;
    if (!read_offset(text, &offset))
        return false;
    tm.tm_year -= 1900;
    tm.tm_mon -= 1;
    struct tm given = tm;
    *wall = timegm(&tm) * SECOND + fraction - offset;
    /* timegm carries a 30 February over into March. */
    return tm.tm_mon == given.tm_mon && tm.tm_mday == given.tm_mday && tm.tm_hour == given.tm_hour &&
           tm.tm_min == given.tm_min;
}
