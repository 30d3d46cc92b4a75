#include "settings/zone.h"

#include <ctype.h>
#include <glib.h>

#include "base/env.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-"

enum { LONGEST_NAME = 64 };

struct zone {
    GTimeZone *offsets;
};

/* By its path, since GLib would take a name such as UTC+2 for a POSIX rule, which counts westwards. */
static GTimeZone *read_file(const char *folder, const char *name)
{
    /* No dot and no leading slash can leave the folder. A capital rules out its link to /etc/localtime. */
    if (!isupper((unsigned char)*name) || name[strspn(name, NAME_CHARACTERS)] || strlen(name) > LONGEST_NAME)
        return NULL;
    /* GLib misreads a yearly rule whose standard time is the summer's, and only Ireland has one. Its clocks
     * show the same as London's, which a test checks against the installed files. */
    if (streq(name, "Europe/Dublin") || streq(name, "Eire"))
        name = "Europe/London";
    char *path = xasprintf("%s/%s", folder, name), *absolute = g_canonicalize_filename(path, NULL);
    GTimeZone *offsets = g_time_zone_new_identifier(absolute);
    g_free(absolute);
    free(path);
    return offsets;
}

struct zone *zone_load(const char *name, struct err *err)
{
    const char *folder = env_or("TZDIR", "/usr/share/zoneinfo");
    GTimeZone *offsets = streq(name, "UTC") ? g_time_zone_new_utc() : read_file(folder, name);
    if (!offsets) {
        err_set(err, "\"%.64s\" is not a time zone in %s, such as Europe/Berlin or UTC", name, folder);
        return NULL;
    }
    struct zone *zone = xcalloc(1, sizeof *zone);
    zone->offsets = offsets;
    return zone;
}

void zone_free(struct zone *zone)
{
    if (zone)
        g_time_zone_unref(zone->offsets);
    free(zone);
}

static int interval_at(const struct zone *zone, int64_t time)
{
    return g_time_zone_find_interval(zone->offsets, G_TIME_TYPE_UNIVERSAL, time);
}

int64_t zone_local_time(const struct zone *zone, int64_t time)
{
    return time + g_time_zone_get_offset(zone->offsets, interval_at(zone, time));
}

int64_t zone_first_moment(const struct zone *zone, int64_t local)
{
    gint64 shown = local; /* GLib moves a skipped time to the end of the jump */
    int interval = g_time_zone_adjust_time(zone->offsets, G_TIME_TYPE_STANDARD, &shown);
    /* Of a repeated time, it may have chosen the second. */
    int64_t earlier = shown - g_time_zone_get_offset(zone->offsets, MAX(interval - 1, 0));
    return interval_at(zone, earlier) < interval ? earlier
                                                 : shown - g_time_zone_get_offset(zone->offsets, interval);
}
