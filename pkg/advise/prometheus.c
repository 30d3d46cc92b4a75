#include "advise/prometheus.h"

#include <math.h>
#include <unistd.h>

#include "net/proxy.h"
#include "net/transfer.h"
#include "net/url.h"

/* Prometheus refuses more than 11,000 points of a series in one query. */
#define MOST_POINTS 10080
/* A query that is too large is halved, down to this many points. */
#define FEWEST_POINTS 16
/* Parsed, an answer takes twelve times this. */
#define REPLY_LIMIT (3 << 20)
/* A little more than Prometheus gives a query by default, so that its own error comes first. */
#define TIMEOUT_SECONDS 130L
#define TRIES 3
#define LONGEST_PAUSE_SECONDS 30
#define MOST_WARNINGS 8

struct prometheus {
    const struct prometheus_options *options;
    CURL *easy;
    struct curl_slist *headers;
    char error[CURL_ERROR_SIZE];
    struct buf reply;
    long status; /* of the last answer; 0 if there was none */
    struct assignments warnings;
};

struct prometheus *prometheus_new(const struct prometheus_options *options)
{
    struct prometheus *prometheus = xcalloc(1, sizeof *prometheus);
    CURL *easy = transfer_easy(options->url);

    *prometheus = (struct prometheus){.options = options, .easy = easy, .reply.limit = REPLY_LIMIT};
    for (size_t i = 0; i < options->headers.count; i++)
        prometheus->headers = curl_slist_append(prometheus->headers, options->headers.items[i]);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, prometheus->headers);
    curl_easy_setopt(easy, CURLOPT_PROXY, proxy_for(options->url));
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, prometheus->error);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, buf_write);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &prometheus->reply);
    if (options->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, options->ca_file);
    return prometheus;
}

void prometheus_free(struct prometheus *prometheus)
{
    curl_easy_cleanup(prometheus->easy);
    curl_slist_free_all(prometheus->headers);
    buf_free(&prometheus->reply);
    assignments_free(&prometheus->warnings);
    free(prometheus);
}

static void warnings_add(struct assignments *warnings, const char *warning)
{
    for (size_t i = 0; i < warnings->count; i++)
        if (streq(warnings->items[i], warning))
            return;
    if (warnings->count < MOST_WARNINGS)
        assignments_add(warnings, warning);
}

void prometheus_pass_warnings(const struct prometheus *prometheus, struct assignments *warnings)
{
    for (size_t i = 0; i < prometheus->warnings.count; i++)
        warnings_add(warnings, prometheus->warnings.items[i]);
}

static bool may_pass(CURLcode result, long status)
{
    return result == CURLE_GOT_NOTHING || result == CURLE_RECV_ERROR || result == CURLE_PARTIAL_FILE ||
           status == 429 || status == 502 || status == 503 || status == 504;
}

static CURLcode perform(struct prometheus *prometheus)
{
    for (int try = 1;; try++) {
        curl_off_t pause = 0;

        buf_clear(&prometheus->reply);

        CURLcode result = curl_easy_perform(prometheus->easy);

        curl_easy_getinfo(prometheus->easy, CURLINFO_RESPONSE_CODE, &prometheus->status);
        if (try == TRIES || !may_pass(result, prometheus->status))
            return result;
        curl_easy_getinfo(prometheus->easy, CURLINFO_RETRY_AFTER, &pause);
        sleep((unsigned)MIN(MAX(pause, try), LONGEST_PAUSE_SECONDS));
    }
}

static void explain_refusal(const struct prometheus *prometheus, const cJSON *json, struct err *err)
{
    const char *cause = json_text(JSON_AT(json, "error")), *text = buf_text(&prometheus->reply);
    long status = prometheus->status;
    char *location = NULL;

    curl_easy_getinfo(prometheus->easy, CURLINFO_REDIRECT_URL, &location);
    if (*cause)
        err_set(err, "HTTP %ld: %s", status, cause);
    else if (status == 401 || status == 403)
        err_set(err, "HTTP %ld: %.*s; sign in with --token-file or --header", status,
                (int)MIN(strcspn(text, "\r\n"), 100), text);
    else if (location) /* It is not followed, since the headers would go along. */
        err_set(err, "HTTP %ld leads to %.*s; name the API's own address, or sign in with --token-file",
                status, (int)strcspn(location, "?"), location);
    else if (status == 200 || status == 404)
        err_set(err, "HTTP %ld, but not from Prometheus's API; does the address lack a path prefix?", status);
    else
        err_set(err, "HTTP %ld: %.*s", status, (int)MIN(strcspn(text, "\r\n"), 200), text);
}

