/* kpad replay: tries settings on a recorded load. */
#include "sim/replay.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/parse.h"
#include "commands.h"
#include "sim/chart.h"
#include "sim/scenario.h"
#include "trace_flags.h"
#include "usage.h"

#define NANOSECONDS_PER_MSEC 1000000

static const char HELP[] =
    "Play a recorded load through kpad's own plan, on a simulated clock.\n"
    "\n"
    "Usage: kpad replay TRACE.csv [FLAG]...\n"
    "\n"
    "Flags:\n"
    "  -f, --filename FILE      take the settings from a Service or Revision, and from ConfigMaps\n"
    "  --set KEY=VALUE          change one: an annotation, a ConfigMap key, or containerConcurrency\n"
    "  --compare KEY=VALUE      play it again with this changed too, side by side\n"
    "  --start-time DURATION    how long a pod takes to get ready (default: 5s)\n"
    "  --svg FILE               draw the load and the replicas\n"
    "  -o, --output FORMAT      text (default) or json for the totals; csv for each decision; log for each "
    "change\n"
    "\n"
    "Example:\n"
    "  kpad replay load.csv --set target=10 --compare scale-down-delay=5m --svg load.svg\n";

struct job {
    const char *trace_path, *svg_path, *format;
    msec start_time;
    struct trace_options trace_options;
    const char **assignments; /* those of --set, and then those of --compare */
    size_t set_count, count;
    struct manifests manifests;
    struct trace trace;
    struct buf labels[2];
    struct replay replays[2];
};

static bool read_duration(msec *duration, const char *flag, const char *text, msec least, struct err *err)
{
    int64_t nanoseconds;

    if (!parse_duration(text, &nanoseconds) || (*duration = nanoseconds / NANOSECONDS_PER_MSEC) < least ||
        *duration > HOUR)
        return err_set(err, "%s: \"%s\" is not a duration from %s to 1h, such as 5s", flag, text,
                       format_duration(least).text);
    return true;
}

static void add_assignment(struct job *job, const char *assignment, bool compared)
{
    size_t place = compared ? job->count : job->set_count++;

    memmove((void *)&job->assignments[place + 1], (void *)&job->assignments[place],
            (job->count++ - place) * sizeof *job->assignments);
    job->assignments[place] = assignment;
    buf_printf(&job->labels[compared], "%s%s", job->labels[compared].length ? " " : "", assignment);
}

static bool read_flag(struct job *job, int flag, const char *value, struct err *err)
{
    if (is_trace_flag(flag))
        return trace_flag_read(&job->trace_options, flag, value, err);
    switch (flag) {
    case 's':
    case 'c':
        add_assignment(job, value, flag == 'c');
        return true;
    case 't':
        return read_duration(&job->start_time, "--start-time", value, 0, err);
    case 'g':
        job->svg_path = value;
        return true;
    default:
        job->format = value;
        return streq(value, "text") || streq(value, "json") || streq(value, "csv") || streq(value, "log") ||
               err_set(err, "-o: \"%s\" is not text, json, csv or log", value);
    }
}

static enum replay_detail detail_of(const struct job *job)
{
    return streq(job->format, "csv")   ? DETAIL_DECISIONS
           : streq(job->format, "log") ? DETAIL_CHANGES
                                       : DETAIL_NONE;
}

static bool read_inputs(struct job *job, struct err *err)
{
    manifests_review(&job->manifests, stderr);
    if (job->manifests.errors > 0)
        return err_set(err, "the settings have errors");
    if (job->manifests.files && !job->manifests.workloads && job->manifests.config_maps == 0)
        return err_set(err, "the files hold no Knative Service or Revision, and no " CONFIG_AUTOSCALER);
    return trace_load(&job->trace, job->trace_path, &job->trace_options, err);
}

static bool play(struct job *job, size_t run, struct err *err)
{
    struct scenario scenario;
    bool ok =
        scenario_build(&scenario, &job->manifests, job->assignments, run ? job->count : job->set_count, err);

    if (ok) {
        scenario.options.start_time = job->start_time;
        job->replays[run] = replay_run(&job->trace, scenario.options, detail_of(job), stdout);
        job->replays[run].label = run ? buf_text(&job->labels[run]) : "baseline";
    }
    scenario_free(&scenario);
    return ok;
}

static bool draw(const struct job *job, size_t runs, struct err *err)
{
    FILE *file = fopen(job->svg_path, "we");

    if (file)
        chart_draw(file, &job->trace, job->replays, runs);
    return (file && (ferror(file) | fclose(file)) == 0) || err_set(err, "cannot write %s: %m", job->svg_path);
}

static int carry_out(struct job *job)
{
    size_t runs = job->count > job->set_count ? 2 : 1;
    struct err err;

    if (runs > 1 && detail_of(job) != DETAIL_NONE)
        return usage_error("replay", "-o %s shows one run, so it cannot go with --compare", job->format);
    if (!read_inputs(job, &err) || !play(job, 0, &err) || (runs > 1 && !play(job, 1, &err)) ||
        (job->svg_path && !draw(job, runs, &err)))
        return fail("%s", err.text);
    if (streq(job->format, "text"))
        replay_print_table(stdout, &job->trace, job->replays, runs);
    if (streq(job->format, "json"))
        replay_print_json(stdout, &job->trace, job->replays, runs);
    return EXIT_SUCCESS;
}

static int run(struct job *job, int argc, char **argv)
{
    static const struct option FLAGS[] = {{"filename", required_argument, NULL, 'f'},
                                          {"set", required_argument, NULL, 's'},
                                          {"compare", required_argument, NULL, 'c'},
                                          {"start-time", required_argument, NULL, 't'},
                                          TRACE_FLAGS,
                                          {"svg", required_argument, NULL, 'g'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    struct err err;

    for (int flag; (flag = getopt_long(argc, argv, ":f:o:h", FLAGS, NULL)) != -1;) {
        if (flag == 'h')
            return printf("%s\n%s", HELP, TRACE_HELP) < 0;
        if (flag == ':' || flag == '?')
            return flag_error("replay", flag, argv);
        if (flag == 'f' && !manifests_read(&job->manifests, optarg, &err))
            return fail("%s", err.text);
        if (flag != 'f' && !read_flag(job, flag, optarg, &err))
            return usage_error("replay", "%s", err.text);
    }
    if (optind != argc - 1)
        return usage_error("replay", "name one trace, and each file of settings with its own -f");
    job->trace_path = argv[optind];
    return carry_out(job);
}

int replay_main(int argc, char **argv)
{
    struct job job = {.format = "text",
                      .start_time = 5 * SECOND,
                      .trace_options = TRACE_DEFAULTS,
                      .assignments = (const char **)xcalloc((size_t)argc, sizeof(char *))};
    int status = run(&job, argc, argv);

    for (size_t i = 0; i < COUNT_OF(job.replays); i++) {
        replay_free(&job.replays[i]);
        buf_free(&job.labels[i]);
    }
    trace_free(&job.trace);
    manifests_free(&job.manifests);
    free((void *)job.assignments);
    return status;
}
