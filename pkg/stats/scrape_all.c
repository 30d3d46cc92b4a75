#include "stats/scrape_all.h"

#include "base/arena.h"
#include "base/clock.h"
#include "net/http_client.h"
#include "net/watcher.h"
#include "stats/service_sample.h"

enum { CONNECTIONS_MAX = 64, DEADLINE = 900 };

struct listed_pod {
    const char *name;
    union address address;
};

/* Asks one pod after another. */
struct connection {
    struct http_client client;
    struct scrape_all *all;
    const struct listed_pod *pod;
    char *request;
};

struct scrape_all {
    struct arena arena; /* holds this struct and its arrays */
    struct scrape_all **handle;
    const struct scrape_target *target;
    scrape_all_fn *done;
    void *arg;
    double began;
    ev_timer deadline;
    struct tally tally;
    struct listed_pod *pods;
    struct connection *connections;
    struct pod_load *loads;
    size_t count, connection_count, asked, finished, load_count;
    struct service_sample *service;
};

void scrape_all_cancel(struct scrape_all *all)
{
    if (!all)
        return;
    if (*all->handle == all)
        *all->handle = NULL;
    ev_timer_stop(all->target->context->loop, &all->deadline);
    for (size_t i = 0; i < all->connection_count; i++) {
        http_client_close(&all->connections[i].client);
        free(all->connections[i].request);
    }
    service_sample_free(all->service);
    tally_clear(&all->tally);
    arena_free(all->arena);
}

static void finish(void *arg)
{
    struct scrape_all *all = arg;
    if (all->service)
        service_sample_collect(all->service);
    if (all->service && !all->tally.answers && !all->tally.error)
        tally_time_out(&all->tally, all->target, NULL);
    struct scrape_result result = tally_result(&all->tally, all->count, all->began);
    *all->handle = NULL;
    all->done(all->arg, &result, all->loads, all->load_count);
    scrape_all_cancel(all);
}

static void on_deadline(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    struct scrape_all *all = CONTAINER_OF(timer, struct scrape_all, deadline);
    for (size_t i = 0; i < all->connection_count; i++) {
        if (http_client_busy(&all->connections[i].client))
            tally_time_out(&all->tally, all->target, &all->connections[i].pod->address);
    }
    finish(all);
}

static void ask_service(struct scrape_all *all)
{
    tally_clear(&all->tally);
    all->service = service_sample_new(all->target, &all->tally, finish, all);
    service_sample_begin(all->service, all->count, 0);
}

static http_client_fn on_response;

static void ask_next(struct scrape_all *all, struct connection *connection)
{
    connection->all = all;
    connection->pod = &all->pods[all->asked++];
    free(connection->request);
    connection->request = scrape_request(all->target, &connection->pod->address);
    http_client_init(&connection->client, all->target->context->loop, &connection->pod->address, on_response);
    http_client_send(&connection->client, connection->request);
}

static void on_response(struct http_client *client, const struct http_message *response, const char *error)
{
    struct connection *connection = CONTAINER_OF(client, struct connection, client);
    struct scrape_all *all = connection->all;
    struct scrape_reply reply = scrape_reply_from(response, error);
    struct pod_stat stat;
    if (tally_judge(&all->tally, all->target, &connection->pod->address, &reply, &stat)) {
        tally_add(&all->tally, &stat.load);
        all->loads[all->load_count++] = (struct pod_load){connection->pod->name, stat.load.concurrency};
    }
    http_client_close(client);
    all->finished++;
    if (all->asked < all->count)
        ask_next(all, connection);
    else if (all->finished == all->count && tally_blames_mesh(&all->tally, all->target->context))
        ask_service(all);
    else if (all->finished == all->count)
        finish(all);
}

static void ask_pods(struct scrape_all *all, const struct pod_sample *pods)
{
    struct arena *arena = &all->arena;
    all->connection_count = MIN(all->count, CONNECTIONS_MAX);
    all->connections = arena_alloc(arena, all->connection_count, sizeof *all->connections);
    all->pods = arena_alloc(arena, all->count, sizeof *all->pods);
    all->loads = arena_alloc(arena, all->count, sizeof *all->loads);
    for (size_t i = 0; i < all->count; i++)
        all->pods[i] =
            (struct listed_pod){arena_strdup(arena, pod_name(pods->pods[i])), *pod_address(pods->pods[i])};
    for (size_t i = 0; i < all->connection_count; i++)
        ask_next(all, &all->connections[i]);
}

void scrape_all_start(struct scrape_all **handle, const struct pod_sample *pods, bool through_service,
                      scrape_all_fn *done, void *arg)
{
    struct arena arena = {0};
    struct scrape_all *all = *handle = arena_alloc(&arena, 1, sizeof *all);
    *all = (struct scrape_all){.arena = arena,
                               .handle = handle,
                               .target = pods->target,
                               .done = done,
                               .arg = arg,
                               .began = clock_mono_seconds(),
                               .count = pods->count};
    ev_init(&all->deadline, on_deadline);
    timer_restart(all->target->context->loop, &all->deadline, all->count ? DEADLINE : 0);
    if (all->count && through_service)
        ask_service(all);
    else if (all->count)
        ask_pods(all, pods);
}
