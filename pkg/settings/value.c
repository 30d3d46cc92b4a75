/* Reading one value of each type, and saying what would have been valid. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/parse.h"
#include "settings/service_bounds.h"
#include "settings/signals.h"
#include "settings/table.h"

#define LONGEST_STEP_PERIOD HOUR

/* Room for a number that is only part of a value. */
struct part {
    char text[64];
};

static bool copy_part(struct part *part, const char *text, size_t length)
{
    if (length >= sizeof part->text)
        return false;
    memcpy(part->text, text, length);
    part->text[length] = '\0';
    return true;
}

static bool read_integer(const char *text, double *number)
{
    int32_t integer;
    if (!parse_int32(text, &integer))
        return false;
    *number = integer;
    return true;
}

static bool read_percent(const char *text, double *number)
{
    struct part part;
    size_t length = strlen(text);
    return copy_part(&part, text, length - (length && text[length - 1] == '%')) &&
           parse_float(part.text, number);
}

/* Rounds away from zero, so that a nanosecond stays on its side of a range's end. */
static bool read_duration(const char *text, bool whole_seconds, double *number)
{
    int64_t nanoseconds;
    if (!parse_duration(text, &nanoseconds) ||
        (whole_seconds && nanoseconds % (SECOND * NANOSECONDS_PER_MSEC)))
        return false;
    int64_t rest = nanoseconds % NANOSECONDS_PER_MSEC;
    msec duration = nanoseconds / NANOSECONDS_PER_MSEC + (rest > 0) - (rest < 0);
    *number = (double)duration;
    return true;
}

static bool read_class(const char *text, enum setting_place place, double *number)
{
    static const char reserved[] = ".knative.dev";
    size_t length = strlen(text);
    if (place != ON_REVISION) {
        for (; isspace((unsigned char)*text); length--)
            text++;
        while (length && isspace((unsigned char)text[length - 1]))
            length--;
    }
    bool kpa = length == strlen(KPA_CLASS) && has_prefix(text, KPA_CLASS);
    *number = kpa ? CLASS_KPA : CLASS_OTHER;
    return kpa || place != ON_REVISION || streq(text, HPA_CLASS) || length < strlen(reserved) ||
           !streq(text + length - strlen(reserved), reserved);
}

static bool read_signals(const char *text, double *number, struct err *err)
{
    struct signal_list *list = signal_list_parse(text, err);
    if (!list)
        return false;
    *number = (double)list->count;
    signal_list_free(list);
    return true;
}

static bool read_step(const char *text, struct setting_value *value)
{
    if (streq(text, "off"))
        return true;
    const char *slash = strchr(text, '/');
    struct part amount;
    double period;
    if (!slash || !copy_part(&amount, text, (size_t)(slash - text)) ||
        !read_duration(slash + 1, true, &period))
        return false;
    value->time = (msec)period;
    value->percent = strchr(amount.text, '%');
    bool amount_valid = value->percent ? read_percent(amount.text, &value->number) && value->number <= 100
                                       : read_integer(amount.text, &value->number);
    return amount_valid && value->number > 0 && value->time > 0 && value->time <= LONGEST_STEP_PERIOD;
}

static bool read_goal(const char *text, struct setting_value *value)
{
    struct wait_goal goal = {0};
    if (strcasecmp(text, "off") != 0 && !wait_goal_parse(text, &goal))
        return false;
    value->number = goal.share;
    value->time = goal.within;
    return true;
}

static bool read_portion(const char *text, struct setting_value *value)
{
    struct part amount;
    size_t length = strlen(text);
    value->percent = length && text[length - 1] == '%';
    return copy_part(&amount, text, length - value->percent) && read_integer(amount.text, &value->number);
}

static bool read_count_until(const char *text, const char *unit, struct setting_value *value)
{
    static const char until[] = " until ";
    const char *end = strstr(text, until);
    size_t digits = strspn(text, "+-" DIGITS);
    struct part count;
    value->time = NEVER;
    return has_prefix(text + digits, unit) &&
           text + digits + strlen(unit) == (end ? end : strchr(text, '\0')) &&
           copy_part(&count, text, digits) && read_integer(count.text, &value->number) &&
           (!end || parse_timestamp(end + strlen(until), &value->time));
}

static bool read_standby(const char *text, struct setting_value *value)
{
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz-." DIGITS);
    return length > 0 && length <= LONGEST_REVISION_NAME && text[length] == '=' &&
           read_count_until(text + length + 1, "%", value);
}

