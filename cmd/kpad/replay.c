/* kpad replay: tries settings on a recorded load. */
#include "commands.h"
#include "sim/follow.h"
#include "sim/replay_chart.h"
#include "sim/replay_report.h"
#include "sim_flags.h"
#include "usage.h"

static const char HELP[] =
    "Play a recorded load through kpad's decisions, on a simulated clock, and show the pods and the waits.\n"
    "\n"
    "Usage: kpad replay TRACE [FLAG]...\n"
    "       kpad replay --follow [-f FILE]... [--set KEY=VALUE]...\n"
    "\n"
    "Flags:\n" SIM_HELP
    "  --variant 'K=V,K=V'      play it again with these changed too, side by side; may be repeated\n"
    "  --compare KEY=VALUE      the same, for one variant that has the changes of every --compare\n"
    "  --svg FILE               draw the load, the replicas and the waits\n"
    "  -o, --output FORMAT      text (default) or json for the totals; csv for each decision; log for each "
    "change\n"
    "  --follow                 let another program play the cluster: read a row a second under the header\n"
    "                           time,concurrency,rps,ready_pods, and answer each at once with the replicas\n"
    "\n"
    "Example:\n"
    "  kpad replay load.csv --set containerConcurrency=4 --variant scale-down-delay=5m --svg load.svg\n";

enum { FLAG_COMPARE = 'c', FLAG_VARIANT = 'v', FLAG_FOLLOW = 'w' };

struct variant {
    struct assignments changes;
    struct buf label;
    struct scenario scenario;
};

struct job {
    struct sim_inputs inputs;
    bool follow;
    bool needs_trace;         /* a flag was given that means nothing to --follow */
    struct variant *variants; /* the first is the baseline */
    struct replay *replays;   /* one for each variant */
    size_t count;
    struct variant *compared;
};

static bool format_is(const struct job *job, const char *format)
{
    return streq(job->inputs.format, format);
}

static enum replay_detail detail_of(const struct job *job)
{
    return format_is(job, "csv") ? DETAIL_DECISIONS : format_is(job, "log") ? DETAIL_CHANGES : DETAIL_NONE;
}

static bool follow(struct job *job, struct err *err)
{
    struct variant *variant = &job->variants[0];
    struct scenario *scenario = &variant->scenario;

    /* The other program's queue is the activator, so that never leaves the path. */
    assignments_add(&variant->changes, "target-burst-capacity=-1");
    if (!scenario_build(scenario, &job->inputs.source, &variant->changes, err))
        return false;

    struct simulation_options options = {.settings = &scenario->settings,
                                         .service = scenario->service,
                                         .signals = scenario->signals,
                                         .stop_time = scenario->stop_time};

    return follow_run(stdin, stdout, options, err) || err_prefix(err, "standard input");
}

static void draw(FILE *out, const void *arg)
{
    const struct job *job = arg;

    replay_draw(out, &job->inputs.trace, job->replays, job->count);
}

static bool play(struct job *job, const char *trace_path, struct err *err)
{
    struct sim_inputs *inputs = &job->inputs;

    for (size_t i = 0; i < job->count; i++)
        if (!scenario_build(&job->variants[i].scenario, &inputs->source, &job->variants[i].changes, err) ||
            !sim_want_columns(&inputs->trace_options, &job->variants[i].scenario, err))
            return false;
    if (!trace_load(&inputs->trace, trace_path, &inputs->trace_options, err))
        return false;
    for (size_t i = 0; i < job->count; i++) {
        struct variant *variant = &job->variants[i];

        assignments_put(&variant->label, &variant->changes, variant == job->compared ? " " : ",");
        job->replays[i] = replay_run(&inputs->trace, &variant->scenario,
                                     (struct replay_options){.detail = detail_of(job), .out = stdout});
        job->replays[i].label = i > 0 ? buf_text(&variant->label) : "baseline";
    }
    if (!sim_write_svg(inputs, draw, job, err))
        return false;
    if (format_is(job, "text"))
        replay_print_table(stdout, &inputs->trace, job->replays, job->count);
    if (format_is(job, "json"))
        replay_print_json(stdout, &inputs->trace, job->replays, job->count);
    return true;
}

static int read_flag(void *arg, int flag, char **argv)
{
    struct job *job = arg;

    job->needs_trace |= flag != 'f' && flag != FLAG_SET && flag != FLAG_FOLLOW;
    switch (flag) {
    case FLAG_FOLLOW:
        job->follow = true;
        return EXIT_SUCCESS;
    case FLAG_COMPARE:
        if (!job->compared)
            job->compared = &job->variants[job->count++];
        assignments_add(&job->compared->changes, optarg);
        return EXIT_SUCCESS;
    case FLAG_VARIANT:
        assignments_add_list(&job->variants[job->count].changes, optarg);
        return job->variants[job->count++].changes.count > 0
                   ? EXIT_SUCCESS
                   : usage_error("replay", "--variant needs a setting, such as window=30s");
    default:
        return sim_flag_read(&job->inputs, "replay", flag, argv);
    }
}

static bool check_usage(const struct job *job, int traces, struct err *err)
{
    if (job->follow && (traces > 0 || job->needs_trace))
        return err_set(err, "--follow reads standard input, and takes only -f and --set");
    if (!job->follow && traces != 1)
        return err_set(err, "name one trace, and each file of settings with its own -f");
    if (!format_is(job, "text") && !format_is(job, "json") && detail_of(job) == DETAIL_NONE)
        return err_set(err, "-o: \"%s\" is not text, json, csv or log", job->inputs.format);
    if (job->count > 1 && detail_of(job) != DETAIL_NONE)
        return err_set(err, "-o %s shows one run, so it cannot go with --compare or --variant",
                       job->inputs.format);
    return true;
}

static int run(struct job *job, int argc, char **argv)
{
    static const struct option FLAGS[] = {{"compare", required_argument, NULL, FLAG_COMPARE},
                                          {"variant", required_argument, NULL, FLAG_VARIANT},
                                          {"follow", no_argument, NULL, FLAG_FOLLOW},
                                          SIM_FLAGS,
                                          {0}};
    struct err err;
    int status;

    if (!sim_read_flags((struct sim_command){HELP, FLAGS, read_flag}, job, argc, argv, &status))
        return status;
    if (!check_usage(job, argc - optind, &err))
        return usage_error("replay", "%s", err.text);
    if (!sim_review_settings(&job->inputs, &err) ||
        !(job->follow ? follow(job, &err) : play(job, argv[optind], &err)))
        return fail("%s", err.text);
    return EXIT_SUCCESS;
}

int replay_main(int argc, char **argv)
{
    struct job job = {
        .inputs = SIM_DEFAULTS,
        .variants = xcalloc((size_t)argc, sizeof *job.variants),
        .replays = xcalloc((size_t)argc, sizeof *job.replays),
        .count = 1,
    };
    int status = run(&job, argc, argv);

    for (size_t i = 0; i < job.count; i++) {
        replay_free(&job.replays[i]);
        scenario_free(&job.variants[i].scenario);
        assignments_free(&job.variants[i].changes);
        buf_free(&job.variants[i].label);
    }
    free(job.replays);
    free(job.variants);
    sim_inputs_free(&job.inputs);
    return status;
}
