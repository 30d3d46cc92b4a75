/* Every setting: its keys, type, default, range and meaning. All else in this folder follows from it. */
#pragma once

#include "settings/pools.h"

/* The table's rows are a revision's settings, and then these. */
enum service_setting {
    SET_SERVICE_MIN = SETTING_COUNT,
    SET_SERVICE_MAX,
    SET_SERVICE_SCHEDULE,
    SET_SERVICE_PIN,
    SET_SERVICE_STANDBY,
    ROW_COUNT,
};

enum setting_place { IN_CONFIG_AUTOSCALER, IN_CONFIG_DEPLOYMENT, ON_REVISION, ON_SERVICE, PLACE_COUNT };

enum setting_type {
    TYPE_BOOL,
    TYPE_INTEGER,
    TYPE_NUMBER,
    TYPE_PERCENT, /* a number, with or without % */
    TYPE_DURATION,
    TYPE_SECONDS, /* a duration in whole seconds */
    TYPE_CLASS,
    TYPE_METRIC,
    TYPE_SIGNALS, /* its number is that of its entries */
    TYPE_PORT,
    TYPE_PATH,
    TYPE_ALGORITHM,
    TYPE_STEP,
    TYPE_ROLLOUT,
    TYPE_PORTION, /* a whole number, with or without % */
    TYPE_GOAL,
    TYPE_COUNT_UNTIL,
    TYPE_STANDBY,  /* its number is the percent */
    TYPE_SCHEDULE, /* read by schedule_parse, not by setting_parse */
};

/* Durations are in milliseconds. */
struct setting_range {
    double low, high;
    bool above_low, below_high, or_minus_one;
};

/* How a setting is given in one place. */
struct setting_key {
    const char *name, *legacy; /* NULL for none */
    struct setting_range range;
    bool own; /* stock ignores it */
};

struct setting_row {
    struct setting_key keys[PLACE_COUNT];
    enum setting_type type;
    const char *fallback; /* the default, as it would be written; NULL when there is none */
    const char *example, *meaning;
};

extern const struct setting_row setting_table[ROW_COUNT];

struct setting_value {
    double number; /* also a boolean, a choice's enum, or a duration */
    msec time;     /* a step's period, a goal's wait, or a count's end */
    bool percent;  /* of a step or a portion */
};

enum scaler_class { CLASS_KPA, CLASS_OTHER };

/* Leaves `value` alone when it returns false. */
bool setting_parse(int row, enum setting_place place, const char *text, struct setting_value *value);
/* Appends what setting_parse accepts, such as "a whole number of 1 or more". */
void setting_put_valid(struct buf *out, int row, enum setting_place place);
/* Says that `text` is not valid, what is, and gives an example. */
struct err setting_complaint(int row, enum setting_place place, const char *text);

/* The row with that key or legacy key in that place, or -1. */
int setting_find(enum setting_place place, const char *key);
/* The pair that gives a row in `pairs`, where the current key hides the legacy one; or one of NULLs. */
struct pair setting_given(int row, enum setting_place place, struct pairs pairs);
/* The first of a row's keys, which is its ConfigMap key if it has one. */
enum setting_place setting_home(int row);
/* A row's first key without its prefix. */
const char *setting_name(int row);
const char *setting_place_name(enum setting_place place);

#define SMALLEST_TARGET 0.01

/* container-concurrency-target-percentage is a fraction already when it is 1 or less. */
static inline double utilization_of(double percentage)
{
    return percentage > 1 ? percentage / 100 : percentage;
}

struct cluster_settings {
    struct setting_value values[SETTING_COUNT];
    char *texts[SETTING_COUNT]; /* as the ConfigMap spelt each; NULL where the default holds */
    struct pool_specs pools;
};

/* The text of the value that settings_resolve took, or NULL when there is no default either. */
const char *settings_text(const struct settings *settings, enum setting setting,
                          const struct cluster_settings *cluster, struct pairs annotations);
