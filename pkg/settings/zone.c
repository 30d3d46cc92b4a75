#include "settings/zone.h"

#include <ctype.h>
#include <stdio.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-"

enum { LARGEST_FILE = 65536, LONGEST_NAME = 64, LARGEST_OFFSET = 26 * 3600, HEADER_SIZE = 44, TYPE_SIZE = 6 };

/* One offset from UTC, and the time at which it ends. */
struct span {
    int64_t until;
    int32_t offset;
};

/* When clocks change each year: on that weekday of that week, where 5 is the last. */
struct yearly_change {
    int32_t month, week, weekday, local_time;
};

struct zone {
    /* The file's closing rule, which holds after its last span. A "slim" file has little else. */
    int32_t standard, daylight;
    bool has_daylight;
    struct yearly_change to_daylight, to_standard;
    size_t count;
    struct span spans[];
};

static bool read_number(const char **at, int32_t least, int32_t most, int32_t *number)
{
    if (!isdigit((unsigned char)**at))
        return false;
    for (*number = 0; isdigit((unsigned char)**at) && *number <= most; (*at)++)
        *number = *number * 10 + (**at - '0');
    return *number >= least && *number <= most;
}

static bool skip(const char **at, char expected)
{
    bool there = **at == expected;
    *at += there;
    return there;
}

/* [+-]h[:m[:s]] */
static bool read_clock(const char **at, int32_t most_hours, int32_t *time)
{
    int32_t hours, minutes = 0, seconds = 0, sign = !skip(at, '+') && skip(at, '-') ? -1 : 1;
    if (!read_number(at, 0, most_hours, &hours) || (skip(at, ':') && !read_number(at, 0, 59, &minutes)) ||
        (skip(at, ':') && !read_number(at, 0, 59, &seconds)))
        return false;
    *time = sign * (hours * 3600 + minutes * 60 + seconds);
    return true;
}

/* POSIX counts offsets westwards. */
static bool read_offset(const char **at, int32_t *offset)
{
    if (!read_clock(at, 24, offset))
        return false;
    *offset = -*offset;
    return true;
}

static void skip_abbreviation(const char **at)
{
    if (skip(at, '<')) {
        *at += strcspn(*at, ">");
        skip(at, '>');
        return;
    }
    while (isalpha((unsigned char)**at))
        (*at)++;
}

/* ,Mmonth.week.day[/time]. No zone's lasting rule uses POSIX's other forms. */
static bool read_change(const char **at, struct yearly_change *change)
{
    change->local_time = 2 * 3600;
    return skip(at, ',') && skip(at, 'M') && read_number(at, 1, 12, &change->month) && skip(at, '.') &&
           read_number(at, 1, 5, &change->week) && skip(at, '.') && read_number(at, 0, 6, &change->weekday) &&
           (!skip(at, '/') || read_clock(at, 167, &change->local_time));
}

/* Such as CET-1CEST,M3.5.0,M10.5.0/3 between newlines. An empty rule keeps the last offset. */
static bool read_rule(struct zone *zone, const char *at)
{
    if (!skip(&at, '\n'))
        return false;
    if (*at == '\n')
        return true;
    skip_abbreviation(&at);
    if (!read_offset(&at, &zone->standard))
        return false;
    if (*at == '\n')
        return true;
    zone->has_daylight = true;
    zone->daylight = zone->standard + 3600;
    skip_abbreviation(&at);
    return (*at == ',' || read_offset(&at, &zone->daylight)) && read_change(&at, &zone->to_daylight) &&
           read_change(&at, &zone->to_standard) && *at == '\n';
}

static uint64_t big_endian(const unsigned char *bytes, size_t size)
{
    uint64_t number = 0;
    while (size--)
        number = number << 8 | *bytes++;
    return number;
}

/* A file has two: the old one with 4-byte times, then one with 8-byte times. */
struct block {
    const unsigned char *times, *type_indexes, *types, *end;
    size_t time_count, type_count;
};

static bool read_block(struct block *block, const unsigned char *at, const unsigned char *end,
                       size_t time_size)
{
    enum { UTC_FLAGS, STANDARD_FLAGS, LEAP_SECONDS, TIMES, TYPES, CHARACTERS, COUNTS };
    uint64_t counts[COUNTS];
    if (end - at < HEADER_SIZE || memcmp(at, "TZif", 4) != 0)
        return false;
    for (size_t i = 0; i < COUNTS; i++)
        counts[i] = big_endian(at + 20 + 4 * i, 4);
    uint64_t size = HEADER_SIZE + counts[TIMES] * (time_size + 1) + counts[TYPES] * TYPE_SIZE +
                    counts[CHARACTERS] + counts[STANDARD_FLAGS] + counts[UTC_FLAGS];
    if (counts[LEAP_SECONDS] || !counts[TYPES] || size > (uint64_t)(end - at))
        return false;
    *block = (struct block){.times = at + HEADER_SIZE,
                            .end = at + size,
                            .time_count = counts[TIMES],
                            .type_count = counts[TYPES]};
    block->type_indexes = block->times + block->time_count * time_size;
    block->types = block->type_indexes + block->time_count;
    return true;
}

