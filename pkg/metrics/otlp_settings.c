#include "metrics/otlp_settings.h"

#include <curl/curl.h>
#include <glib.h>

#include "base/env.h"
#include "base/parse.h"

#define METRICS_PATH "/v1/metrics"
#define DEFAULT_INTERVAL MINUTE
#define DEFAULT_TIMEOUT (10 * SECOND)
/* A shorter interval would keep the loop busy with nothing else. */
#define SHORTEST_INTERVAL ((msec)100)

/* The name of an exporter's variable: the one for metrics if that is set, or else the one for all signals. */
#define EXPORTER_VARIABLE(name)                                                       \
    (env_get("OTEL_EXPORTER_OTLP_METRICS_" name) ? "OTEL_EXPORTER_OTLP_METRICS_" name \
                                                 : "OTEL_EXPORTER_OTLP_" name)

enum path_rule { PATH_AS_GIVEN, PATH_UNLESS_GIVEN, PATH_APPENDED };

static void complete_path(CURLU *url, enum path_rule rule)
{
    char *given;

    if (curl_url_get(url, CURLUPART_PATH, &given, 0) != CURLUE_OK)
        return;
    if (rule == PATH_APPENDED || (rule == PATH_UNLESS_GIVEN && streq(given, "/"))) {
        char *path = xasprintf("%.*s" METRICS_PATH, (int)strlen(given) - g_str_has_suffix(given, "/"), given);

        curl_url_set(url, CURLUPART_PATH, path, 0);
        free(path);
    }
    curl_free(given);
}

/* As with stock, a bare host:port means HTTPS, and a user and password are left out. `insecure`
 * may be NULL, and otherwise chooses the scheme. */
static bool read_url(struct otlp_settings *settings, const char *source, const char *text,
                     enum path_rule rule, const char *insecure, struct err *err)
{
    CURLU *url = curl_url();
    char *whole = NULL;

    if (curl_url_set(url, CURLUPART_URL, text, CURLU_DEFAULT_SCHEME) == CURLUE_OK) {
        curl_url_set(url, CURLUPART_USER, NULL, 0);
        curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
        if (insecure)
            curl_url_set(url, CURLUPART_SCHEME, g_ascii_strcasecmp(insecure, "true") == 0 ? "http" : "https",
                         0);
        complete_path(url, rule);
        curl_url_get(url, CURLUPART_URL, &whole, 0);
    }
    if (whole && (has_prefix(whole, "http://") || has_prefix(whole, "https://")))
        settings->url = arena_strdup(&settings->arena, whole);
    curl_free(whole);
    curl_url_cleanup(url);
    return settings->url ||
           err_set(err, "%s: \"%s\" is not a URL such as http://collector.monitoring:4318" METRICS_PATH,
                   source, text);
}

static bool read_endpoint(struct otlp_settings *settings, struct pairs observability, struct err *err)
{
    const char *variable = EXPORTER_VARIABLE("ENDPOINT");
    const char *endpoint = arena_trimmed(&settings->arena, pairs_get(observability, "metrics-endpoint"));
    const char *insecure = arena_trimmed(&settings->arena, env_get(EXPORTER_VARIABLE("INSECURE")));

    /* Stock applies INSECURE to an endpoint from a variable, and never to the ConfigMap's. */
    if (env_get(variable))
        return read_url(settings, variable, arena_trimmed(&settings->arena, env_get(variable)),
                        strstr(variable, "METRICS") ? PATH_AS_GIVEN : PATH_APPENDED,
                        *insecure ? insecure : NULL, err);
    if (!*endpoint)
        return err_set(err, "metrics-endpoint is not set, and metrics-protocol http/protobuf needs it");
    return read_url(settings, "metrics-endpoint", endpoint, PATH_UNLESS_GIVEN, NULL, err);
}

