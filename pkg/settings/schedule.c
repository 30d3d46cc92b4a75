#include "settings/schedule.h"

#include <strings.h>

#include "base/parse.h"
#include "settings/zone.h"

enum { WINDOW_LIMIT = 32 };

struct window {
    unsigned days; /* on which it opens; bit 0 is Sunday */
    int from, to;  /* seconds after that day's midnight, so `to` may pass 24 hours */
    int32_t min, max;
    char *zone_name; /* set in the window that owns `zone`; later ones borrow it */
    struct zone *zone;
};

struct schedule {
    size_t count;
    struct window windows[WINDOW_LIMIT];
};

/* A day's name, whole or in three letters; -1 for anything else. */
static int read_day(const char *text)
{
    static const char *const names[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                        "Thursday", "Friday", "Saturday"};
    for (int day = 0; day < 7; day++)
        if (strcasecmp(text, names[day]) == 0 || (strlen(text) == 3 && strncasecmp(text, names[day], 3) == 0))
            return day;
    return -1;
}

static bool read_days(struct window *window, char *list, struct err *err)
{
    while (list) {
        char *last_name = strsep(&list, ",");
        const char *first_name = strsep(&last_name, "-");
        int day = read_day(first_name), last = last_name ? read_day(last_name) : day;
        if (day < 0 || last < 0)
            return err_set(err, "\"%.40s\" is not a day; write days as in Mon-Fri or Sat,Sun",
                           day < 0 ? first_name : last_name);
        for (; day != last; day = (day + 1) % 7)
            window->days |= 1U << day;
        window->days |= 1U << last;
    }
    return true;
}

/* H:MM or HH:MM, up to 24:00. */
static bool read_time(const char **at, int *seconds)
{
    const char *text = *at;
    size_t colon = strspn(text, "0123456789");
    if (colon < 1 || colon > 2 || text[colon] != ':' || strspn(text + colon + 1, "0123456789") != 2)
        return false;
    long hours = strtol(text, NULL, 10), minutes = strtol(text + colon + 1, NULL, 10);
    *seconds = (int)(hours * 3600 + minutes * 60);
    *at += colon + 3;
    return minutes < 60 && *seconds <= SECONDS_PER_DAY;
}

static bool read_times(struct window *window, const char *text, struct err *err)
{
    const char *at = text;
    if (!read_time(&at, &window->from) || *at++ != '-' || !read_time(&at, &window->to) || *at ||
        window->from == SECONDS_PER_DAY)
        return err_set(err, "\"%.40s\" is not a span of time such as 08:00-18:00", text);
    if (window->from == window->to)
        return err_set(err, "\"%s\" could be no time or a whole day; a whole day is 00:00-24:00", text);
    if (window->to < window->from)
        window->to += SECONDS_PER_DAY;
    return true;
}

static bool read_zone(struct schedule *schedule, struct window *window, const char *name, struct err *err)
{
    for (const struct window *earlier = schedule->windows; earlier < window; earlier++) {
        if (earlier->zone_name && streq(earlier->zone_name, name)) {
            window->zone = earlier->zone;
            return true;
        }
    }
    window->zone_name = xstrdup(name);
    window->zone = zone_load(name, err);
    return window->zone;
}

static bool read_bound(struct window *window, const char *text, struct err *err)
{
    bool is_max = has_prefix(text, "max=");
    int32_t *bound = is_max ? &window->max : &window->min, count;
    if ((!is_max && !has_prefix(text, "min=")) || !parse_int32(text + strlen("min="), &count) ||
        count < is_max)
        return err_set(err, "\"%.40s\" is neither min=N with N of 0 or more, nor max=N with N of 1 or more",
                       text);
    if (*bound != NO_BOUND)
        return err_set(err, "it gives %.3s twice; is a semicolon missing?", text);
    *bound = count;
    return true;
}

static bool read_window(struct schedule *schedule, char *text, struct err *err)
{
    struct window *window = &schedule->windows[schedule->count++];
    window->min = window->max = NO_BOUND;
    char *rest, *words[4];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!(words[i] = strtok_r(i ? NULL : text, SPACE, &rest)))
            return err_set(err, "it needs days, times, a time zone, and min=N or max=N");
    if (!read_days(window, words[0], err) || !read_times(window, words[1], err) ||
        !read_zone(schedule, window, words[2], err))
        return false;
    for (const char *bound = words[3]; bound; bound = strtok_r(NULL, SPACE, &rest))
        if (!read_bound(window, bound, err))
            return false;
    return window->max == NO_BOUND || window->min <= window->max || err_set(err, "its min is above its max");
}

static bool read_windows(struct schedule *schedule, char *list, struct err *err)
{
    while (list) {
        char *text = strsep(&list, ";");
        if (!text[strspn(text, SPACE)])
            continue;
        if (schedule->count == WINDOW_LIMIT)
            return err_set(err, "it has more than the limit of %d windows", WINDOW_LIMIT);
        if (!read_window(schedule, text, err))
            return err_prefix(err, "window %zu", schedule->count);
    }
    return schedule->count || err_set(err, "it has no window");
}

struct schedule *schedule_parse(const char *text, struct err *err)
{
    struct schedule *schedule = xcalloc(1, sizeof *schedule);
    char *list = xstrdup(text);
    if (!read_windows(schedule, list, err)) {
        schedule_free(schedule);
        schedule = NULL;
    }
    free(list);
    return schedule;
}

void schedule_free(struct schedule *schedule)
{
    for (size_t i = 0; schedule && i < schedule->count; i++) {
        if (schedule->windows[i].zone_name)
            zone_free(schedule->windows[i].zone);
        free(schedule->windows[i].zone_name);
    }
    free(schedule);
}

/* Returns whether the window is open, and sets `edge` to when it next closes or opens. Its ends are turned
 * into moments first, so that it opens once on a night when the clocks go back. */
static bool is_open(const struct window *window, int64_t now, int64_t *edge)
{
    for (int64_t day = day_of(zone_local_time(window->zone, now)) - 1;; day++) {
        if (!(window->days >> weekday_of(day) & 1))
            continue;
        int64_t closes = zone_first_moment(window->zone, day * SECONDS_PER_DAY + window->to);
        if (closes <= now)
            continue;
        int64_t opens = zone_first_moment(window->zone, day * SECONDS_PER_DAY + window->from);
        *edge = opens <= now ? closes : opens;
        return opens <= now;
    }
}

void schedule_apply(const struct schedule *schedule, msec wall, struct service_bounds *bounds)
{
    int64_t now = wall / SECOND - (wall % SECOND < 0), edge;
    for (const struct window *window = schedule->windows; window < schedule->windows + schedule->count;
         window++) {
        bool open = is_open(window, now, &edge);
        bounds->next_change = MIN(bounds->next_change, edge * SECOND);
        if (open && window->min != NO_BOUND && !bounds->min_scheduled) {
            bounds->min = window->min;
            bounds->min_scheduled = true;
        }
        if (open && window->max != NO_BOUND && !bounds->max_scheduled) {
            bounds->max = window->max;
            bounds->max_scheduled = true;
        }
    }
}
