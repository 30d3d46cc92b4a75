#include "controller/pricing.h"

#include <math.h>
#include <stdio.h>

#include "base/json.h"
#include "controller/resources.h"
#include "controller/subject.h"

#define DEADLINE (2 * SECOND)
#define PODS_LIMIT 50
#define COST_PER_REQUEST 100

struct patch {
    struct pricing *pricing;
    struct kube_call *call;
};

struct pricing {
    struct entry *entry;
    void (*done)(void *arg);
    void *arg;
    ev_timer deadline;
    bool applied;
    size_t unanswered;
    struct patch patches[PODS_LIMIT];
};

struct price {
    const struct pod *pod;
    int32_t cost;
};

static void give_up(UNUSED struct ev_loop *loop, ev_timer *timer, UNUSED int events)
{
    struct pricing *pricing = CONTAINER_OF(timer, struct pricing, deadline);

    pricing->done(pricing->arg);
}

struct pricing *pricing_new(struct entry *entry, void (*done)(void *arg), void *arg)
{
    struct pricing *pricing = xcalloc(1, sizeof *pricing);

    pricing->entry = entry;
    pricing->done = done;
    pricing->arg = arg;
    ev_timer_init(&pricing->deadline, give_up, in_seconds(DEADLINE), 0);
    ev_timer_start(entry->subject.controller->loop, &pricing->deadline);
    return pricing;
}

void pricing_free(struct pricing *pricing)
{
    if (!pricing)
        return;
    for (size_t i = 0; i < PODS_LIMIT; i++)
        kube_cancel(pricing->patches[i].call);
    ev_timer_stop(pricing->entry->subject.controller->loop, &pricing->deadline);
    free(pricing);
}

static void patched(void *arg, const struct kube_reply *reply)
{
    static struct log_throttle throttle;
    struct patch *patch = arg;
    struct pricing *pricing = patch->pricing;

    patch->call = NULL;
    if (!kube_ok(reply) && reply->status != 404 && reply->status != 409 && log_due(&throttle))
        LOG(LOG_WARNING, FIELDS(LOG_KEY(pricing->entry->subject.key)),
            "cannot mark a busy pod, so the scale-down may take it: %s", reply->error);
    if (--pricing->unanswered == 0)
        pricing->done(pricing->arg);
}

/* An idle pod loses its cost. The version keeps a cost that someone else has just set. */
static void send_price(struct pricing *pricing, struct price price)
{
    const struct object *pod = &price.pod->object;
    struct subject *subject = &pricing->entry->subject;
    struct patch *patch = &pricing->patches[pricing->unanswered++];
    char cost[16] = "null", body[256];

    if (price.cost > 0)
        snprintf(cost, sizeof cost, "\"%d\"", price.cost);
    snprintf(body, sizeof body,
             "{\"metadata\":{\"resourceVersion\":\"%ju\",\"annotations\":{\"" ANNOTATION_DELETION_COST
             "\":%s,\"" ANNOTATION_OWN_COST "\":%s}}}",
             (uintmax_t)pod->version, cost, cost);
    patch->pricing = pricing;
    patch->call = kube_send(subject->controller->kube,
                            &(struct kube_request){.verb = KUBE_MERGE_PATCH,
                                                   .resource = &RESOURCES[KIND_POD],
                                                   .namespace = pod->namespace,
                                                   .name = pod->name,
                                                   .body = body,
                                                   .not_after = subject_held_until(subject)},
                            patched, patch);
}

static int64_t staleness(const struct price *price)
{
    return llabs((int64_t)price->cost - price->pod->cost);
}

static int stalest_first(const void *a, const void *b)
{
    return (staleness(a) < staleness(b)) - (staleness(a) > staleness(b));
}

static const struct pod *find_pod(const struct entry *entry, const char *name)
{
    for (size_t i = 0; i < entry->pod_count; i++)
        if (streq(entry->pods[i]->object.name, name))
            return entry->pods[i];
    return NULL;
}

void pricing_apply(struct pricing *pricing, const struct pod_load *loads, size_t count)
{
    if (pricing->applied)
        return;

    struct price *prices = xcalloc(count, sizeof *prices);
    size_t stale = 0;

    pricing->applied = true;
    for (size_t i = 0; i < count; i++) {
        struct price price = {find_pod(pricing->entry, loads[i].name),
                              to_pods(ceil(loads[i].concurrency * COST_PER_REQUEST))};

        if (price.pod && price.pod->cost_owner != COST_FOREIGN && price.cost != price.pod->cost)
            prices[stale++] = price;
    }
    qsort(prices, stale, sizeof *prices, stalest_first);
    for (size_t i = 0; i < MIN(stale, PODS_LIMIT) && subject_is_owned(&pricing->entry->subject); i++)
        send_price(pricing, prices[i]);
    free(prices);
    if (pricing->unanswered == 0)
        pricing->done(pricing->arg);
}
