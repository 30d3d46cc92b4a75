#include "advise_options.h"

#include <curl/curl.h>
#include <getopt.h>
#include <glib.h>

#include "base/clock.h"
#include "base/parse.h"
#include "base/prom_series.h"
#include "base/text_file.h"
#include "search_flags.h"
#include "usage.h"

#define DAY (24 * HOUR)

static const char HELP[] =
    "Show what each Knative Service would have saved under a wait goal, from its history in Prometheus.\n"
    "It only reads, and works on the history of Knative's own autoscaler too.\n"
    "\n"
    "Usage: kpad advise --prometheus URL [FLAG]...\n"
    "\n"
    "The history:\n"
    "  --prometheus URL         the server, with any path prefix and USER:PASSWORD@\n"
    "  --token-file FILE        send this bearer token; - is standard input\n"
    "  -H, --header 'K: V'      send this too, such as X-Scope-OrgID; may be repeated\n"
    "  --ca-file FILE           trust this authority\n"
    "  --since DURATION         how much history, up to 90d (default: 7d)\n"
    "  --until TIME             its end, such as 2026-01-31T00:00:00Z (default: now)\n"
    "  -n, --namespace NAME     only the Services of this namespace\n"
    "  --label NAME=VALUE       only series with this label, such as one cluster's; may be repeated\n"
    "\n"
    "The Services:\n"
    "  -f, --filename PATH      take their settings and GPUs from manifests; may be repeated\n"
    "  --kubeconfig FILE        or from this cluster\n"
    "  --context NAME           or from this context of that or of your usual kubeconfig\n"
    "  --start-time DURATION    how long every pod takes to get ready (default: as its history shows)\n"
    "  --request-time DURATION  how long a request takes, where the history does not show it (default: 1s)\n"
    "\n"
    "The advice:\n"
    "  --goal GOAL              how long requests may wait for a pod (default: " DEFAULT_GOAL ")\n"
    "  --stock                  use only the settings that Knative's own autoscaler understands\n"
    "  --keep KEY               leave this annotation as it is, such as min-scale; may be repeated\n"
    "  --thorough               play as much of the history as memory allows, however long that takes\n"
    "  --price AMOUNT           what a pod costs for an hour\n"
    "  --gpu-price AMOUNT       what each of its GPUs adds to that\n"
    "  -o, --output FORMAT      text (default) or json\n"
    "  --html FILE              also write a report with a plot for each Service\n"
    "\n"
    "Example:\n"
    "  kpad advise --prometheus http://localhost:9090 --kubeconfig ~/.kube/config --html advice.html\n";

enum {
    FLAG_PROMETHEUS = 0x100,
    FLAG_TOKEN_FILE,
    FLAG_CA_FILE,
    FLAG_SINCE,
    FLAG_UNTIL,
    FLAG_LABEL,
    FLAG_KUBECONFIG,
    FLAG_CONTEXT,
    FLAG_START_TIME,
    FLAG_REQUEST_TIME,
    FLAG_GOAL,
    FLAG_STOCK,
    FLAG_KEEP,
    FLAG_THOROUGH,
    FLAG_PRICE,
    FLAG_GPU_PRICE,
    FLAG_HTML,
};

static const struct option FLAGS[] = {
    {"prometheus", required_argument, NULL, FLAG_PROMETHEUS},
    {"token-file", required_argument, NULL, FLAG_TOKEN_FILE},
    {"header", required_argument, NULL, 'H'},
    {"ca-file", required_argument, NULL, FLAG_CA_FILE},
    {"since", required_argument, NULL, FLAG_SINCE},
    {"until", required_argument, NULL, FLAG_UNTIL},
    {"namespace", required_argument, NULL, 'n'},
    {"label", required_argument, NULL, FLAG_LABEL},
    {"filename", required_argument, NULL, 'f'},
    {"kubeconfig", required_argument, NULL, FLAG_KUBECONFIG},
    {"context", required_argument, NULL, FLAG_CONTEXT},
    {"start-time", required_argument, NULL, FLAG_START_TIME},
    {"request-time", required_argument, NULL, FLAG_REQUEST_TIME},
    {"goal", required_argument, NULL, FLAG_GOAL},
    {"stock", no_argument, NULL, FLAG_STOCK},
    {"keep", required_argument, NULL, FLAG_KEEP},
    {"thorough", no_argument, NULL, FLAG_THOROUGH},
    {"price", required_argument, NULL, FLAG_PRICE},
    {"gpu-price", required_argument, NULL, FLAG_GPU_PRICE},
    {"output", required_argument, NULL, 'o'},
    {"html", required_argument, NULL, FLAG_HTML},
    {"help", no_argument, NULL, 'h'},
    {0},
};

