#include "daemon_options.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/env.h"
#include "base/log.h"
#include "base/parse.h"
#include "usage.h"

#define DEFAULT_PORT 8080
#define DEFAULT_PEER_PORT 8443

static const char HELP[] =
    "kpad scales Knative Serving's revisions, in place of Knative's own autoscaler.\n"
    "\n"
    "Usage:\n"
    "  kpad [FLAG]...              run the autoscaler\n"
    "  kpad advise                 show what each Service would save, from its history in Prometheus\n"
    "  kpad explain [NAME]         say why a revision has the pods that it has\n"
    "  kpad check -f FILE...       show the settings in manifests, and their mistakes\n"
    "  kpad replay TRACE.csv       try settings on a recorded load\n"
    "  kpad tune TRACE.csv         find the cheapest settings that keep its waits short\n"
    "  kpad cleanup                list or remove what kpad has left in a cluster\n"
    "\n"
    "Flags:\n"
    "  --dry-run                   write nothing; log where kpad would differ from the running autoscaler\n"
    "  --kubeconfig FILE           default: $KUBECONFIG, then ~/.kube/config, then the pod's service "
    "account\n"
    "  --cluster NAME              use this cluster of the kubeconfig\n"
    "  --server URL                use this API server\n"
    "  --service-account-dir DIR   where the pod's token and CA are\n"
    "  --kube-api-qps N            limit writes to N a second (default: $KUBE_API_QPS, or no limit)\n"
    "  --kube-api-burst N          allow N at once within that limit (default: $KUBE_API_BURST, or twice the "
    "rate)\n"
    "  --bind-address IP           take reports and serve metrics here (default: every address)\n"
    "  --port N                    the port for reports and probes (default: 8080)\n"
    "  --peer-port N               the port where replicas ask each other for kpad explain (default: 8443)\n"
    "  --explain-address IP:PORT   answer kpad explain here; loopback only (default: " DEFAULT_EXPLAIN_ADDRESS
    ")\n"
    "  --log-format FORMAT         json, text, or auto: text on a terminal (default)\n"
    "  --help, --version\n"
    "\n"
    "The autoscaler needs SYSTEM_NAMESPACE, POD_NAME and POD_IP, as Knative's Deployment sets them.\n"
    "It accepts and ignores klog's flags, such as -v; config-logging sets the log level.\n";

enum flag {
    FLAG_HELP = 256,
    FLAG_VERSION,
    FLAG_DRY_RUN,
    FLAG_KUBECONFIG,
    FLAG_CLUSTER,
    FLAG_SERVER,
    FLAG_ACCOUNT,
    FLAG_QPS,
    FLAG_BURST,
    FLAG_BIND,
    FLAG_PORT,
    FLAG_PEER_PORT,
    FLAG_EXPLAIN,
    FLAG_LOG_FORMAT,
    FLAG_IGNORED
};

