/* kpad explain: asks the daemon in this pod and the other replicas, and prints their answer. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "daemon_options.h"
#include "explain_ask.h"
#include "explain_merge.h"
#include "explain_objects.h"
#include "explain_past.h"
#include "explain_pool.h"
#include "explain_text.h"
#include "session.h"
#include "usage.h"

static const char HELP[] =
    "Say why a revision has the pods that it has.\n"
    "\n"
    "Usage: kpad explain [FLAG]... [[NAMESPACE/]NAME]\n"
    "\n"
    "NAME is a revision, a Service or a Route. Without it, each revision gets a line.\n"
    "In kpad's pod it asks the running kpad, and any replica answers for all revisions. As kubectl kpad, or\n"
    "with one of the first three flags, it reads a namespace's objects, and needs only the role view there.\n"
    "\n"
    "Flags:\n"
    "  -n, --namespace NAME        default: that of the kubeconfig's context\n"
    "  --kubeconfig FILE           default: $KUBECONFIG, then ~/.kube/config\n"
    "  --context NAME              use this context of the kubeconfig\n"
    "  -o, --output FORMAT         text (default) or json\n"
    "\n"
    "Flags in kpad's pod:\n"
    "  --history                   list the recent changes of scale and warnings, with their reasons\n"
    "  --waste                     rank revisions and namespaces by the pod-hours that their load did not "
    "need\n"
    "  --pool NAME                 show who holds what in a pool and why, and who waits\n"
    "  --verdict                   in a dry run, sum up how it compares with the cluster's autoscaler\n"
    "  --explain-address IP:PORT   where the daemon answers (default: " DEFAULT_EXPLAIN_ADDRESS ")\n"
    "\n"
    "Examples:\n"
    "  kubectl kpad explain -n shop checkout\n"
    "  kubectl -n knative-serving exec deploy/autoscaler -- kpad explain shop/checkout\n";

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-."

enum topic { PLAN, HISTORY, WASTE, POOL, VERDICT };

struct request {
    enum topic topic;
    const char *address, *name;
    bool as_json;
    cJSON *answer;

    bool from_objects;
    struct kube_options kube;
    const char *namespace; /* may be NULL */
};

/* Only its owner has a revision's plan, but any replica may have owned it before. */
static bool concerns(void *arg, const char *pod)
{
    const struct request *request = arg;
    const cJSON *revision;

    cJSON_ArrayForEach (revision, JSON_AT(request->answer, "revisions"))
        if (streq(json_text(JSON_AT(revision, "owner")), pod))
            return true;
    return request->topic != PLAN;
}

static bool needs_peers(const struct request *request)
{
    const cJSON *revision;

    if (request->topic == POOL || JSON_AT(request->answer, "verdict"))
        return false;
    cJSON_ArrayForEach (revision, JSON_AT(request->answer, "revisions"))
        if (cJSON_IsTrue(JSON_AT(revision, "managed")) && !cJSON_IsTrue(JSON_AT(revision, "owned")))
            return true;
    return request->topic != PLAN;
}

static void take_answer(void *arg, cJSON *answer)
{
    answer_absorb(((struct request *)arg)->answer, answer);
}

static void print_answer(const struct request *request)
{
    const cJSON *answer = request->answer;

    if (request->as_json) {
        char *text = cJSON_Print(answer);

        puts(text);
        free(text);
    } else if (request->from_objects) {
        (*request->name ? explain_print_objects : explain_print_object_table)(JSON_AT(answer, "revisions"));
    } else if (request->topic == HISTORY) {
        explain_print_history(answer);
    } else if (request->topic == WASTE) {
        explain_print_waste(answer);
    } else if (request->topic == POOL) {
        explain_print_pool(JSON_AT(answer, "pool"));
    } else if (request->topic == VERDICT) {
        explain_print_verdict(answer);
    } else if (*request->name) {
        explain_print_details(JSON_AT(answer, "revisions"));
    } else {
        explain_print_table(JSON_AT(answer, "revisions"));
        if (JSON_AT(answer, "verdict")) {
            putchar('\n');
            explain_print_verdict(answer);
        }
    }
}

static int explain_by_daemon(struct request *request)
{
    static const char *const PATHS[] = {[PLAN] = "/explain",
                                        [HISTORY] = "/history",
                                        [WASTE] = "/waste",
                                        [POOL] = "/pool",
                                        [VERDICT] = "/verdict"};
    const char *name = request->name;
    char *path = xasprintf("%s%s%s", PATHS[request->topic], *name ? "/" : "", name);
    struct err err;
    int status = EXIT_SUCCESS;

    request->answer = ask_daemon(request->address, path, &err);
    if (!request->answer) {
        status = fail("%s", err.text);
    } else if (*name && request->topic != POOL &&
               cJSON_GetArraySize(JSON_AT(request->answer, "revisions")) == 0) {
        status = fail("no revision, Service or Route is called %s; kpad explain lists the revisions", name);
    } else {
        if (needs_peers(request) &&
            !ask_peers(request->address, &(struct peer_question){path, concerns, take_answer, request}))
            status = EXIT_FAILURE;
        answer_settle(request->answer);
        print_answer(request);
    }
    cJSON_Delete(request->answer);
    free(path);
    return status;
}