/* Leaves `value` as it is if the variable is not set. */
static bool read_milliseconds(const char *variable, msec *value, struct err *err)
{
    const char *text = env_get(variable);
    int32_t number;

    if (!text)
        return true;
    if (!parse_int32(text, &number) || number <= 0)
        return err_set(err, "%s: \"%s\" is not a positive number of milliseconds", variable, text);
    *value = number;
    return true;
}

static bool read_interval(struct otlp_settings *settings, struct pairs observability, struct err *err)
{
    const char *text = pairs_get(observability, "metrics-export-interval");
    int64_t nanoseconds = 0;

    if (text && (!parse_duration(text, &nanoseconds) || nanoseconds < 0))
        return err_set(err, "metrics-export-interval: \"%s\" is not a duration such as 60s", text);
    settings->interval = nanoseconds > 0 ? nanoseconds / NANOSECONDS_PER_MSEC : DEFAULT_INTERVAL;
    if (!read_milliseconds("OTEL_METRIC_EXPORT_INTERVAL", &settings->interval, err))
        return false;
    settings->interval = MAX(settings->interval, SHORTEST_INTERVAL);
    return true;
}

static bool is_one_line(const char *text)
{
    for (const char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at))
            return false;
    return g_utf8_validate(text, -1, NULL);
}

static bool read_pair(struct otlp_settings *settings, char *item, struct pair *pair)
{
    char *key = g_strstrip(strsep(&item, "="));
    char *value = item ? g_uri_unescape_string(g_strstrip(item), NULL) : NULL;
    bool ok = value && is_one_line(value) && *key && is_one_line(key) && !strpbrk(key, " :");

    if (ok)
        *pair = (struct pair){key, arena_strdup(&settings->arena, value)};
    g_free(value);
    return ok;
}

/* Gives `fixed`, and the other keys of the variable's list. Values may be secret, so errors do not quote
 * them. */
static bool read_list(struct otlp_settings *settings, const char *variable, struct pairs fixed,
                      struct pairs *list, struct err *err)
{
    char *rest = arena_trimmed(&settings->arena, env_get(variable));
    struct pair *items = arena_alloc(&settings->arena, fixed.count + strlen(rest) / 2 + 1, sizeof *items);

    for (*list = (struct pairs){items, 0}; list->count < fixed.count; list->count++)
        items[list->count] = fixed.items[list->count];
    for (int position = 1; rest; position++) {
        char *item = g_strstrip(strsep(&rest, ","));
        struct pair pair;

        if (!*item)
            continue;
        if (!read_pair(settings, item, &pair))
            return err_set(err, "%s: item %d is not key=value, with a percent-encoded value of one line",
                           variable, position);
        if (!pairs_get(*list, pair.key))
            items[list->count++] = pair;
    }
    return true;
}

bool otlp_settings_read(struct otlp_settings *settings, struct pairs observability, struct pairs identity,
                        struct err *err)
{
    static const struct pair CONTENT_TYPE = {"Content-Type", "application/x-protobuf"};

    *settings = (struct otlp_settings){.timeout = DEFAULT_TIMEOUT,
                                       .ca_file = env_get(EXPORTER_VARIABLE("CERTIFICATE")),
                                       .certificate_file = env_get(EXPORTER_VARIABLE("CLIENT_CERTIFICATE")),
                                       .key_file = env_get(EXPORTER_VARIABLE("CLIENT_KEY"))};
    return read_endpoint(settings, observability, err) && read_interval(settings, observability, err) &&
           read_milliseconds(EXPORTER_VARIABLE("TIMEOUT"), &settings->timeout, err) &&
           read_list(settings, EXPORTER_VARIABLE("HEADERS"), (struct pairs){&CONTENT_TYPE, 1},
                     &settings->headers, err) &&
           read_list(settings, "OTEL_RESOURCE_ATTRIBUTES", identity, &settings->resource, err);
}

void otlp_settings_free(struct otlp_settings *settings)
{
    arena_free(settings->arena);
}