/* Returns the answer's data, which the caller deletes, or NULL. `text` ends the URL, which `start` begins. */
static cJSON *ask(struct prometheus *prometheus, const char *start, const char *text, struct err *err)
{
    struct buf url = {0};

    buf_printf(&url, "%s/api/v1/%s", prometheus->options->url, start);
    url_put_escaped(&url, text);
    curl_easy_setopt(prometheus->easy, CURLOPT_URL, buf_text(&url));
    buf_free(&url);

    CURLcode result = perform(prometheus);

    if (result != CURLE_OK) {
        err_set(err, "%s%s",
                prometheus->reply.overflowed ? "an answer is too large; choose a --namespace"
                : *prometheus->error         ? prometheus->error
                                             : curl_easy_strerror(result),
                result == CURLE_PEER_FAILED_VERIFICATION ? "; name a private authority with --ca-file" : "");
        return NULL;
    }

    cJSON *json = json_parse(buf_text(&prometheus->reply), prometheus->reply.length, err), *data = NULL;
    const cJSON *warning;

    if (streq(json_text(JSON_AT(json, "status")), "success") && JSON_AT(json, "data"))
        data = cJSON_DetachItemFromObjectCaseSensitive(json, "data");
    else
        explain_refusal(prometheus, json, err);
    cJSON_ArrayForEach (warning, JSON_AT(json, "warnings"))
        warnings_add(&prometheus->warnings, json_text(warning));
    if (cJSON_IsTrue(JSON_AT(json, "isPartial"))) /* as VictoriaMetrics says it */
        warnings_add(&prometheus->warnings, "some storage nodes did not answer");
    cJSON_Delete(json);
    return data;
}

/* A point is [time, "value"]. */
static void pass_point(const cJSON *labels, const cJSON *point, sample_fn *sample, void *arg)
{
    const cJSON *time = cJSON_GetArrayItem(point, 0), *value = cJSON_GetArrayItem(point, 1);

    if (cJSON_IsNumber(time) && fabs(time->valuedouble) < 1e12 && cJSON_IsString(value))
        sample(arg, labels, time->valuedouble, strtod(value->valuestring, NULL));
}

/* Deletes the data. Accepts NULL, and returns false for it. */
static bool pass_samples(cJSON *data, sample_fn *sample, void *arg)
{
    const cJSON *series, *point;
    bool answered = data;

    cJSON_ArrayForEach (series, JSON_AT(data, "result")) {
        const cJSON *labels = JSON_AT(series, "metric");

        pass_point(labels, JSON_AT(series, "value"), sample, arg);
        cJSON_ArrayForEach (point, JSON_AT(series, "values"))
            pass_point(labels, point, sample, arg);
    }
    cJSON_Delete(data);
    return answered;
}

bool prometheus_query_range(struct prometheus *prometheus, const char *query, struct grid grid,
                            sample_fn *sample, void *arg, struct err *err)
{
    for (int64_t points = MOST_POINTS; grid.first <= grid.last;) {
        char start[128];

        points = MIN(points, (grid.last - grid.first) / grid.step + 1);
        snprintf(start, sizeof start, "query_range?start=%jd&end=%jd&step=%jd&query=", (intmax_t)grid.first,
                 (intmax_t)(grid.first + (points - 1) * grid.step), (intmax_t)grid.step);
        if (pass_samples(ask(prometheus, start, query, err), sample, arg))
            grid.first += points * grid.step;
        /* Servers refuse too many points with 400, and too many samples with 422. */
        else if (points > FEWEST_POINTS &&
                 (prometheus->reply.overflowed || prometheus->status == 400 || prometheus->status == 422))
            points /= 2;
        else
            return false;
    }
    return true;
}

bool prometheus_query(struct prometheus *prometheus, const char *query, int64_t time, sample_fn *sample,
                      void *arg, struct err *err)
{
    char start[64];

    snprintf(start, sizeof start, "query?time=%jd&query=", (intmax_t)time);
    return pass_samples(ask(prometheus, start, query, err), sample, arg);
}

cJSON *prometheus_metric_names(struct prometheus *prometheus, const char *selector, struct grid grid,
                               struct err *err)
{
    char start[128];

    snprintf(start, sizeof start,
             "label/__name__/values?start=%jd&end=%jd&match%%5B%%5D=", (intmax_t)grid.first,
             (intmax_t)grid.last);
    return ask(prometheus, start, selector, err);
}