static bool read_spans(struct zone *zone, const struct block *block)
{
    for (size_t i = 0;; i++) {
        size_t type = i ? block->type_indexes[i - 1] : 0;
        if (type >= block->type_count)
            return false;
        int32_t offset = (int32_t)big_endian(block->types + type * TYPE_SIZE, 4);
        if (offset < -LARGEST_OFFSET || offset > LARGEST_OFFSET)
            return false;
        if (i == block->time_count) {
            zone->standard = offset;
            return true;
        }
        zone->spans[zone->count++] = (struct span){(int64_t)big_endian(block->times + 8 * i, 8), offset};
        if (i && zone->spans[i].until <= zone->spans[i - 1].until)
            return false;
    }
}

struct zone *zone_parse(const void *tzif, size_t length)
{
    const unsigned char *end = (const unsigned char *)tzif + length;
    struct block old, block;
    if (!read_block(&old, tzif, end, 4) || !read_block(&block, old.end, end, 8))
        return NULL;
    struct zone *zone = xcalloc(1, sizeof *zone + block.time_count * sizeof *zone->spans);
    char *rule = xstrndup((const char *)block.end, (size_t)(end - block.end));
    if (!read_spans(zone, &block) || !read_rule(zone, rule)) {
        free(zone);
        zone = NULL;
    }
    free(rule);
    return zone;
}

static struct zone *read_file(const char *folder, const char *name)
{
    char *path = xasprintf("%s/%s", folder, name);
    FILE *file = fopen(path, "rbe");
    free(path);
    if (!file)
        return NULL;
    char *bytes = xcalloc(LARGEST_FILE, 1);
    struct zone *zone = zone_parse(bytes, fread(bytes, 1, LARGEST_FILE, file));
    free(bytes);
    fclose(file);
    return zone;
}

struct zone *zone_load(const char *name, struct err *err)
{
    if (streq(name, "UTC"))
        return xcalloc(1, sizeof(struct zone));
    const char *folder = getenv("TZDIR");
    if (!folder || !*folder)
        folder = "/usr/share/zoneinfo";
    /* No dot and no leading slash can leave the folder. A capital rules out its link to /etc/localtime. */
    bool plain =
        isupper((unsigned char)*name) && !name[strspn(name, NAME_CHARACTERS)] && strlen(name) <= LONGEST_NAME;
    struct zone *zone = plain ? read_file(folder, name) : NULL;
    if (!zone)
        err_set(err, "\"%.64s\" is not a time zone in %s, such as Europe/Berlin or UTC", name, folder);
    return zone;
}

void zone_free(struct zone *zone)
{
    free(zone);
}

/* Days from 1970 to the first of a month, which may be 13. Counting from March puts the leap day last. */
static int64_t first_of_month(int64_t year, int month)
{
    year -= month <= 2;
    return year * 365 + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 - 719468;
}

static int64_t change_time(const struct yearly_change *change, int64_t year, int32_t offset_before)
{
    int64_t day = first_of_month(year, change->month);
    day += (change->weekday - weekday_of(day) + 7) % 7 + 7 * (change->week - 1);
    if (day >= first_of_month(year, change->month + 1))
        day -= 7;
    return day * SECONDS_PER_DAY + change->local_time - offset_before;
}

static struct span span_by_rule(const struct zone *zone, int64_t time)
{
    struct span span = {INT64_MAX, zone->standard};
    int64_t rough_year = 1970 + day_of(time) * 400 / 146097;
    for (int64_t year = rough_year - 1; zone->has_daylight && year <= rough_year + 2; year++) {
        struct span ends[] = {{change_time(&zone->to_daylight, year, zone->standard), zone->standard},
                              {change_time(&zone->to_standard, year, zone->daylight), zone->daylight}};
        for (size_t i = 0; i < COUNT_OF(ends); i++)
            if (ends[i].until > time && ends[i].until < span.until)
                span = ends[i];
    }
    return span;
}

static struct span span_at(const struct zone *zone, int64_t time)
{
    size_t low = 0, high = zone->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (zone->spans[middle].until > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low < zone->count ? zone->spans[low] : span_by_rule(zone, time);
}

int64_t zone_local_time(const struct zone *zone, int64_t time)
{
    return time + span_at(zone, time).offset;
}

int64_t zone_first_moment(const struct zone *zone, int64_t local)
{
    for (int64_t time = local - LARGEST_OFFSET;;) {
        struct span span = span_at(zone, time);
        if (local - span.offset < span.until)
            return MAX(time, local - span.offset);
        time = span.until;
    }
}
