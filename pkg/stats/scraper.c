/* Rounds, and the choice between the pods and their Service. */
#include "stats/scraper.h"

#include "base/clock.h"
#include "net/url.h"
#include "net/watcher.h"
#include "stats/pod_sample.h"
#include "stats/scrape_all.h"
#include "stats/service_sample.h"

enum {
    CUTOFF = 500,            /* how long a round waits for slow pods, if others have answered */
    ROUNDS_BEFORE_RETRY = 60 /* through the Service, before `auto` tries the pods again */
};

struct scraper {
    struct scrape_target target;
    scrape_fn *scraped;
    void *arg;
    struct pod_sample pods;
    struct service_sample *service; /* NULL while the pods are asked directly */
    int service_rounds_left;
    struct scrape_all *all;

    bool round_open; /* `scraped` is still to follow */
    double began;
    msec window;
    ev_timer cutoff;
    struct tally tally;
};

static void close_round(struct scraper *scraper)
{
    scraper->round_open = false;
    ev_timer_stop(scraper->target.context->loop, &scraper->cutoff);
}

static void report(struct scraper *scraper)
{
    struct tally tally = scraper->tally; /* the callback may start a round */
    scraper->tally = (struct tally){0};
    close_round(scraper);
    struct scrape_result result = tally_result(&tally, scraper->pods.count, scraper->began);
    if (result.error)
        scraper->service_rounds_left = 0;
    scraper->scraped(scraper->arg, &result);
    tally_clear(&tally);
}

static void collect(struct scraper *scraper)
{
    if (scraper->service)
        service_sample_collect(scraper->service);
    else
        pod_sample_collect(&scraper->pods);
}

static void on_settled(void *arg);

static void ask_service(struct scraper *scraper)
{
    if (!scraper->service)
        scraper->service = service_sample_new(&scraper->target, &scraper->tally, on_settled, scraper);
    service_sample_begin(scraper->service, scraper->pods.count, scraper->window);
}

static void leave_service(struct scraper *scraper)
{
    service_sample_free(scraper->service);
    scraper->service = NULL;
}

static void on_settled(void *arg)
{
    struct scraper *scraper = arg;
    if (!scraper->round_open)
        return;
    collect(scraper);
    if (scraper->service || !tally_blames_mesh(&scraper->tally, scraper->target.context)) {
        report(scraper);
        return;
    }
    tally_clear(&scraper->tally);
    pod_sample_hang_up(&scraper->pods);
    scraper->service_rounds_left = ROUNDS_BEFORE_RETRY;
    ask_service(scraper);
}

/* With nothing to tell yet, the round stays open. */
static void on_cutoff(struct ev_loop *loop UNUSED, ev_timer *timer, int events UNUSED)
{
    struct scraper *scraper = CONTAINER_OF(timer, struct scraper, cutoff);
    collect(scraper);
    if (scraper->tally.answers || scraper->tally.timed_out)
        report(scraper);
}

static bool uses_service(const struct scraper *scraper)
{
    const struct scrape_context *context = scraper->target.context;
    return context->mesh == MESH_ENABLED || (may_fall_back(context) && scraper->service_rounds_left > 0);
}

void scraper_round(struct scraper *scraper, msec window)
{
    if (!scraper->pods.count)
        return;
    if (!scraper->tally.timed_out) /* which no round has told yet; other failures recur if they matter */
        tally_clear(&scraper->tally);
    scraper->round_open = true;
    scraper->began = clock_mono_seconds();
    scraper->window = window;
    timer_restart(scraper->target.context->loop, &scraper->cutoff, CUTOFF);
    if (uses_service(scraper)) {
        scraper->service_rounds_left = MAX(scraper->service_rounds_left - 1, 0);
        ask_service(scraper);
    } else {
        leave_service(scraper);
        pod_sample_begin(&scraper->pods, window);
    }
}

void scraper_set_pods(struct scraper *scraper, const struct scrape_pod *pods, size_t count)
{
    pod_sample_set_pods(&scraper->pods, pods, count);
    if (count)
        return;
    close_round(scraper);
    leave_service(scraper);
    tally_clear(&scraper->tally);
}

void scraper_scrape_all(struct scraper *scraper, scrape_all_fn *done, void *arg)
{
    scrape_all_cancel(scraper->all);
    scrape_all_start(&scraper->all, &scraper->pods, uses_service(scraper), done, arg);
}

struct scraper *scraper_new(struct scrape_context *context, const char *namespace, const char *service,
                            scrape_fn *scraped, void *arg)
{
    struct buf host = {0}; /* it goes into a URL and a header */
    url_put_escaped(&host, service);
    buf_puts(&host, ".");
    url_put_escaped(&host, namespace);
    struct scraper *scraper = xcalloc(1, sizeof *scraper);
    *scraper = (struct scraper){
        .target = {context, buf_take(&host)},
        .scraped = scraped,
        .arg = arg,
        .pods = {
            .target = &scraper->target, .tally = &scraper->tally, .settled = on_settled, .arg = scraper}};
    ev_init(&scraper->cutoff, on_cutoff);
    return scraper;
}

void scraper_free(struct scraper *scraper)
{
    if (!scraper)
        return;
    scrape_all_cancel(scraper->all);
    scraper_set_pods(scraper, NULL, 0);
    free(scraper->target.host);
    free(scraper);
}
