/* kpad check: the settings in manifests, and their mistakes. */
#include <getopt.h>
#include <stdlib.h>

#include "check/effective.h"
#include "commands.h"
#include "usage.h"

static const char HELP[] =
    "Show the scaling settings in manifests, where each comes from, and what is wrong with them.\n"
    "\n"
    "Usage: kpad check [FLAG]... -f FILE...\n"
    "\n"
    "It reads ConfigMaps, Services, Configurations, Routes, Revisions and the operator's KnativeServing, as "
    "YAML\n"
    "or JSON, and needs no cluster. It exits with 1 if it finds an error.\n"
    "\n"
    "Flags:\n"
    "  -f, --filename FILE   a file to read, or - for standard input\n"
    "  --all                 show every setting, also those at their defaults\n"
    "  -q, --quiet           show only the mistakes\n"
    "  --strict              exit with 1 for warnings too, such as a misspelt key\n"
    "\n"
    "Example:\n"
    "  kubectl get ksvc,cm -A -o yaml | kpad check -f -\n";

struct check {
    struct manifests manifests;
    bool all, quiet, strict;
    int files, unreadable;
};

static void read_file(struct check *check, const char *path)
{
    struct err err;

    check->files++;
    if (!manifests_read(&check->manifests, path, &err))
        check->unreadable += fail("%s", err.text);
}

static int report(struct check *check)
{
    struct manifests *manifests = &check->manifests;
    char *findings = NULL;
    size_t size = 0;
    /* The mistakes come last, where they are seen. */
    FILE *held_back = open_memstream(&findings, &size);

    if (!held_back)
        return fail("%m");
    manifests_review(manifests, held_back);
    fclose(held_back);

    bool found = manifests->workloads || manifests->config_maps > 0;
    const struct workload *workload = manifests->workloads;

    while (found && !check->quiet) {
        effective_print(stdout, manifests, workload, check->all);
        putchar('\n');
        if (!workload || !(workload = workload->next))
            break;
    }
    fputs(findings, stdout);
    free(findings);
    if (!found && !check->unreadable)
        return fail("the files hold no Knative Service, Route or Revision, and no " CONFIG_AUTOSCALER);

    int errors = manifests->errors + check->unreadable;

    if (!check->quiet)
        printf("%d error%s, %d warning%s\n", errors, errors == 1 ? "" : "s", manifests->warnings,
               manifests->warnings == 1 ? "" : "s");
    return errors > 0 || (check->strict && manifests->warnings > 0);
}

static int run(struct check *check, int argc, char **argv)
{
    static const struct option FLAGS[] = {
        {"filename", required_argument, NULL, 'f'}, {"all", no_argument, NULL, 'a'},
        {"quiet", no_argument, NULL, 'q'},          {"strict", no_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},           {0}};

    /* With the leading dash, a bare argument comes as flag 1, in its place: -f *.yaml works. */
    for (int flag; (flag = getopt_long(argc, argv, "-:f:qh", FLAGS, NULL)) != -1;) {
        if (flag == 'h')
            return fputs(HELP, stdout) == EOF;
        if (flag == ':' || flag == '?')
            return flag_error("check", flag, argv);
        if (flag == 'f' || flag == 1)
            read_file(check, optarg);
        check->all |= flag == 'a';
        check->quiet |= flag == 'q';
        check->strict |= flag == 's';
    }
    while (optind < argc)
        read_file(check, argv[optind++]);
    return check->files > 0 ? report(check) : usage_error("check", "name a file with -f");
}

int check_main(int argc, char **argv)
{
    struct check check = {0};
    int status = run(&check, argc, argv);

    manifests_free(&check.manifests);
    return status;
}
