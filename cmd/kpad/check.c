/* kpad check: the settings in manifests, and their mistakes. */
#include <getopt.h>

#include "check/effective.h"
#include "commands.h"
#include "usage.h"

static const char HELP[] =
    "Show the scaling settings in manifests, where each comes from, and what is wrong with them.\n"
    "\n"
    "Usage: kpad check [FLAG]... -f PATH...\n"
    "\n"
    "It reads Knative's Services, Configurations, Routes, Revisions and ConfigMaps, the operator's\n"
    "KnativeServing and KServe's InferenceService, as kubectl reads them, and needs no cluster.\n"
    "It exits with 1 if it finds an error, or nothing to check.\n"
    "\n"
    "Flags:\n"
    "  -f, --filename PATH   a file, a folder with all that is below it, or - for standard input\n"
    "  -R, --recursive       changes nothing; accepted because kubectl needs it\n"
    "  -o, --output FORMAT   text, or json for the counts and each finding with its file and line\n"
    "  --all                 show every setting, also those at their defaults\n"
    "  -q, --quiet           show only the mistakes\n"
    "  --strict              exit with 1 for warnings too, such as a misspelt key\n"
    "\n"
    "Examples:\n"
    "  kpad check --strict -f manifests/\n"
    "  kubectl get ksvc,cm -A -o yaml | kpad check -f -\n";

struct check {
    struct manifests manifests;
    const char *format;
    bool all, quiet, strict;
    int paths, unreadable;
};

static void read_path(struct check *check, const char *path)
{
    struct err err;

    check->paths++;
    check->unreadable += !manifests_read(&check->manifests, path, &err);
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

static void print_settings(const struct manifests *manifests, bool all)
{
    if (!manifests->workloads && manifests->config_maps > 0) {
        effective_print(stdout, manifests, NULL, all);
        putchar('\n');
    }
    for (const struct workload *workload = manifests->workloads; workload; workload = workload->next) {
        effective_print(stdout, manifests, workload, all);
        putchar('\n');
    }
}

static void print_text(const struct check *check)
{
    const struct manifests *manifests = &check->manifests;

    if (!check->quiet)
        print_settings(manifests, check->all);
    /* The mistakes come last, where they are seen. */
    for (const struct remark *remark = manifests->remarks; remark; remark = remark->next)
        remark_print(remark->unreadable ? stderr : stdout, remark);
    if (!check->quiet)
        printf("%d object%s checked, %d skipped\n%d error%s, %d warning%s\n", manifests->checked,
               plural(manifests->checked), manifests->skipped, manifests->errors, plural(manifests->errors),
               manifests->warnings, plural(manifests->warnings));
}

static void print_json(const struct manifests *manifests)
{
    struct buf findings = {0};

    for (const struct remark *remark = manifests->remarks; remark; remark = remark->next) {
        remark_put_json(&findings, remark);
        buf_puts(&findings, remark->next ? "," : "");
    }
    printf("{\"checked\":%d,\"skipped\":%d,\"errors\":%d,\"warnings\":%d,\"findings\":[%s]}\n",
           manifests->checked, manifests->skipped, manifests->errors, manifests->warnings,
           buf_text(&findings));
    buf_free(&findings);
}

static int report(struct check *check)
{
    struct manifests *manifests = &check->manifests;

    manifests_review(manifests, NULL);
    if (streq(check->format, "json"))
        print_json(manifests);
    else
        print_text(check);
    if (manifests->checked == 0 && !check->unreadable)
        return fail(
            "the files contain no Knative Service, Route or Revision, no InferenceService on Knative, "
            "and no " CONFIG_AUTOSCALER);
    return manifests->errors > 0 || (check->strict && manifests->warnings > 0);
}

static int run(struct check *check, int argc, char **argv)
{
    static const struct option FLAGS[] = {
        {"filename", required_argument, NULL, 'f'}, {"recursive", no_argument, NULL, 'R'},
        {"output", required_argument, NULL, 'o'},   {"all", no_argument, NULL, 'a'},
        {"quiet", no_argument, NULL, 'q'},          {"strict", no_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},           {0}};

    /* With the leading dash, a bare argument comes as flag 1, in its place: -f *.yaml works. */
    for (int flag; (flag = getopt_long(argc, argv, "-:f:o:Rqh", FLAGS, NULL)) != -1;) {
        if (flag == 'h')
            return fputs(HELP, stdout) == EOF;
        if (flag == ':' || flag == '?')
            return flag_error("check", flag, argv);
        if (flag == 'f' || flag == 1)
            read_path(check, optarg);
        if (flag == 'o')
            check->format = optarg;
        check->all |= flag == 'a';
        check->quiet |= flag == 'q';
        check->strict |= flag == 's';
    }
    while (optind < argc)
        read_path(check, argv[optind++]);
    if (!streq(check->format, "text") && !streq(check->format, "json"))
        return usage_error("check", "-o: \"%s\" is not text or json", check->format);
    return check->paths > 0 ? report(check) : usage_error("check", "name a file or folder with -f");
}

int check_main(int argc, char **argv)
{
    struct check check = {.format = "text"};
    int status = run(&check, argc, argv);

    manifests_free(&check.manifests);
    return status;
}
