#include "sim_flags.h"

#include "base/parse.h"
#include "usage.h"

static bool read_pod_time(msec *time, const char *flag, const char *text, struct err *err)
{
    int64_t nanoseconds;

    if (!parse_duration(text, &nanoseconds) || nanoseconds < 0 || nanoseconds / NANOSECONDS_PER_MSEC > HOUR)
        return err_set(err, "%s: \"%s\" is not a duration from 0s to 1h, such as 5s", flag, text);
    *time = nanoseconds / NANOSECONDS_PER_MSEC;
    return true;
}

int sim_flag_read(struct sim_inputs *inputs, const char *command, int flag, char **argv)
{
    struct err err;
    bool ok = true;

    switch (flag) {
    case ':':
    case '?':
        return flag_error(command, flag, argv);
    case 'f':
        return manifests_read(&inputs->source.manifests, optarg, &err) ? EXIT_SUCCESS : fail("%s", err.text);
    case 'o':
        inputs->format = optarg;
        break;
    case FLAG_SET:
        assignments_add(&inputs->source.assignments, optarg);
        break;
    case FLAG_START_TIME:
        ok = read_pod_time(&inputs->source.start_time, "--start-time", optarg, &err);
        break;
    case FLAG_STOP_TIME:
        ok = read_pod_time(&inputs->source.stop_time, "--stop-time", optarg, &err);
        break;
    case FLAG_SVG:
        inputs->svg_path = optarg;
        break;
    default:
        ok = trace_flag_read(&inputs->trace_options, flag, optarg, &err);
    }
    return ok ? EXIT_SUCCESS : usage_error(command, "%s", err.text);
}

bool sim_read_flags(struct sim_command command, void *job, int argc, char **argv, int *status)
{
    for (int flag; (flag = getopt_long(argc, argv, ":f:o:h", command.flags, NULL)) != -1;) {
        *status =
            flag == 'h' ? printf("%s\n%s", command.help, TRACE_HELP) < 0 : command.read_flag(job, flag, argv);
        if (flag == 'h' || *status != EXIT_SUCCESS)
            return false;
    }
    return true;
}

bool sim_want_columns(struct trace_options *options, const struct scenario *scenario, struct err *err)
{
    options->scales_on_rps |= scenario->settings.metric == METRIC_RPS;
    return trace_options_add_signals(options, scenario->signals, err);
}

bool sim_review_settings(struct sim_inputs *inputs, struct err *err)
{
    struct manifests *manifests = &inputs->source.manifests;

    manifests_review(manifests, stderr);
    if (manifests->errors > 0)
        return err_set(err, "the settings have errors");
    if (manifests->files && !manifests->workloads && manifests->config_maps == 0)
        return err_set(err, "the files contain no Knative Service or Revision, and no " CONFIG_AUTOSCALER);
    return true;
}

void sim_inputs_free(struct sim_inputs *inputs)
{
    trace_free(&inputs->trace);
    assignments_free(&inputs->source.assignments);
    manifests_free(&inputs->source.manifests);
}
