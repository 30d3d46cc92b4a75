#include "stats/census.h"

#include "base/arena.h"
#include "base/clock.h"
#include "net/http_client.h"
#include "net/watcher.h"
#include "stats/service_sample.h"

enum { CONNECTIONS_MAX = 64, DEADLINE = 900 };

struct member {
    const char *name;
    union address address;
};

/* Visits one pod after another. */
struct visitor {
    struct http_client client;
    struct census *census;
    const struct member *member;
    char *request;
};

struct census {
    struct arena arena; /* holds the census and its arrays */
    struct census **handle;
    const struct scrape_target *target;
    census_fn *done;
    void *arg;
    double began;
    ev_timer deadline;
    struct tally tally;
    struct member *members;
    struct visitor *visitors;
    struct pod_load *loads;
    size_t count, visitor_count, asked, finished, load_count;
    struct service_sample *service;
};

void census_cancel(struct census *census)
{
    if (!census)
        return;
    if (*census->handle == census)
        *census->handle = NULL;
    ev_timer_stop(census->target->context->loop, &census->deadline);
    for (size_t i = 0; i < census->visitor_count; i++) {
        http_client_close(&census->visitors[i].client);
        free(census->visitors[i].request);
    }
    service_sample_free(census->service);
    tally_clear(&census->tally);
    arena_free(census->arena);
}

static void finish(void *arg)
{
    struct census *census = arg;
    if (census->service)
        service_sample_collect(census->service);
    if (census->service && !census->tally.answers && !census->tally.error)
        tally_time_out(&census->tally, census->target, NULL);
    struct scrape_result result = tally_result(&census->tally, census->count, census->began);
    *census->handle = NULL;
    census->done(census->arg, &result, census->loads, census->load_count);
    census_cancel(census);
}

static void on_deadline(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    struct census *census = CONTAINER_OF(timer, struct census, deadline);
    for (size_t i = 0; i < census->visitor_count; i++) {
        if (http_client_busy(&census->visitors[i].client))
            tally_time_out(&census->tally, census->target, &census->visitors[i].member->address);
    }
    finish(census);
}

static void ask_service(struct census *census)
{
    tally_clear(&census->tally);
    census->service = service_sample_new(census->target, &census->tally, finish, census);
    service_sample_begin(census->service, census->count, 0);
}

static http_client_fn on_response;

static void visit_next(struct census *census, struct visitor *visitor)
{
    visitor->census = census;
    visitor->member = &census->members[census->asked++];
    free(visitor->request);
    visitor->request = scrape_request(census->target, &visitor->member->address);
    http_client_init(&visitor->client, census->target->context->loop, &visitor->member->address, on_response);
    http_client_send(&visitor->client, visitor->request);
}

static void on_response(struct http_client *client, const struct http_message *response, const char *error)
{
    struct visitor *visitor = CONTAINER_OF(client, struct visitor, client);
    struct census *census = visitor->census;
    struct scrape_reply reply = scrape_reply_from(response, error);
    struct pod_stat stat;
    if (tally_judge(&census->tally, census->target, &visitor->member->address, &reply, &stat)) {
        tally_add(&census->tally, &stat.load);
        census->loads[census->load_count++] = (struct pod_load){visitor->member->name, stat.load.concurrency};
    }
    http_client_close(client);
    census->finished++;
    if (census->asked < census->count)
        visit_next(census, visitor);
    else if (census->finished == census->count && tally_blames_mesh(&census->tally, census->target->context))
        ask_service(census);
    else if (census->finished == census->count)
        finish(census);
}

static void ask_pods(struct census *census, const struct pod_sample *pods)
{
    struct arena *arena = &census->arena;
    census->visitor_count = MIN(census->count, CONNECTIONS_MAX);
    census->visitors = arena_alloc(arena, census->visitor_count, sizeof *census->visitors);
    census->members = arena_alloc(arena, census->count, sizeof *census->members);
    census->loads = arena_alloc(arena, census->count, sizeof *census->loads);
    for (size_t i = 0; i < census->count; i++)
        census->members[i] =
            (struct member){arena_strdup(arena, pod_name(pods->pods[i])), *pod_address(pods->pods[i])};
    for (size_t i = 0; i < census->visitor_count; i++)
        visit_next(census, &census->visitors[i]);
}

void census_start(struct census **handle, const struct pod_sample *pods, bool through_service,
                  census_fn *done, void *arg)
{
    struct arena arena = {0};
    struct census *census = *handle = arena_alloc(&arena, 1, sizeof *census);
    *census = (struct census){.arena = arena,
                              .handle = handle,
                              .target = pods->target,
                              .done = done,
                              .arg = arg,
                              .began = clock_mono_seconds(),
                              .count = pods->count};
    ev_init(&census->deadline, on_deadline);
    timer_restart(census->target->context->loop, &census->deadline, census->count ? DEADLINE : 0);
    if (census->count && through_service)
        ask_service(census);
    else if (census->count)
        ask_pods(census, pods);
}