static int explain_by_objects(struct request *request)
{
    const char *slash = strchr(request->name, '/');
    struct err err;
    struct kube *kube = session_open(&request->kube, &err);
    char *namespace = slash ? xstrndup(request->name, (size_t)(slash - request->name))
                            : xstrdup(request->namespace ? request->namespace
                                      : kube             ? kube_namespace(kube)
                                                         : "");
    int status = EXIT_SUCCESS;

    request->name = slash ? slash + 1 : request->name;
    request->answer = kube ? explain_from_objects(kube, namespace, request->name, &err) : NULL;
    if (!request->answer)
        status = fail("%s%s", err.text,
                      strstr(err.text, "is forbidden") ? "; ask for the role view in that namespace" : "");
    else if (*request->name && !JSON_AT(request->answer, "revisions")->child)
        status =
            fail("the namespace %s has no revision, Service or Route called %s", namespace, request->name);
    else
        print_answer(request);
    cJSON_Delete(request->answer);
    session_close(kube);
    free(namespace);
    return status;
}

static bool check_usage(const struct request *request, const char *format, struct err *err)
{
    const char *name = request->name, *namespace = request->namespace, *slash = strchr(name, '/');
    struct host_port parsed;

    if (*name && request->topic == VERDICT)
        return err_set(err, "--verdict covers all revisions, and takes no name");
    if (name[strspn(name, NAME_CHARACTERS "/")] || strstr(name, "..") ||
        (request->from_objects && slash == name))
        return err_set(err, "\"%s\" is not a name that Kubernetes allows", name);
    if (namespace && (!*namespace || *namespace == '.' || namespace[strspn(namespace, NAME_CHARACTERS)]))
        return err_set(err, "-n: \"%s\" is not a name that Kubernetes allows", namespace);
    if (namespace && slash)
        return err_set(err,
                       "give the namespace with -n or as NAMESPACE/NAME, not both; a name needs no kind");
    if (request->from_objects && request->topic != PLAN)
        return err_set(
            err,
            "only the running kpad knows --history, --waste, --pool and --verdict; run this in its pod, with "
            "kubectl -n knative-serving exec deploy/autoscaler, and without -n or a kubeconfig");
    if (!streq(format, "text") && !streq(format, "json"))
        return err_set(err, "-o: \"%s\" is not text or json", format);
    return host_port_parse(&parsed, request->address, err) || err_prefix(err, "--explain-address");
}

int explain_main(int argc, char **argv)
{
    static const struct option FLAGS[] = {{"history", no_argument, NULL, HISTORY},
                                          {"waste", no_argument, NULL, WASTE},
                                          {"pool", required_argument, NULL, POOL},
                                          {"verdict", no_argument, NULL, VERDICT},
                                          {"output", required_argument, NULL, 'o'},
                                          {"explain-address", required_argument, NULL, 'a'},
                                          {"namespace", required_argument, NULL, 'n'},
                                          {"kubeconfig", required_argument, NULL, 'k'},
                                          {"context", required_argument, NULL, 'c'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    struct request request = {.address = DEFAULT_EXPLAIN_ADDRESS, .kube.read_only = true};
    const char *format = "text", *pool = "";
    struct err err;

    for (int flag; (flag = getopt_long(argc, argv, ":o:n:h", FLAGS, NULL)) != -1;) {
        if (flag == 'h')
            return fputs(HELP, stdout) == EOF;
        if (flag == 'o' || flag == 'a')
            *(flag == 'o' ? &format : &request.address) = optarg;
        else if (flag == 'k' || flag == 'c')
            *(flag == 'k' ? &request.kube.kubeconfig : &request.kube.context) = optarg;
        else if (flag == 'n')
            request.namespace = optarg;
        else if (flag > VERDICT)
            return flag_error("explain", flag, argv);
        else if (request.topic != PLAN && request.topic != (enum topic)flag)
            return usage_error("explain", "choose one of --history, --waste, --pool and --verdict");
        else
            request.topic = (enum topic)flag;
        if (flag == POOL)
            pool = optarg;
    }
    if (request.topic == POOL && (!*pool || optind < argc))
        return usage_error("explain", "--pool takes the name of one pool, and no revision");
    request.name = optind < argc ? argv[optind++] : pool;
    request.as_json = streq(format, "json");
    request.from_objects =
        is_kubectl_plugin() || request.namespace || request.kube.kubeconfig || request.kube.context;
    if (optind < argc)
        return usage_error("explain", "one name is enough; write a namespace as NAMESPACE/NAME");
    if (!check_usage(&request, format, &err))
        return usage_error("explain", "%s", err.text);
    return request.from_objects ? explain_by_objects(&request) : explain_by_daemon(&request);
}
