#include "check/scalar.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "base/yaml.h"

static bool is_one_of(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (streq(text, words[i]))
            return true;
    return false;
}

/* 0x, 0o or 0b gives the base, and a leading zero alone means octal. */
static bool read_integer(const char *text, double *number)
{
    const char *digits = text + (*text == '+' || *text == '-');
    int letter = *digits == '0' ? tolower((unsigned char)digits[1]) : 0;
    int marked = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
    int base = marked ? marked : *digits == '0' ? 8 : 10;
    char *end;

    digits += marked ? 2 : 0;
    if (!isxdigit((unsigned char)*digits) || strpbrk(digits, "xX"))
        return false;
    errno = 0;
    *number = (*text == '-' ? -1 : 1) * (double)strtoull(digits, &end, base);
    return !*end && !errno;
}

static bool read_decimal(const char *text, double *number)
{
    char *end;

    *number = strtod(text, &end);
    return end > text && !*end && !text[strspn(text, "0123456789+-.eE")] && isfinite(*number);
}

static bool read_number(const char *text, double *number)
{
    static const char *const NOT_FINITE[] = {".nan",  ".NaN",  ".NAN",  ".inf",  ".Inf",  ".INF",
                                             "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF"};

    *number = INFINITY;
    if (is_one_of(text, NOT_FINITE, COUNT_OF(NOT_FINITE)))
        return true;
    if (!*text || !strchr("0123456789+-.", *text))
        return false;

    char *plain = xstrdup(text), *end = plain;

    for (const char *at = text; *at; at++)
        if (*at != '_')
            *end++ = *at;
    *end = '\0';

    bool is_number = read_integer(plain, number) || read_decimal(plain, number);

    free(plain);
    return is_number;
}

enum scalar_type scalar_resolve(const cJSON *node, double *number)
{
    static const char *const BOOLEANS[] = {"y",    "Y",    "yes",  "Yes",   "YES",   "on",   "On",  "ON",
                                           "n",    "N",    "no",   "No",    "NO",    "off",  "Off", "OFF",
                                           "true", "True", "TRUE", "false", "False", "FALSE"};

    if (!yaml_is_bare(node))
        return SCALAR_STRING;
    if (is_one_of(json_text(node), BOOLEANS, COUNT_OF(BOOLEANS)))
        return SCALAR_BOOLEAN;
    return read_number(json_text(node), number) ? SCALAR_NUMBER : SCALAR_STRING;
}
