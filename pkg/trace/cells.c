#include "trace/cells.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/parse.h"
#include "base/quantity.h"

#define CELL_LIMIT 64
#define LOAD_LIMIT 1e9
#define NANOSECONDS 1e9

bool cell_is_missing(const char *cell)
{
    static const char *const WORDS[] = {"null", "nan", "undefined", "n/a", "na", "#n/a", "-"};

    if (isdigit((unsigned char)*cell))
        return false;
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (strcasecmp(cell, WORDS[i]) == 0)
            return true;
    return !*cell;
}

/* The length of the mark between groups of thousands at `at`, or 0. */
static size_t group_mark(const char *at, char decimal)
{
    static const char *const MARKS[] = {",", ".", " ", "'", "\u00a0", "\u202f"};

    for (size_t i = 0; *at && *at != decimal && i < COUNT_OF(MARKS); i++)
        if (has_prefix(at, MARKS[i]) && strspn(at + strlen(MARKS[i]), DIGITS) == 3)
            return strlen(MARKS[i]);
    return 0;
}

/* Such as 1,250: up to three digits, one mark, and three more. */
static bool is_ambiguous(const char *cell, char mark)
{
    size_t whole = strspn(cell, DIGITS);

    return cell[whole] == mark && whole >= 1 && whole <= 3 && *cell != '0' &&
           strspn(cell + whole + 1, DIGITS ".,") == 3 && strspn(cell + whole + 1, DIGITS) == 3;
}

/* Returns 0 if it cannot be told. Countries with a decimal comma put semicolons between cells. */
static char decimal_mark(const char *cell, struct notation notation)
{
    if (notation.options->decimal != DECIMAL_UNSAID)
        return notation.options->decimal == DECIMAL_COMMA ? ',' : '.';

    const char *comma = strchr(cell, ','), *point = strchr(cell, '.');

    if (!comma)
        return point && strchr(point + 1, '.') ? ',' : '.';
    if (point)
        return comma > point ? ',' : '.';
    if (strchr(comma + 1, ','))
        return '.';
    return notation.delimiter == ';' || !is_ambiguous(cell, ',') ? ',' : '\0';
}

bool cell_may_be_thousands(const char *cell, struct notation notation)
{
    return notation.delimiter == ';' && notation.options->decimal == DECIMAL_UNSAID &&
           is_ambiguous(cell, '.');
}

/* Most cells are like 12.5, and strtod would take half of the time to read a trace. Up to 15 digits and a
 * power of ten are both exact, so their quotient is what strtod gives. Returns the cell's end, or NULL. */
static const char *read_plain_number(const char *cell, double *number)
{
    int64_t digits = 0, scale = 1;
    int count = 0;
    bool fraction = false;

    for (; *cell; cell++) {
        if (*cell == '.' && !fraction) {
            fraction = true;
            continue;
        }
        if (*cell < '0' || *cell > '9' || ++count > DBL_DIG)
            return NULL;
        digits = 10 * digits + (*cell - '0');
        scale *= fraction ? 10 : 1;
    }
    *number = (double)digits / (double)scale;
    return count > 0 ? cell : NULL;
}

static const char *read_any_number(const char *cell, struct notation notation, double *number)
{
    char text[CELL_LIMIT], *end, decimal = decimal_mark(cell, notation);
    size_t length = 0, whole = strspn(cell, DIGITS);
    bool grouped = whole >= 1 && whole <= 3 && *cell != '0';

    for (; decimal && length + 1 < sizeof text; cell++) {
        cell += grouped && !isdigit((unsigned char)*cell) ? group_mark(cell, decimal) : 0;
        if (*cell != decimal && !isdigit((unsigned char)*cell) && !(*cell && strchr("+-eE", *cell)))
            break;
        grouped &= *cell != decimal;
        text[length++] = *cell == decimal ? '.' : *cell;
    }
    text[length] = '\0';
    *number = strtod(text, &end);
    return length > 0 && !*end && isfinite(*number) && *number >= 0 ? cell : NULL;
}

/* Reads the number that the cell starts with, and returns what follows it, or NULL. */
static const char *read_number(const char *cell, struct notation notation, double *number)
{
    const char *end = notation.options->decimal == DECIMAL_COMMA ? NULL : read_plain_number(cell, number);

    return end ? end : read_any_number(cell, notation, number);
}

/* What may follow the seconds: a fraction, and a zone. Without a zone it is UTC. */
static bool read_fraction_and_offset(const char *at, double *seconds)
{
    struct tm zone = {0};
    double weight = 1;

    *seconds = 0;
    if ((*at == '.' || *at == ',') && isdigit((unsigned char)at[1])) {
        for (at++; isdigit((unsigned char)*at); at++)
            *seconds += (*at - '0') * (weight /= 10);
    }
    at += *at == ' ';
    if (!*at || streq(at, "UTC") || streq(at, "GMT") || strcasecmp(at, "Z") == 0)
        return true;
    at = strptime(at, "%z", &zone);
    *seconds -= (double)zone.tm_gmtoff;
    return at && !*at;
}

