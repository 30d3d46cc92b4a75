/* kpad explain: asks the daemon in this pod and the other replicas, and prints their answer. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "daemon_options.h"
#include "explain_ask.h"
#include "explain_merge.h"
#include "explain_past.h"
#include "explain_text.h"
#include "usage.h"

static const char HELP[] =
    "Ask the running kpad why a revision has the pods that it has.\n"
    "\n"
    "Usage: kpad explain [FLAG]... [[NAMESPACE/]NAME]\n"
    "\n"
    "NAME is a revision, a Service or a Route. Without it, each revision gets a line.\n"
    "Any replica answers for all revisions.\n"
    "\n"
    "Flags:\n"
    "  --history                   list the recent changes of scale and warnings, with their reasons\n"
    "  --waste                     rank revisions by the pod-hours that their load did not need\n"
    "  --verdict                   in a dry run, sum up how it compares with the cluster's autoscaler\n"
    "  -o, --output FORMAT         text (default) or json\n"
    "  --explain-address IP:PORT   where the daemon answers (default: " DEFAULT_EXPLAIN_ADDRESS ")\n"
    "\n"
    "Example:\n"
    "  kubectl -n knative-serving exec deploy/autoscaler -- kpad explain default/hello\n";

enum topic { PLAN, HISTORY, WASTE, VERDICT };

struct request {
    enum topic topic;
    const char *address, *name;
    bool as_json;
    cJSON *answer;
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

    if (JSON_AT(request->answer, "verdict"))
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
    } else if (request->topic == HISTORY) {
        explain_print_history(answer);
    } else if (request->topic == WASTE) {
        explain_print_waste(answer);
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

static int explain(struct request *request)
{
    static const char *const PATHS[] = {
        [PLAN] = "/explain", [HISTORY] = "/history", [WASTE] = "/waste", [VERDICT] = "/verdict"};
    const char *name = request->name;
    char *path = xasprintf("%s%s%s", PATHS[request->topic], *name ? "/" : "", name);
    struct err err;
    int status = EXIT_SUCCESS;

    request->answer = ask_daemon(request->address, path, &err);
    if (!request->answer) {
        status = fail("%s", err.text);
    } else if (*name && cJSON_GetArraySize(JSON_AT(request->answer, "revisions")) == 0) {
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

int explain_main(int argc, char **argv)
{
    static const struct option FLAGS[] = {{"history", no_argument, NULL, HISTORY},
                                          {"waste", no_argument, NULL, WASTE},
                                          {"verdict", no_argument, NULL, VERDICT},
                                          {"output", required_argument, NULL, 'o'},
                                          {"explain-address", required_argument, NULL, 'a'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    const char *address = DEFAULT_EXPLAIN_ADDRESS, *format = "text";
    enum topic topic = PLAN;
    struct host_port parsed;
    struct err err;

    for (int flag; (flag = getopt_long(argc, argv, ":o:h", FLAGS, NULL)) != -1;) {
        if (flag == 'h')
            return fputs(HELP, stdout) == EOF;
        if (flag == 'o' || flag == 'a')
            *(flag == 'o' ? &format : &address) = optarg;
        else if (flag > VERDICT)
            return flag_error("explain", flag, argv);
        else if (topic != PLAN && topic != (enum topic)flag)
            return usage_error("explain", "choose one of --history, --waste and --verdict");
        else
            topic = (enum topic)flag;
    }

    const char *name = optind < argc ? argv[optind++] : "";

    if (optind < argc)
        return usage_error("explain", "one name is enough; write a namespace as NAMESPACE/NAME");
    if (*name && topic == VERDICT)
        return usage_error("explain", "--verdict covers all revisions, and takes no name");
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-./")] || strstr(name, ".."))
        return usage_error("explain", "\"%s\" is not a name that Kubernetes allows", name);
    if (!streq(format, "text") && !streq(format, "json"))
        return usage_error("explain", "-o: \"%s\" is not text or json", format);
    if (!host_port_parse(&parsed, address, &err))
        return usage_error("explain", "--explain-address: %s", err.text);
    return explain(&(struct request){topic, address, name, streq(format, "json"), NULL});
}
