#include "buckets/config.h"

#include "base/log.h"
#include "base/parse.h"
#include "buckets/ring.h"

static const struct lease_timing DEFAULT_TIMING = {15 * SECOND, 10 * SECOND, 2 * SECOND};
static const struct lease_timing STOCK_TIMING = {60 * SECOND, 40 * SECOND, 10 * SECOND};

static int read_count(struct pairs data)
{
    const char *text = pairs_get(data, "buckets");
    int32_t count = 1;
    if (!text || (parse_int32(text, &count) && count >= 1 && count <= BUCKETS_MAX))
        return count;
    log_warning("config-leader-election: buckets: \"%s\" is not a number from 1 to %d; using 1", text,
                BUCKETS_MAX);
    return 1;
}

/* 0 unless it is set, and good. */
static msec read_duration(struct pairs data, const char *key, const char *legacy_key)
{
    if (!pairs_get(data, key))
        key = legacy_key;
    const char *text = pairs_get(data, key);
    int64_t nanoseconds = 0;
    if (!text || (parse_duration(text, &nanoseconds) && nanoseconds >= NANOSECONDS_PER_MSEC))
        return nanoseconds / NANOSECONDS_PER_MSEC;
    log_warning(
        "config-leader-election: %s: \"%s\" is not a positive duration such as 10s; using the default", key,
        text);
    return 0;
}

static struct lease_timing complete(struct lease_timing given, struct lease_timing defaults)
{
    return (struct lease_timing){
        .duration = given.duration ? given.duration : defaults.duration,
        .renew_deadline = given.renew_deadline ? given.renew_deadline : defaults.renew_deadline,
        .retry_period = given.retry_period ? given.retry_period : defaults.retry_period,
    };
}

static bool is_safe(struct lease_timing timing)
{
    return timing.duration > timing.renew_deadline && timing.renew_deadline * 5 > timing.retry_period * 6 &&
           timing.duration < INT32_MAX * SECOND;
}

static struct lease_timing read_timing(struct pairs data)
{
    struct lease_timing given;
    given.duration = read_duration(data, "lease-duration", "leaseDuration");
    given.renew_deadline = read_duration(data, "renew-deadline", "renewDeadline");
    given.retry_period = read_duration(data, "retry-period", "retryPeriod");
    if (is_safe(complete(given, DEFAULT_TIMING)))
        return complete(given, DEFAULT_TIMING);
    /* A ConfigMap that sets only some of the three was written against stock's defaults. */
    if (is_safe(complete(given, STOCK_TIMING)))
        return complete(given, STOCK_TIMING);
    log_warning("config-leader-election: lease-duration must exceed renew-deadline, and that 1.2 times "
                "retry-period; using 15s, 10s and 2s");
    return DEFAULT_TIMING;
}

struct buckets_config buckets_config_read(struct pairs data)
{
    return (struct buckets_config){read_count(data), read_timing(data)};
}

bool stateful_set_read(struct stateful_set *set, int count)
{
    const char *pod = getenv("STATEFUL_CONTROLLER_ORDINAL"), *service = getenv("STATEFUL_SERVICE_NAME");
    if (!pod || !service)
        return false;
    const char *dash = strrchr(pod, '-');
    int32_t ordinal;
    if (!dash || !parse_int32(dash + 1, &ordinal) || ordinal >= count) {
        log_warning("STATEFUL_CONTROLLER_ORDINAL: \"%s\" is not a name such as autoscaler-0 with an ordinal "
                    "below the number of buckets, %d; using Leases, as the stock autoscaler does",
                    pod, count);
        return false;
    }
    *set = (struct stateful_set){
        .name = pod,
        .name_length = (int)(dash - pod),
        .ordinal = ordinal,
        .service = service,
        .protocol = getenv("STATEFUL_SERVICE_PROTOCOL"),
        .port = getenv("STATEFUL_SERVICE_PORT"),
    };
    return true;
}
