#include "controller/ownership.h"

#include "base/clock.h"
#include "stats/relay.h"

struct ownership {
    struct ownership_options options;
    struct buckets *buckets; /* NULL until it has begun */
    struct relay *relays[BUCKETS_MAX];
    msec listening_since;
    bool has_leases, ended;
};

struct ownership *ownership_new(const struct ownership_options *options)
{
    struct ownership *ownership = xcalloc(1, sizeof *ownership);

    ownership->options = *options;
    return ownership;
}

void ownership_free(struct ownership *ownership)
{
    for (int bucket = 0; bucket < BUCKETS_MAX; bucket++)
        relay_free(ownership->relays[bucket]);
    buckets_free(ownership->buckets);
    free(ownership);
}

static bool holds(const struct ownership *ownership, int bucket)
{
    return buckets_held_until(ownership->buckets, bucket) > clock_mono();
}

static void bucket_changed(void *arg, int bucket)
{
    struct ownership *ownership = arg;

    relay_aim(ownership->relays[bucket], buckets_holder(ownership->buckets, bucket).urls);
    store_enqueue_all(ownership->options.store);
    if (holds(ownership, bucket))
        relay_drain(ownership->relays[bucket], ownership->options.deliver, ownership->options.arg);
}

void ownership_begin(struct ownership *ownership, struct kube *kube, struct buckets_options options)
{
    const struct ownership_options *own = &ownership->options;

    for (int bucket = 0; bucket < BUCKETS_MAX; bucket++)
        ownership->relays[bucket] = relay_new(own->loop, own->transfers, own->drops);
    options.changed = bucket_changed;
    options.arg = ownership;
    ownership->listening_since = clock_mono();
    ownership->has_leases = !options.dry_run;
    ownership->buckets = buckets_new(own->loop, kube, &options);
    store_enqueue_all(own->store);
}

void ownership_end(struct ownership *ownership)
{
    ownership->ended = true;
}

void ownership_hand_over(struct ownership *ownership, void (*done)(void *arg), void *arg)
{
    if (ownership->buckets)
        buckets_release(ownership->buckets, done, arg);
    else
        done(arg);
}

static int bucket_of(const struct ownership *ownership, struct work_item *item)
{
    if (item->bucket < 0)
        item->bucket = (int8_t)buckets_of(ownership->buckets, item->key);
    return item->bucket;
}

msec ownership_held_until(const struct ownership *ownership, struct work_item *item)
{
    if (!ownership->buckets || ownership->ended)
        return LONG_AGO;
    return buckets_held_until(ownership->buckets, bucket_of(ownership, item));
}

bool ownership_holds(const struct ownership *ownership, struct work_item *item)
{
    return ownership_held_until(ownership, item) > clock_mono();
}

const struct buckets *ownership_buckets(const struct ownership *ownership)
{
    return ownership->buckets;
}

bool ownership_is_named(const struct ownership *ownership, struct work_item *item)
{
    return ownership->buckets && !ownership->ended &&
           buckets_is_named(ownership->buckets, bucket_of(ownership, item));
}

bool ownership_reaches_holder(const struct ownership *ownership, struct work_item *item)
{
    return ownership->buckets && relay_is_connected(ownership->relays[bucket_of(ownership, item)]);
}

bool ownership_holds_bucket(const struct ownership *ownership, const char *bucket_name)
{
    for (int bucket = 0; bucket < buckets_count(ownership->buckets); bucket++)
        if (streq(buckets_name(ownership->buckets, bucket), bucket_name))
            return holds(ownership, bucket);
    return false;
}

int ownership_buckets_held(const struct ownership *ownership)
{
    int count = 0;

    for (int bucket = 0; !ownership->ended && bucket < buckets_count(ownership->buckets); bucket++)
        count += holds(ownership, bucket);
    return count;
}

int ownership_lease_count(const struct ownership *ownership)
{
    return ownership->has_leases ? ownership_buckets_held(ownership) : 0;
}

const char *ownership_holder(const struct ownership *ownership, struct work_item *item)
{
    return buckets_holder(ownership->buckets, bucket_of(ownership, item)).name;
}

/* A standby scrapes nothing, but it does keep the activators' reports for a while. */
msec ownership_absence(const struct ownership *ownership, struct work_item *item)
{
    struct instant now = clock_now();
    msec heard_since = wall_at(now, MAX(ownership->listening_since, now.mono - RELAY_WAIT_MAX));

    return heard_since - buckets_last_held(ownership->buckets, bucket_of(ownership, item));
}

void ownership_forward(struct ownership *ownership, struct work_item *item, const struct report *report)
{
    relay_send(ownership->relays[bucket_of(ownership, item)], report);
}
