/* kpad tune: finds the cheapest settings that keep waits short on a recorded load. */
#include <unistd.h>

#include "base/clock.h"
#include "base/text_file.h"
#include "commands.h"
#include "search_flags.h"
#include "sim_flags.h"
#include "tune/chart.h"
#include "tune/report.h"
#include "usage.h"

#define PROGRESS_PERIOD (SECOND / 2)

static const char HELP[] =
    "Find the settings that meet a goal for waits with the fewest pod-seconds, and print them as "
    "annotations.\n"
    "They are chosen on the first two thirds of the trace's requests, and tested on the rest.\n"
    "\n"
    "Usage: kpad tune TRACE [FLAG]...\n"
    "\n"
    "Flags:\n"
    "  --goal GOAL              how long requests may wait for a pod (default: " DEFAULT_GOAL ")\n" SIM_HELP
    "  --stock                  use only the settings that Knative's own autoscaler understands\n"
    "  --keep KEY               leave this annotation as it is, such as min-scale; may be repeated\n"
    "  --svg FILE               plot cost against waits\n"
    "  -o, --output FORMAT      text (default) or json\n"
    "\n"
    "Example:\n"
    "  kpad tune load.csv -f service.yaml --start-time 20s --goal '99% within 1s'\n";

enum { FLAG_GOAL = 'g', FLAG_STOCK = 's', FLAG_KEEP = 'k' };

struct job {
    struct sim_inputs inputs;
    struct tune_options options;
    struct tuning tuning;
    msec next_progress;
};

static void show_progress(void *arg, double done)
{
    struct job *job = arg;
    msec now = clock_mono();

    if (now < job->next_progress)
        return;
    job->next_progress = now + PROGRESS_PERIOD;
    if (done < 1)
        fprintf(stderr, ERASE_LINE "Trying settings: %d%%", (int)(100 * done));
    else
        fputs(ERASE_LINE "Dropping the changes that do not help", stderr);
}

static void draw(FILE *out, const void *tuning)
{
    tuning_draw(out, tuning);
}

/* With the columns of the revision's signals. */
static bool load_trace(struct sim_inputs *inputs, const char *path, struct err *err)
{
    struct trace_options options = inputs->trace_options;
    struct scenario present;
    bool ok = scenario_build(&present, &inputs->source, &(struct assignments){0}, err) &&
              sim_want_columns(&options, &present, err) && trace_load(&inputs->trace, path, &options, err);

    scenario_free(&present);
    return ok;
}

static bool carry_out(struct job *job, const char *trace_path, struct err *err)
{
    struct sim_inputs *inputs = &job->inputs;

    if (!sim_review_settings(inputs, err) || !load_trace(inputs, trace_path, err))
        return false;
    job->options.source = &inputs->source;
    if (isatty(STDERR_FILENO)) {
        job->options.progress = show_progress;
        job->options.arg = job;
        job->next_progress = clock_mono() + PROGRESS_PERIOD;
    }
    if (!tune(&job->tuning, &inputs->trace, &job->options, err))
        return false;
    if (job->options.progress)
        fputs(ERASE_LINE, stderr);
    /* The result comes first, so that a bad path for the plot does not waste the search. */
    if (streq(inputs->format, "json"))
        tuning_print_json(stdout, &inputs->trace, &job->tuning);
    else
        tuning_print_text(stdout, &inputs->trace, &job->tuning);
    return !inputs->svg_path || text_write_file(inputs->svg_path, draw, &job->tuning, err);
}

static int read_flag(void *arg, int flag, char **argv)
{
    struct job *job = arg;
    struct err err;

    switch (flag) {
    case FLAG_GOAL:
        return read_goal(&job->options.goal, optarg, &err) ? EXIT_SUCCESS
                                                           : usage_error("tune", "--goal: %s", err.text);
    case FLAG_STOCK:
        job->inputs.source.stock = true;
        return EXIT_SUCCESS;
    case FLAG_KEEP:
        return read_kept(job->options.kept, optarg, &err) ? EXIT_SUCCESS
                                                          : usage_error("tune", "--keep: %s", err.text);
    default:
        return sim_flag_read(&job->inputs, "tune", flag, argv);
    }
}

static int run(struct job *job, int argc, char **argv)
{
    static const struct option FLAGS[] = {{"goal", required_argument, NULL, FLAG_GOAL},
                                          {"stock", no_argument, NULL, FLAG_STOCK},
                                          {"keep", required_argument, NULL, FLAG_KEEP},
                                          SIM_FLAGS,
                                          {0}};
    struct err err;
    int status;

    wait_goal_parse(DEFAULT_GOAL, &job->options.goal);
    if (!sim_read_flags((struct sim_command){HELP, FLAGS, read_flag}, job, argc, argv, &status))
        return status;
    if (optind != argc - 1)
        return usage_error("tune", "name one trace, put the goal in quotes, and give each file its own -f");
    if (!streq(job->inputs.format, "text") && !streq(job->inputs.format, "json"))
        return usage_error("tune", "-o: \"%s\" is not text or json", job->inputs.format);
    return carry_out(job, argv[optind], &err) ? EXIT_SUCCESS : fail("%s", err.text);
}

int tune_main(int argc, char **argv)
{
    struct job job = {.inputs = SIM_DEFAULTS};
    int status = run(&job, argc, argv);

    tuning_free(&job.tuning);
    sim_inputs_free(&job.inputs);
    return status;
}
