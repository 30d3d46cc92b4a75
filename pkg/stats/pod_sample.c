#include "stats/pod_sample.h"

#include "base/clock.h"
#include "net/http_client.h"

enum {
    KEPT_CONNECTIONS_MAX = 64, /* beyond that a pod is drawn too seldom to be worth a descriptor */
    DRAWS_MAX = 4 * SAMPLE_MAX,
    ROUND_JITTER = 200, /* timeouts are seen when a round begins, which may be a little early */
};

struct pod {
    struct http_client client;
    struct pod_sample *sample;
    char *request; /* NULL until it is first drawn */
    msec started, asked, answered;
    struct queue_load load;    /* the last answer */
    size_t among, asked_among; /* the pods that shared the load, at the last answer and the last request */
    bool awaited;              /* by this round */
    bool uncounted;            /* no round has had the last answer */
    bool passthrough;          /* the setting that `request` was made for */
    bool keeps_connection, listed;
    char name[];
};

const char *pod_name(const struct pod *pod)
{
    return pod->name;
}

const union address *pod_address(const struct pod *pod)
{
    return &pod->client.address;
}

static void swap(struct pod **a, struct pod **b)
{
    struct pod *first = *a;
    *a = *b;
    *b = first;
}

static void ask(struct pod *pod, msec now)
{
    const struct scrape_target *target = pod->sample->target;
    if (!pod->request || pod->passthrough != target->context->passthrough) {
        free(pod->request);
        pod->request = scrape_request(target, pod_address(pod));
        pod->passthrough = target->context->passthrough;
    }
    pod->asked = now;
    pod->asked_among = pod->sample->count;
    http_client_send(&pod->client, pod->request);
}

/* A pod that is still busy with an earlier request takes its place in the sample like any other: passing over
 * the slow ones would hide the loaded ones. */
static void draw(struct pod_sample *sample, msec now)
{
    if (sample->drawn >= sample->draws_max)
        return;
    size_t candidates = (sample->drawn < sample->old ? sample->old : sample->count) - sample->drawn;
    struct pod **next = &sample->pods[sample->drawn++];
    swap(next, next + (size_t)random() % candidates);
    struct pod *pod = *next;
    pod->awaited = true;
    sample->awaited++;
    if (!http_client_busy(&pod->client))
        ask(pod, now);
}

static void stop_awaiting(struct pod *pod)
{
    pod->sample->awaited -= pod->awaited;
    pod->awaited = false;
}

static void on_response(struct http_client *client, const struct http_message *response, const char *error)
{
    struct pod *pod = CONTAINER_OF(client, struct pod, client);
    struct pod_sample *sample = pod->sample;
    struct scrape_reply reply = scrape_reply_from(response, error);
    struct pod_stat stat;
    bool answered = tally_judge(sample->tally, sample->target, pod_address(pod), &reply, &stat);
    pod->answered = answered ? clock_mono() : LONG_AGO;
    if (answered) {
        pod->load = stat.load;
        pod->among = pod->asked_among;
        pod->uncounted = true;
    }
    if (!answered || !pod->keeps_connection)
        http_client_close(client);
    if (!pod->awaited)
        return;
    stop_awaiting(pod);
    if (!answered)
        draw(sample, clock_mono());
    if (!sample->awaited)
        sample->settled(sample->arg);
}

void pod_sample_begin(struct pod_sample *sample, msec window)
{
    msec now = clock_mono();
    sample->old = sample->drawn = 0;
    sample->draws_max = MIN(sample->count, DRAWS_MAX);
    for (size_t i = 0; i < sample->count; i++) {
        struct pod *pod = sample->pods[i];
        stop_awaiting(pod);
        if (http_client_busy(&pod->client) && now - pod->asked >= SCRAPE_TIMEOUT - ROUND_JITTER) {
            http_client_close(&pod->client);
            pod->answered = LONG_AGO;
            tally_time_out(sample->tally, sample->target, pod_address(pod));
        }
        if (now - pod->started >= window)
            swap(&sample->pods[i], &sample->pods[sample->old++]);
    }
    for (size_t wanted = sample_size(sample->count); wanted > 0; wanted--)
        draw(sample, now);
}