static const struct option FLAGS[] = {
    {"help", no_argument, NULL, FLAG_HELP},
    {"h", no_argument, NULL, FLAG_HELP},
    {"version", no_argument, NULL, FLAG_VERSION},
    {"dry-run", no_argument, NULL, FLAG_DRY_RUN},
    {"kubeconfig", required_argument, NULL, FLAG_KUBECONFIG},
    {"cluster", required_argument, NULL, FLAG_CLUSTER},
    {"server", required_argument, NULL, FLAG_SERVER},
    {"service-account-dir", required_argument, NULL, FLAG_ACCOUNT},
    {"kube-api-qps", required_argument, NULL, FLAG_QPS},
    {"kube-api-burst", required_argument, NULL, FLAG_BURST},
    {"bind-address", required_argument, NULL, FLAG_BIND},
    {"port", required_argument, NULL, FLAG_PORT},
    {"peer-port", required_argument, NULL, FLAG_PEER_PORT},
    {"explain-address", required_argument, NULL, FLAG_EXPLAIN},
    {"log-format", required_argument, NULL, FLAG_LOG_FORMAT},
    /* klog's */
    {"v", required_argument, NULL, FLAG_IGNORED},
    {"vmodule", required_argument, NULL, FLAG_IGNORED},
    {"stderrthreshold", required_argument, NULL, FLAG_IGNORED},
    {"alsologtostderrthreshold", required_argument, NULL, FLAG_IGNORED},
    {"log_backtrace_at", required_argument, NULL, FLAG_IGNORED},
    {"log_dir", required_argument, NULL, FLAG_IGNORED},
    {"log_file", required_argument, NULL, FLAG_IGNORED},
    {"log_file_max_size", required_argument, NULL, FLAG_IGNORED},
    {"add_dir_header", optional_argument, NULL, FLAG_IGNORED},
    {"alsologtostderr", optional_argument, NULL, FLAG_IGNORED},
    {"legacy_stderr_threshold_behavior", optional_argument, NULL, FLAG_IGNORED},
    {"logtostderr", optional_argument, NULL, FLAG_IGNORED},
    {"one_output", optional_argument, NULL, FLAG_IGNORED},
    {"skip_headers", optional_argument, NULL, FLAG_IGNORED},
    {"skip_log_headers", optional_argument, NULL, FLAG_IGNORED},
    {0},
};

static bool read_rate(double *rate, const char *name, const char *text, struct err *err)
{
    return (parse_float(text, rate) && *rate >= 0 && isfinite(*rate)) ||
           err_set(err, "%s: \"%s\" is not a number from 0 up", name, text);
}

static bool read_log_format(const char *text, struct err *err)
{
    static const char *const NAMES[] = {
        [LOG_FORMAT_AUTO] = "auto", [LOG_FORMAT_JSON] = "json", [LOG_FORMAT_TEXT] = "text"};

    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (streq(text, NAMES[i])) {
            log_set_format((enum log_format)i);
            return true;
        }
    }
    return err_set(err, "--log-format: \"%s\" is not json, text or auto", text);
}

/* Whoever can reach this port learns every revision's name and load. */
static bool read_explain_address(struct daemon_options *options, const char *text, struct err *err)
{
    if (!host_port_parse(&options->explain_address, text, err))
        return err_prefix(err, "--explain-address");
    options->controller.explain_host = options->explain_address.host;
    options->controller.explain_port = options->explain_address.port;
    return host_port_is_loopback(&options->explain_address) ||
           err_set(err, "--explain-address: %s is not a loopback address, such as " DEFAULT_EXPLAIN_ADDRESS,
                   text);
}

static bool read_flag(struct daemon_options *options, enum flag flag, const char *value, struct err *err)
{
    struct controller_options *controller = &options->controller;

    switch (flag) {
    case FLAG_DRY_RUN:
        controller->dry_run = options->kube.read_only = true;
        return true;
    case FLAG_KUBECONFIG:
        options->kube.kubeconfig = *value ? value : NULL;
        return true;
    case FLAG_CLUSTER:
        options->kube.cluster = *value ? value : NULL;
        return true;
    case FLAG_SERVER:
        options->kube.server = *value ? value : NULL;
        return true;
    case FLAG_ACCOUNT:
        options->kube.service_account_dir = value;
        return true;
    case FLAG_BIND:
        controller->bind_address = value;
        return true;
    case FLAG_QPS:
        return read_rate(&controller->qps, "--kube-api-qps", value, err);
    case FLAG_BURST:
        return read_rate(&controller->burst, "--kube-api-burst", value, err);
    case FLAG_PORT:
        return port_parse(&controller->port, value, err) || err_prefix(err, "--port");
    case FLAG_PEER_PORT:
        return port_parse(&controller->peer_port, value, err) || err_prefix(err, "--peer-port");
    case FLAG_EXPLAIN:
        return read_explain_address(options, value, err);
    case FLAG_LOG_FORMAT:
        return read_log_format(value, err);
    default:
        return true;
    }
}

