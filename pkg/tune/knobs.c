#include "tune/knobs.h"

#include <assert.h>

/* Larger counts of pods grow by an eighth, which reaches INT32_MAX in fewer than MOST_VALUES steps. A count
 * that is left out can only be had as a sum of several settings. */
#define EVERY_COUNT_UP_TO 48
#define MOST_VALUES UINT8_MAX
/* A window or delay must fit into the load this many times. A longer one only carries the first pods through
 * it, which says nothing about any other day. */
#define FEWEST_REPEATS 8

struct knob_row {
    enum setting setting;
    const char *values;  /* with spaces between them; NULL for counts of pods */
    int32_t fewest_pods; /* the first of those counts */
    bool swept;
    /* It bears on how many pods run, not only on whether one does. Without a containerConcurrency, no wait
     * shows what such a change does to the pods, so it is left alone. */
    bool sizes;
    bool remembers; /* its values are times for which past load keeps pods */
};

/* max-scale is not here: it is a budget or a backend's limit, and the owner's to set. */
static const struct knob_row KNOBS[] = {
    {SET_TARGET_UTILIZATION, "5 10 15 20 25 30 35 40 45 50 55 60 65 70 75 80 85 90 95 100", .sizes = true},
    {SET_STABLE_WINDOW, "6s 10s 20s 30s 1m 2m 5m 10m", .sizes = true, .remembers = true},
    {SET_PANIC_WINDOW, "2 5 10 20 50", .sizes = true},
    {SET_PANIC_THRESHOLD, "110 150 200 400 1000", .sizes = true},
    {SET_MIN_SCALE, .swept = true},
    {SET_INITIAL_SCALE, .fewest_pods = 1, .sizes = true},
    {SET_ACTIVATION_SCALE, .fewest_pods = 2, .sizes = true},
    {SET_SCALE_DOWN_DELAY, "0s 15s 30s 1m 2m 3m 5m 10m 15m 30m 1h", .swept = true, .remembers = true},
    {SET_RETENTION, "0s 30s 1m 2m 5m 10m 15m 30m 1h", .swept = true},
    {SET_KEEP_WARM, "0s 2h 4h 12h 24h", .swept = true},
    {SET_SPARE_SCALE, .sizes = true},
    {SET_MAX_UP_RATE, "1.2 1.5 2 4 1000", .sizes = true},
    {SET_SCALE_DOWN_STEP, "off 50%/30s 25%/30s 10%/30s", .sizes = true},
};

static_assert(COUNT_OF(KNOBS) <= MOST_KNOBS, "a candidate has a choice for each knob");

static void add_value(struct knobs *knobs, struct knob *knob, const char *value)
{
    assert(knob->count < MOST_VALUES);
    knob->values[knob->count++] = arena_strdup(&knobs->arena, value);
}

static bool fits_span(const struct knob_row *row, const char *text, msec span)
{
    struct setting_value value;

    return !row->remembers || (setting_parse((int)row->setting, ON_REVISION, text, &value) &&
                               value.number * FEWEST_REPEATS <= (double)span);
}

static void add_listed_values(struct knobs *knobs, struct knob *knob, const struct knob_row *row, msec span)
{
    char *copy = xstrdup(row->values), *rest = copy;

    for (const char *value; (value = strsep(&rest, " "));)
        if (fits_span(row, value, span))
            add_value(knobs, knob, value);
    free(copy);
}

static void add_pod_counts(struct knobs *knobs, struct knob *knob, int32_t fewest, int32_t most)
{
    for (int64_t pods = fewest; pods <= most;) {
        char text[24];

        snprintf(text, sizeof text, "%jd", (intmax_t)pods);
        add_value(knobs, knob, text);
        pods = pods == most ? pods + 1 : MIN(most, pods + (pods < EVERY_COUNT_UP_TO ? 1 : pods / 8));
    }
}

static bool may_turn(const struct knob_row *row, const struct knob_limits *limits)
{
    return !limits->kept[row->setting] &&
           !(limits->stock && setting_table[row->setting].keys[ON_REVISION].own) &&
           !(row->sizes && limits->present->container_concurrency == 0);
}

struct knobs knobs_for(const struct knob_limits *limits)
{
    int32_t max_scale = limits->present->settings.max_scale;
    int32_t most_pods = max_scale > 0 ? MIN(max_scale, limits->most_pods) : limits->most_pods;
    struct knobs knobs = {0};

    for (const struct knob_row *row = KNOBS; row < KNOBS + COUNT_OF(KNOBS); row++) {
        if (!may_turn(row, limits))
            continue;

        struct knob knob = {
            .setting = row->setting,
            .values = (const char **)arena_alloc(&knobs.arena, MOST_VALUES, sizeof *knob.values),
            .swept = row->swept,
        };

        if (row->values)
            add_listed_values(&knobs, &knob, row, limits->span);
        else
            add_pod_counts(&knobs, &knob, row->fewest_pods, most_pods);
        if (knob.count > 0)
            knobs.items[knobs.count++] = knob;
    }
    return knobs;
}

void knobs_free(struct knobs *knobs)
{
    arena_free(knobs->arena);
}

size_t candidate_changes(const struct candidate *candidate)
{
    size_t changes = 0;

    for (size_t i = 0; i < MOST_KNOBS; i++)
        changes += candidate->choices[i] != 0;
    return changes;
}

struct assignments candidate_assignments(const struct candidate *candidate, const struct knobs *knobs)
{
    struct assignments assignments = {0};

    for (size_t i = 0; i < knobs->count; i++) {
        const struct knob *knob = &knobs->items[i];

        if (candidate->choices[i] == 0)
            continue;

        assignments_addf(&assignments, "%s=%s", setting_table[knob->setting].keys[ON_REVISION].name,
                         knob->values[candidate->choices[i] - 1]);
    }
    return assignments;
}