/* An answer from before a change of scale is multiplied by the pods of its own time, not by today's. */
static void count_answer(struct pod_sample *sample, const struct pod *pod)
{
    double share = (double)pod->among / (double)sample->count;

    tally_add(sample->tally,
              &(struct queue_load){.concurrency = pod->load.concurrency * share,
                                   .proxied_concurrency = pod->load.proxied_concurrency * share,
                                   .requests = pod->load.requests * share,
                                   .proxied_requests = pod->load.proxied_requests * share});
}

void pod_sample_collect(struct pod_sample *sample)
{
    msec now = clock_mono();
    for (size_t i = 0; i < sample->count; i++) {
        struct pod *pod = sample->pods[i];
        if ((pod->uncounted || pod->awaited) && now - pod->answered < SCRAPE_TIMEOUT)
            count_answer(sample, pod);
        pod->uncounted = false;
    }
}

static void hang_up(struct pod *pod)
{
    stop_awaiting(pod);
    http_client_close(&pod->client);
}

void pod_sample_hang_up(struct pod_sample *sample)
{
    for (size_t i = 0; i < sample->count; i++)
        hang_up(sample->pods[i]);
}

static struct pod *pod_new(struct pod_sample *sample, const char *name, const union address *address)
{
    size_t name_size = strlen(name) + 1;
    struct pod *pod = xcalloc(1, sizeof *pod + name_size);
    http_client_init(&pod->client, sample->target->context->loop, address, on_response);
    pod->sample = sample;
    pod->answered = LONG_AGO;
    memcpy(pod->name, name, name_size);
    return pod;
}

static void pod_free(struct pod *pod)
{
    hang_up(pod);
    free(pod->request);
    free(pod);
}

static int compare_name(const void *name, const void *pod)
{
    return strcmp(name, (*(struct pod *const *)pod)->name);
}

static int compare_pods(const void *a, const void *b)
{
    return compare_name((*(struct pod *const *)a)->name, b);
}

/* Among pods that are sorted by name. */
static struct pod *find_unlisted(const struct pod_sample *sample, const char *name,
                                 const union address *address)
{
    struct pod **found =
        sample->count ? bsearch(name, sample->pods, sample->count, sizeof(struct pod *), compare_name) : NULL;
    bool same =
        found && !(*found)->listed && memcmp(&pod_address(*found)->v6, &address->v6, sizeof address->v6) == 0;
    return same ? *found : NULL;
}

void pod_sample_set_pods(struct pod_sample *sample, const struct scrape_pod *pods, size_t count)
{
    if (sample->count)
        qsort(sample->pods, sample->count, sizeof(struct pod *), compare_pods);
    struct pod **listed = count ? xcalloc(count, sizeof(struct pod *)) : NULL;
    for (size_t i = 0; i < count; i++) {
        union address address; /* a pod without a valid one fails each scrape, and so is not overlooked */
        address_parse(&address, pods[i].ip, scrape_port(sample->target->context));
        struct pod *pod = find_unlisted(sample, pods[i].name, &address);
        listed[i] = pod = pod ? pod : pod_new(sample, pods[i].name, &address);
        pod->listed = true;
        pod->started = pods[i].started;
        pod->keeps_connection = i < KEPT_CONNECTIONS_MAX;
    }
    for (size_t i = 0; i < sample->count; i++) {
        if (!sample->pods[i]->listed)
            pod_free(sample->pods[i]);
    }
    for (size_t i = 0; i < count; i++)
        listed[i]->listed = false;
    free(sample->pods);
    sample->pods = listed;
    sample->count = count;
    sample->draws_max = 0; /* the order is lost, so this round can draw no more */
}
