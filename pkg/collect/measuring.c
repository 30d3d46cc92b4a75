#include "collect/measuring.h"

#include "base/clock.h"
#include "base/log.h"
#include "tracker/tracker.h"

void measuring_take_reading(struct measuring *measuring, const struct scrape_result *result)
{
    struct revision_state *state = measuring->state;

    if (result->error)
        return;
    tracker_sampled_pods(state->tracker, clock_mono(), result->held, result->sampled);
    if (!tracker_scraped(state->tracker, clock_mono(), request_load(result->concurrency, result->requests),
                         request_load(result->proxied_concurrency, result->proxied_requests)))
        return;
    LOG(LOG_INFO, FIELDS(LOG_KEY(state->item.key)), "the pods can be scraped again");
    store_enqueue(measuring->options->store, &state->item);
}

struct scrape_pod *measuring_select_pods(const struct measuring *measuring,
                                         bool (*wanted)(const struct pod *pod), size_t *count)
{
    const struct revision_state *state = measuring->state;
    struct scrape_pod *pods = xcalloc(state->pod_count, sizeof *pods);

    *count = 0;
    for (size_t i = 0; i < state->pod_count; i++) {
        const struct pod *pod = state->pods[i];

        if (wanted(pod) && revision_has_pod(state, pod))
            pods[(*count)++] = (struct scrape_pod){pod->object.name, pod->ip, pod->started};
    }
    return pods;
}
