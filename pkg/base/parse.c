#include "base/parse.h"

#include <ctype.h>
#include <glib.h>
#include <math.h>
#include <strings.h>

#include "base/mem.h"

bool parse_bool(const char *text, bool *value)
{
    static const char *const spellings[] = {"0",     "1",    "f",     "t",    "F",     "T",
                                            "false", "true", "False", "True", "FALSE", "TRUE"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (streq(text, spellings[i])) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

/* Skips a sign, and returns whether it was a minus. */
static bool read_sign(const char **at)
{
    return (**at == '+' || **at == '-') && *(*at)++ == '-';
}

/* Reads digits, perhaps none. Returns false when they pass `most`. */
static bool read_whole(const char **at, uint64_t most, uint64_t *whole)
{
    for (*whole = 0; isdigit((unsigned char)**at); (*at)++) {
        uint64_t digit = (uint64_t)(**at - '0');
        if (*whole > (most - digit) / 10)
            return false;
        *whole = *whole * 10 + digit;
    }
    return true;
}

bool parse_int32(const char *text, int32_t *value)
{
    gint64 number;
    if (!g_ascii_string_to_signed(text, 10, INT32_MIN, INT32_MAX, &number, NULL))
        return false;
    *value = (int32_t)number;
    return true;
}

/* Copies `text` without its underscores, each of which must stand between digits or after 0x. */
static bool drop_underscores(char *out, size_t size, const char *text, bool hex)
{
    const char *digits = hex ? DIGITS "abcdefABCDEF" : DIGITS;
    if (strlen(text) >= size)
        return false;
    for (const char *at = text; *at; at++) {
        if (*at != '_') {
            *out++ = *at;
            continue;
        }
        bool after_digit = at > text && (strchr(digits, at[-1]) || (hex && at == text + 2));
        if (!after_digit || !at[1] || !strchr(digits, at[1]))
            return false;
    }
    *out = '\0';
    return true;
}

bool parse_float(const char *text, double *value)
{
    double sign = read_sign(&text) ? -1 : 1;
    if (!isdigit((unsigned char)*text) && *text != '.') {
        if (strcasecmp(text, "inf") != 0 && strcasecmp(text, "infinity") != 0)
            return false;
        *value = sign * INFINITY;
        return true;
    }

    bool hex = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
    if (hex && !strpbrk(text, "pP"))
        return false;
    char plain[128], *end;
    if (strchr(text, '_')) {
        if (!drop_underscores(plain, sizeof plain, text, hex))
            return false;
        text = plain;
    }
    double number = strtod(text, &end);
    if (*end || isinf(number))
        return false;
    *value = sign * number;
    return true;
}

/* Returns the unit's nanoseconds, or 0. */
static uint64_t read_unit(const char **at)
{
    static const struct {
        const char *name;
        uint64_t size;
    } units[] = {{"s", 1000000000}, {"m", 60000000000}, {"h", 3600000000000}, {"ms", 1000000},
                 {"us", 1000},      {"\u00b5s", 1000},  {"\u03bcs", 1000},    {"ns", 1}};
    size_t length = strcspn(*at, DIGITS ".");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strlen(units[i].name) == length && has_prefix(*at, units[i].name)) {
            *at += length;
            return units[i].size;
        }
    }
    return 0;
}

/* Adds one number and its unit to `total`, which may not pass `most`. */
static bool add_term(const char **at, uint64_t most, uint64_t *total)
{
    bool has_digits = isdigit((unsigned char)(*at)[**at == '.']);
    uint64_t whole, fraction = 0;
    double scale = 1;
    if (!has_digits || !read_whole(at, most, &whole))
        return false;
    if (**at == '.') {
        for ((*at)++; isdigit((unsigned char)**at); (*at)++) {
            if (scale < 1e18) {
                fraction = fraction * 10 + (uint64_t)(**at - '0');
                scale *= 10;
            }
        }
    }
    uint64_t unit = read_unit(at);
    if (!unit || whole > most / unit)
        return false;
    uint64_t term = whole * unit + (uint64_t)((double)fraction * ((double)unit / scale));
    if (term > most - *total)
        return false;
    *total += term;
    return true;
}

bool parse_duration(const char *text, int64_t *nanoseconds)
{
    bool negative = read_sign(&text);
    uint64_t total = 0;
    if (!streq(text, "0")) {
        do {
            if (!add_term(&text, INT64_MAX, &total))
                return false;
        } while (*text);
    }
    *nanoseconds = negative ? -(int64_t)total : (int64_t)total;
    return true;
}
