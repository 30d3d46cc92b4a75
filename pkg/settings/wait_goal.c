#include "settings/wait_goal.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/mem.h"
#include "base/parse.h"

static void skip_space(const char **at)
{
    while (isspace((unsigned char)**at))
        (*at)++;
}

static bool take_word(const char **at, const char *word)
{
    skip_space(at);
    if (strncasecmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    return true;
}

/* Appends the digits at `at`, with a point for a decimal comma. */
static bool take_number(const char **at, char *out, size_t size)
{
    skip_space(at);
    size_t used = strlen(out), length = strspn(*at, "0123456789.,");
    if (!length || used + length >= size)
        return false;
    snprintf(out + used, size - used, "%.*s", (int)length, *at);
    *at += length;

    char *comma = strchr(out, ',');
    if (comma)
        *comma = '.';
    return !comma || strlen(comma + 1) != 3; /* 1,000 may be one or a thousand */
}

static bool take_percentage(const char **at, double *percentage)
{
    char number[32] = "";
    bool percentile = take_word(at, "p");
    return take_number(at, number, sizeof number) && (percentile || take_word(at, "%")) &&
           parse_float(number, percentage);
}

static bool take_link(const char **at)
{
    static const char *const links[] = {"within", "in", "under", "<=", "<"};
    for (size_t i = 0; i < COUNT_OF(links); i++)
        if (take_word(at, links[i]))
            return true;
    return false;
}

/* Returns Go's spelling of the unit, or NULL. */
static const char *take_unit(const char **at)
{
    static const struct {
        const char *typed, *go;
    } units[] = {
        {"milliseconds", "ms"}, {"millisecond", "ms"}, {"ms", "ms"}, {"minutes", "m"}, {"minute", "m"},
        {"mins", "m"},          {"min", "m"},          {"m", "m"},   {"seconds", "s"}, {"second", "s"},
        {"secs", "s"},          {"sec", "s"},          {"s", "s"},   {"hour", "h"},    {"h", "h"}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (take_word(at, units[i].typed))
            return units[i].go;
    return NULL;
}

static bool read_wait(const char *at, int64_t *nanoseconds)
{
    char duration[64] = "";
    do {
        const char *unit = take_number(&at, duration, sizeof duration - strlen("ms")) ? take_unit(&at) : NULL;
        if (!unit)
            return false;
        memcpy(duration + strlen(duration), unit, strlen(unit) + 1);
        skip_space(&at);
    } while (*at);
    return parse_duration(duration, nanoseconds);
}

bool wait_goal_parse(const char *text, struct wait_goal *goal)
{
    double percentage;
    int64_t nanoseconds;
    if (!take_percentage(&text, &percentage) || !take_link(&text) || !read_wait(text, &nanoseconds))
        return false;
    msec within = nanoseconds / NANOSECONDS_PER_MSEC;
    /* Under 1, a fraction was probably meant. */
    if (percentage < 1 || percentage >= 100 || within < 1 || within > HOUR)
        return false;
    *goal = (struct wait_goal){percentage / 100, within};
    return true;
}

struct time_text wait_goal_format(struct wait_goal goal)
{
    struct time_text out;
    snprintf(out.text, sizeof out.text, "%.10g%% within %.20s", goal.share * 100,
             format_duration(goal.within).text);
    return out;
}
