/* Chooses settings for a wait goal on the first part of a trace, and measures them on the rest. */
#pragma once

#include "sim/waits.h"
#include "trace/trace.h"
#include "tune/search.h"

#define MOST_PROPOSALS 7

struct tune_options {
    const struct scenario_source *source; /* of the present settings */
    struct wait_goal goal;
    bool kept[SETTING_COUNT];                 /* settings that must stay as they are */
    void (*progress)(void *arg, double done); /* after each trial, with a share up to 1; may be NULL */
    void *arg;
};

enum trace_part { FIRST_PART, REST, PART_COUNT };

struct part_size {
    size_t seconds, requests;
};

struct outcome {
    int64_t pod_seconds, starts;
    double late; /* the share of requests that waited longer than the goal allows */
    struct waits waits;
    bool meets_goal;
};

struct proposal {
    const char *name;           /* static */
    struct assignments changes; /* whole annotation keys, with their values */
    struct outcome outcomes[PART_COUNT];
};

/* Owns all that it points to. */
struct tuning {
    struct wait_goal goal;
    msec start_time, stop_time;
    int32_t container_concurrency;
    struct part_size parts[PART_COUNT];
    struct trial *trials; /* all that the search made, on the first part */
    size_t trial_count;
    /* The present settings, the trade-offs from cheap to safe, and the wait goal if it is offered. */
    struct proposal proposals[MOST_PROPOSALS];
    size_t count;
    const struct proposal *chosen; /* the cheapest that meets the goal on the first part, or the closest */
    struct buf obstacle;           /* if that misses the goal, a sentence that says why */
    struct buf notes;              /* what else bears on the result: sentences, each ending its line */
};

/* A trace of samples is given requests. Free the tuning after a failure too. */
bool tune(struct tuning *tuning, struct trace *trace, const struct tune_options *options, struct err *err);
void tuning_free(struct tuning *tuning);

/* The share of requests that may be late. */
double allowed_share(struct wait_goal goal);
