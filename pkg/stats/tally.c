#include "stats/tally.h"

#include <math.h>

#include "base/clock.h"

enum { QUEUE_PROXY_PORT = 9090 };

/* Knative's formula, for 95% confidence in the mean. It asks 7 of 10 pods, 14 of 100, and never more than 16.
 * */
size_t sample_size(size_t pods)
{
    double population = (double)pods;
    return pods <= 3 ? pods : (size_t)ceil(15.3664 * population / (population + 14.3664));
}

int scrape_port(const struct scrape_context *context)
{
    return context->port ? context->port : QUEUE_PROXY_PORT;
}

char *scrape_request(const struct scrape_target *target, const union address *pod)
{
    bool passthrough = target->context->passthrough;
    return xasprintf("GET /metrics HTTP/1.1\r\nHost: %s\r\nUser-Agent: kpad/" KPAD_VERSION
                     "\r\nAccept: " SCRAPE_CONTENT_TYPE "\r\n%s\r\n",
                     passthrough ? target->host : address_format(pod).text,
                     passthrough ? "Knative-Direct-Lb: true\r\n" : "");
}

struct scrape_reply scrape_reply_from(const struct http_message *response, const char *error)
{
    if (!response)
        return (struct scrape_reply){.error = error};
    return (struct scrape_reply){.status = response->status,
                                 .content_type = http_header(response, "Content-Type"),
                                 .body = {response->body, response->body_length},
                                 .body_cut = response->body_cut};
}

static void note_failure(struct tally *tally, const struct scrape_target *target, const union address *pod,
                         const char *why)
{
    if (tally->error)
        return;
    tally->error = pod ? xasprintf("%s: %s", address_format(pod).text, why)
                       : xasprintf("%s:%d: %s", target->host, scrape_port(target->context), why);
}

bool tally_judge(struct tally *tally, const struct scrape_target *target, const union address *pod,
                 const struct scrape_reply *reply, struct pod_stat *stat)
{
    struct scrape_context *context = target->context;
    struct err why;
    if (reply->error) {
        context->failed++;
        err_set(&why, "%s", reply->error);
    } else if (reply->status / 100 != 2) {
        context->failed++;
        err_set(&why, "the answer has status %d", reply->status);
    } else if (!span_is(reply->content_type, SCRAPE_CONTENT_TYPE)) {
        context->malformed++;
        err_set(&why, "the answer's Content-Type is not " SCRAPE_CONTENT_TYPE);
    } else if (reply->body_cut || !wire_decode_stat(stat, reply->body.data, reply->body.length)) {
        context->malformed++;
        err_set(&why, "the answer is malformed or has an impossible load");
    } else {
        context->succeeded++;
        return true;
    }
    tally->beyond_mesh |= reply->status != 502 && reply->status != 503;
    note_failure(tally, target, pod, why.text);
    return false;
}

void tally_time_out(struct tally *tally, const struct scrape_target *target, const union address *pod)
{
    target->context->failed++;
    tally->timed_out = tally->beyond_mesh = true;
    note_failure(tally, target, pod, "no answer in time");
}

void tally_add(struct tally *tally, const struct queue_load *load)
{
    tally->sum.concurrency += load->concurrency;
    tally->sum.proxied_concurrency += load->proxied_concurrency;
    tally->sum.requests += load->requests;
    tally->sum.proxied_requests += load->proxied_requests;
    if (tally->answers < SAMPLE_MAX)
        tally->held[tally->answers] = load->concurrency;
    tally->answers++;
}

bool may_fall_back(const struct scrape_context *context)
{
    return context->mesh == MESH_AUTO && !context->passthrough;
}

bool tally_blames_mesh(const struct tally *tally, const struct scrape_context *context)
{
    return may_fall_back(context) && !tally->answers && tally->error && !tally->beyond_mesh;
}

struct scrape_result tally_result(const struct tally *tally, size_t pods, double began)
{
    double seconds = clock_mono_seconds() - began;
    if (!tally->answers)
        return (struct scrape_result){.error = tally->error, .seconds = seconds};
    double scale = (double)pods / (double)tally->answers;
    return (struct scrape_result){.concurrency = tally->sum.concurrency * scale,
                                  .proxied_concurrency = tally->sum.proxied_concurrency * scale,
                                  .requests = tally->sum.requests * scale,
                                  .proxied_requests = tally->sum.proxied_requests * scale,
                                  .held = tally->held,
                                  .sampled = MIN(tally->answers, SAMPLE_MAX),
                                  .seconds = seconds};
}

void tally_clear(struct tally *tally)
{
    free(tally->error);
    *tally = (struct tally){0};
}
