/* kpad cleanup: prepares a cluster for going back to Knative's own autoscaler. */
#include <curl/curl.h>
#include <ev.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/env.h"
#include "commands.h"
#include "knative/resources.h"
#include "kube/watch.h"
#include "leftovers.h"
#include "usage.h"

#define POLL_SECONDS 0.1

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
    struct ev_loop *loop;
    struct kube *kube;
    enum kind kind; /* being listed */
    bool listed;
    struct removal *removals;
    int notes, failures;
};

static void list_begins(UNUSED void *arg)
{
}

static void present(void *arg, const cJSON *json, bool listed)
{
    struct cleanup *cleanup = arg;

    if (!listed)
        return;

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

static void deleted(UNUSED void *arg, UNUSED const cJSON *json)
{
}

static void list_ends(void *arg)
{
    struct cleanup *cleanup = arg;

    cleanup->listed = true;
    ev_break(cleanup->loop, EVBREAK_ONE);
}

/* A watch would try again for ever. It has logged the cause. */
static void stop_at_an_error(struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    for (int status = 0; status < KUBE_STATUS_LIMIT; status++)
        if (status != 429 && kube_error_count(timer->data, status) > 0)
            ev_break(loop, EVBREAK_ONE);
}

static bool list(struct cleanup *cleanup, enum kind kind, const char *namespace)
{
    static const struct kube_watch_handler HANDLER = {
        .list_begins = list_begins, .present = present, .deleted = deleted, .list_ends = list_ends};
    struct kube_selection selection = {.resource = &RESOURCES[kind],
                                       .namespace = kind == KIND_CONFIG_MAP ? namespace : NULL,
                                       .label_selector = kind == KIND_POD ? LABEL_REVISION_UID : NULL};
    struct kube_watch *watch = kube_watch_new(cleanup->kube, &selection, &HANDLER, cleanup);
    ev_timer poll = {.data = cleanup->kube};

    cleanup->kind = kind;
    cleanup->listed = false;
    ev_timer_init(&poll, stop_at_an_error, POLL_SECONDS, POLL_SECONDS);
    ev_timer_start(cleanup->loop, &poll);
    ev_run(cleanup->loop, 0);
    ev_timer_stop(cleanup->loop, &poll);
    kube_watch_free(watch);
    return cleanup->listed;
}

static void removed(void *arg, const struct kube_reply *reply)
{
    struct cleanup *cleanup = arg;
    const struct object *object = cleanup->removals->object;

    if (!kube_ok(reply) && reply->status != 404) {
        fail("%s %s/%s: %s", RESOURCES[object->kind].kind, object->namespace, object->name, reply->error);
        cleanup->failures++;
    }
    ev_break(cleanup->loop, EVBREAK_ONE);
}

static void remove_first(struct cleanup *cleanup)
{
    const struct object *object = cleanup->removals->object;

    kube_send(cleanup->kube,
              &(struct kube_request){.verb = KUBE_MERGE_PATCH,
                                     .resource = &RESOURCES[object->kind],
                                     .namespace = object->namespace,
                                     .name = object->name,
                                     .subresource = object->kind == KIND_POD ? NULL : "status",
                                     .body = cleanup->removals->patch},
              removed, cleanup);
    ev_run(cleanup->loop, 0);
}

static int clean(struct cleanup *cleanup, const char *namespace, bool apply)
{
    size_t listed = 0;
    int marked = 0;

    while (listed < COUNT_OF(KINDS) && list(cleanup, KINDS[listed], namespace))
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
        return fail("cannot list %s, and changed nothing", RESOURCES[KINDS[listed]].plural);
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
    signal(SIGPIPE, SIG_IGN);
    curl_global_init(CURL_GLOBAL_DEFAULT);

    struct cleanup cleanup = {.loop = EV_DEFAULT};

    cleanup.kube = kube_new(cleanup.loop, &options, &err);

    int status = cleanup.kube ? clean(&cleanup, namespace && *namespace ? namespace : "knative-serving",
                                      !options.read_only)
                              : fail("%s", err.text);

    kube_free(cleanup.kube);
    ev_loop_destroy(cleanup.loop);
    curl_global_cleanup();
    return status;
}
