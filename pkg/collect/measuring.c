#include "collect/measuring.h"

#include "base/clock.h"
#include "base/log.h"
#include "scaling/tracker.h"

void measuring_take_reading(struct measuring *measuring, const struct scrape_result *result)
{
    struct revision_state *state = measuring->state;

    if (result->error ||
        !tracker_scraped(state->tracker, clock_mono(), request_load(result->concurrency, result->requests),
                         request_load(result->proxied_concurrency, result->proxied_requests)))
        return;
    LOG(LOG_INFO, FIELDS(LOG_KEY(state->item.key)), "the pods can be scraped again");
    store_enqueue(measuring->options->store, &state->item);
}
