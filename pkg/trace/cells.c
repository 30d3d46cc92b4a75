#include "trace/cells.h"

#include <math.h>
#include <stdio.h>

#include "base/mem.h"
#include "base/parse.h"
#include "base/times.h"

#define CELL_LIMIT 64
#define LOAD_LIMIT 1e9
/* As seconds this is the year 5138, and as milliseconds 1973. */
#define TIME_LIMIT 1e11
#define NANOSECONDS 1e9

bool cell_is_missing(const char *cell)
{
    static const char *const WORDS[] = {"null", "nan", "undefined", "n/a", "na", "#n/a", "-"};

    if (*cell >= '0' && *cell <= '9')
        return false;
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (strcasecmp(cell, WORDS[i]) == 0)
            return true;
    return !*cell;
}

/* Reads the number that the cell starts with, and returns what follows it, or NULL.
 * "1,234" could be a decimal or a thousand. It is taken as a decimal only beside semicolons, which the
 * spreadsheets of countries with a decimal comma write. */
static const char *read_number(const char *cell, char delimiter, double *number)
{
    char text[CELL_LIMIT], *end;
    size_t length = strspn(cell, "0123456789+-.,eE");

    if (length >= sizeof text)
        return NULL;
    memcpy(text, cell, length);
    text[length] = '\0';

    char *comma = strchr(text, ',');

    if (comma && (delimiter == ';' || strlen(comma + 1) != 3 || has_prefix(text, "0,")))
        *comma = '.';
    *number = strtod(text, &end);
    return end > text && isfinite(*number) && *number >= 0 ? cell + (end - text) : NULL;
}

/* Year first, as no other order can be told from the text. Without a zone it is UTC. */
static bool read_date(const char *cell, double *seconds)
{
    const size_t day_end = strlen("2006-01-02"), minute_end = strlen("2006-01-02 15:04");
    size_t length = strlen(cell);
    char text[2 * CELL_LIMIT];
    msec wall;

    if (length < minute_end || length > CELL_LIMIT)
        return false;

    size_t clock_end = minute_end + strspn(cell + minute_end, "0123456789:.,");
    const char *zone = cell + clock_end + (cell[clock_end] == ' ');
    char *end = mempcpy(text, cell, clock_end);

    if (text[4] == text[7] && strchr("/.", text[4]))
        text[4] = text[7] = '-';
    if (text[day_end] == ' ')
        text[day_end] = 'T';
    if (clock_end == minute_end)
        end = stpcpy(end, ":00");
    else if (cell[minute_end + 3 < length ? minute_end + 3 : length] == ',')
        text[minute_end + 3] = '.';

    if (!*zone || streq(zone, "UTC") || streq(zone, "GMT"))
        stpcpy(end, "Z");
    else if (strchr("+-", *zone) && !strchr(zone, ':') && (strlen(zone) == 3 || strlen(zone) == 5))
        snprintf(end, sizeof "+00:00", "%.3s:%.2s", zone, zone[3] ? zone + 3 : "00");
    else
        stpcpy(end, zone);
    if (!parse_timestamp(text, &wall))
        return false;
    *seconds = in_seconds(wall);
    return true;
}

bool cell_time(const char *cell, char delimiter, double unit, double *seconds)
{
    const char *rest = read_number(cell, delimiter, seconds);

    if (!rest || *rest)
        return read_date(cell, seconds) && *seconds >= 0;
    if (unit == 0)
        for (unit = 1; unit < NANOSECONDS && *seconds / unit >= TIME_LIMIT;)
            unit *= 1000;
    *seconds /= unit;
    return *seconds < TIME_LIMIT;
}

bool cell_duration(const char *cell, char delimiter, double unit, double *seconds)
{
    const char *rest = read_number(cell, delimiter, seconds);
    char joined[CELL_LIMIT];
    int64_t nanoseconds;

    if (!rest)
        return false;
    if (!*rest) {
        *seconds /= unit;
        return *seconds < TIME_LIMIT;
    }
    if (snprintf(joined, sizeof joined, "%.9f%s", *seconds, rest + (*rest == ' ')) >= (int)sizeof joined ||
        !parse_duration(joined, &nanoseconds))
        return false;
    *seconds = (double)nanoseconds / NANOSECONDS;
    return true;
}

static bool is_rate_unit(const char *text)
{
    return streq(text, "req/s") || streq(text, "reqps") || streq(text, "rps") || streq(text, "ops/s");
}

bool cell_load(const char *cell, char delimiter, double *load)
{
    const char *rest = read_number(cell, delimiter, load);

    if (!rest)
        return false;
    rest += *rest == ' ';
    if (*rest == 'K') {
        *load *= 1000;
        rest += rest[1] == ' ' ? 2 : 1;
    }
    return (!*rest || is_rate_unit(rest)) && *load <= LOAD_LIMIT;
}

bool cell_is_rate(const char *cell)
{
    const char *space = strrchr(cell, ' ');

    return space && is_rate_unit(space + 1);
}
