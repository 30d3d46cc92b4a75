/* kpad explain: asks the daemon in this pod, and prints its answer. */
#include <curl/curl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/json.h"
#include "commands.h"
#include "daemon_options.h"
#include "explain_text.h"
#include "usage.h"

#define TIMEOUT_SECONDS 60L
#define ANSWER_LIMIT ((size_t)512 << 20)

static const char HELP[] =
    "Ask the running kpad why a revision has the pods that it has.\n"
    "\n"
    "Usage: kpad explain [FLAG]... [[NAMESPACE/]NAME]\n"
    "\n"
    "NAME is a revision, a Service or a Route. Without it, each revision gets a line.\n"
    "\n"
    "Flags:\n"
    "  -o, --output FORMAT         text (default) or json\n"
    "  --explain-address IP:PORT   where the daemon answers (default: " DEFAULT_EXPLAIN_ADDRESS ")\n"
    "\n"
    "Example:\n"
    "  kubectl -n knative-serving exec deploy/autoscaler -- kpad explain default/hello\n";

static size_t collect(char *data, size_t size, size_t count, void *arg)
{
    struct buf *answer = arg;

    buf_append(answer, data, size * count);
    return answer->overflowed ? 0 : size * count;
}

static cJSON *ask(const char *address, const char *name, struct err *err)
{
    char *url = xasprintf("http://%s/explain%s%s", address, *name ? "/" : "", name);
    struct buf answer = {.limit = ANSWER_LIMIT};
    CURL *easy = curl_easy_init();
    cJSON *json = NULL;
    long status = 0;

    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &answer);

    CURLcode result = curl_easy_perform(easy);

    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    if (result != CURLE_OK)
        err_set(err, "no kpad answers at %s (%s); run this inside its pod, with kubectl exec", address,
                curl_easy_strerror(result));
    else if (status != 200)
        err_set(err, "%s: %.*s", address, (int)strcspn(buf_text(&answer), "\n"), buf_text(&answer));
    else if (!(json = json_parse(answer.data, answer.length, err)))
        err_prefix(err, "the answer from %s", address);
    curl_easy_cleanup(easy);
    buf_free(&answer);
    free(url);
    return json;
}

static int explain(const char *address, const char *name, bool as_json)
{
    struct err err;
    cJSON *answer = ask(address, name, &err);
    const cJSON *revisions = JSON_AT(answer, "revisions");
    int status = EXIT_SUCCESS;

    if (!answer) {
        status = fail("%s", err.text);
    } else if (*name && cJSON_GetArraySize(revisions) == 0) {
        status = fail("no revision, Service or Route is called %s; kpad explain lists the revisions", name);
    } else if (as_json) {
        char *text = cJSON_Print(answer);

        puts(text);
        free(text);
    } else if (*name) {
        explain_print_details(revisions);
    } else {
        explain_print_table(revisions);
    }
    cJSON_Delete(answer);
    return status;
}

int explain_main(int argc, char **argv)
{
    static const struct option FLAGS[] = {{"output", required_argument, NULL, 'o'},
                                          {"explain-address", required_argument, NULL, 'a'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    const char *address = DEFAULT_EXPLAIN_ADDRESS, *format = "text";
    struct host_port parsed;
    struct err err;

    for (int flag; (flag = getopt_long(argc, argv, ":o:h", FLAGS, NULL)) != -1;) {
        if (flag == 'h')
            return fputs(HELP, stdout) == EOF;
        if (flag != 'o' && flag != 'a')
            return flag_error("explain", flag, argv);
        *(flag == 'o' ? &format : &address) = optarg;
    }

    const char *name = optind < argc ? argv[optind++] : "";

    if (optind < argc)
        return usage_error("explain", "one name is enough; write a namespace as NAMESPACE/NAME");
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-./")] || strstr(name, ".."))
        return usage_error("explain", "\"%s\" is not a name that Kubernetes allows", name);
    if (!streq(format, "text") && !streq(format, "json"))
        return usage_error("explain", "-o: \"%s\" is not text or json", format);
    if (!host_port_parse(&parsed, address, &err))
        return usage_error("explain", "--explain-address: %s", err.text);
    return explain(address, name, streq(format, "json"));
}
