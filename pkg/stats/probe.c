#include "stats/probe.h"

#include "base/buf.h"
#include "base/err.h"
#include "base/times.h"
#include "net/url.h"

#define TIMEOUT (3 * SECOND)
enum { BODY_MAX = 64 };

struct probe {
    struct transfer *transfer;
    char *url;
    struct buf body;
    probe_fn *done;
    void *arg;
};

static void probe_free(struct probe *probe)
{
    buf_free(&probe->body);
    free(probe->url);
    free(probe);
}

static bool judge(const struct buf *body, CURL *easy, CURLcode result, const char *error, struct err *err)
{
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    if (result != CURLE_OK && !body->overflowed)
        return err_set(err, "%s", error);
    if (status != 200)
        return err_set(err, "the answer has status %ld", status);
    if (body->overflowed || body->length != strlen("activator") || !streq(body->data, "activator"))
        return err_set(err, "the answer is not from an activator");
    return true;
}

static void on_done(void *arg, CURL *easy, CURLcode result, const char *error)
{
    struct probe *probe = arg;
    struct err err;
    bool passed = judge(&probe->body, easy, result, error, &err) || err_prefix(&err, "%s", probe->url);
    probe->done(probe->arg, passed ? NULL : err.text);
    probe_free(probe);
}

static char *probe_url(const struct probe_target *target)
{
    struct buf url = {0};
    buf_puts(&url, "http://");
    url_put_escaped(&url, target->service);
    buf_puts(&url, ".");
    url_put_escaped(&url, target->namespace);
    buf_puts(&url, ".svc.");
    url_put_escaped(&url, target->cluster_domain);
    buf_printf(&url, ":%d/healthz", target->h2c ? 81 : 80);
    return buf_take(&url);
}

struct probe *probe_start(struct transfers *transfers, const struct probe_target *target, probe_fn *done,
                          void *arg)
{
    struct probe *probe = xcalloc(1, sizeof *probe);
    *probe = (struct probe){.url = probe_url(target), .body.limit = BODY_MAX, .done = done, .arg = arg};
    CURL *easy = transfer_easy(probe->url);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "Knative-Autoscaling-Probe");
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)TIMEOUT);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, buf_write);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &probe->body);
    /* A kept connection would show where the Service led earlier, not where it leads now. */
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, 1L);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
    probe->transfer = transfer_start(transfers, easy, curl_slist_append(NULL, "K-Network-Probe: activator"),
                                     on_done, probe);
    return probe;
}

void probe_cancel(struct probe *probe)
{
    if (!probe)
        return;
    transfer_cancel(probe->transfer);
    probe_free(probe);
}