static bool read_value(enum setting_type type, enum setting_place place, const char *text,
                       struct setting_value *value)
{
    bool yes = false;
    switch (type) {
    case TYPE_BOOL:
        if (!parse_bool(text, &yes))
            return false;
        value->number = yes;
        return true;
    case TYPE_INTEGER:
        return read_integer(text, &value->number);
    case TYPE_NUMBER:
        return parse_float(text, &value->number);
    case TYPE_PERCENT:
        return read_percent(text, &value->number);
    case TYPE_DURATION:
    case TYPE_SECONDS:
        return read_duration(text, type == TYPE_SECONDS, &value->number);
    case TYPE_CLASS:
        return read_class(text, place, &value->number);
    case TYPE_METRIC:
        yes = streq(text, "rps");
        value->number = yes ? METRIC_RPS : METRIC_CONCURRENCY;
        return yes || streq(text, "concurrency");
    case TYPE_SIGNALS:
        return read_signals(text, &value->number, &(struct err){0});
    case TYPE_PORT:
        return read_integer(text, &value->number) && signals_port_is_valid((int32_t)value->number);
    case TYPE_PATH:
        return signals_path_is_valid(text);
    case TYPE_ALGORITHM:
        yes = streq(text, "weighted-exponential") || streq(text, "weightedExponential");
        value->number = yes ? AVERAGE_WEIGHTED : AVERAGE_LINEAR;
        return yes || streq(text, "linear") || !*text;
    case TYPE_STEP:
        return read_step(text, value);
    case TYPE_GOAL:
        return read_goal(text, value);
    case TYPE_ROLLOUT:
        yes = strcasecmp(text, "warm") == 0;
        value->number = yes;
        return yes || strcasecmp(text, "off") == 0;
    case TYPE_PORTION:
        return read_portion(text, value);
    case TYPE_COUNT_UNTIL:
        return read_count_until(text, "", value);
    case TYPE_STANDBY:
        return read_standby(text, value);
    case TYPE_SCHEDULE:
        break;
    }
    return false;
}

static bool in_range(const struct setting_range *range, double number)
{
    return (range->or_minus_one && number == -1) ||
           ((range->above_low ? number > range->low : number >= range->low) &&
            (range->below_high ? number < range->high : number <= range->high));
}

bool setting_parse(int row, enum setting_place place, const char *text, struct setting_value *value)
{
    struct setting_value read = {0};
    if (!read_value(setting_table[row].type, place, text, &read) ||
        !in_range(&setting_table[row].keys[place].range, read.number))
        return false;
    *value = read;
    return true;
}

static struct time_text format_limit(enum setting_type type, double limit)
{
    if (type == TYPE_DURATION || type == TYPE_SECONDS)
        return format_duration((msec)limit);
    struct time_text out;
    snprintf(out.text, sizeof out.text, "%g", limit);
    return out;
}

static void put_range(struct buf *out, enum setting_type type, const struct setting_range *range)
{
    if (isinf(range->low))
        return;
    const char *before = range->above_low ? "above" : isinf(range->high) ? "of" : "from";
    buf_printf(out, " %s %s", before, format_limit(type, range->low).text);
    if (!isinf(range->high)) {
        const char *between = range->below_high ? "to under" : range->above_low ? "and up to" : "to";
        buf_printf(out, " %s %s", between, format_limit(type, range->high).text);
    } else if (!range->above_low) {
        buf_puts(out, " or more");
    }
    if (range->or_minus_one)
        buf_puts(out, ", or -1");
}

void setting_put_valid(struct buf *out, int row, enum setting_place place)
{
    static const struct {
        const char *before_range, *after_range;
    } phrases[] = {
        [TYPE_BOOL] = {"true or false", ""},
        [TYPE_INTEGER] = {"a whole number", ""},
        [TYPE_NUMBER] = {"a number", ""},
        [TYPE_PERCENT] = {"a percentage", ""},
        [TYPE_DURATION] = {"a duration", ""},
        [TYPE_SECONDS] = {"a duration", " in whole seconds"},
        [TYPE_CLASS] = {"an autoscaler class", ""},
        [TYPE_METRIC] = {"concurrency or rps", ""},
        [TYPE_SIGNALS] = {"up to 8 of NAME=TARGET, with ; between them", ""},
        [TYPE_PORT] = {"a port other than queue-proxy's 8012, 8013, 8022 and 8112", ""},
        [TYPE_PATH] = {"a URL path that starts with / and has no spaces", ""},
        [TYPE_ALGORITHM] = {"linear or weighted-exponential", ""},
        [TYPE_STEP] = {"PODS/PERIOD or PERCENT%/PERIOD with a period from 1s to 1h, or off", ""},
        [TYPE_GOAL] = {WAIT_GOAL_FORM ", or off", ""},
        [TYPE_ROLLOUT] = {"warm or off", ""},
        [TYPE_PORTION] = {"a whole number", ", alone or followed by %"},
        [TYPE_COUNT_UNTIL] = {"a whole number", ", alone or followed by until and an RFC 3339 time"},
        [TYPE_STANDBY] = {"REVISION=PERCENT% with a percentage",
                          ", alone or followed by until and an RFC 3339 time"},
        [TYPE_SCHEDULE] = {"windows of DAYS HH:MM-HH:MM ZONE min=N max=N, with ; between them", ""},
    };
    _Static_assert(COUNT_OF(phrases) == TYPE_SCHEDULE + 1, "each type has a phrase");
    enum setting_type type = setting_table[row].type;
    buf_puts(out, phrases[type].before_range);
    put_range(out, type, &setting_table[row].keys[place].range);
    buf_puts(out, phrases[type].after_range);
}

struct err setting_complaint(int row, enum setting_place place, const char *text)
{
    struct err complaint;
    struct buf valid = {0};
    if (setting_table[row].type == TYPE_SIGNALS && !read_signals(text, &(double){0}, &complaint))
        return complaint;
    setting_put_valid(&valid, row, place);
    err_set(&complaint, "\"%.100s\" is not %s (such as \"%s\")", text, buf_text(&valid),
            setting_table[row].example);
    buf_free(&valid);
    return complaint;
}
