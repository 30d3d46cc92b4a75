/* kpad replay: tries settings on a recorded load. */
#include "base/text_file.h"
#include "commands.h"
#include "sim/cast_replay.h"
#include "sim/follow.h"
#include "sim/replay_chart.h"
#include "sim/replay_report.h"
#include "sim_flags.h"
#include "trace/trace_file.h"
#include "usage.h"

static const char HELP[] =
    "Play a recorded load through kpad's decisions, on a simulated clock, and show the pods and the waits.\n"
    "\n"
    "Usage: kpad replay TRACE [FLAG]...\n"
    "       kpad replay --follow [-f FILE]... [--set KEY=VALUE]... [--stop-time DURATION]\n"
    "\n"
    "With a column \"service\" in the trace, the files' Services are played together, in their pools.\n"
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
    struct cast cast; /* these two for several Services */
    struct cast_replay together;
};

struct job {
    struct sim_inputs inputs;
    bool follow;
    bool needs_trace;         /* a flag was given that means nothing to --follow */
    struct variant *variants; /* the first is the baseline */
    struct replay *replays;   /* one for each variant */
    size_t count;
    struct variant *compared;
    struct service_traces traces;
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

    /* The other program's queue is the activator, so that never leaves the path. */
    assignments_add(&variant->changes, "target-burst-capacity=-1");
    if (cast_is_called_for(&job->inputs.source, &variant->changes))
        return cast_build(&variant->cast, &job->inputs.source, &variant->changes, err) &&
               (follow_cast(stdin, stdout, &variant->cast, err) || err_prefix(err, "standard input"));
    return scenario_build(&variant->scenario, &job->inputs.source, &variant->changes, err) &&
           (follow_run(stdin, stdout, &variant->scenario, err) || err_prefix(err, "standard input"));
}

static void draw(FILE *out, const void *arg)
{
    const struct job *job = arg;

    replay_draw(out, &job->inputs.trace, job->replays, job->count);
}

static const char *label_of(struct job *job, struct variant *variant)
{
    buf_clear(&variant->label);
    assignments_put(&variant->label, &variant->changes, variant == job->compared ? " " : ",");
    return variant > job->variants ? buf_text(&variant->label) : "baseline";
}

static bool play_alone(struct job *job, const char *path, const char *text, struct err *err)
{
    struct sim_inputs *inputs = &job->inputs;

    for (size_t i = 0; i < job->count; i++)
        if (!scenario_build(&job->variants[i].scenario, &inputs->source, &job->variants[i].changes, err) ||
            !sim_want_columns(&inputs->trace_options, &job->variants[i].scenario, err))
            return false;
    if (!text && !trace_load(&inputs->trace, path, &inputs->trace_options, err))
        return false;
    if (text && !trace_parse(&inputs->trace, text, &inputs->trace_options, err))
        return err_prefix(err, "%s", text_file_name(path));
    if (text)
        fprintf(stderr, "%swarning: pools are left out, since the trace has no column \"service\"\n",
                buf_text(&inputs->trace.warnings));
    for (size_t i = 0; i < job->count; i++) {
        struct variant *variant = &job->variants[i];

        job->replays[i] = replay_run(&inputs->trace, &variant->scenario,
                                     (struct replay_options){.detail = detail_of(job), .out = stdout});
        job->replays[i].label = label_of(job, variant);
    }
    if (inputs->svg_path && !text_write_file(inputs->svg_path, draw, job, err))
        return false;
    if (format_is(job, "text"))
        replay_print_table(stdout, &inputs->trace, job->replays, job->count);
    if (format_is(job, "json"))
        replay_print_json(stdout, &inputs->trace, job->replays, job->count);
    return true;
}

static void print_together(struct job *job)
{
    const struct trace *first = &job->traces.items[0].trace;
    cJSON *json = cJSON_CreateObject(), *runs = cJSON_AddArrayToObject(json, "runs");

    json_add_integer(json, "seconds", (int64_t)first->count);
    if (format_is(job, "text"))
        printf("%zu services over %s; of %s, %s\n", job->traces.count,
               format_duration((msec)first->count * SECOND).text,
               job->variants[0].together.roles[0].member->key, buf_text(&first->description));
    for (struct variant *variant = job->variants; variant < job->variants + job->count; variant++) {
        cJSON *run = cast_replay_json(&variant->together);

        cJSON_AddStringToObject(run, "label", label_of(job, variant));
        cJSON_AddItemToArray(runs, run);
        if (format_is(job, "text")) {
            printf(job->count > 1 ? "\n%s:\n" : "\n", label_of(job, variant));
            cast_replay_print(stdout, &variant->together);
        }
    }

    if (format_is(job, "json"))
        json_finish_line(stdout, json);
    else
        cJSON_Delete(json);
}

static bool play_together(struct job *job, const char *path, const char *text, struct err *err)
{
    struct trace_options options = job->inputs.trace_options;

    for (struct variant *variant = job->variants; variant < job->variants + job->count; variant++) {
        if (!cast_build(&variant->cast, &job->inputs.source, &variant->changes, err))
            return false;
        for (size_t i = 0; i < variant->cast.count; i++)
            if (!sim_want_columns(&options, &variant->cast.members[i].scenario, err))
                return false;
    }
    if (!service_traces_parse(&job->traces, text, &options, err))
        return err_prefix(err, "%s", text_file_name(path));
    if (job->traces.count == 0)
        return play_alone(job, path, text, err);
    if (job->inputs.svg_path)
        return err_set(err, "--svg draws one Service; for several, plot -o csv");
    for (const struct service_trace *each = job->traces.items; each < job->traces.items + job->traces.count;
         each++)
        fputs(buf_text(&each->trace.warnings), stderr);
    for (struct variant *variant = job->variants; variant < job->variants + job->count; variant++)
        if (!cast_replay_run(&variant->together, &variant->cast, &job->traces,
                             (struct replay_options){.detail = detail_of(job), .out = stdout}, err))
            return err_prefix(err, "%s", text_file_name(path));
    print_together(job);
    return true;
}

static bool play(struct job *job, const char *path, struct err *err)
{
    bool together = false;

    for (size_t i = 0; i < job->count; i++)
        together |= cast_is_called_for(&job->inputs.source, &job->variants[i].changes);
    if (!together)
        return play_alone(job, path, NULL, err);

    char *text = text_read_file(path, TRACE_LIMIT_MIB, err);
    bool ok = text && play_together(job, path, text, err);

    free(text);
    return ok;
}

static int read_flag(void *arg, int flag, char **argv)
{
    struct job *job = arg;

    job->needs_trace |= flag != 'f' && flag != FLAG_SET && flag != FLAG_STOP_TIME && flag != FLAG_FOLLOW;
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
        return err_set(err, "--follow reads standard input, and takes only -f, --set and --stop-time");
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
        cast_replay_free(&job.variants[i].together);
        cast_free(&job.variants[i].cast);
        assignments_free(&job.variants[i].changes);
        buf_free(&job.variants[i].label);
    }
    service_traces_free(&job.traces);
    free(job.replays);
    free(job.variants);
    sim_inputs_free(&job.inputs);
    return status;
}