/* Without what follows the prefix in an address that was copied from a browser or a data source. */
static const char *base_of(CURLU *url, struct arena *arena)
{
    static const char *const ENDINGS[] = {"/", "/api/v1", "/graph", "/query"};
    char *text = NULL;

    curl_url_get(url, CURLUPART_URL, &text, 0);
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++)
        if (g_str_has_suffix(text, ENDINGS[i]))
            text[strlen(text) - strlen(ENDINGS[i])] = '\0';

    const char *base = arena_strdup(arena, text);

    curl_free(text);
    return base;
}

/* The text is not quoted, since it may hold a password. */
static bool read_url(struct advise_options *options, const char *text, struct err *err)
{
    CURLU *url = curl_url();
    bool ok = curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK &&
              (has_prefix(text, "http://") || has_prefix(text, "https://")) && !strpbrk(text, "?#");

    if (ok) {
        options->server.url = base_of(url, &options->manifests.arena);
        curl_url_set(url, CURLUPART_USER, NULL, 0);
        curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
        options->shown_url = base_of(url, &options->manifests.arena);
    }
    curl_url_cleanup(url);
    return ok || err_set(err, "this is not an address such as http://localhost:9090, without ? or #");
}

static bool read_token(struct advise_options *options, const char *path, struct err *err)
{
    char *text = text_read_file(path, 1, err);

    if (!text)
        return false;

    const char *token = g_strstrip(text);

    if (has_prefix(token, "Bearer "))
        token += strlen("Bearer ");

    bool ok = *token && !strpbrk(token, SPACE);

    if (ok)
        assignments_addf(&options->server.headers, "Authorization: Bearer %s", token);
    free(text);
    return ok || err_set(err, "%s does not hold a token, and nothing else", text_file_name(path));
}

static bool read_header(struct advise_options *options, const char *text, struct err *err)
{
    size_t name = strcspn(text, ":" SPACE);

    if (name == 0 || text[name] != ':' || !*skip_blanks(text + name + 1) || strpbrk(text, "\r\n"))
        return err_set(err, "this is not one line such as 'X-Scope-OrgID: shop'");
    assignments_add(&options->server.headers, text);
    return true;
}

/* Takes the value with PromQL's quotes too. */
static bool read_label(struct buf *matchers, const char *text, struct err *err)
{
    size_t name = prom_name_length(text, strlen(text));

    if (name == 0 || text[name] != '=' || text[name + 1] == '~')
        return err_set(err, "\"%s\" is not NAME=VALUE, such as cluster=prod", text);

    const char *value = text + name + 1;
    size_t length = strlen(value), quotes = length >= 2 && *value == '"' && value[length - 1] == '"';
    char *bare = xstrndup(value + quotes, length - 2 * quotes);

    buf_append(matchers, text, name + 1);
    prom_put_quoted(matchers, bare);
    buf_puts(matchers, ",");
    free(bare);
    return true;
}

/* As Go spells it, after any weeks and days as Prometheus spells them. */
static bool read_duration(msec *duration, const char *text, msec least, msec most, const char *range,
                          struct err *err)
{
    const char *rest = text;
    int64_t nanoseconds = 0;
    double days = 0;

    for (const char *unit = "wd"; *unit; unit++) {
        size_t digits = strspn(rest, DIGITS ".");
        char *end;

        if (digits > 0 && rest[digits] == *unit) {
            days += strtod(rest, &end) * (*unit == 'w' ? 7 : 1);
            rest = end + (end == rest + digits);
        }
    }

    bool valid = !*rest || parse_duration(rest, &nanoseconds);
    double total = days * DAY + (double)nanoseconds / NANOSECONDS_PER_MSEC;