static bool read_date_as(const char *cell, const char *format, double *seconds)
{
    struct tm given = {.tm_year = 70, .tm_mday = 1};
    const char *rest = strptime(cell, format, &given);
    struct tm carried = given;

    if (!rest || !read_fraction_and_offset(rest, seconds))
        return false;
    *seconds += (double)(timegm(&carried) - given.tm_gmtoff);
    /* timegm carries a 30 February over into March. */
    return carried.tm_mday == given.tm_mday && *seconds >= 0 && *seconds < TIME_LIMIT;
}

/* The spellings in which the day and the month cannot be mistaken for each other. */
static bool read_date(const char *cell, double *seconds)
{
    static const char *const FORMATS[] = {
        "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y/%m/%d %H:%M:%S", "%Y/%m/%dT%H:%M:%S",
        "%d.%m.%Y %H:%M:%S", "%d %b %Y %H:%M:%S", "%d/%b/%Y:%H:%M:%S", "%Y-%m-%d %H:%M",
        "%Y-%m-%dT%H:%M",    "%Y/%m/%d %H:%M",    "%d.%m.%Y %H:%M",    "%d %b %Y %H:%M",
    };

    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (read_date_as(cell, FORMATS[i], seconds))
            return true;
    return false;
}

/* strptime and timegm are slow, so they run once for each minute of a log. */
static bool read_date_after(const char *cell, struct last_minute *last, double *seconds)
{
    const size_t length = sizeof last->text - 1;

    if (strnlen(cell, length + 2) < length + 2 || cell[length - 1] != ':' || cell[length - 4] != ':' ||
        !isdigit((unsigned char)cell[length]) || cell[length] > '5' ||
        !isdigit((unsigned char)cell[length + 1]))
        return read_date(cell, seconds);
    if (memcmp(cell, last->text, length) != 0) {
        char whole[sizeof last->text + 2];

        snprintf(whole, sizeof whole, "%.*s00", (int)length, cell);
        *last->text = '\0';
        if (!read_date(whole, &last->start))
            return false;
        memcpy(last->text, cell, length);
    }
    if (!read_fraction_and_offset(cell + length + 2, seconds))
        return false;
    *seconds += last->start + 10 * (cell[length] - '0') + (cell[length + 1] - '0');
    return *seconds >= 0;
}

bool cell_time(const char *cell, struct notation notation, struct last_minute *last, double *seconds)
{
    if (notation.options->time_format)
        return read_date_as(cell, notation.options->time_format, seconds);

    const char *rest = strchr(cell, ':') ? NULL : read_number(cell, notation, seconds);
    double unit = notation.options->time_unit;

    if (!rest || *rest)
        return read_date_after(cell, last, seconds);
    if (unit == 0)
        for (unit = 1; unit < NANOSECONDS && *seconds / unit >= TIME_LIMIT;)
            unit *= 1000;
    *seconds /= unit;
    return *seconds < TIME_LIMIT;
}

bool cell_duration(const char *cell, struct notation notation, double *seconds)
{
    const char *rest = read_number(cell, notation, seconds);
    char joined[CELL_LIMIT];
    int64_t nanoseconds;

    if (!rest)
        return false;
    if (!*rest) {
        *seconds /= fmax(1, notation.options->duration_unit);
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

bool cell_load(const char *cell, struct notation notation, double *load)
{
    const char *rest = read_number(cell, notation, load);

    if (!rest)
        return false;
    rest += *rest == ' ';
    if (*rest == 'K') {
        *load *= 1000;
        rest += rest[1] == ' ' ? 2 : 1;
    }
    return (!*rest || is_rate_unit(rest)) && *load <= LOAD_LIMIT;
}

bool cell_signal(const char *cell, struct notation notation, const struct signal_spec *signal, double *value,
                 struct err *err)
{
    size_t length = strlen(cell);
    char *number = xstrndup(cell, length - (signal->of_request && length && cell[length - 1] == '%'));
    bool ok = cell_load(number, notation, value) || (parse_quantity(number, value) && *value >= 0);

    free(number);
    if (cell_is_missing(cell))
        *value = NAN;
    else if (!ok)
        return err_set(err, "%.100s: \"%.60s\" is not a number or quantity from 0 up%s", signal->name, cell,
                       strchr(cell, '%')   ? "; a percentage needs a target that is one"
                       : strchr(cell, ',') ? "; --decimal-mark point or comma says what its comma means"
                                           : "");
    return true;
}

bool cell_is_rate(const char *cell)
{
    const char *space = strrchr(cell, ' ');

    return space && is_rate_unit(space + 1);
}
