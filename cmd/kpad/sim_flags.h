/* The flags and files that replay and tune have in common. */
#pragma once

#include "knative/pod.h"
#include "sim/scenario.h"
#include "trace_flags.h"

enum { FLAG_SET = 0x100, FLAG_START_TIME, FLAG_STOP_TIME, FLAG_SVG };

/* Rows for a table of getopt_long. */
#define SIM_FLAGS                                                                                           \
    {"filename", required_argument, NULL, 'f'}, {"set", required_argument, NULL, FLAG_SET},                 \
        {"start-time", required_argument, NULL, FLAG_START_TIME},                                           \
        {"stop-time", required_argument, NULL, FLAG_STOP_TIME}, {"svg", required_argument, NULL, FLAG_SVG}, \
        {"output", required_argument, NULL, 'o'}, {"help", no_argument, NULL, 'h'}, TRACE_FLAGS

#define SIM_HELP                                                                                       \
    "  -f, --filename FILE      take the settings from a Service or Revision, and from ConfigMaps\n"   \
    "  --set KEY=VALUE          change one: an annotation, a ConfigMap key, or containerConcurrency\n" \
    "  --start-time DURATION    how long a pod takes to get ready (default: 5s)\n"                     \
    "  --stop-time DURATION     how long a removed pod stays (default: 30s, for queue-proxy to drain)\n"

struct sim_inputs {
    const char *svg_path, *format; /* borrowed from the arguments */
    struct scenario_source source;
    struct trace_options trace_options;
    struct trace trace;
};

#define SIM_DEFAULTS                                      \
    ((struct sim_inputs){.format = "text",                \
                         .source.start_time = 5 * SECOND, \
                         .source.stop_time = DRAIN_TIME,  \
                         .trace_options = TRACE_DEFAULTS})

struct sim_command {
    const char *help;
    const struct option *flags;
    int (*read_flag)(void *job, int flag, char **argv); /* returns as sim_flag_read does */
};

/* Returns whether the command goes on. After --help or a complaint it does not, and exits with `status`. */
bool sim_read_flags(struct sim_command command, void *job, int argc, char **argv, int *status);
/* For any result of getopt_long but -h. Returns EXIT_SUCCESS, or complains and returns the exit status. */
int sim_flag_read(struct sim_inputs *inputs, const char *command, int flag, char **argv);
/* Once the flags are read. Prints the manifests' mistakes to standard error. */
bool sim_review_settings(struct sim_inputs *inputs, struct err *err);
/* Has the trace's reader look for what the scenario scales on. Borrows its signals. */
bool sim_want_columns(struct trace_options *options, const struct scenario *scenario, struct err *err);
void sim_inputs_free(struct sim_inputs *inputs);