/* A pod's resolver searches "svc.DOMAIN". */
static const char *find_cluster_domain(char *domain, size_t size)
{
    FILE *file = fopen("/etc/resolv.conf", "re");
    char line[2048], *rest;

    *domain = '\0';
    while (file && !*domain && fgets(line, sizeof line, file)) {
        const char *word = strtok_r(line, " \t\r\n", &rest);

        if (!word || !streq(word, "search"))
            continue;
        while (!*domain && (word = strtok_r(NULL, " \t\r\n", &rest)))
            if (has_prefix(word, "svc."))
                snprintf(domain, size, "%s", word + strlen("svc."));
    }
    if (file)
        fclose(file);
    if (*domain && domain[strlen(domain) - 1] == '.')
        domain[strlen(domain) - 1] = '\0';
    return *domain ? domain : "cluster.local";
}

static bool require(const char **value, const char *name, const char *meaning, struct err *err)
{
    *value = env_or(name, *value);
    return *value || err_set(err, "%s is not set; it gives %s", name, meaning);
}

static bool read_environment(struct daemon_options *options, struct err *err)
{
    struct controller_options *controller = &options->controller;

    /* A dry run takes no Lease, so it needs no identity. */
    if (controller->dry_run)
        controller->pod_name = "kpad-dry-run", controller->pod_ip = "127.0.0.1";
    controller->logging_config = env_or("CONFIG_LOGGING_NAME", "config-logging");
    controller->observability_config = env_or("CONFIG_OBSERVABILITY_NAME", "config-observability");
    controller->election_config = env_or("CONFIG_LEADERELECTION_NAME", "config-leader-election");
    controller->cluster_domain = env_or(
        "CLUSTER_DOMAIN", find_cluster_domain(options->cluster_domain, sizeof options->cluster_domain));
    return require(&controller->namespace, "SYSTEM_NAMESPACE", "Knative's namespace, usually knative-serving",
                   err) &&
           require(&controller->pod_name, "POD_NAME", "the name under which this replica holds a Lease",
                   err) &&
           require(&controller->pod_ip, "POD_IP", "the address at which other replicas reach this one", err);
}

int daemon_options_read(struct daemon_options *options, int argc, char **argv)
{
    struct controller_options *controller = &options->controller;
    struct err err;

    *options = (struct daemon_options){
        .controller = {.version = KPAD_VERSION, .port = DEFAULT_PORT, .peer_port = DEFAULT_PEER_PORT}};
    if (!read_explain_address(options, DEFAULT_EXPLAIN_ADDRESS, &err) ||
        !read_rate(&controller->qps, "KUBE_API_QPS", env_or("KUBE_API_QPS", "0"), &err) ||
        !read_rate(&controller->burst, "KUBE_API_BURST", env_or("KUBE_API_BURST", "0"), &err))
        return fail("%s", err.text);
    /* Go's flags take one dash or two. */
    for (int flag; (flag = getopt_long_only(argc, argv, ":", FLAGS, NULL)) != -1;) {
        if (flag == FLAG_HELP || flag == FLAG_VERSION) {
            fputs(flag == FLAG_HELP ? HELP : "kpad " KPAD_VERSION "\n", stdout);
            return EXIT_SUCCESS;
        }
        if (flag < FLAG_HELP)
            return flag_error(NULL, flag, argv);
        if (!read_flag(options, (enum flag)flag, optarg, &err))
            return usage_error(NULL, "%s", err.text);
    }
    if (optind < argc)
        return usage_error(NULL, "\"%s\" is not a flag, and a command comes before its flags", argv[optind]);
    controller->burst = fmax(1, controller->burst > 0 ? controller->burst : 2 * controller->qps);
    return read_environment(options, &err) ? GO_ON : fail("%s", err.text);
}
