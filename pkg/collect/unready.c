#include "collect/unready.h"

#include "base/clock.h"
#include "tracker/tracker.h"

static bool may_be_busy(const struct pod *pod)
{
    return pod->state == POD_UNREADY && pod->cause == CAUSE_NOT_READY && pod->may_have_served;
}

void unready_follow(struct measuring *measuring)
{
    const struct revision_state *state = measuring->state;
    size_t count;
    struct scrape_pod *pods = measuring_select_pods(measuring, may_be_busy, &count);

    /* Through a Service, only ready pods answer. */
    if (count == 0 || !state->sks || measuring->options->scraping->mesh == MESH_ENABLED) {
        scraper_free(measuring->unready_scraper);
        measuring->unready_scraper = NULL;
    } else {
        if (!measuring->unready_scraper)
            measuring->unready_scraper =
                scraper_new(measuring->options->scraping, state->sks->object.namespace,
                            state->sks->private_service_name, NULL, NULL);
        scraper_set_pods(measuring->unready_scraper, pods, count);
    }
    if (measuring->unready_scraper && count > measuring->unready_count)
        tracker_pod_turned_unready(state->tracker, clock_mono());
    measuring->unready_count = count;
    free(pods);
}

static void measured(void *arg, const struct scrape_result *result, const struct pod_load *pods, size_t count)
{
    struct measuring *measuring = arg;
    double in_flight = 0;

    for (size_t i = 0; i < count; i++)
        in_flight += pods[i].concurrency;
    /* The one that did not answer may be the busy one. */
    if (in_flight == 0 && count < measuring->unready_count)
        return;

    double proxied = in_flight > 0 ? in_flight * result->proxied_concurrency / result->concurrency : 0;

    tracker_scraped_unready(measuring->state->tracker, clock_mono(), in_flight, proxied);
}

void unready_measure(struct measuring *measuring, msec now)
{
    if (!measuring->unready_scraper || now < measuring->unready_asked + SECOND - SCRAPE_LEAD / 2)
        return;
    measuring->unready_asked = now;
    scraper_scrape_all(measuring->unready_scraper, measured, measuring);
}
