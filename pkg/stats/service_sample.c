#include "stats/service_sample.h"

#include <utlist.h>

enum { TRIES_PER_POD = 10, REQUESTS_MAX = 4 * SAMPLE_MAX };

struct request {
    struct service_sample *sample;
    struct transfer *transfer;
    struct buf body;
    bool awaited; /* by this round */
    struct request *prev, *next;
};

struct service_sample {
    const struct scrape_target *target;
    struct tally *tally;
    void (*settled)(void *arg);
    void *arg;
    struct request *requests;
    size_t in_flight, awaited, tries_left, pods;
    msec window;
    struct pod_stat answers[2 * SAMPLE_MAX]; /* of different pods; there is room to pass over young ones */
    size_t answer_count;
};

static void request_free(struct request *request)
{
    struct service_sample *sample = request->sample;
    DL_DELETE(sample->requests, request);
    sample->in_flight--;
    sample->awaited -= request->awaited;
    buf_free(&request->body);
    free(request);
}

static bool is_old(const struct service_sample *sample, const struct pod_stat *stat)
{
    return stat->uptime_seconds >= in_seconds(sample->window);
}

static void keep_answer(struct service_sample *sample, const struct pod_stat *stat)
{
    size_t at = 0;
    while (at < sample->answer_count && sample->answers[at].pod != stat->pod)
        at++;
    if (at == COUNT_OF(sample->answers))
        return;
    sample->answers[at] = *stat;
    sample->answer_count = MAX(sample->answer_count, at + 1);
}

static bool wants_more(const struct service_sample *sample)
{
    size_t wanted = sample_size(sample->pods), old = 0;
    for (size_t i = 0; i < sample->answer_count; i++)
        old += is_old(sample, &sample->answers[i]);
    return old + sample->awaited < wanted &&
           sample->answer_count + sample->awaited < MIN(sample->pods, 2 * wanted);
}

static struct scrape_reply reply_from(CURL *easy, const struct buf *body, CURLcode result, const char *error)
{
    if (result != CURLE_OK && !body->overflowed)
        return (struct scrape_reply){.error = error};
    long status = 0;
    char *type = NULL;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(easy, CURLINFO_CONTENT_TYPE, &type);
    return (struct scrape_reply){.status = (int)status,
                                 .content_type = {type ? type : "", type ? strlen(type) : 0},
                                 .body = {buf_text(body), body->length},
                                 .body_cut = body->overflowed};
}

static void ask(struct service_sample *sample);

static void on_done(void *arg, CURL *easy, CURLcode result, const char *error)
{
    struct request *request = arg;
    struct service_sample *sample = request->sample;
    struct scrape_reply reply = reply_from(easy, &request->body, result, error);
    struct pod_stat stat;
    if (tally_judge(sample->tally, sample->target, NULL, &reply, &stat))
        keep_answer(sample, &stat);
    sample->tally->timed_out |= result == CURLE_OPERATION_TIMEDOUT;
    bool awaited = request->awaited;
    request_free(request);
    if (awaited && wants_more(sample))
        ask(sample);
    if (awaited && !sample->awaited)
        sample->settled(sample->arg);
}

static void ask(struct service_sample *sample)
{
    if (!sample->tries_left || sample->in_flight == REQUESTS_MAX)
        return;
    const struct scrape_context *context = sample->target->context;
    struct request *request = xcalloc(1, sizeof *request);
    *request = (struct request){.sample = sample, .body.limit = HTTP_BODY_MAX, .awaited = true};
    char *url = xasprintf("http://%s:%d/metrics", sample->target->host, scrape_port(context));
    CURL *easy = transfer_easy(url);
    free(url);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)SCRAPE_TIMEOUT);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L); /* a kept connection would lead to the same pod again */
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, 1L);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, buf_write);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &request->body);
    request->transfer = transfer_start(
        context->transfers, easy, curl_slist_append(NULL, "Accept: " SCRAPE_CONTENT_TYPE), on_done, request);
    DL_APPEND(sample->requests, request);
    sample->in_flight++;
    sample->awaited++;
    sample->tries_left--;
}

void service_sample_begin(struct service_sample *sample, size_t pods, msec window)
{
    struct request *each;
    DL_FOREACH (sample->requests, each)
        each->awaited = false;
    sample->awaited = 0;
    sample->pods = pods;
    sample->window = window;
    sample->tries_left = TRIES_PER_POD * sample_size(pods);
    for (size_t wanted = sample_size(pods); wanted > 0; wanted--)
        ask(sample);
}

static void collect_of_age(struct service_sample *sample, bool old)
{
    size_t wanted = sample_size(sample->pods);
    for (size_t i = 0; i < sample->answer_count && sample->tally->answers < wanted; i++) {
        if (is_old(sample, &sample->answers[i]) == old)
            tally_add(sample->tally, &sample->answers[i].load);
    }
}

void service_sample_collect(struct service_sample *sample)
{
    collect_of_age(sample, true);
    collect_of_age(sample, false);
    if (sample->answer_count)
        sample->tries_left = 0; /* the round has its result */
    sample->answer_count = 0;
}

struct service_sample *service_sample_new(const struct scrape_target *target, struct tally *tally,
                                          void (*settled)(void *arg), void *arg)
{
    struct service_sample *sample = xcalloc(1, sizeof *sample);
    *sample = (struct service_sample){.target = target, .tally = tally, .settled = settled, .arg = arg};
    return sample;
}

void service_sample_free(struct service_sample *sample)
{
    if (!sample)
        return;
    struct request *each, *next;
    DL_FOREACH_SAFE (sample->requests, each, next) {
        transfer_cancel(each->transfer);
        request_free(each);
    }
    free(sample);
}
