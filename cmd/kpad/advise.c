/* kpad advise: what each Service of a cluster would have saved, from its history in Prometheus. */
#include <curl/curl.h>
#include <signal.h>
#include <unistd.h>

#include "advise/crew.h"
#include "advise/page.h"
#include "advise/report.h"
#include "advise_cluster.h"
#include "advise_options.h"
#include "base/text_file.h"
#include "commands.h"
#include "search_flags.h"
#include "usage.h"

/* What all Services share, as advise/rehearsal.h counts it: about half a minute of one core. It is not
 * measured on the clock, so that every machine gives the same advice. */
#define WORK 3e8

static void show_progress(size_t done, size_t all)
{
    fprintf(stderr, ERASE_LINE "Reading and playing: %zu of %zu Services", done, all);
}

/* A mistake in one manifest is shown, and does not hold up the advice for all others. */
static bool read_settings(struct advise_options *options, struct err *err)
{
    struct manifests *manifests = &options->manifests;

    manifests_review(manifests, stderr);
    if (manifests->files && !manifests->workloads && manifests->config_maps == 0)
        return err_set(err, "the files contain no Knative Service, and no " CONFIG_AUTOSCALER);
    return !(options->kube.kubeconfig || options->kube.context) ||
           manifests_add_cluster(manifests, &options->kube, options->namespace, err);
}

static bool read_and_play(struct cluster_advice *cluster, struct survey *survey,
                          struct advise_options *options, struct err *err)
{
    struct prometheus *prometheus = prometheus_new(&options->server);
    struct survey_options scope = {options->since, options->until, options->namespace,
                                   buf_text(&options->matchers)};
    bool on_terminal = isatty(STDERR_FILENO);

    if (on_terminal)
        fputs("Looking for Services", stderr);

    bool ok = survey_take(survey, prometheus, scope, err);

    prometheus_pass_warnings(prometheus, &cluster->warnings);
    prometheus_free(prometheus);
    if (ok) {
        cluster->step = survey->step;
        options->advice.manifests = &options->manifests;
        options->advice.work = options->thorough ? INFINITY : WORK / (double)survey->count;
        ok = crew_advise(cluster, survey, &options->server, on_terminal ? show_progress : NULL, err);
    }
    if (on_terminal)
        fputs(ERASE_LINE, stderr);
    return ok || err_prefix(err, "Prometheus at %s", options->shown_url);
}

static void print_page(FILE *out, const void *cluster)
{
    cluster_advice_print_page(out, cluster);
}

static bool carry_out(struct advise_options *options, struct err *err)
{
    struct survey survey = {0};
    struct cluster_advice cluster = {.options = &options->advice,
                                     .source = options->shown_url,
                                     .since = options->since,
                                     .until = options->until,
                                     .price = options->price,
                                     .gpu_price = options->gpu_price};
    bool ok = read_settings(options, err) && read_and_play(&cluster, &survey, options, err);

    if (ok) {
        cluster_advice_rank(&cluster);
        /* The result comes first, so that a bad path for the page does not waste the work. */
        (options->json ? cluster_advice_print_json : cluster_advice_print_text)(stdout, &cluster);
        ok = !options->html_path || text_write_file(options->html_path, print_page, &cluster, err);
    }
    for (size_t i = 0; i < cluster.count; i++)
        advice_free(&cluster.services[i]);
    free(cluster.services);
    assignments_free(&cluster.warnings);
    survey_free(&survey);
    return ok;
}

int advise_main(int argc, char **argv)
{
    struct advise_options options = {0};
    struct err err;
    int status;

    signal(SIGPIPE, SIG_IGN);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    if (advise_options_read(&options, argc, argv, &status) && !carry_out(&options, &err))
        status = fail("%s", err.text);
    advise_options_free(&options);
    curl_global_cleanup();
    return status;
}