    if (!valid || total < (double)least || total > (double)most)
        return err_set(err, "\"%s\" is not a duration from %s", text, range);
    *duration = (msec)total;
    return true;
}

static bool read_price(double *price, const char *text, struct err *err)
{
    return (parse_float(text, price) && *price > 0 && *price < 1e9) ||
           err_set(err, "\"%s\" is not a number above 0, such as 0.04", text);
}

struct span {
    msec length, end;
};

static bool read_flag(struct advise_options *options, struct span *span, int flag, const char *text,
                      struct err *err)
{
    switch (flag) {
    case FLAG_PROMETHEUS:
        return read_url(options, text, err);
    case FLAG_TOKEN_FILE:
        return read_token(options, text, err);
    case 'H':
        return read_header(options, text, err);
    case FLAG_CA_FILE:
        return (options->server.ca_file = text);
    case FLAG_SINCE:
        return read_duration(&span->length, text, SECOND, 90 * DAY, "1s to 90d, such as 7d", err);
    case FLAG_UNTIL:
        return (parse_timestamp(text, &span->end) && span->end > 90 * DAY) ||
               err_set(err, "\"%s\" is not a time such as 2026-01-31T00:00:00Z", text);
    case 'n':
        return (options->namespace = text);
    case FLAG_LABEL:
        return read_label(&options->matchers, text, err);
    case 'f':
        return manifests_read(&options->manifests, text, err);
    case FLAG_KUBECONFIG:
        return (options->kube.kubeconfig = text);
    case FLAG_CONTEXT:
        return (options->kube.context = text);
    case FLAG_START_TIME:
        return read_duration(&options->advice.start_time, text, 1, HOUR, "1ms to 1h, such as 20s", err);
    case FLAG_REQUEST_TIME:
        return read_duration(&options->advice.request_time, text, 1, DAY, "1ms to 24h, such as 200ms", err);
    case FLAG_GOAL:
        return read_goal(&options->advice.goal, text, err);
    case FLAG_STOCK:
        return (options->advice.stock = true);
    case FLAG_KEEP:
        return read_kept(options->advice.kept, text, err);
    case FLAG_THOROUGH:
        return (options->thorough = true);
    case FLAG_PRICE:
        return read_price(&options->price, text, err);
    case FLAG_GPU_PRICE:
        return read_price(&options->gpu_price, text, err);
    case FLAG_HTML:
        return (options->html_path = text);
    default:
        options->json = streq(text, "json");
        return options->json || streq(text, "text") || err_set(err, "\"%s\" is not text or json", text);
    }
}

static int complain_of(int flag, const struct err *err)
{
    const struct option *row = FLAGS;

    while (row->val != flag)
        row++;
    return flag == 'f' ? fail("%s", err->text) : usage_error("advise", "--%s: %s", row->name, err->text);
}

bool advise_options_read(struct advise_options *options, int argc, char **argv, int *status)
{
    struct span span = {7 * DAY, clock_wall()};
    struct err err;

    *status = EXIT_SUCCESS;
    options->kube.read_only = true;
    options->advice.request_time = SECOND;
    wait_goal_parse(DEFAULT_GOAL, &options->advice.goal);
    for (int flag;
         *status == EXIT_SUCCESS && (flag = getopt_long(argc, argv, ":H:n:f:o:h", FLAGS, NULL)) != -1;) {
        if (flag == 'h') {
            fputs(HELP, stdout);
            return false;
        }
        if (flag == ':' || flag == '?')
            *status = flag_error("advise", flag, argv);
        else if (!read_flag(options, &span, flag, optarg, &err))
            *status = complain_of(flag, &err);
    }
    if (*status == EXIT_SUCCESS && optind < argc)
        *status = usage_error("advise", "it takes only flags; put a goal or a header in quotes");
    if (*status == EXIT_SUCCESS && !options->server.url)
        *status = usage_error("advise", "name the server, as in --prometheus http://localhost:9090");
    options->until = span.end / SECOND;
    options->since = options->until - span.length / SECOND;
    return *status == EXIT_SUCCESS;
}

void advise_options_free(struct advise_options *options)
{
    assignments_free(&options->server.headers);
    buf_free(&options->matchers);
    manifests_free(&options->manifests);
}
