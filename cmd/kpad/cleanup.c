/* kpad cleanup: prepares a cluster for going back to Knative's own autoscaler. */
#include <ev.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/env.h"
#include "commands.h"
#include "knative/resources.h"
#include "leftovers.h"
#include "session.h"
#include "usage.h"

static const char HELP[] =
    "List what only kpad understands in a cluster, before going back to Knative's own autoscaler.\n"
    "\n"
    "Usage: kpad cleanup [FLAG]...\n"
    "\n"
    "It lists the settings that Knative would ignore or refuse, which are yours to change, and the\n"
    "conditions, status annotations and pod deletion costs that kpad wrote. Stop kpad first, or it writes\n"
    "them again.\n"
    "\n"
    "Flags:\n"
    "  --apply                remove those conditions, annotations and costs\n"
    "  --kubeconfig FILE      default: $KUBECONFIG, then ~/.kube/config, then the pod's service account\n"
    "  -n, --namespace NAME   Knative's namespace (default: $SYSTEM_NAMESPACE, or knative-serving)\n";

static const enum kind KINDS[] = {KIND_CONFIG_MAP, KIND_ROUTE,      KIND_SERVICE,
                                  KIND_REVISION,   KIND_AUTOSCALER, KIND_POD};

struct removal {
    struct object *object;
    char *patch;
    struct removal *prev, *next;
};

struct cleanup {
    struct kube *kube;
    enum kind kind; /* being listed */
    struct removal *removals;
    int notes, failures;
};

static void examine(void *arg, const cJSON *json)
{
    struct cleanup *cleanup = arg;
    struct object *object = object_decode(cleanup->kind, json, clock_now());
    char *patch = leftovers_list_marks(object);

    cleanup->notes += leftovers_list_settings(object);
    if (!patch) {
        object_free(object);
        return;
    }

    struct removal *removal = xcalloc(1, sizeof *removal);

    *removal = (struct removal){.object = object, .patch = patch};
    DL_APPEND(cleanup->removals, removal);
}

static bool list(struct cleanup *cleanup, enum kind kind, const char *namespace, struct err *err)
{
    struct kube_selection selection = {.resource = &RESOURCES[kind],
                                       .namespace = kind == KIND_CONFIG_MAP ? namespace : NULL,
                                       .label_selector = kind == KIND_POD ? LABEL_REVISION_UID : NULL};

    cleanup->kind = kind;
    return session_list(cleanup->kube, selection, examine, cleanup, err);
}

static void remove_first(struct cleanup *cleanup)
{
    const struct object *object = cleanup->removals->object;
    struct kube_request request = {.verb = KUBE_MERGE_PATCH,
                                   .resource = &RESOURCES[object->kind],
                                   .namespace = object->namespace,
                                   .name = object->name,
                                   .subresource = object->kind == KIND_POD ? NULL : "status",
                                   .body = cleanup->removals->patch};
    struct err err;
    int status = session_send(cleanup->kube, request, &err);

    if (status / 100 != 2 && status != 404) {
        fail("%s %s/%s: %s", RESOURCES[object->kind].kind, object->namespace, object->name, err.text);
        cleanup->failures++;
    }
}

static int clean(struct cleanup *cleanup, const char *namespace, bool apply)
{
    size_t listed = 0;
    int marked = 0;
    struct err err;

    while (listed < COUNT_OF(KINDS) && list(cleanup, KINDS[listed], namespace, &err))
        listed++;
    for (struct removal *removal; (removal = cleanup->removals); marked++) {
        if (apply && listed == COUNT_OF(KINDS))
            remove_first(cleanup);
        DL_DELETE(cleanup->removals, removal);
        object_free(removal->object);
        free(removal->patch);
        free(removal);
    }
    if (listed < COUNT_OF(KINDS))
        return fail("changed nothing: %s", err.text);
    if (cleanup->failures > 0)
        return fail("%d of %d objects were not cleaned; is kpad stopped? Run this again", cleanup->failures,
                    marked);
    printf("Settings to review: %d. Objects %s: %d.%s\n", cleanup->notes,
           apply ? "cleaned" : "with kpad's marks", marked,
           marked > 0 && !apply ? " Remove the marks with --apply." : "");
    return EXIT_SUCCESS;
}

int cleanup_main(int argc, char **argv)
{
    static const struct option FLAGS[] = {{"apply", no_argument, NULL, 'a'},
                                          {"kubeconfig", required_argument, NULL, 'k'},
                                          {"namespace", required_argument, NULL, 'n'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    struct kube_options options = {.read_only = true};
    const char *namespace = env_get("SYSTEM_NAMESPACE");
    struct err err;

    for (int flag; (flag = getopt_long(argc, argv, ":n:h", FLAGS, NULL)) != -1;) {
        if (flag == 'h')
            return fputs(HELP, stdout) == EOF;
        if (flag == 'a')
            options.read_only = false;
        else if (flag == 'k' || flag == 'n')
            *(flag == 'k' ? &options.kubeconfig : &namespace) = optarg;
        else
            return flag_error("cleanup", flag, argv);
    }
    if (optind < argc)
        return usage_error("cleanup", "\"%s\" is not a flag", argv[optind]);
    struct cleanup cleanup = {.kube = session_open(&options, &err)};
    int status = cleanup.kube ? clean(&cleanup, namespace && *namespace ? namespace : "knative-serving",
                                      !options.read_only)
                              : fail("%s", err.text);

    session_close(cleanup.kube);
    return status;
}
